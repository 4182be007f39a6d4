package demo

import (
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// rollout is the part of an argoproj.io/v1alpha1 Rollout that is simulated.
type rollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              rolloutSpec   `json:"spec"`
	Status            rolloutStatus `json:"status,omitzero"`
}

type rolloutSpec struct {
	Replicas    *int32                  `json:"replicas,omitempty"`
	Selector    *metav1.LabelSelector   `json:"selector,omitempty"`
	Template    *corev1.PodTemplateSpec `json:"template,omitempty"`
	WorkloadRef *targetRef              `json:"workloadRef,omitempty"`
	Paused      bool                    `json:"paused,omitempty"`
	RestartAt   metav1.Time             `json:"restartAt,omitzero"`
	Strategy    struct {
		Canary    *canaryStrategy    `json:"canary,omitempty"`
		BlueGreen *blueGreenStrategy `json:"blueGreen,omitempty"`
	} `json:"strategy"`
}

type canaryStrategy struct {
	StableService  string         `json:"stableService,omitempty"`
	CanaryService  string         `json:"canaryService,omitempty"`
	TrafficRouting trafficRouting `json:"trafficRouting,omitzero"`
	Steps          []Step         `json:"steps,omitempty"`
}

type trafficRouting struct {
	Traefik struct {
		Name string `json:"weightedTraefikServiceName"`
	} `json:"traefik,omitzero"`
	Istio struct {
		VirtualService struct {
			Name string `json:"name"`
		} `json:"virtualService"`
		DestinationRule subsetNames `json:"destinationRule,omitzero"`
	} `json:"istio,omitzero"`
}

type subsetNames struct {
	Name   string `json:"name"`
	Stable string `json:"stableSubsetName"`
	Canary string `json:"canarySubsetName"`
}

type blueGreenStrategy struct {
	ActiveService        string `json:"activeService"`
	PreviewService       string `json:"previewService,omitempty"`
	AutoPromotionEnabled *bool  `json:"autoPromotionEnabled,omitempty"`
	AutoPromotionSeconds int32  `json:"autoPromotionSeconds,omitempty"`
}

// Step is one step of a [Rollout]: a [SetWeight], a [Pause] or an [Analysis]. The controller passes over any other kind.
type Step struct {
	SetWeight *int32        `json:"setWeight,omitempty"`
	Pause     *pauseStep    `json:"pause,omitempty"`
	Analysis  *analysisStep `json:"analysis,omitempty"`
}

type pauseStep struct {
	Duration *intstr.IntOrString `json:"duration,omitempty"`
}

type analysisStep struct {
	Templates []templateRef `json:"templates"`
}

type templateRef struct {
	Name string `json:"templateName"`
}

// SetWeight is a step that gives the canary a percentage of the traffic.
func SetWeight(weight int32) Step { return Step{SetWeight: &weight} }

// Pause is a step that waits for a time, or with 0 until it is approved.
func Pause(duration time.Duration) Step {
	if duration == 0 {
		return Step{Pause: &pauseStep{}}
	}
	return Step{Pause: &pauseStep{Duration: new(intstr.FromString(duration.String()))}}
}

// Analysis is a step that measures the success rate three times, 3 s apart. A "faulty" image fails it.
func Analysis() Step { return Step{Analysis: &analysisStep{Templates: []templateRef{{metricName}}}} }

// String is the step as Events name it.
func (s Step) String() string {
	switch {
	case s.SetWeight != nil:
		return "setWeight: " + strconv.Itoa(int(*s.SetWeight))
	case s.Pause != nil && s.Pause.Duration != nil:
		return "pause: " + s.Pause.Duration.String()
	case s.Pause != nil:
		return "pause"
	case s.Analysis != nil:
		return "analysis"
	}
	return "invalid"
}

// length is false for a pause that only a person can end.
func (p *pauseStep) length() (time.Duration, bool) {
	if p.Duration == nil {
		return 0, false
	}
	if length, err := time.ParseDuration(p.Duration.String()); err == nil {
		return length, true
	}
	return time.Duration(p.Duration.IntValue()) * time.Second, true
}

type rolloutStatus struct {
	ObservedGeneration string           `json:"observedGeneration,omitempty"`
	Phase              string           `json:"phase,omitempty"`
	Message            string           `json:"message,omitempty"`
	StableRS           string           `json:"stableRS,omitempty"`
	CurrentPodHash     string           `json:"currentPodHash,omitempty"`
	CurrentStepHash    string           `json:"currentStepHash,omitempty"`
	CurrentStepIndex   *int32           `json:"currentStepIndex,omitempty"`
	Replicas           int32            `json:"replicas,omitempty"`
	UpdatedReplicas    int32            `json:"updatedReplicas,omitempty"`
	ReadyReplicas      int32            `json:"readyReplicas,omitempty"`
	AvailableReplicas  int32            `json:"availableReplicas,omitempty"`
	Abort              bool             `json:"abort,omitempty"`
	AbortedAt          metav1.Time      `json:"abortedAt,omitzero"`
	RestartedAt        metav1.Time      `json:"restartedAt,omitzero"`
	PromoteFull        bool             `json:"promoteFull,omitempty"`
	ControllerPause    bool             `json:"controllerPause,omitempty"`
	PauseConditions    []pauseCondition `json:"pauseConditions,omitempty"`
	// A Rollout's conditions have the shape of a Deployment's.
	Conditions []appsv1.DeploymentCondition `json:"conditions,omitempty"`
	Canary     struct {
		Weights  trafficWeights `json:"weights,omitzero"`
		Analysis analysisRef    `json:"currentStepAnalysisRunStatus,omitzero"`
	} `json:"canary,omitzero"`
	BlueGreen struct {
		ActiveSelector  string `json:"activeSelector,omitempty"`
		PreviewSelector string `json:"previewSelector,omitempty"`
	} `json:"blueGreen,omitzero"`
}

type pauseCondition struct {
	Reason    string      `json:"reason"`
	StartTime metav1.Time `json:"startTime"`
}

type trafficWeights struct {
	Canary weightedPods `json:"canary"`
	Stable weightedPods `json:"stable"`
}

type weightedPods struct {
	Weight int32  `json:"weight"`
	Hash   string `json:"podTemplateHash"`
}

type analysisRef struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

func (ro *rollout) steps() []Step {
	if canary := ro.Spec.Strategy.Canary; canary != nil {
		return canary.Steps
	}
	return nil
}

func (ro *rollout) routing() (routing trafficRouting) {
	if canary := ro.Spec.Strategy.Canary; canary != nil {
		routing = canary.TrafficRouting
	}
	return routing
}

func (ro *rollout) routed() bool { return ro.routing() != trafficRouting{} }

// services names the Services whose selectors the Rollout drives.
func (ro *rollout) services() (names []string) {
	if s := ro.Spec.Strategy.BlueGreen; s != nil {
		names = []string{s.ActiveService, s.PreviewService}
	} else if s := ro.Spec.Strategy.Canary; s != nil {
		names = []string{s.StableService, s.CanaryService}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
