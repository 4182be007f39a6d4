package node

import (
	"context"
	"net/netip"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const retryDelay = 250 * time.Millisecond

// pod follows one Pod object from creation to removal.
type pod struct {
	node       *Node
	api        corev1client.PodInterface
	ip         netip.Addr
	cancel     context.CancelFunc
	latest     atomic.Pointer[corev1.Pod]
	changed    chan struct{}
	containers []*container
}

func newPod(n *Node, object *corev1.Pod, ip netip.Addr, cancel context.CancelFunc) *pod {
	p := &pod{node: n, api: n.client.CoreV1().Pods(object.Namespace), ip: ip, cancel: cancel, changed: make(chan struct{}, 1)}
	p.latest.Store(object)
	for i := range object.Spec.Containers {
		p.containers = append(p.containers, &container{pod: p, spec: &object.Spec.Containers[i]})
	}
	return p
}

func (p *pod) update(object *corev1.Pod) {
	p.latest.Store(object)
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

func (p *pod) logf(format string, args ...any) {
	object := p.latest.Load()
	p.node.log.Printf("%s/%s: "+format, append([]any{object.Namespace, object.Name}, args...)...)
}

func (p *pod) run(ctx context.Context) {
	defer p.stop()
	startUpOver := time.After(startUp(p.latest.Load()))
	startedUp := false
	for p.latest.Load().DeletionTimestamp == nil {
		var retry <-chan time.Time
		if err := p.reconcile(ctx, startedUp); err != nil {
			p.logf("%v", err)
			retry = time.After(retryDelay)
		}
		select {
		case <-ctx.Done():
			return
		case <-startUpOver:
			startedUp = true
		case <-p.changed:
		case <-retry:
		}
	}
	p.terminate(ctx)
}

// reconcile takes one step towards the state that the pod should be in. Its own write triggers the next.
func (p *pod) reconcile(ctx context.Context, startedUp bool) error {
	object := p.latest.Load()
	if object.Spec.NodeName == "" {
		return p.schedule(ctx, object)
	}
	states := make([]containerState, len(p.containers))
	for i, c := range p.containers {
		states[i] = stateOf(object, c.spec, startedUp)
		if err := c.enter(ctx, states[i]); err != nil {
			return err
		}
	}
	return p.report(ctx, object, runningStatus(object, p.ip.String(), states, metav1.Now()))
}

func (p *pod) schedule(ctx context.Context, object *corev1.Pod) error {
	if !labels.SelectorFromSet(object.Spec.NodeSelector).Matches(labels.Set(nodeLabels())) {
		return p.report(ctx, object, unschedulableStatus(object, metav1.Now()))
	}
	return p.api.Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: object.Name, UID: object.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: Name},
	}, metav1.CreateOptions{})
}

func (p *pod) report(ctx context.Context, object *corev1.Pod, status *corev1.PodStatus) error {
	if equality.Semantic.DeepEqual(&object.Status, status) {
		return nil
	}
	updated := object.DeepCopy()
	updated.Status = *status
	_, err := p.api.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return err
}

// terminate does not wait for proxies to notice, any more than a real kubelet does.
func (p *pod) terminate(ctx context.Context) {
	object := p.latest.Load()
	if !sleep(ctx, preStopSleep(object)) {
		return
	}
	p.stop()
	p.logf("stopped")
	now := metav1.NewDeleteOptions(0)
	now.Preconditions = metav1.NewUIDPreconditions(string(object.UID))
	for {
		err := p.api.Delete(ctx, object.Name, *now)
		if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) || !sleep(ctx, retryDelay) {
			return
		}
	}
}

func (p *pod) stop() {
	for _, c := range p.containers {
		c.stop()
	}
}

// sleep reports whether all of d passed.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
