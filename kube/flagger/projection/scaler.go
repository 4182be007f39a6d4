package projection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/flagger"
)

// scaledObject has the fields of KEDA's that Flagger copies. It drops any other.
type scaledObject struct {
	ScaleTargetRef struct {
		flagger.LocalRef
		EnvSourceContainerName string `json:"envSourceContainerName"`
	} `json:"scaleTargetRef"`
	PollingInterval  *int32 `json:"pollingInterval"`
	CooldownPeriod   *int32 `json:"cooldownPeriod"`
	IdleReplicaCount *int32 `json:"idleReplicaCount"`
	MinReplicaCount  *int32 `json:"minReplicaCount"`
	MaxReplicaCount  *int32 `json:"maxReplicaCount"`
	Advanced         struct {
		RestoreToOriginalReplicaCount bool `json:"restoreToOriginalReplicaCount"`
		Autoscaler                    struct {
			Name     string                                         `json:"name"`
			Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior"`
		} `json:"horizontalPodAutoscalerConfig"`
	} `json:"advanced"`
	Triggers []struct {
		Type              string            `json:"type"`
		Name              string            `json:"name"`
		Metadata          map[string]string `json:"metadata"`
		MetricType        string            `json:"metricType"`
		AuthenticationRef flagger.LocalRef  `json:"authenticationRef"`
	} `json:"triggers"`
	Fallback struct {
		FailureThreshold int32 `json:"failureThreshold"`
		Replicas         int32 `json:"replicas"`
	} `json:"fallback"`
}

// replicaBounds are an autoscaler's minimum and maximum.
type replicaBounds struct {
	Min int32 `json:"minReplicas"`
	Max int32 `json:"maxReplicas"`
}

// CompareScaler compares the autoscaler that the Canary names with the copy that the primary gets.
func (p *Projection) CompareScaler(object *unstructured.Unstructured) ([]Difference, error) {
	name := object.GetKind() + " " + object.GetName()
	if object.GetKind() == "ScaledObject" {
		return p.compareScaledObject(name, object)
	}
	live, _, err := decode.StrictSpec[autoscalingv2.HorizontalPodAutoscalerSpec](object)
	if err != nil {
		return nil, err
	}
	found := p.compareBounds(name, replicaBounds{ptr.Deref(live.MinReplicas, 1), live.MaxReplicas})
	if lost := lostKeys(object.GetAnnotations(), nil); len(lost) > 0 {
		impact := Notice
		// A metrics adapter takes its queries from these.
		if slices.ContainsFunc(lost, func(key string) bool { return strings.HasPrefix(key, "metric-config.") }) {
			impact = Loss
		}
		found = append(found, difference(impact, "lost-annotations", "If a metrics adapter reads them, give it its settings another way", removedLines(lost),
			"the primary's copy of %s would have none of its annotations", name)...)
	}
	return found, nil
}

func (p *Projection) compareScaledObject(name string, object *unstructured.Unstructured) ([]Difference, error) {
	const defaultMax = 100
	live, dropped, err := decode.StrictSpec[scaledObject](object)
	if err != nil {
		return nil, err
	}
	found := p.compareBounds(name, replicaBounds{ptr.Deref(live.MinReplicaCount, 0), ptr.Deref(live.MaxReplicaCount, defaultMax)})
	if len(dropped) > 0 {
		found = append(found, difference(Loss, "autoscaler", "Take them out of it first", removedLines(dropped),
			"the primary's copy of %s would lack fields that Flagger does not know", name)...)
	}
	requested := p.Manifest.AutoscalerRef.PrimaryQueries
	var rewritten []string
	for i, trigger := range live.Triggers {
		query := trigger.Metadata["query"]
		if requested == nil && strings.Contains(query, p.Target.Name) {
			rewritten = append(rewritten, cmp.Or(trigger.Name, fmt.Sprint(i+1)))
		}
		if own, has := requested[trigger.Name]; has && own != query {
			found = append(found, difference(Notice, "autoscaler", "", nil, "the primary's copy of %s will have another query for trigger %s", name, trigger.Name)...)
		}
	}
	if len(rewritten) > 0 {
		found = append(found, difference(Notice, "autoscaler", "If that is wrong, name the triggers and set spec.autoscalerRef.primaryScalerQueries", nil,
			"in the primary's copy of %s, Flagger will replace %s by %s in the query of trigger %s",
			name, p.Target.Name, p.Canary.Primary().Name, strings.Join(rewritten, ", "))...)
	}
	return found, nil
}

// compareBounds treats other bounds as intended, unless they would scale the app down at once.
func (p *Projection) compareBounds(name string, live replicaBounds) []Difference {
	const fix = "Change spec.autoscalerRef.primaryScalerReplicas"
	requested := p.Manifest.AutoscalerRef.PrimaryReplicas
	next := replicaBounds{ptr.Deref(requested.Min, live.Min), ptr.Deref(requested.Max, live.Max)}
	switch running := ptr.Deref(p.Target.Spec.Replicas, 1); {
	case next == live:
		return nil
	case next.Min > next.Max:
		return invalidSpec(fix, "the primary's copy of %s would have at least %d replicas and at most %d", name, next.Min, next.Max)
	case next.Max < running:
		return difference(Loss, "autoscaler", fix, diff(live, next, nil), "the primary's copy of %s would scale the app down from its %d pods", name, running)
	default:
		return difference(Notice, "autoscaler", "", diff(live, next, nil), "the primary's copy of %s will have other bounds", name)
	}
}
