package decode

import (
	"cmp"
	"strconv"

	"github.com/signalbox-console/signalbox/model"
)

// PausedReplicasAnnotation fixes the replicas of a ScaledObject's target.
const PausedReplicasAnnotation = "autoscaling.keda.sh/paused-replicas"

const pausedAnnotation = "autoscaling.keda.sh/paused"

type scaledObjectSpec struct {
	Target struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	} `json:"scaleTargetRef"`
}

// ScaledObjects is the resource for KEDA's autoscalers.
func ScaledObjects() Resource {
	return Resource{
		Kind: model.KindScaledObject, Group: "keda.sh", Plural: "scaledobjects", Versions: []string{"v1alpha1"}, BestEffort: true,
		Decoder: Custom(func(meta model.Meta, doc *Document[scaledObjectSpec, NoStatus]) (model.Object, error) {
			target := doc.Spec.Target
			scaler := &model.Scaler{Meta: meta, Target: meta.Sibling(cmp.Or(model.Kind(target.Kind), model.KindDeployment), target.Name)}
			if paused, _ := strconv.ParseBool(doc.Annotations[pausedAnnotation]); paused {
				scaler.PausedBy = pausedAnnotation
			}
			if doc.Annotations[PausedReplicasAnnotation] == "0" {
				scaler.PausedBy = PausedReplicasAnnotation
			}
			return scaler, nil
		}),
	}
}
