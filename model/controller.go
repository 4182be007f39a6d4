package model

// Controller is a running Flagger or Argo Rollouts, as its Deployment describes it.
type Controller struct {
	Meta
	// Reconciles is the kind of release that it reconciles.
	Reconciles Kind `json:"drives,omitempty"`
	// Watches is the one namespace that it serves, or "" for all.
	Watches string `json:"watches,omitempty"`
	// Version comes from the image tag.
	Version        string   `json:"build,omitempty"`
	Provider       string   `json:"provider,omitempty"`
	SelectorLabels []string `json:"selectorLabels,omitempty"`
	// CopiedLabels are the prefixes of the labels that Flagger gives its copies.
	CopiedLabels []string `json:"copiedLabels,omitempty"`
	// IgnoresConfigs is set if Flagger makes no copies of ConfigMaps and Secrets.
	IgnoresConfigs bool `json:"ignoresConfigs,omitempty"`
	// IngressPrefix replaces ingress-nginx's usual annotation prefix, unless it is "".
	IngressPrefix string `json:"ingressPrefix,omitempty"`
	// MetricsServer is the address of its Prometheus, without credentials.
	MetricsServer string `json:"metricsServer,omitempty"`
	// RemoteMesh is set if Flagger writes its routers' objects to another cluster.
	RemoteMesh bool `json:"remoteMesh,omitempty"`
	// Instance is the value of [InstanceLabel] on the releases that it serves.
	Instance string `json:"instance,omitempty"`
	Ready    Count  `json:"ready,omitzero"`
}

// InstanceLabel assigns a Rollout to one of several controllers.
const InstanceLabel = "argo-rollouts.argoproj.io/controller-instance-id"

// ControllerFor picks the controller that serves a release, or nil. One that
// is dedicated to the release's namespace is preferred to one that serves all.
func ControllerFor(release *Meta, controllers []*Controller) *Controller {
	var general *Controller
	for _, c := range controllers {
		switch {
		case c.Reconciles != release.Kind, release.Kind == KindRollout && c.Instance != release.Labels[InstanceLabel]:
		case c.Watches == release.Namespace:
			return c
		case c.Watches == "" && (general == nil || general.Ready.IsKnownZero()):
			general = c
		}
	}
	return general
}

// ControllerKinds lists the kinds under which a [Controller] may be found.
func ControllerKinds() []Kind { return []Kind{KindController, KindKustomizedController} }

func findController(read Reader, release *Meta) *Controller {
	var controllers []*Controller
	for _, kind := range ControllerKinds() {
		found, _ := List[*Controller](read, Query{Key: Key{Scope: Scope{Kind: kind}}})
		controllers = append(controllers, found...)
	}
	return ControllerFor(release, controllers)
}
