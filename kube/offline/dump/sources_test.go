package dump_test

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// watched is the release as a watch shows it, a minute after it first saw it, with one kind in some state.
func watched(t *testing.T, given edit, kind model.Kind, state model.SourceState) *model.Snapshot {
	t.Helper()
	c, world, now := build(t, given), model.NewWorld(model.Options{Mode: model.Watch}), dumpTime()
	for _, resource := range feed.WatchedResources() {
		source := model.Source{Resource: resource.Name(), State: model.Live, BestEffort: resource.BestEffort}
		if resource.Kind == kind {
			source.State = state
		}
		world.SetSource(model.Scope{Kind: resource.Kind}, source)
		for _, content := range c.objects {
			if object := (&unstructured.Unstructured{Object: content}); source.State == model.Live && object.GroupVersionKind().GroupKind() == resource.GroupKind() {
				if decoded := resource.Decode(object); decoded != nil {
					world.Put(decoded, now)
				}
			}
		}
	}
	world.Snapshot(now)
	return world.Snapshot(now.Add(time.Minute))
}

func TestAKindThatOlderRolesLackChangesNoVerdict(t *testing.T) {
	atRest := all(promotedCanary(istio()), scale(primary, 0, 0), patch("Canary/cart", "spec: {autoscalerRef: {kind: ScaledObject, name: cart}}"))
	for kind, c := range map[model.Kind]struct {
		given edit
		want  string
	}{
		router.KindIngressRoute: {canary(traefik()), healthy},
		router.KindGateway:      {rollout(gatewayAPI()), healthy},
		router.KindIstioGateway: {canary(istio()), healthy},
		model.KindScaledObject:  {atRest, "idle 0%"},
	} {
		for _, state := range []model.SourceState{model.Live, model.Forbidden, model.Unreachable, model.Absent} {
			snapshot := watched(t, c.given, kind, state)
			r := snapshot.Releases[0]
			got, explanation := judge(r)
			named := slices.ContainsFunc(r.NotChecked, func(gap model.Gap) bool { return gap.Source == feed.Resource(kind).Name() })
			if got != c.want || len(r.Unknown)+len(snapshot.Unknown) > 0 || state != model.Absent && named != (state != model.Live) {
				t.Errorf("%s in state %d: got %s, want %s\n%s\n%v", kind, state, got, c.want, explanation, snapshot.Unknown)
			}
		}
	}
}
