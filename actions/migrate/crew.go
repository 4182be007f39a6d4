package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// The default drains. Traefik applies changes every 2 s at most, and kube-proxy about
// as often; a mesh has many proxies to reach; a cloud balancer goes by health checks.
const (
	proxyDrain = 10 * time.Second
	meshDrain  = 20 * time.Second
	cloudDrain = time.Minute
)

// endpointsTimeout is how long Kubernetes or a controller may take to follow a write.
const endpointsTimeout = time.Minute

func behindCloudBalancer(service *corev1.Service) bool {
	for key := range service.Annotations {
		if key == "cloud.google.com/neg" || strings.HasPrefix(key, "alb.ingress.kubernetes.io/") {
			return true
		}
	}
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer
}

// crew is the pods of one ReplicaSet, freshly read: those that traffic is to rest on.
type crew struct {
	// set is nil while there is none yet.
	set      *model.Workload
	pods     []*model.Pod
	required int
	// unsettled says why its owner is not done with it, or is "".
	unsettled string
}

// muster reads a crew.
type muster func(context.Context) (crew, error)

// deploymentCrew is the newest ReplicaSet of a Deployment.
func (m *migration) deploymentCrew(ctx context.Context, name string) (crew, error) {
	d, err := m.deployment(ctx, name)
	if err != nil {
		return crew{}, err
	}
	if d == nil {
		return crew{}, actions.Refuse("Deployment %s was deleted meanwhile", name)
	}
	workload, _ := decode.Deployment(decode.Meta(model.KindDeployment, d), d).(*model.Workload)
	c, err := m.crewOf(ctx, workload.Ref, workload.Selector, func(set *model.Workload) bool { return set.Revision == workload.Revision })
	if c.set == nil || d.Status.ObservedGeneration < d.Generation || workload.Running != c.set.Running || int(d.Status.AvailableReplicas) < c.required {
		c.unsettled = "the Deployment is still rolling out"
	}
	return c, err
}

func (m *migration) crewOf(ctx context.Context, owner model.Ref, selector model.Labels, current func(*model.Workload) bool) (crew, error) {
	c := crew{required: m.journal.Replicas}
	query := owner.Beside(model.KindReplicaSet, model.OwnedBy(owner))
	query.Selector = selector.String()
	sets, err := kube.FindAll[*model.Workload](ctx, m.cluster, query)
	at := slices.IndexFunc(sets, func(set *model.Workload) bool { return set.Owner == owner && current(set) })
	if err != nil || at < 0 {
		return c, err
	}
	c.set = sets[at]
	// An autoscaler may have moved the size since the migration began.
	if desired, _ := c.set.Desired.Get(); desired > 0 && m.autoscaled {
		c.required = min(c.required, desired)
	}
	c.pods, err = m.podsOf(ctx, c.set.Selector)
	return c, err
}

func (m *migration) podsOf(ctx context.Context, selector model.Labels) ([]*model.Pod, error) {
	query := m.ref.Beside(model.KindPod, model.OwnedBy(m.ref))
	query.Selector = selector.String()
	return kube.FindAll[*model.Pod](ctx, m.cluster, query)
}

// ready judges the crew by its pods alone.
func (c crew) ready() model.Verdict {
	names := make([]string, len(c.pods))
	for i, pod := range c.pods {
		names[i] = pod.Name
	}
	verdict := model.GuardSwitch(c.pods, names, c.required)
	if verdict.Outcome == model.Safe && c.unsettled != "" {
		return model.Verdict{Outcome: model.Unsafe, Reason: verdict.Reason + ", but " + c.unsettled}
	}
	return verdict
}

