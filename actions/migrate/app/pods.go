package app

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// PodSet is the pods of one ReplicaSet, freshly read: those that are to have the traffic.
type PodSet struct {
	// ReplicaSet is nil while there is none yet.
	ReplicaSet *model.Workload
	Pods       []*model.Pod
	Required   int
	// NotRolledOut says why its owner has not finished rolling it out, or is "".
	NotRolledOut string
	// grownFrom is what was required before the app scaled up just now, or 0.
	grownFrom int
}

// PodSetReader reads a pod set.
type PodSetReader func(context.Context) (PodSet, error)

// DeploymentPods is the newest ReplicaSet of a Deployment.
func (a *App) DeploymentPods(ctx context.Context, name string) (PodSet, error) {
	d, err := a.Deployment(ctx, name)
	if err != nil {
		return PodSet{}, err
	}
	if d == nil {
		return PodSet{}, actions.Refuse("Deployment %s was deleted meanwhile", name)
	}
	workload, _ := decode.Deployment(decode.Meta(model.KindDeployment, d), d).(*model.Workload)
	set, err := a.ReadPodSet(ctx, workload.Ref, workload.Selector, func(set *model.Workload) bool { return set.Revision == workload.Revision })
	if set.ReplicaSet == nil || d.Status.ObservedGeneration < d.Generation || d.Status.UpdatedReplicas < d.Status.Replicas ||
		int(d.Status.AvailableReplicas) < min(set.Required, ReplicasOf(d)) {
		set.NotRolledOut = "the Deployment is still rolling out"
	}
	return set, err
}

// ReadPodSet reads the ReplicaSet of owner that is current. selector only narrows the search.
func (a *App) ReadPodSet(ctx context.Context, owner model.Ref, selector model.Labels, current func(*model.Workload) bool) (PodSet, error) {
	set := PodSet{Required: a.Journal.Replicas, grownFrom: a.growth.from(a.Timeout)}
	sets, err := ownedBy[*model.Workload](ctx, a.Cluster, model.KindReplicaSet, owner, selector)
	at := slices.IndexFunc(sets, current)
	if err != nil || at < 0 {
		return set, err
	}
	set.ReplicaSet = sets[at]
	set.Pods, err = ownedBy[*model.Pod](ctx, a.Cluster, model.KindPod, set.ReplicaSet.Ref, set.ReplicaSet.Selector)
	return set, err
}

func ownedBy[T model.Object](ctx context.Context, cluster *kube.Cluster, kind model.Kind, owner model.Ref, selector model.Labels) ([]T, error) {
	query := owner.QueryInNamespace(kind, model.OwnedBy(owner))
	query.Selector = selector.String()
	found, err := kube.FindAll[T](ctx, cluster, query)
	return slices.DeleteFunc(found, func(object T) bool { return object.Metadata().Owner != owner }), err
}

// Ready judges the set by its pods alone.
func (s PodSet) Ready() GuardResult {
	names := make([]string, len(s.Pods))
	for i, pod := range s.Pods {
		names[i] = pod.Name
	}
	status := s.readyAmong(names)
	if status.Safe && s.NotRolledOut != "" {
		return GuardResult{Reason: status.Reason + ", but " + s.NotRolledOut, ScalingUp: s.grownFrom > 0}
	}
	return status
}

// readyAmong judges the set by a list of ready endpoints, in which no other pod may be.
func (s PodSet) readyAmong(endpoints []string) GuardResult {
	verdict := model.GuardSwitch(s.Pods, endpoints, s.Required)
	status := GuardResult{Safe: verdict.Outcome == model.Safe, Reason: verdict.Reason}
	status.ScalingUp = !status.Safe && s.grownFrom > 0 && model.GuardSwitch(s.Pods, endpoints, s.grownFrom).Outcome == model.Safe
	return status
}

func (s PodSet) has(pod string) bool {
	return slices.ContainsFunc(s.Pods, func(p *model.Pod) bool { return p.Name == pod })
}

// UpToDesired requires no more pods of a set than it is meant to have.
func UpToDesired(read PodSetReader) PodSetReader {
	return func(ctx context.Context) (PodSet, error) {
		set, err := read(ctx)
		if set.ReplicaSet != nil && set.ReplicaSet.Desired.IsPositive() {
			desired, _ := set.ReplicaSet.Desired.Get()
			set.Required = min(set.Required, desired)
		}
		return set, err
	}
}

// RequireServing wraps the reader of a set that has the traffic, which an autoscaler may
// scale down. It fails with [ErrUsersAffected] if no pod is ready, since requests are failing then.
func (a *App) RequireServing(read PodSetReader) PodSetReader {
	if a.Autoscaled {
		read = UpToDesired(read)
	}
	return func(ctx context.Context) (PodSet, error) {
		set, err := read(ctx)
		if err == nil && !slices.ContainsFunc(set.Pods, func(pod *model.Pod) bool { return pod.Ready }) {
			err = UsersAffected("the pods that have the traffic are no longer ready: %s", set.Ready().Reason)
		}
		return set, err
	}
}

