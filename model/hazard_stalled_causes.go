package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// obstacle is what keeps a release from moving on. The check for each returns nil if it finds none.
type obstacle struct {
	cause, remedy string
	// slow is set if it may well pass by itself, and so has until the progress deadline.
	slow bool
	// since, if set, is a time after which the release cannot have moved.
	since time.Time
	// repair and inLog become the hazard's Repair and InControllerLog.
	repair *Repair
	inLog  bool
}

// controllerIdle is the explanation that is left when nothing else is in the way.
func controllerIdle(e *evidence) *obstacle {
	o := &obstacle{
		cause: "Its pods are ready, and the controller has not acted", remedy: "Check that the controller runs, and read its log", inLog: true,
		// A controller that is known to run is likely to be waiting for a slow hook or plugin.
		slow: (e.release.Controller != nil && e.release.Controller.Ready.IsPositive()) || e.status.isAt(StepPlugin),
	}
	if says := lastWarning(e, "The controller says: "); says != "" {
		o.cause, o.remedy = says, "Fix the error that the controller reports"
	}
	return o
}

// lastWarning is the newest Event after a lead-in, if it is a warning from since the release last moved.
func lastWarning(e *evidence, lead string) string {
	if events := e.release.Events; len(events) > 0 {
		if last := events[len(events)-1]; last.Warning && !last.Last.Before(e.status.Since) {
			return lead + last.Message
		}
	}
	return ""
}

func controllerDown(e *evidence) *obstacle {
	if e.release.Controller == nil || !e.release.Controller.Ready.IsKnownZero() {
		return nil
	}
	return &obstacle{
		cause:  fmt.Sprintf("The controller, Deployment %s, has no ready pod", e.release.Controller.Path()),
		remedy: "Get the controller running",
	}
}

func unobservedSpec(e *evidence) *obstacle {
	if !e.status.Unobserved || e.status.Lifecycle == Initializing {
		return nil
	}
	o := controllerIdle(e)
	o.cause, o.slow = "The controller has not observed the current spec, so its status is out of date"+lastWarning(e, "; it says: "), false
	return o
}

func gateDown(e *evidence) *obstacle {
	gate, waiting := e.release.WaitingAt()
	read := e.read.Optional()
	service, _ := Get[*Service](read, gate.Service)
	if !waiting || service == nil || service.ExternalName != "" {
		return nil
	}
	if parts, known := endpointSlices(read, service.Ref); !known || len(service.ReadyEndpoints(parts, nil)) > 0 {
		return nil
	}
	return &obstacle{cause: fmt.Sprintf("Gate %s asks Service %s, which has no ready pods", gate.Name, service.Path()), remedy: "Get the gate's server running"}
}

func invalidSpec(e *evidence) *obstacle {
	if e.status.Invalid {
		return &obstacle{cause: "The controller says: " + e.status.Message, remedy: "Correct the spec of " + e.release.String()}
	}
	target := e.status.Canary.Workload
	switch {
	case !lacksTarget(e):
		return nil
	case e.status.Lifecycle == Terminating:
		return &obstacle{
			cause:  "Its finalizer waits to scale up " + target.String() + ", which does not exist",
			remedy: "If the app is meant to go, remove metadata.finalizers from " + e.release.String() + "; if not, create the target again",
		}
	default:
		return &obstacle{cause: "Its target " + target.String() + " does not exist", remedy: "Create it, or correct the spec of " + e.release.String()}
	}
}

func lacksTarget(e *evidence) bool {
	target := e.status.Canary.Workload
	return !target.IsZero() && slices.Contains(e.read.log.gaps, Missing(target))
}

// unreadySide puts the stable side first, unless its pods are only starting and a step waits for the canary's.
func unreadySide(e *evidence) *obstacle {
	stable, canary := unreadyPods(e, RoleStable), unreadyPods(e, RoleCanary)
	if canary != nil && (stable == nil || stable.slow) {
		if canary.since = stepBlockedSince(e, e.workload(RoleCanary)); !canary.since.IsZero() {
			return canary
		}
	}
	return cmp.Or(stable, canary)
}

