package projection

import (
	"github.com/signalbox-console/signalbox/kube/flagger"
)

// Manifest is a Canary's whole spec, as Flagger 1.44 understands it. A migration decodes it
// strictly. Unlike a [flagger.Canary] it may contain credentials, so it is neither cached nor
// shown.
type Manifest struct {
	Provider                string           `json:"provider,omitempty"`
	MetricsServer           string           `json:"metricsServer,omitempty"`
	TargetRef               flagger.LocalRef `json:"targetRef"`
	AutoscalerRef           AutoscalerRef    `json:"autoscalerRef,omitzero"`
	IngressRef              flagger.LocalRef `json:"ingressRef,omitzero"`
	RouteRef                flagger.LocalRef `json:"routeRef,omitzero"`
	UpstreamRef             namespacedRef    `json:"upstreamRef,omitzero"`
	Service                 ManifestService  `json:"service"`
	Analysis                ManifestAnalysis `json:"analysis"`
	ProgressDeadlineSeconds int              `json:"progressDeadlineSeconds,omitempty"`
	SkipAnalysis            bool             `json:"skipAnalysis,omitempty"`
	RevertOnDeletion        bool             `json:"revertOnDeletion,omitempty"`
	Suspend                 bool             `json:"suspend,omitempty"`
}

// AutoscalerRef names the autoscaler that Flagger copies for the primary.
type AutoscalerRef struct {
	flagger.LocalRef
	PrimaryQueries  map[string]string `json:"primaryScalerQueries,omitempty"`
	PrimaryReplicas struct {
		Min *int32 `json:"minReplicas,omitempty"`
		Max *int32 `json:"maxReplicas,omitempty"`
	} `json:"primaryScalerReplicas,omitzero"`
}

type namespacedRef struct {
	flagger.LocalRef
	Namespace string `json:"namespace"`
}

// ManifestService is spec.service.
type ManifestService struct {
	flagger.ServiceSpec
	routeSpec
	TrafficPolicy *trafficPolicy `json:"trafficPolicy,omitempty"`
	// Apex is for the router object. An app's existing Service keeps its own metadata.
	Apex      *flagger.Metadata `json:"apex,omitempty"`
	Canary    *flagger.Metadata `json:"canary,omitempty"`
	Unmanaged *struct {
		Labels      []string `json:"labels"`
		Annotations []string `json:"annotations"`
	} `json:"unmanagedMetadata,omitempty"`
	MeshName string   `json:"meshName,omitempty"`
	Backends []string `json:"backends,omitempty"`
}

// routeSpec is the part of spec.service that becomes a VirtualService or an HTTPRoute.
type routeSpec struct {
	Hosts          []string        `json:"hosts,omitempty"`
	Gateways       []string        `json:"gateways,omitempty"`
	GatewayRefs    []parentRef     `json:"gatewayRefs,omitempty"`
	Delegation     bool            `json:"delegation,omitempty"`
	Match          []requestMatch  `json:"match,omitempty"`
	Rewrite        *rewrite        `json:"rewrite,omitempty"`
	Timeout        string          `json:"timeout,omitempty"`
	BackendTimeout string          `json:"backendTimeout,omitempty"`
	Retries        *retries        `json:"retries,omitempty"`
	Headers        *headers        `json:"headers,omitempty"`
	Mirror         []requestMirror `json:"mirror,omitempty"`
	CORS           *corsPolicy     `json:"corsPolicy,omitempty"`
}

// ManifestAnalysis is spec.analysis.
type ManifestAnalysis struct {
	Interval              string          `json:"interval"`
	Threshold             int             `json:"threshold"`
	Iterations            int             `json:"iterations,omitempty"`
	StepWeight            int             `json:"stepWeight,omitempty"`
	StepWeights           []int           `json:"stepWeights,omitempty"`
	MaxWeight             int             `json:"maxWeight,omitempty"`
	StepWeightPromotion   int             `json:"stepWeightPromotion,omitempty"`
	Mirror                bool            `json:"mirror,omitempty"`
	MirrorWeight          int             `json:"mirrorWeight,omitempty"`
	PrimaryReadyThreshold *int            `json:"primaryReadyThreshold,omitempty"`
	CanaryReadyThreshold  *int            `json:"canaryReadyThreshold,omitempty"`
	Match                 []requestMatch  `json:"match,omitempty"`
	Metrics               []metricSpec    `json:"metrics,omitempty"`
	Alerts                []alertSpec     `json:"alerts,omitempty"`
	Webhooks              []webhookSpec   `json:"webhooks,omitempty"`
	SessionAffinity       *affinityCookie `json:"sessionAffinity,omitempty"`
}

type metricSpec struct {
	Name           string  `json:"name"`
	Interval       string  `json:"interval"`
	Threshold      float64 `json:"threshold"`
	ThresholdRange struct {
		Min *float64 `json:"min"`
		Max *float64 `json:"max"`
	} `json:"thresholdRange"`
	Query             string            `json:"query"`
	TemplateRef       namespacedRef     `json:"templateRef"`
	TemplateVariables map[string]string `json:"templateVariables"`
}

type alertSpec struct {
	Name        string        `json:"name"`
	Severity    string        `json:"severity"`
	ProviderRef namespacedRef `json:"providerRef"`
}

type webhookSpec struct {
	Name       string            `json:"name"`
	Type       string            `json:"type"`
	URL        string            `json:"url"`
	Timeout    string            `json:"timeout"`
	Retries    int               `json:"retries"`
	MuteAlert  bool              `json:"muteAlert"`
	DisableTLS bool              `json:"disableTLS"`
	Metadata   map[string]string `json:"metadata"`
}

type affinityCookie struct {
	Name        string `json:"cookieName"`
	PrimaryName string `json:"primaryCookieName"`
	Domain      string `json:"domain"`
	Path        string `json:"path"`
	MaxAge      int    `json:"maxAge"`
	SameSite    string `json:"sameSite"`
	HTTPOnly    bool   `json:"httpOnly"`
	Partitioned bool   `json:"partitioned"`
	Secure      bool   `json:"secure"`
}
