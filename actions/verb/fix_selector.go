package verb

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func (f fixer) restoreSelector(ctx context.Context) (actions.Script, error) {
	verdict, err := whoWouldAnswer(ctx, f.Cluster, f.repair)
	if err != nil {
		return actions.Script{}, err
	}
	if verdict.Outcome != model.Safe {
		f.Add(wrongPods(verdict))
		return actions.Script{}, nil
	}
	what, value := f.repair.Object.String(), f.repair.Selector
	if subset, label := f.repair.Subset, f.repair.PinLabel; subset != "" {
		what, value = fmt.Sprintf("subset %s of %s", subset, what), model.Labels{label: value[label]}
	}
	write := f.write(fmt.Sprintf("Make %s select %s", what, value), "corrected the selector of "+what, func(ctx context.Context, repair *model.Repair) error {
		return writeSelector(ctx, f.Cluster, repair)
	})
	return actions.Script{
		Effect: verdict.Reason, Outcome: fmt.Sprintf("The selector of %s is %s.", what, value), Verify: f.verify,
		Permissions: []kube.Permission{updatePermission(f.repair.Object.Ref)},
		Stages:      []actions.Stage{write, f.untilEnded()},
	}, nil
}

// wrongPods cannot be overridden: no reason makes the wrong pods answer rightly.
func wrongPods(verdict model.Verdict) actions.Finding {
	return *actions.Refusal("wrong-pods", "Get the app's pods ready, and give any other pods labels of their own", "%s", verdict.Reason)
}

func whoWouldAnswer(ctx context.Context, cluster *kube.Cluster, repair *model.Repair) (model.Verdict, error) {
	if len(repair.Selector) == 0 {
		return model.Verdict{Outcome: model.Unsafe, Reason: "an empty selector would select no pod"}, nil
	}
	query := repair.Object.QueryInNamespace(model.KindPod, model.Tag{})
	query.Selector = repair.Selector.String()
	pods, err := kube.FindAll[*model.Pod](ctx, cluster, query)
	if err != nil {
		return model.Verdict{}, actions.CannotTell("which pods %s selects: %w", repair.Selector, err)
	}
	return model.GuardSelector(repair, pods), nil
}

// writeSelector checks once more who would answer.
func writeSelector(ctx context.Context, cluster *kube.Cluster, repair *model.Repair) error {
	verdict, err := whoWouldAnswer(ctx, cluster, repair)
	if err != nil {
		return err
	}
	if verdict.Outcome != model.Safe {
		return actions.Refuse("%s; nothing was written", verdict.Reason)
	}
	return editAsRead(ctx, cluster, repair.Object, func(object *unstructured.Unstructured) error {
		if repair.Subset == "" {
			return unstructured.SetNestedStringMap(object.Object, repair.Selector, repair.Field.Path...)
		}
		router.LabelSubset(object, repair.Subset, repair.PinLabel, repair.Selector[repair.PinLabel])
		return nil
	})
}

// editAsRead changes a whole object, unless it has been written since the reading that the checks rest on.
func editAsRead(ctx context.Context, cluster *kube.Cluster, read *model.Meta, change func(*unstructured.Unstructured) error) error {
	object, err := cluster.Get(ctx, read.Ref)
	if err != nil {
		return err
	}
	if err := change(object); err != nil {
		return err
	}
	object.SetResourceVersion(read.ResourceVersion)
	return cluster.Update(ctx, read.Ref, object)
}
