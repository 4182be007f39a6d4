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
	Ready         Count  `json:"ready,omitzero"`
}

// ControllerFor picks the controller that serves a release, or nil. One that
// is dedicated to the release's namespace is preferred to one that serves all.
func ControllerFor(release Ref, controllers []*Controller) *Controller {
	var general *Controller
	for _, c := range controllers {
		switch {
		case c.Reconciles != release.Kind:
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

func findController(read Reader, release Ref) *Controller {
	var controllers []*Controller
	for _, kind := range ControllerKinds() {
		found, _ := List[*Controller](read, Query{Key: Key{Scope: Scope{Kind: kind}}})
		controllers = append(controllers, found...)
	}
	return ControllerFor(release, controllers)
}
