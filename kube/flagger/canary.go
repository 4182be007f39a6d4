// Package flagger reads Flagger's Canaries, and holds what is peculiar to them.
package flagger

import (
	"cmp"
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// The suffixes of the objects that Flagger derives from a target and its Service.
const (
	PrimarySuffix = "-primary"
	CanarySuffix  = "-canary"
)

const (
	defaultInterval = time.Minute
	defaultDeadline = 10 * time.Minute
)

// GroupVersion is the API of Canaries.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: "flagger.app", Version: "v1beta1"}
}

// Resources lists the kinds that Flagger brings.
func Resources() []decode.Resource {
	api := GroupVersion()
	canaries := decode.Resource{
		Kind: model.KindCanary, Group: api.Group, Plural: "canaries", Versions: []string{api.Version},
		Decoder: decode.Custom(decodeCanary),
	}
	return []decode.Resource{canaries, decode.EventsAbout(model.KindCanary)}
}

// Canary is a Flagger Canary. Webhook metadata and URL credentials are not in it.
type Canary struct {
	model.Meta
	Spec   Spec
	status status
	own    ownAnnotations
}

// Spec is the part of a Canary's spec that signalbox reads.
type Spec struct {
	Provider                string      `json:"provider"`
	TargetRef               LocalRef    `json:"targetRef"`
	AutoscalerRef           LocalRef    `json:"autoscalerRef"`
	IngressRef              LocalRef    `json:"ingressRef"`
	RouteRef                LocalRef    `json:"routeRef"`
	Service                 ServiceSpec `json:"service"`
	Analysis                analysis    `json:"analysis"`
	ProgressDeadlineSeconds int         `json:"progressDeadlineSeconds"`
	RevertOnDeletion        bool        `json:"revertOnDeletion"`
	SkipAnalysis            bool        `json:"skipAnalysis"`
	Suspend                 bool        `json:"suspend"`
}

// LocalRef names an object in the Canary's namespace.
type LocalRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

type analysis struct {
	Interval              string     `json:"interval"`
	Threshold             int        `json:"threshold"`
	Iterations            int        `json:"iterations"`
	StepWeight            int        `json:"stepWeight"`
	StepWeights           []int      `json:"stepWeights"`
	MaxWeight             int        `json:"maxWeight"`
	StepWeightPromotion   int        `json:"stepWeightPromotion"`
	CanaryReadyThreshold  *int       `json:"canaryReadyThreshold"`
	PrimaryReadyThreshold *int       `json:"primaryReadyThreshold"`
	Mirror                bool       `json:"mirror"`
	Match                 []struct{} `json:"match"`
	Webhooks              []webhook  `json:"webhooks"`
}

type status struct {
	Phase              string            `json:"phase"`
	CanaryWeight       int               `json:"canaryWeight"`
	Iterations         int               `json:"iterations"`
	FailedChecks       int               `json:"failedChecks"`
	LastTransitionTime metav1.Time       `json:"lastTransitionTime"`
	LastAppliedSpec    string            `json:"lastAppliedSpec"`
	TrackedConfigs     map[string]string `json:"trackedConfigs"`
	Conditions         []condition       `json:"conditions"`
}

// condition is Promoted, the only one. It is updated when the phase changes, and
// makes a transition when a run starts or ends.
type condition struct {
	Message            string      `json:"message"`
	LastUpdateTime     metav1.Time `json:"lastUpdateTime"`
	LastTransitionTime metav1.Time `json:"lastTransitionTime"`
}

func decodeCanary(meta model.Meta, doc *decode.Document[Spec, status]) (model.Object, error) {
	if doc.Spec.TargetRef.Name == "" {
		return nil, errors.New("spec.targetRef.name is missing")
	}
	if err := doc.Spec.Analysis.validate(); err != nil {
		return nil, err
	}
	for i := range doc.Spec.Analysis.Webhooks {
		doc.Spec.Analysis.Webhooks[i].redact()
	}
	return &Canary{Meta: meta, Spec: doc.Spec, status: doc.Status, own: readOwnAnnotations(doc.Annotations)}, nil
}

// Target is the workload that people edit, which Flagger runs as the canary.
func (c *Canary) Target() model.Ref {
	if strings.HasPrefix(c.Spec.TargetRef.APIVersion, "serving.knative.dev/") {
		return c.Sibling(router.KindKnativeService, c.Spec.TargetRef.Name)
	}
	return c.Sibling(model.Kind(cmp.Or(c.Spec.TargetRef.Kind, "Deployment")), c.Spec.TargetRef.Name)
}

// Primary is the workload that Flagger copies promoted revisions to.
func (c *Canary) Primary() model.Ref {
	primary := c.Target()
	primary.Name += PrimarySuffix
	return primary
}

// Service is the Service by which clients know the app, or the one with a suffix.
func (c *Canary) Service(suffix string) model.Ref {
	return c.Sibling(model.KindService, cmp.Or(c.Spec.Service.Name, c.Spec.TargetRef.Name)+suffix)
}

// Interval is how often Flagger looks at the Canary.
func (c *Canary) Interval() time.Duration {
	const floor = 10 * time.Second
	interval, err := time.ParseDuration(c.Spec.Analysis.Interval)
	if err != nil {
		return defaultInterval
	}
	return max(interval, floor)
}

// Deadline is how long Flagger lets pods take to get ready.
func (c *Canary) Deadline() time.Duration {
	if c.Spec.ProgressDeadlineSeconds <= 0 {
		return defaultDeadline
	}
	return time.Duration(c.Spec.ProgressDeadlineSeconds) * time.Second
}

func (s status) promoted() condition {
	if len(s.Conditions) == 0 {
		return condition{LastUpdateTime: s.LastTransitionTime}
	}
	return s.Conditions[0]
}