// serving judges the crew by the endpoints of every port of some Services. If alone
// is set, no other pod may be among them.
func (m *migration) serving(ctx context.Context, c crew, alone bool, services ...string) (model.Verdict, error) {
	verdict := c.ready()
	for _, name := range services {
		service, err := kube.Find[*model.Service](ctx, m.cluster, m.at(model.KindService, name))
		if err != nil {
			return model.Verdict{}, err
		}
		if service == nil {
			return model.Verdict{}, actions.Refuse("Service %s was deleted meanwhile", name)
		}
		parts, err := kube.FindAll[*model.EndpointSlice](ctx, m.cluster, m.ref.Beside(model.KindEndpointSlice, model.EndpointsOf(name)))
		if err != nil {
			return model.Verdict{}, err
		}
		for _, port := range service.Ports {
			endpoints := slices.DeleteFunc(model.ReadyEndpoints(parts, &port), func(name string) bool {
				return !alone && !slices.ContainsFunc(c.pods, func(pod *model.Pod) bool { return pod.Name == name })
			})
			if behind := model.GuardSwitch(c.pods, endpoints, c.required); behind.Outcome != model.Safe && verdict.Outcome == model.Safe {
				verdict = model.Verdict{Outcome: behind.Outcome, Reason: "Service " + name + " has " + behind.Reason}
			}
		}
	}
	return verdict, nil
}

// guard judges fresh evidence.
type guard func(context.Context) (model.Verdict, error)

// behind is the guard that a crew is ready, and among the endpoints of some Services.
func (m *migration) behind(muster muster, alone bool, services ...string) guard {
	return func(ctx context.Context) (model.Verdict, error) {
		c, err := muster(ctx)
		if err != nil {
			return model.Verdict{}, err
		}
		return m.serving(ctx, c, alone, services...)
	}
}

// enforce is for the moment before a write.
func (g guard) enforce(ctx context.Context, write string) error {
	verdict, err := g(ctx)
	if err != nil || verdict.Outcome == model.Safe {
		return err
	}
	return actions.Refuse("%s: %s", write, verdict.Reason)
}

// await waits for the guard to pass. failure completes "... in 10m".
func (g guard) await(ctx context.Context, report actions.ReportFunc, timeout time.Duration, failure string) error {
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

// holds waits until the guard has passed for a whole spell without a break.
func (g guard) holds(ctx context.Context, report actions.ReportFunc, spell, timeout time.Duration) error {
	since := time.Now()
	steady := guard(func(ctx context.Context) (model.Verdict, error) {
		verdict, err := g(ctx)
		if verdict.Outcome != model.Safe {
			since = time.Now()
		} else if left := spell - time.Since(since); left > 0 {
			verdict = model.Verdict{Reason: actions.Countdown(verdict.Reason, left)}
		}
		return verdict, err
	})
	return steady.await(ctx, report, spell+timeout, "the pods did not stay ready")
}

// switched wraps the muster of a crew that has the traffic. With none of it ready,
// to wait would be to let requests fail.
func switched(muster muster) muster {
	return func(ctx context.Context) (crew, error) {
		c, err := muster(ctx)
		if err == nil && !slices.ContainsFunc(c.pods, func(pod *model.Pod) bool { return pod.Ready }) {
			err = harm("the pods that have the traffic are no longer ready: %s", c.ready().Reason)
		}
		return c, err
	}
}

// selects stops the run if a Service's selector is not what the migration set.
func (m *migration) selects(ctx context.Context, name string, want model.Labels) error {
	service, err := kube.Find[*model.Service](ctx, m.cluster, m.at(model.KindService, name))
	if err != nil || service == nil || want.Selects(service.Selector) {
		return err
	}
	return selectorRestored(name, service.Selector, service.SelectorBy)
}

func selectorRestored(service string, selector model.Labels, writers model.Writers) error {
	writer := "another writer"
	if at := slices.IndexFunc(writers, func(w string) bool { return w != kube.FieldManager }); at >= 0 {
		writer = writers[at]
	}
	return actions.Refuse("%s set the selector of Service %s back to %s; stop it from managing that field", writer, service, selector)
}

// awaitGone waits until no pod matches.
func (m *migration) awaitGone(ctx context.Context, report actions.ReportFunc, selector model.Labels, counts func(*model.Pod) bool) error {
	gone := guard(func(ctx context.Context) (model.Verdict, error) {
		pods, err := m.podsOf(ctx, selector)
		if pods = slices.DeleteFunc(pods, func(pod *model.Pod) bool { return pod.Deleting || !counts(pod) }); len(pods) > 0 {
			return model.Verdict{Reason: fmt.Sprintf("%d old pods left", len(pods))}, err
		}
		return model.Verdict{Outcome: model.Safe}, err
	})
	return gone.await(ctx, report, endpointsTimeout, "the old pods did not go")
}
