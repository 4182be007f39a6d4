// Package rolloutspec has a Rollout's whole spec, and finds what Argo Rollouts would reject in
// it. The conformance suite checks it against the real controller.
package rolloutspec

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/kube/argo"
)

// Spec is a Rollout's whole spec, as Argo Rollouts 1.9 understands it. A migration decodes it
// strictly. Unlike an [argo.Rollout] it may contain credentials, so it is neither cached nor
// shown.
type Spec struct {
	Replicas                *int                    `json:"replicas,omitempty"`
	Selector                *metav1.LabelSelector   `json:"selector,omitempty"`
	Template                *corev1.PodTemplateSpec `json:"template,omitempty"`
	WorkloadRef             *argo.WorkloadRef       `json:"workloadRef,omitempty"`
	MinReadySeconds         int                     `json:"minReadySeconds,omitempty"`
	RevisionHistoryLimit    *int                    `json:"revisionHistoryLimit,omitempty"`
	Paused                  bool                    `json:"paused,omitempty"`
	ProgressDeadlineSeconds *int                    `json:"progressDeadlineSeconds,omitempty"`
	ProgressDeadlineAbort   bool                    `json:"progressDeadlineAbort,omitempty"`
	RestartAt               *metav1.Time            `json:"restartAt,omitempty"`
	RollbackWindow          *struct {
		Revisions int `json:"revisions"`
	} `json:"rollbackWindow,omitempty"`
	Analysis *struct {
		SuccessfulRunHistoryLimit   int `json:"successfulRunHistoryLimit"`
		UnsuccessfulRunHistoryLimit int `json:"unsuccessfulRunHistoryLimit"`
	} `json:"analysis,omitempty"`
	Strategy struct {
		Canary    *Canary            `json:"canary,omitempty"`
		BlueGreen *blueGreenStrategy `json:"blueGreen,omitempty"`
	} `json:"strategy"`
}

// strategyOptions are common to both strategies.
type strategyOptions struct {
	MaxUnavailable              *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	ScaleDownDelaySeconds       *int                `json:"scaleDownDelaySeconds,omitempty"`
	ScaleDownDelayRevisionLimit *int                `json:"scaleDownDelayRevisionLimit,omitempty"`
	AbortScaleDownDelaySeconds  *int                `json:"abortScaleDownDelaySeconds,omitempty"`
	AntiAffinity                *struct {
		Preferred *struct {
			Weight int `json:"weight"`
		} `json:"preferredDuringSchedulingIgnoredDuringExecution"`
		Required *struct{} `json:"requiredDuringSchedulingIgnoredDuringExecution"`
	} `json:"antiAffinity,omitempty"`
}

type blueGreenStrategy struct {
	strategyOptions
	ActiveService         string        `json:"activeService"`
	PreviewService        string        `json:"previewService"`
	PreviewReplicaCount   *int          `json:"previewReplicaCount"`
	AutoPromotionEnabled  *bool         `json:"autoPromotionEnabled"`
	AutoPromotionSeconds  int           `json:"autoPromotionSeconds"`
	PrePromotionAnalysis  *analysisSpec `json:"prePromotionAnalysis"`
	PostPromotionAnalysis *analysisSpec `json:"postPromotionAnalysis"`
	ActiveMetadata        *podMetadata  `json:"activeMetadata"`
	PreviewMetadata       *podMetadata  `json:"previewMetadata"`
}

// Canary is spec.strategy.canary.
type Canary struct {
	strategyOptions
	StableService            string              `json:"stableService,omitempty"`
	CanaryService            string              `json:"canaryService,omitempty"`
	TrafficRouting           *Routing            `json:"trafficRouting,omitempty"`
	Steps                    []Step              `json:"steps,omitempty"`
	MaxSurge                 *intstr.IntOrString `json:"maxSurge,omitempty"`
	DynamicStableScale       bool                `json:"dynamicStableScale,omitempty"`
	MinPodsPerReplicaSet     *int                `json:"minPodsPerReplicaSet,omitempty"`
	StableMetadata           *podMetadata        `json:"stableMetadata,omitempty"`
	CanaryMetadata           *podMetadata        `json:"canaryMetadata,omitempty"`
	PingPong                 json.RawMessage     `json:"pingPong,omitempty"`
	ReplicaProgressThreshold *struct {
		Type  string `json:"type"`
		Value int    `json:"value"`
	} `json:"replicaProgressThreshold,omitempty"`
	Analysis *struct {
		analysisSpec
		StartingStep *int `json:"startingStep"`
	} `json:"analysis,omitempty"`
}

type podMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// Routing is spec.strategy.canary.trafficRouting.
type Routing struct {
	Istio            *argo.IstioRouting   `json:"istio,omitempty"`
	Traefik          *argo.TraefikRouting `json:"traefik,omitempty"`
	Nginx            *Nginx               `json:"nginx,omitempty"`
	ManagedRoutes    []argo.NameRef       `json:"managedRoutes,omitempty"`
	MaxTrafficWeight *int                 `json:"maxTrafficWeight,omitempty"`
	// A migration does not support these, so they are not decoded further.
	ALB        json.RawMessage `json:"alb,omitempty"`
	SMI        json.RawMessage `json:"smi,omitempty"`
	Ambassador json.RawMessage `json:"ambassador,omitempty"`
	APISIX     json.RawMessage `json:"apisix,omitempty"`
	AppMesh    json.RawMessage `json:"appMesh,omitempty"`
	Plugins    json.RawMessage `json:"plugins,omitempty"`
}

// Nginx adds the annotations, which may contain a header's value.
type Nginx struct {
	argo.NginxRouting
	AdditionalAnnotations map[string]string `json:"additionalIngressAnnotations,omitempty"`
	CanaryAnnotations     map[string]string `json:"canaryIngressAnnotations,omitempty"`
}

// Unsupported names the ways of routing that the spec uses and a migration does not know.
func (s *Spec) Unsupported() []string {
	canary := s.Strategy.Canary
	if canary == nil {
		return nil
	}
	used := map[string]json.RawMessage{}
	if routing := canary.TrafficRouting; routing != nil {
		used = map[string]json.RawMessage{
			"alb": routing.ALB, "smi": routing.SMI, "ambassador": routing.Ambassador, "apisix": routing.APISIX, "appMesh": routing.AppMesh, "plugins": routing.Plugins,
		}
	}
	used["pingPong"] = canary.PingPong
	maps.DeleteFunc(used, func(_ string, settings json.RawMessage) bool { return settings == nil || string(settings) == "null" })
	return slices.Sorted(maps.Keys(used))
}

// Step is one of a canary strategy's steps.
type Step struct {
	SetWeight      *int            `json:"setWeight,omitempty"`
	Pause          *argo.Pause     `json:"pause,omitempty"`
	Analysis       *analysisSpec   `json:"analysis,omitempty"`
	Experiment     *experimentStep `json:"experiment,omitempty"`
	SetCanaryScale *struct {
		Weight             *int `json:"weight"`
		Replicas           *int `json:"replicas"`
		MatchTrafficWeight bool `json:"matchTrafficWeight"`
	} `json:"setCanaryScale,omitempty"`
	SetHeaderRoute *struct {
		Name  string `json:"name"`
		Match []struct {
			Name  string      `json:"headerName"`
			Value stringMatch `json:"headerValue"`
		} `json:"match"`
	} `json:"setHeaderRoute,omitempty"`
	SetMirrorRoute *struct {
		Name       string `json:"name"`
		Percentage *int   `json:"percentage"`
		Match      []struct {
			Method  *stringMatch           `json:"method"`
			Path    *stringMatch           `json:"path"`
			Headers map[string]stringMatch `json:"headers"`
		} `json:"match"`
	} `json:"setMirrorRoute,omitempty"`
	Plugin *struct {
		Name   string          `json:"name"`
		Config json.RawMessage `json:"config"`
	} `json:"plugin,omitempty"`
}

type stringMatch struct {
	Exact  string `json:"exact"`
	Prefix string `json:"prefix"`
	Regex  string `json:"regex"`
}

type analysisSpec struct {
	Templates            []TemplateRef `json:"templates"`
	Args                 []argument    `json:"args"`
	DryRun               []metricName  `json:"dryRun"`
	RunMetadata          *podMetadata  `json:"analysisRunMetadata"`
	MeasurementRetention []struct {
		metricName
		Limit int `json:"limit"`
	} `json:"measurementRetention"`
}

type metricName struct {
	MetricName string `json:"metricName"`
}

type argument struct {
	Name      string  `json:"name"`
	Value     *string `json:"value"`
	ValueFrom *struct {
		PodTemplateHashValue string `json:"podTemplateHashValue"`
		FieldRef             struct {
			FieldPath string `json:"fieldPath"`
		} `json:"fieldRef"`
	} `json:"valueFrom"`
}

type experimentStep struct {
	Duration              string       `json:"duration"`
	ScaleDownDelaySeconds *int         `json:"scaleDownDelaySeconds"`
	DryRun                []metricName `json:"dryRun"`
	RunMetadata           *podMetadata `json:"analysisRunMetadata"`
	Templates             []struct {
		Name     string                `json:"name"`
		SpecRef  string                `json:"specRef"`
		Replicas *int                  `json:"replicas"`
		Weight   *int                  `json:"weight"`
		Metadata *podMetadata          `json:"metadata"`
		Selector *metav1.LabelSelector `json:"selector"`
		Service  *argo.NameRef         `json:"service"`
	} `json:"templates"`
	Analyses []struct {
		TemplateRef
		Name                  string     `json:"name"`
		Args                  []argument `json:"args"`
		RequiredForCompletion bool       `json:"requiredForCompletion"`
	} `json:"analyses"`
}
