package model

import (
	"strings"
	"time"
)

// revisionLength is how much of a template's digest people see and type.
const revisionLength = 8

// Workload is a Deployment, DaemonSet or ReplicaSet.
type Workload struct {
	Meta
	Selector Labels   `json:"selector,omitempty"`
	Template Template `json:"template,omitzero"`
	Desired  Count    `json:"desired,omitzero"`
	// Running and Ready come from the status, and are unknown without one.
	Running Count `json:"running,omitzero"`
	Ready   Count `json:"ready,omitzero"`
	// RolledOut is set once a rollout of this workload has completed.
	RolledOut bool    `json:"proven,omitempty"`
	ScaledBy  Writers `json:"scaledBy,omitempty"`
	// Rolling is set while pods are being replaced, or are ready but not yet available.
	// MaxUnavailable is how many a rolling update may then take away.
	Rolling        bool `json:"rolling,omitempty"`
	MaxUnavailable int  `json:"maxUnavailable,omitempty"`
	// AwaitsScaleDown is set on a ReplicaSet that only waits out its scale-down delay.
	AwaitsScaleDown bool `json:"retiring,omitempty"`
	// Revision numbers a ReplicaSet among its owner's. A Deployment has that of its newest.
	Revision int `json:"revision,omitempty"`
	// Failure is why its pods cannot be created, as with a quota or an admission webhook.
	Failure string `json:"failure,omitempty"`
}

// Tags implements [Object].
func (w *Workload) Tags() []Tag {
	if w.Kind == KindDeployment {
		return append(w.Meta.Tags(), selectorTag(w.Selector)...)
	}
	return w.Meta.Tags()
}

// active reports whether the workload has pods, or wants some.
func (w *Workload) active() bool { return w.Desired.IsPositive() || w.Running.IsPositive() }

func (w *Workload) readiness() Readiness { return Readiness{Ready: w.Ready, Desired: w.Desired} }

// Template is the part of a pod template that signalbox uses.
type Template struct {
	// Digest covers the whole template and nothing else.
	Digest string   `json:"digest,omitempty"`
	Labels Labels   `json:"labels,omitempty"`
	Images []string `json:"images,omitempty"`
	// PortNames are those of the containers' ports.
	PortNames []string `json:"portNames,omitempty"`
	// Ports are the containers' ports, with the one that a readiness probe calls first. It is
	// empty if no probe calls one that may be the app's.
	Ports []int `json:"ports,omitempty"`
}

// Revision is the short form of the digest.
func (t Template) Revision() string { return t.Digest[:min(len(t.Digest), revisionLength)] }

// Pod is one pod.
type Pod struct {
	Meta
	Ready    bool `json:"ready,omitempty"`
	Restarts int  `json:"restarts,omitempty"`
	// Since is when it last became ready or unready.
	Since time.Time `json:"since,omitzero"`
	// Reason says in a word why it is not ready, as in "CrashLoopBackOff".
	Reason string `json:"reason,omitempty"`
	// Detail is the cluster's longer explanation of Reason.
	Detail     string   `json:"detail,omitempty"`
	Containers []string `json:"containers,omitempty"`
}

// IsUnready reports whether the pod should be ready and is not. A terminating pod need not be.
func (p *Pod) IsUnready() bool { return !p.Ready && !p.Deleting }

// failing tells a pod that has gone wrong from one that is still starting.
func (p *Pod) failing() bool {
	return strings.Contains(p.Reason, "BackOff") || strings.Contains(p.Reason, "Err") || strings.Contains(p.Reason, "Invalid")
}

// Why explains in a line why the pod is not ready.
func (p *Pod) Why() string {
	if p.Detail == "" {
		return p.Reason
	}
	return p.Reason + " (" + p.Detail + ")"
}

// Scaler is a KEDA ScaledObject.
type Scaler struct {
	Meta
	Target Ref
	// PausedBy is the annotation that holds its target where it is, or "".
	PausedBy string
}

// Tags implements [Object].
func (s *Scaler) Tags() []Tag { return []Tag{LeadsTo(s.Target)} }
