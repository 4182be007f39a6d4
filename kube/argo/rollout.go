// Package argo decodes Argo Rollouts' objects, and reads the state of a release from them.
package argo

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// PinLabel tells a Rollout's revisions apart. The controller adds it to the
// selectors of Services and subsets.
const PinLabel = decode.PinLabel

// ManagedAnnotation marks the Services and DestinationRules that the controller pins.
const ManagedAnnotation = decode.PinnedForAnnotation

// The kinds that Argo Rollouts brings, besides the Rollout.
const (
	KindAnalysisRun model.Kind = "AnalysisRun"
	KindExperiment  model.Kind = "Experiment"
)

// DefaultDeadline applies if spec.progressDeadlineSeconds is not set.
const DefaultDeadline = 10 * time.Minute

// GroupVersion is the API of Rollouts.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}
}

// Resources lists the kinds that Argo Rollouts brings.
func Resources() []decode.Resource {
	resource := func(kind model.Kind, plural string, decoder decode.Decoder) decode.Resource {
		api := GroupVersion()
		return decode.Resource{Kind: kind, Group: api.Group, Plural: plural, Versions: []string{api.Version}, Decoder: decoder}
	}
	return []decode.Resource{
		resource(model.KindRollout, "rollouts", decode.Custom(decodeRollout)),
		resource(KindAnalysisRun, "analysisruns", decode.Custom(decodeAnalysisRun)),
		resource(KindExperiment, "experiments", decode.Custom(decodeExperiment)),
		decode.EventsAbout(model.KindRollout),
	}
}

// Rollout is an Argo Rollout. Its pod template is reduced to a [model.Draft].
type Rollout struct {
	model.Meta
	Spec   Spec
	Status Status

	template   model.Template
	generation int64
	// revision counts the templates that it has had.
	revision int
	// workloadGeneration is that of the workloadRef's object, as the controller last saw it.
	workloadGeneration string
	stored             bool
	scaledBy           model.Writers
	abort              Abort
}

// Spec is the part of a Rollout's spec that signalbox reads.
type Spec struct {
	Replicas                *int                    `json:"replicas"`
	Selector                metav1.LabelSelector    `json:"selector"`
	Template                *corev1.PodTemplateSpec `json:"template"`
	WorkloadRef             WorkloadRef             `json:"workloadRef"`
	Paused                  bool                    `json:"paused"`
	RestartAt               metav1.Time             `json:"restartAt"`
	ProgressDeadlineSeconds int                     `json:"progressDeadlineSeconds"`
	RollbackWindow          struct {
		Revisions int `json:"revisions"`
	} `json:"rollbackWindow"`
	Strategy struct {
		Canary    *CanaryStrategy    `json:"canary"`
		BlueGreen *BlueGreenStrategy `json:"blueGreen"`
	} `json:"strategy"`
}

// WorkloadRef names the object that a Rollout takes its template from.
type WorkloadRef struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	ScaleDown  string `json:"scaleDown,omitempty"`
}

// CanaryStrategy shifts traffic in steps.
type CanaryStrategy struct {
	StableService      string          `json:"stableService"`
	CanaryService      string          `json:"canaryService"`
	TrafficRouting     *TrafficRouting `json:"trafficRouting"`
	Steps              []step          `json:"steps"`
	DynamicStableScale bool            `json:"dynamicStableScale"`
	StableMetadata     metadataKeys    `json:"stableMetadata"`
	CanaryMetadata     metadataKeys    `json:"canaryMetadata"`
	ProgressThreshold  *struct {
		Type  string `json:"type"`
		Value int    `json:"value"`
	} `json:"replicaProgressThreshold"`
	PingPong *struct {
		PingService string `json:"pingService"`
		PongService string `json:"pongService"`
	} `json:"pingPong"`
}

// BlueGreenStrategy switches a Service all at once.
type BlueGreenStrategy struct {
	ActiveService         string        `json:"activeService"`
	PreviewService        string        `json:"previewService"`
	AutoPromotionEnabled  *bool         `json:"autoPromotionEnabled"`
	AutoPromotionSeconds  int           `json:"autoPromotionSeconds"`
	ActiveMetadata        metadataKeys  `json:"activeMetadata"`
	PreviewMetadata       metadataKeys  `json:"previewMetadata"`
	PrePromotionAnalysis  *analysisSpec `json:"prePromotionAnalysis"`
	PostPromotionAnalysis *analysisSpec `json:"postPromotionAnalysis"`
}

