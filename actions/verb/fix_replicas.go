package verb

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

func (f fixer) scaleUp(ctx context.Context, request Request) (actions.Script, error) {
	ref := f.repair.Object.Ref
	replicas, source, err := f.size(ctx, request)
	if err != nil {
		return actions.Script{}, err
	}
	write := f.write(fmt.Sprintf("Scale %s to %d", ref, replicas), fmt.Sprintf("scaled %s to %d", ref, replicas), func(ctx context.Context, repair *model.Repair) error {
		_, err := f.Cluster.Patch(ctx, repair.Object, kube.Set(replicas, "spec", "replicas"))
		return err
	})
	wait := f.WaitUntil
	if ref.Kind == model.KindRollout {
		wait = f.WaitForController
	}
	ready := wait("Wait until its pods are ready", scalingTimeout, func(_ context.Context, r *model.Release) (bool, error) {
		side := r.Side(f.repair.Role)
		pods := model.PodsOf(side.Groups...)
		if at := slices.IndexFunc(pods, hasFailed); at >= 0 {
			return false, actions.Failed("%s is scaled up, and pod %s is not ready: %s", ref, pods[at].Name, pods[at].Why())
		}
		// Compare with Desired, not side.Wanted(), which is higher if the share needs more pods than were asked for.
		count, _ := side.Ready.Get()
		desired, _ := side.Desired.Get()
		return count > 0 && count >= desired, f.checkNotPutBack(r)
	})
	ready.StateIfStopped = ref.String() + " was scaled up."
	return actions.Script{
		Facts:   []actions.Fact{{Label: "Replicas", Value: fmt.Sprintf("0 → %d, %s", replicas, source)}},
		Effect:  fmt.Sprintf("the %s side answers again once its pods are ready", f.repair.Role),
		Outcome: fmt.Sprintf("%s is scaled to %d.", ref, replicas), Verify: f.verify,
		Permissions: []kube.Permission{patchPermission(ref)},
		Stages:      []actions.Stage{write, ready},
	}, nil
}

// size is how many pods to ask for, and where that number comes from.
func (f fixer) size(ctx context.Context, request Request) (replicas int, source string, err error) {
	size, known := f.repair.Replicas.Get()
	switch {
	case request.Replicas > 0:
		return request.Replicas, "as asked", nil
	case known:
		return size, "the release's full size", nil
	case request.SeenReplicas > 0:
		return request.SeenReplicas, "as it had while watched", nil
	}
	// Flagger's primary has no manifest: it took its size from the target.
	manifest := f.Shown.Ref
	if manifest.Kind == model.KindCanary {
		manifest = f.Shown.Canary.Workload
	}
	object, err := f.Cluster.Get(ctx, manifest)
	if err != nil {
		return 0, "", err
	}
	var applied struct {
		Spec struct {
			Replicas int `json:"replicas"`
		} `json:"spec"`
	}
	if json.Unmarshal([]byte(object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &applied) == nil && applied.Spec.Replicas > 0 {
		return applied.Spec.Replicas, "as last applied to " + manifest.String(), nil
	}
	f.Add(actions.Finding{Name: "size-unknown", Message: "the cluster does not say how many pods it had, and one may be too few", Fix: "Give `signalbox fix` the number with --replicas"})
	return 1, "the fewest that serve", nil
}
