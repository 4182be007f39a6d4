package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// growth is the app's latest scaling up during this run.
type growth struct {
	before int
	at     time.Time
}

// from is the size that the app grew from, while its new pods still have time to get ready. Otherwise it is 0.
func (g growth) from(timeout time.Duration) int {
	if time.Since(g.at) > timeout {
		return 0
	}
	return g.before
}

// MatchReplicas reads the size of the workload that has been serving again, and gives its
// successor as many pods. It never scales down.
func (a *App) MatchReplicas(ctx context.Context, serving, successor model.Ref) error {
	old, err := a.Get(ctx, serving)
	if err != nil {
		return err
	}
	size := a.Journal.Replicas
	if old != nil {
		size = max(size, intField(old, 1, "spec", "replicas"))
	}
	// The successor may have shrunk since an earlier run, or while it was the idle side.
	if size == a.Journal.Replicas && a.matched == successor {
		return nil
	}
	if err := a.raiseMinimums(ctx, successor, size); err != nil {
		return err
	}
	if err := a.Edit(ctx, successor, func(workload *unstructured.Unstructured) error { return ScaleUp(workload, size) }); err != nil {
		return err
	}
	a.matched = successor
	if size == a.Journal.Replicas {
		return nil
	}
	a.growth = growth{before: cmp.Or(a.growth.from(a.Timeout), a.Journal.Replicas), at: time.Now()}
	a.Journal.Replicas = size
	return a.Save(ctx)
}

// ScaleUp never makes a workload smaller.
func ScaleUp(workload *unstructured.Unstructured, replicas int) error {
	return Set(workload, max(intField(workload, 0, "spec", "replicas"), replicas), "spec", "replicas")
}

func intField(object *unstructured.Unstructured, absent int, path ...string) int {
	if value, has, _ := unstructured.NestedInt64(object.Object, path...); has {
		return int(value)
	}
	return absent
}

// limitFields names an autoscaler's lower and upper limit.
func limitFields(kind model.Kind) (minimum, maximum string) {
	if kind == model.KindScaledObject {
		return "minReplicaCount", "maxReplicaCount"
	}
	return "minReplicas", "maxReplicas"
}

// maximumOf is an autoscaler's upper limit. Only KEDA's may be left out.
func maximumOf(scaler *unstructured.Unstructured) int {
	const kedaDefault = 100
	_, field := limitFields(model.Kind(scaler.GetKind()))
	return intField(scaler, kedaDefault, "spec", field)
}

// raiseMinimums raises the minimum of a workload's own autoscalers. Until the switch its
// pods have no traffic, so they look idle and would be scaled down.
func (a *App) raiseMinimums(ctx context.Context, workload model.Ref, size int) error {
	if !a.Autoscaled {
		return nil
	}
	scalers, err := a.ScalersOf(ctx, workload)
	if err != nil {
		return err
	}
	for _, ref := range scalers {
		field, _ := limitFields(ref.Kind)
		err := a.Edit(ctx, ref, func(scaler *unstructured.Unstructured) error {
			if maximum := maximumOf(scaler); maximum < size {
				return actions.Refuse("%s allows %d pods, and the app has %d; raise its maximum", ref, maximum, size)
			}
			minimum := intField(scaler, -1, "spec", field)
			if minimum >= size {
				return nil
			}
			if err := a.rememberMinimum(ctx, ref, minimum); err != nil {
				return err
			}
			return Set(scaler, size, "spec", field)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *App) rememberMinimum(ctx context.Context, scaler model.Ref, minimum int) error {
	own := journal.Minimum{Object: ObjectOf(scaler)}
	if minimum >= 0 {
		own.Replicas = &minimum
	}
	if !slices.ContainsFunc(a.Journal.Minimums, func(m journal.Minimum) bool { return m.Object == own.Object }) {
		a.Journal.Minimums = append(a.Journal.Minimums, own)
	}
	return a.Save(ctx)
}

// RestoreMinimums gives autoscalers back the minimum that they had.
func (a *App) RestoreMinimums(ctx context.Context, _ actions.Reporter) error {
	if len(a.Journal.Minimums) == 0 {
		return nil
	}
	for _, own := range a.Journal.Minimums {
		field, _ := limitFields(own.Kind)
		err := a.Edit(ctx, a.RefTo(own.Kind, own.Name), func(scaler *unstructured.Unstructured) error {
			if own.Replicas == nil {
				unstructured.RemoveNestedField(scaler.Object, "spec", field)
				return nil
			}
			return Set(scaler, *own.Replicas, "spec", field)
		})
		if err != nil {
			return err
		}
	}
	a.Journal.Minimums = nil
	return a.Save(ctx)
}

// CheckMaximums finds an autoscaler that would shrink a workload once it has the traffic.
func (a *App) CheckMaximums(workload model.Ref) Check {
	return func(ctx context.Context) (found Findings, err error) {
		if !a.Autoscaled {
			return nil, nil
		}
		scalers, err := a.ScalersOf(ctx, workload)
		for _, ref := range scalers {
			scaler, err := a.Get(ctx, ref)
			if err != nil {
				return nil, err
			}
			if _, field := limitFields(ref.Kind); scaler != nil && maximumOf(scaler) < a.Journal.Replicas {
				found = append(found, Unsafe("autoscaler", fmt.Sprintf("Set its spec.%s to %d or more", field, a.Journal.Replicas),
					"%s allows %d pods, and %d are serving", ref, maximumOf(scaler), a.Journal.Replicas)...)
			}
		}
		return found, err
	}
}

// ScalersOf lists the autoscalers of some workloads. An HPA that KEDA made is left out.
func (a *App) ScalersOf(ctx context.Context, targets ...model.Ref) ([]model.Ref, error) {
	var scalers []model.Ref
	for _, kind := range []model.Kind{kube.KindAutoscaler, model.KindScaledObject} {
		objects, err := a.List(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			target, _, _ := unstructured.NestedStringMap(object.Object, "spec", "scaleTargetRef")
			if target["kind"] == "" && kind == model.KindScaledObject {
				target = map[string]string{"kind": model.KindDeployment.Short(), "name": target["name"]}
			}
			owner := metav1.GetControllerOf(&object)
			if slices.Contains(targets, a.RefTo(model.Kind(target["kind"]), target["name"])) && (owner == nil || owner.Kind != model.KindScaledObject.Short()) {
				scalers = append(scalers, a.RefTo(kind, object.GetName()))
			}
		}
	}
	return scalers, nil
}
