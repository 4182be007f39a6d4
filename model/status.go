package model

import "time"

// ReleaseObject is a Canary, a Rollout or a migration's journal. What is specific to a
// controller stays behind this interface.
type ReleaseObject interface {
	Object
	// ControllerStatus restates the object in terms common to all controllers. It is pure.
	ControllerStatus(Inputs) ControllerStatus
}

// Inputs is what a [ReleaseObject] may consult besides itself.
type Inputs struct {
	// Controller is nil if it is not known.
	Controller *Controller
	// Events are those about the release, oldest first.
	Events []*Event
	Polled Polled
	Read   Reader
	Now    time.Time
}

// Lifecycle is a release's phase, in terms common to all controllers. Recordings store the values.
type Lifecycle string

// The lifecycle phases.
const (
	LifecycleUnknown Lifecycle = ""
	// Initializing lasts until the controller has taken the app over.
	Initializing Lifecycle = "initializing"
	// Initialized is idle, and has had no run yet.
	Initialized Lifecycle = "ready"
	// Queued has a new revision whose run has not been allowed to start.
	Queued  Lifecycle = "queued"
	Running Lifecycle = "running"
	// Promoting is past the last check: the revision is becoming stable.
	Promoting   Lifecycle = "promoting"
	Succeeded   Lifecycle = "succeeded"
	Failed      Lifecycle = "failed"
	Terminating Lifecycle = "terminating"
)

// InFlight reports whether a run is queued or under way.
func (l Lifecycle) InFlight() bool { return l == Queued || l == Running || l == Promoting }

// Strategy is how a release shifts traffic.
type Strategy string

// The strategies.
const (
	StrategyCanary    Strategy = "canary"
	StrategyAB        Strategy = "a/b"
	StrategyBlueGreen Strategy = "blue/green"
)

// Reported is the part of a [ControllerStatus] that a [Release] shows unchanged.
type Reported struct {
	// Phase is the controller's own word for Lifecycle.
	Phase     string    `json:"phase,omitempty"`
	Lifecycle Lifecycle `json:"stage,omitempty"`
	Strategy  Strategy  `json:"strategy,omitempty"`
	Provider  string    `json:"provider,omitempty"`
	// Interval is how often the controller reconciles the release.
	Interval time.Duration `json:"intervalNanoseconds,omitempty"`
	// Degraded is set if the controller has given up, in whatever phase.
	Degraded bool `json:"degraded,omitempty"`
	// Suspended is set while a person has paused the controller.
	Suspended bool `json:"suspended,omitempty"`
	// SuspendedByAbort and SkipsAnalysis are set while a forced abort or a full promotion
	// has left its setting on the release.
	SuspendedByAbort bool `json:"held,omitempty"`
	SkipsAnalysis    bool `json:"skipsAnalysis,omitempty"`
	// EndsAtFull is set if the canary gets all traffic after its last step.
	EndsAtFull bool `json:"endsAtFull,omitempty"`
	// ScaledElsewhere is set if the controller does not scale the sides' workloads.
	ScaledElsewhere bool `json:"unscaled,omitempty"`

	ScalesFirst ScalesFirst  `json:"scalesFirst,omitzero"`
	Control     Control      `json:"control,omitzero"`
	Abort       AbortRequest `json:"stop,omitzero"`
	Approvals   Approvals    `json:"consent,omitzero"`
	Gates       []Gate       `json:"gates,omitempty"`
	Checks      Checks       `json:"checks,omitzero"`
	// Analyses are those of the newest revision.
	Analyses []*Analysis `json:"analyses,omitempty"`
	// Migration is nil unless the release is a migration's journal.
	Migration *Migration `json:"-"`
}

// Capabilities are the ways in which controllers differ. Rules ask for one of these, and
// never which controller it is.
type Capabilities struct {
	// OwnsReplicaSets is set if the release has its own replicas and a ReplicaSet for each
	// revision. Otherwise each side is a workload, and the canary's is the user's.
	OwnsReplicaSets bool
	// SetsAppSelector is set if the controller writes the selector of the app's Service.
	SetsAppSelector bool
	// RewritesRouter is set if the controller resets the weights whenever another writer has changed the router's metadata.
	RewritesRouter bool
	// RestartsOnConfigChange is set if a changed ConfigMap or Secret starts the run over.
	RestartsOnConfigChange bool
	// FollowsRouter is set if the controller finds its step from the router's weight,
	// which then overrules Step.
	FollowsRouter bool
	// WeighsOnlyMatches is set if the weights apply only to the requests that match a condition.
	WeighsOnlyMatches bool
	// HasRootService is set if the router may sit behind a Service that selects every revision.
	HasRootService bool
}

