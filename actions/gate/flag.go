package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/loadtester"
	"github.com/signalbox-console/signalbox/model"
)

// closeTimeout allows for three port-forwards in a row over a slow link.
const closeTimeout = 30 * time.Second

// Flag is a release's flag for one type of gate, on every loadtester pod that
// Flagger's call may reach. Each pod keeps its own.
type Flag struct {
	operation *actions.Operation
	flag      flagger.Flag
	gates     []model.Gate
	// opened are the pods on which it may be open.
	opened []kube.PodPort
}

// NewFlag returns nil if no loadtester keeps a gate of that type.
func NewFlag(operation *actions.Operation, kind model.GateType) *Flag {
	f := &Flag{operation: operation, flag: flagger.FlagOf(kind)}
	for _, gate := range operation.Shown.Gates {
		if gate.Type == kind && gate.Handler == model.HandlerLoadtester {
			f.gates = append(f.gates, gate)
		}
	}
	if len(f.gates) == 0 {
		return nil
	}
	return f
}

// Locate says which pods have the flag, or else which permissions are missing to reach them.
func (f *Flag) Locate(ctx context.Context) (where string, lacking []string, err error) {
	namespace := f.gates[0].Service.Namespace
	for _, subresource := range []string{"proxy", "portforward"} {
		missing, err := f.operation.Cluster.MissingPermissions(ctx, kube.Permission{Verb: "create", Kind: model.KindPod, Subresource: subresource, Namespace: namespace})
		if err != nil {
			return "", nil, err
		}
		if missing == nil {
			pods, err := f.pods(ctx)
			return countPods(pods) + " of " + f.gates[0].Service.Path(), nil, err
		}
		lacking = append(lacking, missing...)
	}
	return "", lacking, nil
}

// ErrNoPods means that a gate's URL leads to no loadtester.
var ErrNoPods = errors.New("no ready pod")

func (f *Flag) pods(ctx context.Context) ([]kube.PodPort, error) {
	var all []kube.PodPort
	for _, gate := range f.gates {
		pods, err := f.operation.Cluster.ReadyPods(ctx, gate.Service, gate.Port)
		if err != nil {
			return nil, err
		}
		if len(pods) == 0 {
			return nil, fmt.Errorf("%w is behind port %d of Service %s", ErrNoPods, gate.Port, gate.Service.Path())
		}
		for _, pod := range pods {
			if !slices.Contains(all, pod) {
				all = append(all, pod)
			}
		}
	}
	return all, nil
}

// Open sets the flag on the pods that have not had it yet.
func (f *Flag) Open(ctx context.Context) error {
	pods, err := f.pods(ctx)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if slices.Contains(f.opened, pod) {
			continue
		}
		// Record the pod first, and do not cancel: an open request that is still in flight
		// could land after the close request.
		f.opened = append(f.opened, pod)
		if err := loadtester.SetOpen(context.WithoutCancel(ctx), f.operation.Cluster, pod, f.operation.Shown.Ref, f.flag, true); err != nil {
			return err
		}
	}
	return nil
}

// CloseStage is the stage that clears the flag, whatever happened before it.
func (f *Flag) CloseStage(title string) actions.Stage {
	return actions.Stage{Title: title, Run: f.close, Always: true}
}

// Close clears the flag on every pod, whoever opened it.
func (f *Flag) Close(ctx context.Context, report actions.Reporter) (err error) {
	if f.opened, err = f.pods(ctx); err != nil {
		return err
	}
	return f.close(ctx, report)
}

func (f *Flag) close(ctx context.Context, report actions.Reporter) error {
	if len(f.opened) == 0 {
		report.Detail("it was never opened")
		return nil
	}
	var lastErr error
	open := f.opened
	err := actions.Await(ctx, closeTimeout, func(ctx context.Context) (bool, error) {
		open, lastErr = f.closeOn(ctx, open)
		return len(open) == 0, nil
	})
	if err == nil {
		report.Detail("closed on " + countPods(f.opened))
		return nil
	}
	names := make([]string, len(open))
	for i, pod := range open {
		names[i] = pod.Pod
	}
	return actions.CannotTell("THE GATE MAY STILL BE OPEN, for any revision (%w); `kubectl -n %s delete pod %s` closes it",
		lastErr, open[0].Namespace, strings.Join(names, " "))
}

// closeOn tries every pod at once, since Flagger's next call may reach any of them.
func (f *Flag) closeOn(ctx context.Context, pods []kube.PodPort) (stillOpen []kube.PodPort, lastErr error) {
	results := make([]error, len(pods))
	var calls sync.WaitGroup
	for i, pod := range pods {
		calls.Go(func() {
			results[i] = loadtester.SetOpen(ctx, f.operation.Cluster, pod, f.operation.Shown.Ref, f.flag, false)
		})
	}
	calls.Wait()
	for i, err := range results {
		// A pod that is gone took its flags with it.
		if err != nil && !apierrors.IsNotFound(err) {
			stillOpen, lastErr = append(stillOpen, pods[i]), err
		}
	}
	return stillOpen, lastErr
}

func countPods(pods []kube.PodPort) string {
	if len(pods) == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", len(pods))
}