// ReadyBehind is the guard that a set is ready, and among the endpoints of some Services. If
// alone is set, no other pod of the app may be among them.
func (a *App) ReadyBehind(read PodSetReader, alone bool, services ...string) Guard {
	return func(ctx context.Context) (GuardResult, error) {
		set, err := read(ctx)
		if err != nil {
			return GuardResult{}, err
		}
		status := set.Ready()
		for _, name := range services {
			behind, err := a.readyBehindService(ctx, set, alone, name)
			if err != nil {
				return GuardResult{}, err
			}
			if status.Safe && !behind.Safe {
				status = behind
			}
		}
		return status, nil
	}
}

// readyBehindService judges a set by the endpoints of each port of a Service that its pods have.
// A chart's Service often lists a port that no pod has. [App.Damage] catches a port that is lost.
func (a *App) readyBehindService(ctx context.Context, set PodSet, alone bool, name string) (GuardResult, error) {
	service, parts, err := a.endpoints(ctx, name)
	switch {
	case err != nil:
		return GuardResult{}, err
	case service == nil && name == a.Journal.Service:
		return GuardResult{}, UsersAffected("Service %s was deleted", name)
	case service == nil:
		return GuardResult{}, actions.Refuse("Service %s was deleted meanwhile", name)
	}
	counts := set.has
	if alone {
		foreign, err := a.foreignPods(ctx, slices.DeleteFunc(service.ReadyEndpoints(parts, nil), set.has))
		if err != nil {
			return GuardResult{}, err
		}
		counts = func(pod string) bool { return !slices.Contains(foreign, pod) }
	}
	for _, port := range service.Ports {
		if set.ReplicaSet != nil && !port.ResolvesOn(set.ReplicaSet.Template) {
			continue
		}
		endpoints := slices.DeleteFunc(service.ReadyEndpoints(parts, &port), func(pod string) bool { return !counts(pod) })
		if status := set.readyAmong(endpoints); !status.Safe {
			status.Reason = "Service " + name + " has " + status.Reason
			return status, nil
		}
	}
	return GuardResult{Safe: true}, nil
}

func (a *App) endpoints(ctx context.Context, name string) (*model.Service, []*model.EndpointSlice, error) {
	service, err := kube.Find[*model.Service](ctx, a.Cluster, a.RefTo(model.KindService, name))
	if err != nil || service == nil {
		return nil, nil, err
	}
	parts, err := kube.FindAll[*model.EndpointSlice](ctx, a.Cluster, a.Ref.QueryInNamespace(model.KindEndpointSlice, model.EndpointsOf(name)))
	return service, parts, err
}

// foreignPods picks, from some pods' names, those that belong to another workload. Whether
// a Service should lead to them is for [App.Damage] to say.
func (a *App) foreignPods(ctx context.Context, names []string) (foreign []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	pods, err := a.pods(ctx)
	for _, pod := range pods {
		if slices.Contains(names, pod.Name) && !slices.ContainsFunc(a.Workloads(), func(workload model.Ref) bool { return belongsTo(&pod, workload) }) {
			foreign = append(foreign, pod.Name)
		}
	}
	return foreign, err
}

// belongsTo goes by the name of the pod's ReplicaSet, which may be gone already.
func belongsTo(pod *corev1.Pod, workload model.Ref) bool {
	hash := map[model.Kind]string{model.KindDeployment: appsv1.DefaultDeploymentUniqueLabelKey, model.KindRollout: decode.PinLabel}[workload.Kind]
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Name == workload.Name+"-"+pod.Labels[hash]
}

// RunningPods lists the pods of a Deployment or a Rollout.
func (a *App) RunningPods(ctx context.Context, workload model.Ref) ([]corev1.Pod, error) {
	pods, err := a.pods(ctx)
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !belongsTo(&pod, workload) }), err
}

// pods lists those of the namespace that have neither ended nor been deleted.
func (a *App) pods(ctx context.Context) ([]corev1.Pod, error) {
	list, err := a.Cluster.Typed.CoreV1().Pods(a.Ref.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list pods: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	}), nil
}

// AwaitGone waits until a workload has no running pod.
func (a *App) AwaitGone(ctx context.Context, report actions.Reporter, workload model.Ref) error {
	gone := Guard(func(ctx context.Context) (GuardResult, error) {
		pods, err := a.RunningPods(ctx, workload)
		if len(pods) > 0 {
			return GuardResult{Reason: fmt.Sprintf("%d old pods left", len(pods))}, err
		}
		return GuardResult{Safe: true}, err
	})
	return gone.Await(ctx, report, EndpointsTimeout, "the old pods did not go")
}
