package verb

import (
	"context"
	"fmt"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// staysReady is how long a replacement must be ready. A pod with no readiness probe counts as ready from its
// start until it crashes.
const staysReady = 3 * time.Second

func hasFailed(pod *model.Pod) bool { return pod.Crashes() || pod.CannotStart() }

// replacement is how far the replacing of a side's crashing pods has got.
type replacement struct {
	fixer
	// left are the pods of the plan that have yet to be looked at, and old all that there were at the last eviction.
	left, old []*model.Pod
	replaced  int
}

func (f fixer) replacePods(ctx context.Context) actions.Script {
	crashing := slices.DeleteFunc(model.PodsOf(f.repair.Groups...), func(pod *model.Pod) bool { return !pod.Crashes() })
	// Any other error is left to the check of permissions, or to the eviction itself.
	if budget, forbids := budgetAgainst(f.evict(ctx, crashing[0], metav1.DryRunAll)); forbids {
		f.Add(*actions.Refusal("disruption-budget", "Set unhealthyPodEvictionPolicy: AlwaysAllow on the PodDisruptionBudget", "pod %s may not be evicted: %s", crashing[0].Name, budget))
	}
	run, workload := &replacement{fixer: f, left: crashing}, f.repair.Object.Ref
	first := f.Write("Evict the first crashing pod", "Repaired", fmt.Sprintf("began to replace the crashing pods of %s, for %s in", workload, f.hazard.Code), run.evictNext)
	rest := actions.Stage{
		Title: "Evict each of the others once the last one's replacement is ready", Run: run.finish,
		StateIfStopped: "No further pod was evicted.",
	}
	return actions.Script{
		Facts:       []actions.Fact{{Label: "Pods", Value: fmt.Sprintf("%d of %s, such as %s: %s", len(crashing), workload, crashing[0].Name, crashing[0].Why())}},
		Effect:      "crashing pods are replaced one at a time, and their logs go with them; no ready pod is touched",
		Outcome:     fmt.Sprintf("The crashing pods of %s are replaced.", workload),
		Permissions: []kube.Permission{{Verb: "create", Kind: model.KindPod, Subresource: "eviction", Namespace: workload.Namespace}},
		Stages:      []actions.Stage{first, rest},
		Verify:      run.verify,
	}
}

// verify fails for a pod that was between two crashes when the plan was made, or has begun since.
func (run *replacement) verify(r *model.Release) (string, error) {
	pods := model.PodsOf(r.Side(run.repair.Role).Groups...)
	if at := slices.IndexFunc(pods, (*model.Pod).Crashes); at >= 0 {
		return "", actions.Failed("the pods of the plan are replaced, and pod %s crashes too: %s", pods[at].Name, pods[at].Why())
	}
	return "", nil
}

// evict removes a pod as it was read, if its disruption budget allows.
func (f fixer) evict(ctx context.Context, pod *model.Pod, dryRun ...string) error {
	eviction := &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{
			DryRun: dryRun, Preconditions: &metav1.Preconditions{UID: new(types.UID(pod.UID)), ResourceVersion: new(pod.ResourceVersion)},
		},
	}
	request := f.Cluster.Typed.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction")
	for _, mode := range dryRun {
		request.Param("dryRun", mode)
	}
	// A budget says no with a 429, which the client would otherwise retry.
	return request.MaxRetries(0).Body(eviction).Do(ctx).Error()
}

func budgetAgainst(err error) (why string, forbids bool) {
	cause, forbids := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
	return cause.Message, forbids
}

// next is the first pod of the plan that still crashes, as a reading has it, or nil.
func (run *replacement) next(r *model.Release) *model.Pod { return run.first(r, (*model.Pod).Crashes) }

func (run *replacement) first(r *model.Release, matches func(*model.Pod) bool) *model.Pod {
	for _, planned := range run.left {
		if pod := r.Pod(planned.Ref); pod != nil && pod.UID == planned.UID && matches(pod) {
			return pod
		}
	}
	return nil
}

func (run *replacement) evictNext(ctx context.Context, r *model.Release) error {
	pod := run.next(r)
	if pod == nil {
		return actions.Refuse("the pods of the plan no longer crash; nothing was written")
	}
	err := run.evict(ctx, pod)
	if budget, forbids := budgetAgainst(err); forbids {
		return actions.Refuse("pod %s may not be evicted: %s", pod.Name, budget)
	}
	if err != nil {
		return fmt.Errorf("evict %s: %w", pod.Ref, err)
	}
	run.left = slices.DeleteFunc(run.left, func(planned *model.Pod) bool { return planned.UID == pod.UID })
	run.old, run.replaced = model.PodsOf(r.Side(run.repair.Role).Groups...), run.replaced+1
	return nil
}

func (run *replacement) finish(ctx context.Context, report actions.Reporter) error {
	var readySince time.Time
	for done := false; !done; {
		// Each replacement has the whole timeout.
		err := run.WaitUntil("", scalingTimeout, func(ctx context.Context, r *model.Release) (bool, error) {
			report.Detail(fmt.Sprintf("%d evicted, %d to go", run.replaced, len(run.left)))
			ready, err := run.isReplaced(r)
			if !ready || readySince.IsZero() {
				readySince = time.Now()
			}
			if !ready || time.Since(readySince) < staysReady {
				return false, err
			}
			if run.next(r) == nil {
				// Between two crashes a pod is only unready. It will get ready, or crash again.
				done = run.first(r, (*model.Pod).IsUnready) == nil
				return done, nil
			}
			err = run.evictNext(context.WithoutCancel(ctx), r)
			return err == nil, actions.IgnoreConflict(err)
		}).Run(ctx, func(actions.Progress) {})
		if err != nil {
			return err
		}
	}
	return nil
}

// isReplaced reports whether the last eviction has brought a ready pod. It fails if that is no better.
func (run *replacement) isReplaced(r *model.Release) (bool, error) {
	side := r.Side(run.repair.Role)
	if len(r.Unknown) > 0 {
		return false, enforce(cannotSee(r), nil)
	}
	if run.Expected.Replaced(r) != "" || side.Workload != run.repair.Object.Ref || side.Desired.IsKnownZero() {
		return false, actions.Refuse("the release has moved on meanwhile")
	}
	fresh := slices.DeleteFunc(model.PodsOf(side.Groups...), func(pod *model.Pod) bool {
		return pod.Deleting || slices.ContainsFunc(run.old, func(old *model.Pod) bool { return old.UID == pod.UID })
	})
	if at := slices.IndexFunc(fresh, func(pod *model.Pod) bool { return hasFailed(pod) || pod.Restarts > 0 && !pod.Ready }); at >= 0 {
		return false, actions.Failed("the replacement, pod %s, is no better: %s", fresh[at].Name, fresh[at].Why())
	}
	return len(fresh) > 0 && !slices.ContainsFunc(fresh, (*model.Pod).IsUnready), nil
}
