package flagger

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// PausedReplicasAnnotation fixes a ScaledObject's replicas. Flagger sets it to 0 on the target's
// when a run ends, and removes it when the next begins.
const PausedReplicasAnnotation = decode.PausedReplicasAnnotation

// fillAbort says who has aborted the run, and whether Flagger would act on an abort.
func (c *Canary) fillAbort(out *model.ControllerStatus, inputs model.Inputs) {
	abort, stored := out.Approvals.Given[model.GateRollback]
	out.Abort.Requested = stored || (inputs.Polled.Gates.Value.Rollback == model.GateOpen && out.Lifecycle == model.Running)
	if last := c.own.approvals[model.GateRollback]; out.Lifecycle == model.Failed && c.failedBy(last, out.Approvals.Draft) {
		abort = last
	}
	out.Abort.At, out.Abort.By, out.Abort.Reason = abort.At, abort.By, abort.Why()

	if inputs.Controller != nil && inputs.Controller.Ready.IsKnownZero() {
		out.Control.Inactive = "Flagger has no ready pod"
	}
	out.Control.IgnoresAbort = c.whyAbortIgnored(out, inputs)
	if stored {
		reevaluateAt(out, abortDeadline(out), inputs.Now)
	}
}

// failedBy reports whether the failed run is the one that an abort was for. It cannot compare
// times, since the end of a run overwrites its start. A later run has another template or other
// configs.
func (c *Canary) failedBy(abort, current model.Approval) bool {
	if abort.Revision == "" || abort.UID != current.UID {
		return false
	}
	if abort.Revision != current.Revision {
		// An undo changes the template and starts no run. No later run fails within two intervals.
		return c.status.promoted().LastTransitionTime.Sub(abort.At).Abs() <= 2*c.Interval()
	}
	sameTemplate := path.Base(abort.Run) == path.Base(current.Run)
	// In Waiting, the status still lists the configs of the run before.
	return sameTemplate && (abort.Tracked == "" || abort.Tracked == current.Tracked || c.status.promoted().Message == forcedAbortMessage)
}

// trackedDigest is a digest of the configs in the status, Secrets included, that reveals none of them.
func (c *Canary) trackedDigest() string {
	if len(c.status.TrackedConfigs) == 0 {
		return ""
	}
	digest := sha256.Sum256(fmt.Append(nil, c.UID, c.status.TrackedConfigs))
	return fmt.Sprintf("%x", digest[:4])
}

func abortDeadline(out *model.ControllerStatus) time.Time { return out.Abort.At.Add(2 * out.Interval) }

// whyAbortIgnored follows the early returns of Flagger's reconcile loop that come before its
// rollback check.
func (c *Canary) whyAbortIgnored(out *model.ControllerStatus, inputs model.Inputs) string {
	switch {
	case out.Lifecycle == model.Queued:
		return "Flagger ignores an abort while it is Waiting"
	case out.Lifecycle == model.Failed:
		return "Flagger has already ended this run"
	case out.Lifecycle != model.Running:
		return ""
	case c.Spec.Suspend:
		return "Flagger ignores an abort while it is suspended"
	case out.Control.Inactive != "":
		return out.Control.Inactive
	case c.Spec.SkipAnalysis:
		return "Flagger ignores an abort while skipAnalysis is set, and promotes the revision once its pods are ready"
	}
	if workload := c.unreadyWorkload(inputs.Read); workload != nil && !out.ScaledElsewhere {
		return fmt.Sprintf("Flagger ignores an abort until %s has rolled out or its progress deadline has passed; %s/%s pods are ready",
			workload.Ref, workload.Ready, workload.Desired)
	}
	if !out.Abort.At.IsZero() && !inputs.Now.Before(abortDeadline(out)) {
		return "Flagger has not acted on an earlier abort for two intervals"
	}
	return ""
}

// unreadyWorkload is the target or the primary if Flagger is known to wait for it, or else nil.
func (c *Canary) unreadyWorkload(read model.Reader) *model.Workload {
	for _, side := range []struct {
		ref       model.Ref
		threshold *int
	}{{c.Target(), c.Spec.Analysis.CanaryReadyThreshold}, {c.Primary(), c.Spec.Analysis.PrimaryReadyThreshold}} {
		if side.ref.Kind != model.KindDeployment && side.ref.Kind != model.KindDaemonSet {
			continue
		}
		workload, _ := model.Get[*model.Workload](read, side.ref)
		if workload == nil {
			continue
		}
		ready, known := workload.Ready.Get()
		desired, _ := workload.Desired.Get()
		if known && (workload.Rolling || ready < desired*ptr.Deref(side.threshold, 100)/100) {
			return workload
		}
	}
	return nil
}

// forcedAbortMessage marks a status that a forced abort wrote. It is stored in Canaries, so it must not change.
const forcedAbortMessage = "Aborted by signalbox."

// FailedStatus is the status of a run that has been rolled back. Flagger does not
// try that revision again.
func FailedStatus(now metav1.Time) Status {
	return Status{Phase: phaseFailed, LastTransitionTime: now, Conditions: []appsv1.DeploymentCondition{{
		Type: "Promoted", Status: "False", Reason: "Failed", Message: forcedAbortMessage, LastUpdateTime: now, LastTransitionTime: now,
	}}}
}

// LeftFailedSince reports whether Flagger has reconciled the Canary since an earlier reading, and
// left it failed. Flagger first writes the time and the current revision to a failed status, and
// stops there if that revision is unchanged.
func (c *Canary) LeftFailedSince(earlier *Canary) bool {
	was, is := earlier.status, c.status
	return was.Phase == phaseFailed && is.Phase == phaseFailed && !is.LastTransitionTime.Equal(&was.LastTransitionTime) &&
		is.LastAppliedSpec == was.LastAppliedSpec && maps.Equal(is.TrackedConfigs, was.TrackedConfigs)
}
