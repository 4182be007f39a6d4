package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// The default drains. Traefik applies changes every 2 s at most, and kube-proxy about
// as often; a mesh has many proxies to reach; a cloud balancer goes by health checks.
const (
	ProxyDrain = 10 * time.Second
	MeshDrain  = 20 * time.Second
	CloudDrain = time.Minute
)

// EndpointsTimeout is how long Kubernetes or a controller may take to follow a write.
const EndpointsTimeout = time.Minute

// PodSet is the pods of one ReplicaSet, freshly read: those that traffic is to rest on.
type PodSet struct {
	// Set is nil while there is none yet.
	ReplicaSet *model.Workload
	Pods       []*model.Pod
	Required   int
	// Unsettled says why its owner is not done with it, or is "".
	Unsettled string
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
	c, err := a.ReadPodSet(ctx, workload.Ref, workload.Selector, func(set *model.Workload) bool { return set.Revision == workload.Revision })
	if c.ReplicaSet == nil || d.Status.ObservedGeneration < d.Generation || workload.Running != c.ReplicaSet.Running || int(d.Status.AvailableReplicas) < c.Required {
		c.Unsettled = "the Deployment is still rolling out"
	}
	return c, err
}

func (a *App) ReadPodSet(ctx context.Context, owner model.Ref, selector model.Labels, current func(*model.Workload) bool) (PodSet, error) {
	c := PodSet{Required: a.Journal.Replicas}
	query := owner.Beside(model.KindReplicaSet, model.OwnedBy(owner))
	query.Selector = selector.String()
	sets, err := kube.FindAll[*model.Workload](ctx, a.Cluster, query)
	at := slices.IndexFunc(sets, func(set *model.Workload) bool { return set.Owner == owner && current(set) })
	if err != nil || at < 0 {
		return c, err
	}
	c.ReplicaSet = sets[at]
	// An autoscaler may have moved the size since the migration began.
	if desired, _ := c.ReplicaSet.Desired.Get(); desired > 0 && a.Autoscaled {
		c.Required = min(c.Required, desired)
	}
	c.Pods, err = a.Pods(ctx, c.ReplicaSet.Selector)
	return c, err
}

func (a *App) Pods(ctx context.Context, selector model.Labels) ([]*model.Pod, error) {
	query := a.Ref.Beside(model.KindPod, model.OwnedBy(a.Ref))
	query.Selector = selector.String()
	return kube.FindAll[*model.Pod](ctx, a.Cluster, query)
}

// Ready judges the pod set by its pods alone.
func (c PodSet) Ready() model.Verdict {
	names := make([]string, len(c.Pods))
	for i, pod := range c.Pods {
		names[i] = pod.Name
	}
	verdict := model.GuardSwitch(c.Pods, names, c.Required)
	if verdict.Outcome == model.Safe && c.Unsettled != "" {
		return model.Verdict{Outcome: model.Unsafe, Reason: verdict.Reason + ", but " + c.Unsettled}
	}
	return verdict
}

// Serving judges the pod set by the endpoints of every port of some Services. If alone
// is set, no other pod may be among them.
func (a *App) Serving(ctx context.Context, c PodSet, alone bool, services ...string) (model.Verdict, error) {
	verdict := c.Ready()
	for _, name := range services {
		service, err := kube.Find[*model.Service](ctx, a.Cluster, a.At(model.KindService, name))
		if err != nil {
			return model.Verdict{}, err
		}
		if service == nil {
			return model.Verdict{}, actions.Refuse("Service %s was deleted meanwhile", name)
		}
		parts, err := kube.FindAll[*model.EndpointSlice](ctx, a.Cluster, a.Ref.Beside(model.KindEndpointSlice, model.EndpointsOf(name)))
		if err != nil {
			return model.Verdict{}, err
		}
		for _, port := range service.Ports {
			endpoints := slices.DeleteFunc(service.ReadyEndpoints(parts, &port), func(name string) bool {
				return !alone && !slices.ContainsFunc(c.Pods, func(pod *model.Pod) bool { return pod.Name == name })
			})
			if behind := model.GuardSwitch(c.Pods, endpoints, c.Required); behind.Outcome != model.Safe && verdict.Outcome == model.Safe {
				verdict = model.Verdict{Outcome: behind.Outcome, Reason: "Service " + name + " has " + behind.Reason}
			}
		}
	}
	return verdict, nil
}