// Status is the part of a Rollout's status that signalbox reads.
type Status struct {
	// ObservedGeneration is a string, and in old versions not even a number.
	ObservedGeneration         intstr.IntOrString `json:"observedGeneration"`
	WorkloadObservedGeneration string             `json:"workloadObservedGeneration"`
	Phase                      string             `json:"phase"`
	Message                    string             `json:"message"`
	StableRS                   string             `json:"stableRS"`
	CurrentPodHash             string             `json:"currentPodHash"`
	CurrentStepIndex           *int               `json:"currentStepIndex"`
	Abort                      bool               `json:"abort"`
	AbortedAt                  metav1.Time        `json:"abortedAt"`
	RestartedAt                metav1.Time        `json:"restartedAt"`
	PromoteFull                bool               `json:"promoteFull"`
	ControllerPause            bool               `json:"controllerPause"`
	PauseConditions            []PauseCondition   `json:"pauseConditions"`
	Conditions                 []condition        `json:"conditions"`
	Canary                     struct {
		StablePingPong string `json:"stablePingPong"`
		Weights        *struct {
			Canary struct {
				Weight int    `json:"weight"`
				Hash   string `json:"podTemplateHash"`
			} `json:"canary"`
			Verified *bool `json:"verified"`
		} `json:"weights"`
		StepAnalysis *struct{} `json:"currentStepAnalysisRunStatus"`
	} `json:"canary"`
	BlueGreen struct {
		ActiveSelector string `json:"activeSelector"`
		// Approved is set while a small preview grows to full size, ahead of the switch.
		Approved    bool `json:"scaleUpPreviewCheckPoint"`
		PreAnalysis struct {
			Status string `json:"status"`
		} `json:"prePromotionAnalysisRunStatus"`
	} `json:"blueGreen"`
}

// PauseCondition is one reason for which the controller waits.
type PauseCondition struct {
	Reason    string      `json:"reason"`
	StartTime metav1.Time `json:"startTime"`
}

func (p PauseCondition) inconclusive() bool { return strings.HasPrefix(p.Reason, "Inconclusive") }

type condition struct {
	Type           string      `json:"type"`
	Status         string      `json:"status"`
	Reason         string      `json:"reason"`
	Message        string      `json:"message"`
	LastUpdateTime metav1.Time `json:"lastUpdateTime"`
}

func decodeRollout(meta model.Meta, doc *decode.Document[Spec, Status]) (model.Object, error) {
	if strategy := doc.Spec.Strategy; strategy.Canary == nil && strategy.BlueGreen == nil {
		return nil, errors.New("spec.strategy has neither canary nor blueGreen")
	}
	r := &Rollout{
		Meta: meta, Spec: doc.Spec, Status: doc.Status,
		generation: doc.Generation, stored: doc.Stored(), scaledBy: decode.Writers(doc, "spec", "replicas"),
	}
	r.revision, _ = strconv.Atoi(doc.Annotations["rollout.argoproj.io/revision"])
	r.workloadGeneration = doc.Annotations[WorkloadGenerationAnnotation]
	r.abort = ReadAbort(doc.Annotations)
	r.Status.Message = decode.Message(r.Status.Message)
	for i := range r.Status.Conditions {
		r.Status.Conditions[i].Message = decode.Message(r.Status.Conditions[i].Message)
	}
	if r.Spec.Template != nil && r.Spec.WorkloadRef.Name == "" {
		r.template = decode.Template(r.Spec.Template)
	}
	r.Spec.Template = nil
	return r, nil
}

// Replicas is the Rollout's full size. It is never taken from a workloadRef.
func (r *Rollout) Replicas() int { return ptr.Deref(r.Spec.Replicas, 1) }

// Deadline is how long the controller lets an update make no progress.
func (r *Rollout) Deadline() time.Duration {
	return cmp.Or(time.Duration(max(0, r.Spec.ProgressDeadlineSeconds))*time.Second, DefaultDeadline)
}

// WorkloadGenerationAnnotation stores the generation of a workloadRef's object.
const WorkloadGenerationAnnotation = "rollout.argoproj.io/workload-generation"

// Observed reports whether the controller has seen the current spec.
func (r *Rollout) Observed() bool {
	if r.Status.ObservedGeneration == (intstr.IntOrString{}) {
		return false
	}
	if seen := r.Status.WorkloadObservedGeneration; seen != "" && r.workloadGeneration != "" && seen != r.workloadGeneration {
		return false
	}
	observed, err := strconv.ParseInt(r.Status.ObservedGeneration.String(), 10, 64)
	return err != nil || observed >= r.generation
}

// Updating reports whether a revision other than the stable one is current.
func (r *Rollout) Updating() bool {
	return r.Status.StableRS != "" && r.Status.StableRS != r.Status.CurrentPodHash
}

func (r *Rollout) service(name string) model.Ref {
	if name == "" {
		return model.Ref{}
	}
	return r.Sibling(model.KindService, name)
}

// services leaves out the names that are empty.
func (r *Rollout) services(names ...string) (refs []model.Ref) {
	for _, name := range names {
		if name != "" {
			refs = append(refs, r.service(name))
		}
	}
	return refs
}

func (s Status) condition(kind string) condition {
	for _, c := range s.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return condition{}
}
