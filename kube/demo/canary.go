package demo

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Phase is a Canary's status.phase.
type Phase string

// The phases that the simulated Flagger writes.
const (
	Initializing     Phase = "Initializing"
	Initialized      Phase = "Initialized"
	Waiting          Phase = "Waiting"
	Progressing      Phase = "Progressing"
	WaitingPromotion Phase = "WaitingPromotion"
	Promoting        Phase = "Promoting"
	Finalising       Phase = "Finalising"
	Succeeded        Phase = "Succeeded"
	Failed           Phase = "Failed"
)

// HookType says when Flagger calls a webhook.
type HookType string

// The webhook types that the simulated Flagger calls.
const (
	ConfirmRollout         HookType = "confirm-rollout"
	ConfirmTrafficIncrease HookType = "confirm-traffic-increase"
	ConfirmPromotion       HookType = "confirm-promotion"
	Rollback               HookType = "rollback"
)

// Hook is a Canary's webhook. Only a loadtester in the cluster can pass one: no other URL is ever called.
type Hook struct {
	Name string   `json:"name"`
	Type HookType `json:"type"`
	URL  string   `json:"url"`
}

// canary is the part of a flagger.app/v1beta1 Canary that is simulated.
type canary struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              canarySpec   `json:"spec"`
	Status            canaryStatus `json:"status,omitzero"`
}

type canarySpec struct {
	Provider                string         `json:"provider,omitempty"`
	TargetRef               targetRef      `json:"targetRef"`
	Service                 canaryService  `json:"service"`
	Analysis                canaryAnalysis `json:"analysis"`
	ProgressDeadlineSeconds *int32         `json:"progressDeadlineSeconds,omitempty"`
	SkipAnalysis            bool           `json:"skipAnalysis,omitempty"`
	Suspend                 bool           `json:"suspend,omitempty"`
}

type targetRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

type canaryService struct {
	Name       string             `json:"name,omitempty"`
	Port       int32              `json:"port"`
	PortName   string             `json:"portName,omitempty"`
	TargetPort intstr.IntOrString `json:"targetPort,omitzero"`
}

type canaryAnalysis struct {
	Interval    string         `json:"interval"`
	Threshold   int            `json:"threshold"`
	StepWeight  int            `json:"stepWeight,omitempty"`
	MaxWeight   int            `json:"maxWeight,omitempty"`
	StepWeights []int          `json:"stepWeights,omitempty"`
	Webhooks    []Hook         `json:"webhooks,omitempty"`
	Metrics     []canaryMetric `json:"metrics,omitempty"`
}

type canaryMetric struct {
	Name     string         `json:"name"`
	Interval string         `json:"interval,omitempty"`
	Range    thresholdRange `json:"thresholdRange,omitzero"`
}

type thresholdRange struct {
	Min float64 `json:"min,omitempty"`
	Max float64 `json:"max,omitempty"`
}

type canaryStatus struct {
	Phase              Phase       `json:"phase"`
	CanaryWeight       int         `json:"canaryWeight"`
	FailedChecks       int         `json:"failedChecks"`
	Iterations         int         `json:"iterations"`
	LastAppliedSpec    string      `json:"lastAppliedSpec,omitempty"`
	LastPromotedSpec   string      `json:"lastPromotedSpec,omitempty"`
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// A Canary's conditions have the shape of a Deployment's.
	Conditions []appsv1.DeploymentCondition `json:"conditions,omitempty"`
}

func (cd *canary) apex() string        { return cmp.Or(cd.Spec.Service.Name, cd.Spec.TargetRef.Name) }
func (cd *canary) primaryName() string { return cd.Spec.TargetRef.Name + "-primary" }

// interval has a floor of one second where Flagger's is ten, so that a demo release is over in half a minute.
func (a canaryAnalysis) interval() time.Duration {
	interval, err := time.ParseDuration(a.Interval)
	if err != nil {
		return time.Minute
	}
	return max(interval, time.Second)
}

// nextWeight returns the step after weight, or false if weight was the last. Steps may overshoot maxWeight.
func (a canaryAnalysis) nextWeight(weight int) (int, bool) {
	if a.StepWeight > 0 {
		return min(100, weight+a.StepWeight), weight < cmp.Or(min(a.MaxWeight, 100), 100)
	}
	for _, step := range a.StepWeights {
		if step > weight {
			return step, true
		}
	}
	return 0, false
}

// enter moves to a phase, with the side effects on the other fields that Flagger has.
func (s *canaryStatus) enter(phase Phase, now metav1.Time) {
	promoted := appsv1.DeploymentCondition{Type: "Promoted", Status: corev1.ConditionUnknown, Reason: string(phase), LastUpdateTime: now, LastTransitionTime: now}
	s.Phase, s.Iterations = phase, 0
	switch phase {
	case Initializing:
		promoted.Message = "New Deployment detected, starting initialization."
	case Initialized:
		promoted.Status, promoted.Message = corev1.ConditionTrue, "Deployment initialization completed."
		s.LastPromotedSpec = s.LastAppliedSpec
	case Waiting:
		promoted.Message = "Waiting for approval."
	case Progressing:
		promoted.Message = "New revision detected, progressing canary analysis."
		s.CanaryWeight, s.FailedChecks = 0, 0
	case WaitingPromotion:
		promoted.Message = "Waiting for approval."
		s.CanaryWeight, s.Iterations = 0, -1 // while the router keeps the last step's weight
	case Promoting:
		promoted.Message = "Canary analysis completed, starting primary rolling update."
	case Finalising:
		promoted.Message = "Canary analysis completed, routing all traffic to primary."
		s.CanaryWeight = 0
	case Succeeded:
		promoted.Status, promoted.Message = corev1.ConditionTrue, "Canary analysis completed successfully, promotion finished."
		s.CanaryWeight, s.FailedChecks, s.LastPromotedSpec = 0, 0, s.LastAppliedSpec
	case Failed:
		promoted.Status, promoted.Message = corev1.ConditionFalse, "Canary analysis failed, Deployment scaled to zero."
		s.CanaryWeight, s.FailedChecks = 0, 0
	}
	if len(s.Conditions) > 0 && s.Conditions[0].Status == promoted.Status {
		promoted.LastTransitionTime = s.Conditions[0].LastTransitionTime
	}
	s.Conditions = []appsv1.DeploymentCondition{promoted}
}
