package verb

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// raisesShare reports whether the repair of a hazard gives the canary more traffic, as an approval does.
func raisesShare(r *model.Release, code model.Code) bool {
	hazard, found := r.Repairable(code)
	share, _ := r.Share.Get()
	return found && float64(hazard.Repair.Weight) > share
}

func (f fixer) restoreWeights(ctx context.Context) (actions.Script, error) {
	ref, weight := f.repair.Object.Ref, f.repair.Weight
	object, err := f.Cluster.Get(ctx, ref)
	if err != nil {
		return actions.Script{}, err
	}
	if !f.setWeights(object) {
		f.Add(*actions.Refusal("unsupported-router", "Set them by hand", "signalbox cannot give the canary %d%% in %s", weight, ref))
		return actions.Script{}, nil
	}
	f.Guard = func(r *model.Release) model.Verdict { return model.GuardWeights(r, weight) }
	change := func(object *unstructured.Unstructured) error {
		if !f.setWeights(object) {
			return actions.Refuse("%s changed since the plan was shown; nothing was written", ref)
		}
		return nil
	}
	title := fmt.Sprintf("Give the stable side %d%% and the canary %d%% in %s", 100-weight, weight, ref)
	write := f.write(title, "restored the weights of "+ref.String(), func(ctx context.Context, repair *model.Repair) error {
		return editAsRead(ctx, f.Cluster, repair.Object, change)
	})
	return actions.Script{
		Effect:  fmt.Sprintf("the canary goes from %s%% to %d%%, as the controller has it", f.Shown.Share, weight),
		Outcome: fmt.Sprintf("%s has the controller's weights again.", ref), Verify: f.verify,
		Permissions: []kube.Permission{updatePermission(ref)},
		Stages:      []actions.Stage{write, f.untilEnded()},
	}, nil
}

// setWeights writes what the controller would, and reports whether that changed anything.
func (f fixer) setWeights(object *unstructured.Unstructured) bool {
	before := object.DeepCopy()
	stable := router.Destination{Service: f.repair.Stable.Service, Subset: f.repair.Stable.Subset}
	canary := router.Destination{Service: f.repair.Canary.Service, Subset: f.repair.Canary.Subset}
	switch {
	case f.repair.Weight == 0 && f.Shown.Kind == model.KindCanary:
		router.Withdraw(object, stable.Service.Name, canary.Service.Name)
	case f.repair.Weight > 0, len(router.WeightedLists(object)) > 0:
		router.SetWeight(object, stable, canary, f.repair.Weight)
	default:
		router.ReturnWeight(object, stable, canary)
	}
	return !equality.Semantic.DeepEqual(before.Object, object.Object)
}