func unreadyPods(e *evidence, role Role) *obstacle {
	w := e.workload(role)
	if w == nil || (!w.Rolling && !w.readiness().HasTooFewReady()) {
		return nil
	}
	o := &obstacle{
		cause:  fmt.Sprintf("%s %s has not finished rolling out, with %s of %s pods ready", w.Kind, w.Name, w.Ready, w.Desired),
		remedy: fmt.Sprintf("Get the pods of %s %s ready", w.Kind, w.Name), slow: true, repair: repairPods(w),
	}
	if pod := firstUnready(w.groups); pod != nil {
		o.cause, o.slow = fmt.Sprintf("The %s pod %s is not ready: %s", role, pod.Name, pod.Why()), !pod.failing()
	}
	if w.Failure != "" {
		o.cause, o.remedy = cannotCreatePods(w)
		o.slow = false
	}
	return o
}

// stepBlockedSince is when a Rollout's step began to wait for a canary pod that is still unready, or zero.
// The controller counts each change of replicas as progress, so an autoscaler would hide the wait.
func stepBlockedSince(e *evidence, canary *ownWorkload) (since time.Time) {
	r := e.release
	if _, waiting := r.WaitingAt(); waiting || !e.status.OwnsReplicaSets || r.Step < 1 || r.Step > len(r.Steps) {
		return since
	}
	for _, pod := range PodsOf(canary.groups...) {
		if pod.IsUnready() {
			since = earliest(since, latest(pod.Created, pod.Since))
		}
	}
	return latestIfKnown(since, latest(r.Steps[r.Step-1].Started, e.history.resumedAt))
}

func unusableRouter(e *evidence) *obstacle {
	if len(e.missingRouters) > 0 {
		router := e.missingRouters[0]
		return &obstacle{cause: router.String() + " does not exist", remedy: "Create it, or correct the spec of " + e.release.String()}
	}
	if route, found := find(e.release.Routes, func(r Route) bool { return r.source.Rejected != "" }); found {
		return &obstacle{cause: route.Object.String() + " is not accepted: " + route.source.Rejected, remedy: "Fix the error in its status"}
	}
	return nil
}

func pendingAnalysis(e *evidence) *obstacle {
	if e.status.AnalysisMissing {
		return &obstacle{
			cause:  fmt.Sprintf("The controller has not started the analysis of step %d", e.status.Step) + lastWarning(e, "; it says: "),
			remedy: "Check the step's templates and args, and read the controller's log, which alone may have the error", inLog: true,
		}
	}
	for _, analysis := range e.status.Analyses {
		if analysis.Phase == "Pending" {
			return &obstacle{cause: analysis.String() + " has not started", remedy: "Read its status and Events", slow: true}
		}
		for _, metric := range analysis.Metrics {
			if o := stuckJob(e, analysis.Sibling(KindJob, metric.Job), metric.Name); o != nil {
				return o
			}
		}
	}
	return nil
}

func stuckJob(e *evidence, job Ref, metric string) *obstacle {
	if job.IsZero() {
		return nil
	}
	pods, _ := owned[*Pod](e.read.Optional(), KindPod, job, Labels{"job-name": job.Name})
	// A pod that has run and failed is a result, which the Job reports by itself.
	pod, found := find(pods, func(p *Pod) bool {
		return p.IsUnready() && (p.failing() && p.Reason != "Error" || p.Reason == "Unschedulable")
	})
	if !found {
		return nil
	}
	return &obstacle{
		cause:  fmt.Sprintf("Pod %s, which measures %s, cannot run: %s", pod.Name, metric, pod.Why()),
		remedy: fmt.Sprintf("Correct the Job of metric %s in its AnalysisTemplate, then abort and retry", metric), slow: !pod.failing(),
	}
}
