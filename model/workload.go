package model

// revisionLength is how much of a template's digest people see and type.
const revisionLength = 8

// Workload is a Deployment, DaemonSet or ReplicaSet.
type Workload struct {
	Meta
	Selector Labels
	Template Template
	Desired  Count
	// Running and Ready are the workload's own claim; unknown without a status.
	Running Count
	Ready   Count
	// Proven is set once a rollout of this workload has completed.
	Proven   bool
	ScaledBy Writers
}

// Template is what matters of a pod template.
type Template struct {
	// Digest covers the whole template and nothing else.
	Digest string
	Labels Labels
	Images []string
}

// Revision is the short form of the digest.
func (t Template) Revision() string { return t.Digest[:min(len(t.Digest), revisionLength)] }

// Pod is one pod.
type Pod struct {
	Meta
	Ready    bool
	Restarts int
	// Reason says in a word why it is not ready, as in "CrashLoopBackOff".
	Reason string
	// Detail is the cluster's longer explanation of Reason.
	Detail     string
	Containers []string
}

// Why explains in a line why the pod is not ready.
func (p *Pod) Why() string {
	if p.Detail == "" {
		return p.Reason
	}
	return p.Reason + " (" + p.Detail + ")"
}

// Controller is a running Flagger, as its Deployment describes it.
type Controller struct {
	Meta
	// Drives is the kind of release that it reconciles.
	Drives Kind
	// Watches is the one namespace that it serves, or "" for all.
	Watches string
	// Build is its version, from the image tag.
	Build          string
	Provider       string
	SelectorLabels []string
	Ready          Count
}

// ControllerFor picks the controller that serves a release, or nil. One that
// is dedicated to the release's namespace beats one that serves all.
func ControllerFor(release Ref, controllers []*Controller) *Controller {
	var general *Controller
	for _, c := range controllers {
		switch {
		case c.Drives != release.Kind:
		case c.Watches == release.Namespace:
			return c
		case c.Watches == "" && (general == nil || general.Ready.IsZero()):
			general = c
		}
	}
	return general
}