// Guard judges fresh evidence.
type Guard func(context.Context) (model.Verdict, error)

// Behind is the guard that a pod set is ready, and among the endpoints of some Services.
func (a *App) Behind(read PodSetReader, alone bool, services ...string) Guard {
	return func(ctx context.Context) (model.Verdict, error) {
		c, err := read(ctx)
		if err != nil {
			return model.Verdict{}, err
		}
		return a.Serving(ctx, c, alone, services...)
	}
}

// Enforce is for the moment before a write.
func (g Guard) Enforce(ctx context.Context, write string) error {
	verdict, err := g(ctx)
	if err != nil || verdict.Outcome == model.Safe {
		return err
	}
	return actions.Refuse("%s: %s", write, verdict.Reason)
}

// Await waits for the guard to pass. failure completes "... in 10m".
func (g Guard) Await(ctx context.Context, report actions.ReportFunc, timeout time.Duration, failure string) error {
	var last model.Verdict
	err := actions.Await(ctx, timeout, func(ctx context.Context) (_ bool, err error) {
		last, err = g(ctx)
		report(last.Reason)
		return last.Outcome == model.Safe, err
	})
	if errors.Is(err, actions.ErrTimeout) {
		return actions.Refuse("%s in %s: %s", failure, model.Age(timeout), last.Reason)
	}
	return err
}

// AwaitSteady waits until the guard has passed for a whole spell without a break.
func (g Guard) AwaitSteady(ctx context.Context, report actions.ReportFunc, spell, timeout time.Duration) error {
	since := time.Now()
	steady := Guard(func(ctx context.Context) (model.Verdict, error) {
		verdict, err := g(ctx)
		if verdict.Outcome != model.Safe {
			since = time.Now()
		} else if left := spell - time.Since(since); left > 0 {
			actions.Countdown(ctx, left)
			verdict = model.Verdict{Reason: verdict.Reason}
		}
		return verdict, err
	})
	return steady.Await(ctx, report, spell+timeout, "the pods did not stay ready")
}

// WithTraffic wraps the reader of a pod set that has the traffic. With none of it ready,
// to wait would be to let requests fail.
func WithTraffic(read PodSetReader) PodSetReader {
	return func(ctx context.Context) (PodSet, error) {
		c, err := read(ctx)
		if err == nil && !slices.ContainsFunc(c.Pods, func(pod *model.Pod) bool { return pod.Ready }) {
			err = Harm("the pods that have the traffic are no longer ready: %s", c.Ready().Reason)
		}
		return c, err
	}
}

// Selects stops the run if a Service's selector is not what the migration set.
func (a *App) Selects(ctx context.Context, name string, want model.Labels) error {
	service, err := kube.Find[*model.Service](ctx, a.Cluster, a.At(model.KindService, name))
	if err != nil || service == nil || want.Selects(service.Selector) {
		return err
	}
	return SelectorRestored(name, service.Selector, service.SelectorBy)
}

func SelectorRestored(service string, selector model.Labels, writers model.Writers) error {
	writer := "another writer"
	if at := slices.IndexFunc(writers, func(w string) bool { return w != kube.FieldManager }); at >= 0 {
		writer = writers[at]
	}
	return actions.Refuse("%s set the selector of Service %s back to %s; stop it from managing that field", writer, service, selector)
}

// AwaitGone waits until no pod matches.
func (a *App) AwaitGone(ctx context.Context, report actions.ReportFunc, selector model.Labels, counts func(*model.Pod) bool) error {
	gone := Guard(func(ctx context.Context) (model.Verdict, error) {
		pods, err := a.Pods(ctx, selector)
		if pods = slices.DeleteFunc(pods, func(pod *model.Pod) bool { return pod.Deleting || !counts(pod) }); len(pods) > 0 {
			return model.Verdict{Reason: fmt.Sprintf("%d old pods left", len(pods))}, err
		}
		return model.Verdict{Outcome: model.Safe}, err
	})
	return gone.Await(ctx, report, EndpointsTimeout, "the old pods did not go")
}
