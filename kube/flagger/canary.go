// Package flagger decodes Flagger's Canaries, and reads the state of a release from them.
package flagger

import (
	"cmp"
	"errors"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// The suffixes of the objects that Flagger derives from a target and its Service.
const (
	PrimarySuffix = "-primary"
	CanarySuffix  = "-canary"
)

// The kinds that a Canary's analysis refers to.
const (
	KindMetricTemplate model.Kind = "MetricTemplate"
	KindAlertProvider  model.Kind = "AlertProvider"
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
	status Status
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

// ServiceSpec describes the Services that Flagger writes. The routes, whose header
// values may be credentials, are left out.
type ServiceSpec struct {
	Name                string             `json:"name,omitempty"`
	Port                int32              `json:"port"`
	PortName            string             `json:"portName,omitempty"`
	TargetPort          intstr.IntOrString `json:"targetPort,omitzero"`
	AppProtocol         string             `json:"appProtocol,omitempty"`
	PortDiscovery       bool               `json:"portDiscovery,omitempty"`
	Headless            bool               `json:"headless,omitempty"`
	TrafficDistribution string             `json:"trafficDistribution,omitempty"`
	Primary             *Metadata          `json:"primary,omitempty"`
}

// Metadata is the labels and annotations that a Canary asks for on an object.
type Metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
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

// Status is the part of a Canary's status that signalbox reads, and that a forced abort writes.
type Status struct {
	Phase              string            `json:"phase"`
	CanaryWeight       int               `json:"canaryWeight"`
	Iterations         int               `json:"iterations"`
	FailedChecks       int               `json:"failedChecks"`
	LastTransitionTime metav1.Time       `json:"lastTransitionTime"`
	LastAppliedSpec    string            `json:"lastAppliedSpec,omitempty"`
	TrackedConfigs     map[string]string `json:"trackedConfigs,omitempty"`
	// Conditions has the shape of a Deployment's, and holds only Promoted. Its LastUpdateTime
	// changes with the phase, and its LastTransitionTime when a run starts or ends.
	Conditions []appsv1.DeploymentCondition `json:"conditions"`
}

func decodeCanary(meta model.Meta, doc *decode.Document[Spec, Status]) (model.Object, error) {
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

// Service names the app's Service, or with a suffix one that Flagger derives from it.
func (c *Canary) Service(suffix string) model.Ref {
	return c.Sibling(model.KindService, cmp.Or(c.Spec.Service.Name, c.Spec.TargetRef.Name)+suffix)
}

// Interval is how often Flagger reconciles the Canary.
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
	return cmp.Or(time.Duration(max(0, c.Spec.ProgressDeadlineSeconds))*time.Second, defaultDeadline)
}

func (s Status) promoted() appsv1.DeploymentCondition {
	if len(s.Conditions) == 0 {
		return appsv1.DeploymentCondition{LastUpdateTime: s.LastTransitionTime}
	}
	return s.Conditions[0]
}
