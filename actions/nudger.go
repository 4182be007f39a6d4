package actions

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Nudger makes Argo Rollouts reconcile a Rollout whose last change it has missed. The
// controller caches the reply to each of its own writes, even over a newer object. A write
// that lands in that moment stays unseen until the Rollout next changes.
type Nudger struct {
	// After is how long a Rollout may go unchanged. It doubles with each nudge.
	After time.Duration

	version string
	since   time.Time
}

// Nudge has the controller read a Rollout again if it has gone unchanged for too long.
func (n *Nudger) Nudge(ctx context.Context, cluster *kube.Cluster, release *model.Meta) {
	if release.ResourceVersion != n.version {
		n.version, n.since = release.ResourceVersion, time.Now()
	}
	if release.Kind != model.KindRollout || time.Since(n.since) < n.After {
		return
	}
	n.After *= 2
	// If this fails, the wait runs out and says so.
	_ = touch(ctx, cluster, release)
}

// touch adds a space to the status message and takes it off again. The message has to
// survive: the controller does not write that of an invalid spec a second time.
func touch(ctx context.Context, cluster *kube.Cluster, release *model.Meta) error {
	rollout, err := cluster.Get(ctx, release.Ref)
	if err != nil {
		return err
	}
	message, _, _ := unstructured.NestedString(rollout.Object, "status", "message")
	if err := cluster.PatchStatus(ctx, release, kube.Set(message+" ", "status", "message")); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if rollout, err = cluster.Get(ctx, release.Ref); err != nil {
		return err
	}
	if now, _, _ := unstructured.NestedString(rollout.Object, "status", "message"); now != message+" " {
		return nil
	}
	touched := &model.Meta{Ref: release.Ref, ResourceVersion: rollout.GetResourceVersion()}
	return cluster.PatchStatus(ctx, touched, kube.Set(message, "status", "message"))
}
