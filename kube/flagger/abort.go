package flagger

import (
	"crypto/sha256"
	"fmt"
	"path"
	"time"

	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// PausedReplicasAnnotation stops a ScaledObject at a size. Flagger sets it to 0 on the
// target's when a run ends, and removes it when the next begins.
const PausedReplicasAnnotation = "autoscaling.keda.sh/paused-replicas"

// claimAbort says who has aborted the run, and whether Flagger would act on an abort.
func (c *Canary) claimAbort(claim *model.ControllerStatus, around model.Inputs) {
	abort, stored := claim.Approvals.Given[model.GateRollback]
	claim.Abort.Requested = stored || (around.Flags.Rollback == model.GateOpen && claim.Lifecycle == model.Running)
	if last := c.marks.approvals[model.GateRollback]; claim.Lifecycle == model.Failed && c.failedBy(last, claim.Approvals.Template) {
		abort = last
	}
	claim.Abort.At, claim.Abort.By, claim.Abort.Reason = abort.At, abort.By, abort.Why()

	if around.Controller != nil && around.Controller.Ready.IsKnownZero() {
		claim.Control.Inactive = "Flagger has no ready pod"
	}
	claim.Control.IgnoresAbort = c.whyAbortIgnored(claim, around)
	if stored {
		recheck(claim, abortDue(claim), around.Now)
	}
}

// failedBy reports whether the run that has failed is the one that an abort was for. The end
// of a run changes its date, but a later run would have another template or other configs.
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

// trackedDigest covers the configs in the status, Secrets included, and gives none of them away.
func (c *Canary) trackedDigest() string {
	if len(c.status.TrackedConfigs) == 0 {
		return ""
	}
	digest := sha256.Sum256(fmt.Append(nil, c.UID, c.status.TrackedConfigs))
	return fmt.Sprintf("%x", digest[:4])
}

func abortDue(claim *model.ControllerStatus) time.Time { return claim.Abort.At.Add(2 * claim.Interval) }

// whyAbortIgnored lists the ways out of a tick that come before it looks for a rollback.
func (c *Canary) whyAbortIgnored(claim *model.ControllerStatus, around model.Inputs) string {
	switch {
	case claim.Lifecycle == model.Queued:
		return "Flagger takes no abort while it is Waiting"
	case claim.Lifecycle == model.Failed:
		return "Flagger counts this run as over"
	case claim.Lifecycle != model.Running:
		return ""
	case c.Spec.Suspend:
		return "Flagger takes no abort while it is suspended"
	case claim.Control.Inactive != "":
		return claim.Control.Inactive
	case c.Spec.SkipAnalysis:
		return "Flagger takes no abort while skipAnalysis is set, and promotes the revision once its pods are ready"
	}
	if workload := c.unreadyWorkload(around.Read); workload != nil && !claim.ScaledElsewhere {
		return fmt.Sprintf("Flagger takes no abort until %s has rolled out or its progress deadline has passed; %s/%s pods are ready",
			workload.Ref, workload.Ready, workload.Desired)
	}
	if !claim.Abort.At.IsZero() && !around.Now.Before(abortDue(claim)) {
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