// ControllerStatus is what a controller says of a release. Evaluation checks it against
// the router and the endpoints.
type ControllerStatus struct {
	Reported
	Capabilities

	// Since is when the controller last changed its status.
	Since time.Time
	// ValidUntil is when this status would change with time alone; zero for never.
	ValidUntil time.Time
	// Message is the controller's explanation of a failure or a delay.
	Message string
	// ActionNeeded says why a person is needed, where that is not at a gate.
	ActionNeeded string
	// Risks are the ways in which taking over a live app would harm it.
	Risks []Risk
	// Unobserved is set while the controller has not seen the current spec.
	Unobserved bool
	// Resumed is set from the end of a pause until the controller moves on. Since is then out of date.
	Resumed bool
	// RollingBack is set while traffic returns from a revision that has been withdrawn.
	RollingBack bool
	// Unverified is set while the load balancer is not known to have taken the router's weights.
	Unverified bool
	// AnalysisMissing is set if the step under way is an analysis that has not been created.
	AnalysisMissing bool
	// MatchRoute names a header or mirror route that an earlier step has set, and none has removed.
	MatchRoute string
	// Repeats is how often the run has begun its current step again, for no reason that is known.
	Repeats int
	// RestartAt is when a restart of its pods was last asked for.
	RestartAt time.Time
	// Invalid is set if the controller rejects the spec.
	Invalid bool
	// FirstRevision is set until a second revision has been tried.
	FirstRevision bool
	// Restarted is set if a new revision is known to have taken over this run.
	Restarted bool
	// Deadline is how long the controller lets pods take to get ready.
	Deadline time.Duration

	// Weight is the canary's share. It is unknown in phases where the status is out of date.
	Weight Percent
	Steps  []Step
	// Step is the step under way, from 1. It is 0 before the first.
	Step int

	// With OwnsReplicaSets, Selector matches all the ReplicaSets, and PinLabel is the label
	// that holds each one's pod template hash.
	PinLabel string
	Selector Labels
	// Size and Template overrule those of the sides' workloads.
	Size     Count
	Template *Template
	// TemplateIn is the Deployment that has the template, if the release refers to one.
	TemplateIn *Meta
	// ScaledBy lists the field managers of the field that Size comes from.
	ScaledBy Writers
	// ScalesToZero is set if an autoscaler may scale the app to no pods.
	ScalesToZero bool
	// ReplacedWorkloads are the Deployments whose place the release takes.
	ReplacedWorkloads []*Workload

	Stable, Canary SideRefs
	// AppService is the Service that clients call.
	AppService Ref
	// Port is the one of its ports that the release is for, if the controller names one.
	Port string
	// Previews are further Services that the controller manages, and users do not call.
	Previews []Ref
	// Routers is empty if AppService alone decides where traffic goes.
	Routers []Router
	// NamedRoutes, unless empty, are the only rules of the routers whose weights the controller sets.
	NamedRoutes []string
	// UnknownRouter is set if signalbox cannot tell which router the release uses.
	UnknownRouter *Gap
}

func (s *ControllerStatus) isAt(kind StepType) bool {
	return s.Step >= 1 && s.Step <= len(s.Steps) && s.Steps[s.Step-1].Type == kind
}

// SideRefs names the objects of the stable or the canary side.
type SideRefs struct {
	// The side's pods are those of Workload, or of the ReplicaSet whose pod template hash is Hash.
	Workload Ref
	Hash     string
	// Routers reach them by Service, or by Subset of a shared Service.
	Service Ref
	Subset  string
}

// Checks counts a run's failed checks against the number that ends it.
type Checks struct {
	Failed    int `json:"failed,omitempty"`
	Threshold int `json:"threshold,omitempty"`
	// LastFailure says which check failed last, if that is known.
	LastFailure string `json:"lastFailure,omitempty"`
}

// Migration is an unfinished move of a Deployment to a rollout controller, or back.
type Migration struct {
	// Release is the Canary or Rollout that it creates or removes.
	Release Ref
	// Eject is set if it began as an eject, and Undoing once it is being reversed.
	Eject, Undoing bool
	// ResumeNeedsFile and UndoNeedsFile are set if the journal has too little of the manifest for that.
	ResumeNeedsFile, UndoNeedsFile bool
}
