package model

import "time"

// ReleaseObject is a Canary or a Rollout. Each controller's quirks stay behind this
// interface, so the join and the screens never ask which one they have.
type ReleaseObject interface {
	Object
	// ControllerStatus restates the object in terms common to all controllers. It is pure.
	ControllerStatus(Inputs) ControllerStatus
}

// Inputs is what a [ReleaseObject] may consult besides itself.
type Inputs struct {
	// Controller is nil if it is not known.
	Controller *Controller
	// Events are about the subject, oldest first.
	Events []*Event
	Flags  LoadtesterGates
	Read   Reader
	Now    time.Time
}

// Lifecycle is where a release is in its life, in either controller's terms.
type Lifecycle int

// The stages.
const (
	LifecycleUnknown Lifecycle = iota
	// Initializing lasts until the controller has taken the app over.
	Initializing
	// Initialized is at rest, with no run behind it.
	Initialized
	// Queued has a new revision whose run has not been allowed to start.
	Queued
	Running
	// Promoting is past the last check: the revision is becoming stable.
	Promoting
	Succeeded
	Failed
	Terminating
)

// InFlight reports whether a run is queued or under way.
func (s Lifecycle) InFlight() bool { return s == Queued || s == Running || s == Promoting }

// Strategy is how a release shifts traffic.
type Strategy string

// The strategies.
const (
	StrategyCanary    Strategy = "canary"
	StrategyAB        Strategy = "a/b"
	StrategyBlueGreen Strategy = "blue/green"
)

// ControllerStatus is what a controller says of a release. The join checks it against the
// router and the endpoints.
type ControllerStatus struct {
	// Phase is the controller's own word for Stage.
	Phase     string
	Lifecycle Lifecycle
	// Since is when the controller last changed its status.
	Since time.Time
	// Message is the controller's explanation of a failure or a hold-up.
	Message string
	// Degraded is set if the controller has given up, at whatever stage.
	Degraded bool
	// ActionNeeded says why a person is needed, where that is not at a gate.
	ActionNeeded string
	// Risks are what taking over a live app would cost it.
	Risks []Risk
	// Invalid is set if the controller refuses the spec.
	Invalid  bool
	Strategy Strategy
	Provider string
	// Suspended is set while a person has paused the controller.
	Suspended bool
	// FirstRevision is set until a second revision has been tried.
	FirstRevision bool
	// ScalesToZero is set if an autoscaler may rest the app at no pods.
	ScalesToZero bool
	// Interval is how often the controller looks at the release.
	Interval time.Duration
	// Deadline is how long the controller lets pods take to get ready.
	Deadline time.Duration
	// ValidUntil is when this claim would change with time alone; zero for never.
	ValidUntil time.Time

	// Weight is the canary's share, where the status can be believed.
	Weight Percent
	Steps  []Step
	// Step is the step under way, from 1. It is 0 before the first.
	Step int
	// FollowsRouter is set if the controller finds its place among the steps from
	// the router's weight, which then overrules Step.
	FollowsRouter bool
	// ShiftsMatched is set if the weights apply only to the requests that match a condition.
	ShiftsMatched bool
	Gates         []Gate
	Checks        Checks
	Approvals     Approvals
	Abort         AbortRequest
	Control       Control
	ScalesFirst   ScalesFirst
	// Restarted is set if a new revision is known to have taken over this run.
	Restarted bool
	// SuspendedByAbort and SkipsAnalysis are set while a forced abort or a full promotion
	// has left its setting on the release.
	SuspendedByAbort, SkipsAnalysis bool
	// Analyses are those of the newest revision.
	Analyses []*Analysis
	// EndsAtFull is set if the canary gets all traffic after its last step.
	EndsAtFull bool

	// PinLabel is set if the release owns a ReplicaSet for each revision. It is the
	// label that tells them apart, and Selector matches them all.
	PinLabel string
	Selector Labels
	// Size and Template overrule those of the sides' workloads.
	Size     Count
	Template *Template
	// ScaledBy own the field that Size comes from.
	ScaledBy Writers
	// ScaledElsewhere is set if the sides' workloads are not the controller's to scale.
	ScaledElsewhere bool
	// ReplacedWorkloads are the plain workloads that the release replaces.
	ReplacedWorkloads []*Workload

	Stable, Canary SideRefs
	// Entry is the Service by which clients know the app.
	Entry Ref
	// Port is the one of its ports that the release is for, if the controller names one.
	Port string
	// Previews are further Services that the controller drives, and users do not call.
	Previews []Ref
	// HasRootService is set if the router may stand behind a Service that selects every revision.
	HasRootService bool
	// Routers is empty if Entry alone decides where traffic goes.
	Routers []Router
	// UnknownRouter is set if signalbox cannot tell which router the release drives.
	UnknownRouter *Gap
}

// SideRefs names the objects of the stable or the canary side.
type SideRefs struct {
	// The side's pods are those of Workload, or of the ReplicaSet that Pin labels.
	Workload Ref
	Pin      string
	// Routers reach them by Service, or by Subset of a shared Service.
	Service Ref
	Subset  string
}

// Checks counts a run's failed checks against those that end it.
type Checks struct {
	Failed, Threshold int
	// LastFailure says which check failed last, if that is known.
	LastFailure string
}
