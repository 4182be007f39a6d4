package model

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// The kinds by which Flux and Argo CD deliver objects.
const (
	KindKustomization Kind = "Kustomization"
	KindHelmRelease   Kind = "HelmRelease"
	KindApplication   Kind = "Application"
	// KindArgoCDSettings is the ConfigMap argocd-cm.
	KindArgoCDSettings Kind = "ArgoCDSettings"
	// KindHelmInstall names a release of plain Helm, which is no object that signalbox may read.
	KindHelmInstall Kind = "release"
)

// Tracking is what an object's own labels and annotations say of who delivers it.
type Tracking struct {
	Tool GitOpsTool `json:"tool,omitempty"`
	// By has no namespace for an Application in Argo CD's own.
	By Ref `json:"by,omitzero"`
}

// Delivery is a Kustomization, a HelmRelease or an Application.
type Delivery struct {
	Meta
	Tool GitOpsTool
	// Source is the object that has the repository's URL, if Repository does not.
	Source                   Ref
	Repository, Path, Commit string
	// Recurses is set if it reads the subdirectories of Path, and IsChart if it renders a chart.
	Recurses, IsChart bool
	// CorrectsDrift is set if it puts changes back by itself, and Automated if it applies commits by itself.
	CorrectsDrift, Automated bool
	// Interval is how often it does, or 0 if it watches.
	Interval time.Duration

	Suspended bool
	// Suspension is zero unless signalbox suspended it.
	Suspension Suspension
	// Applying is set while it applies, and Failure is its reason for not doing so. Its message may quote a manifest.
	Applying bool
	Failure  string

	// Objects are those that its manifests have, by the kinds that manifests use.
	Objects []Ref
	Ignores []IgnoreRule
	// AppliesIgnored is set if a sync overwrites the fields that Ignores name.
	AppliesIgnored bool
}

// Suspension is the record that signalbox keeps on a delivery that it has suspended.
type Suspension struct {
	By string    `json:"by,omitempty"`
	At time.Time `json:"at,omitzero"`
	// For lists the releases that have yet to be resumed.
	For []Ref `json:"for,omitempty"`
}

// Tags finds an Application by its name alone.
func (d *Delivery) Tags() []Tag { return []Tag{Serves(d.Name)} }

// Delivers reports whether its manifests have an object.
func (d *Delivery) Delivers(object Ref) bool {
	return slices.Contains(d.Objects, object.Sibling(Kind(object.Kind.Short()), object.Name))
}

// IgnoreRule names fields that a delivery leaves alone.
type IgnoreRule struct {
	// Selects reports whether it applies to an object, which is of an API group.
	Selects func(object *Meta, group string) bool
	// Paths are keys from the top of the object, without list indexes.
	Paths [][]string
	// Managers are field managers whose fields it covers.
	Managers []string
}

// Leaves reports whether the whole of a field is ignored, whoever writes it.
func (d *Delivery) Leaves(object *Meta, field Field) bool {
	return !d.AppliesIgnored && slices.ContainsFunc(d.Ignores, func(rule IgnoreRule) bool {
		return rule.Selects(object, field.groupOf(object.Kind)) && slices.ContainsFunc(rule.Paths, func(path []string) bool { return hasPrefix(field.keys(), path) })
	})
}

// mentions reports whether a rule has some of what a controller writes in a field.
func (d *Delivery) mentions(object *Meta, field Field) bool {
	return slices.ContainsFunc(d.Ignores, func(rule IgnoreRule) bool {
		overlaps := func(path []string) bool { return hasPrefix(field.keys(), path) || hasPrefix(path, field.keys()) }
		return rule.Selects(object, field.groupOf(object.Kind)) &&
			(slices.ContainsFunc(rule.Paths, overlaps) || slices.Contains(rule.Managers, FlaggerManager) || slices.Contains(rule.Managers, ArgoManager))
	})
}

func hasPrefix(path, prefix []string) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}

// Repository is one of Flux's sources.
type Repository struct {
	Meta
	URL string
}

// ArgoCDSettings holds the rules that apply to every Application.
type ArgoCDSettings struct {
	Meta
	Ignores []IgnoreRule
}

// Origin is where a release's workload comes from. It is zero if no tool delivers it.
type Origin struct {
	Tool       GitOpsTool `json:"tool,omitempty"`
	Object     Ref        `json:"object,omitzero"`
	Repository string     `json:"repository,omitempty"`
	Path       string     `json:"path,omitempty"`
	Commit     string     `json:"commit,omitempty"`
	Suspended  bool       `json:"suspended,omitempty"`
}

// Name is as in "Kustomization flux-system/apps".
func (o Origin) Name() string {
	if o.Object.IsZero() {
		return string(o.Tool)
	}
	kind := o.Object.Kind.Short()
	if o.Tool == Helm {
		kind = "Helm release"
	}
	return kind + " " + strings.TrimPrefix(o.Object.Path(), "/")
}

// ShortCommit is as git abbreviates it. A chart's version stays whole.
func (o Origin) ShortCommit() string {
	if len(o.Commit) < 40 {
		return o.Commit
	}
	return o.Commit[:7]
}

// String is all of it in a line, or "".
func (o Origin) String() string {
	if o.Tool == "" {
		return ""
	}
	text := o.Name()
	if o.Suspended {
		text += " (suspended)"
	}
	if o.Commit != "" {
		text += " at " + o.ShortCommit()
	}
	if where := strings.TrimSpace(o.Repository + " " + o.Path); where != "" {
		text += ", " + where
	}
	return text
}

// DeliveryOf finds what delivers an object. The delivery is nil for plain Helm, and if it cannot be read.
func DeliveryOf(read Reader, object *Meta) (Tracking, *Delivery) {
	var tracking Tracking
	if object.Tracking != nil {
		tracking = *object.Tracking
	}
	switch instance := cmp.Or(object.Labels["argocd.argoproj.io/instance"], object.Labels["app.kubernetes.io/instance"]); {
	case tracking.Tool == ArgoCD:
		return tracking, findApplication(read, tracking.By, object.Ref, true)
	case tracking.Tool == "" && instance != "":
		// Argo CD 2 tracks by a label that charts set too.
		if found := findApplication(read.Optional(), ApplicationNamed(instance), object.Ref, false); found != nil {
			return Tracking{ArgoCD, found.Ref}, found
		}
		return tracking, nil
	case tracking.Tool == "", tracking.Tool == Helm:
		return tracking, nil
	}
	found, _ := Get[*Delivery](read, tracking.By)
	return tracking, found
}

// ApplicationNamed reads NAME or NAMESPACE_NAME, as Argo CD writes them.
func ApplicationNamed(instance string) Ref {
	if namespace, name, has := strings.Cut(instance, "_"); has {
		return Ref{KindApplication, namespace, name}
	}
	return Ref{Kind: KindApplication, Name: instance}
}

// findApplication adds Argo CD's own rules to the Application's. With tracked, it need not list the object.
func findApplication(read Reader, named, object Ref, tracked bool) *Delivery {
	candidates, _ := List[*Delivery](read, Query{Key: Key{Scope{Kind: KindApplication}, Serves(named.Name)}, Name: named.Name})
	candidates = slices.DeleteFunc(candidates, func(d *Delivery) bool { return named.Namespace != "" && named.Namespace != d.Namespace })
	found, delivers := find(candidates, func(d *Delivery) bool { return d.Delivers(object) })
	if !delivers && tracked && len(candidates) == 1 {
		found = candidates[0]
	}
	if found == nil {
		return nil
	}
	whole := *found
	settings, _ := List[*ArgoCDSettings](read.Optional(), Query{Key: Key{Scope: Scope{Kind: KindArgoCDSettings}}})
	for _, s := range settings {
		if s.Namespace == found.Namespace || named.Namespace != "" {
			whole.Ignores = slices.Concat(whole.Ignores, s.Ignores)
		}
	}
	return &whole
}

// OriginOf describes what [DeliveryOf] found.
func OriginOf(read Reader, tracking Tracking, d *Delivery) Origin {
	if d == nil {
		return Origin{Tool: tracking.Tool, Object: tracking.By}
	}
	origin := Origin{Tool: d.Tool, Object: d.Ref, Repository: d.Repository, Path: d.Path, Commit: d.Commit, Suspended: d.Suspended}
	if source, _ := Get[*Repository](read.Optional(), d.Source); source != nil {
		origin.Repository = source.URL
	}
	return origin
}

// addOrigin goes by the object that has the pod template, and else by the release.
func (b builder) addOrigin() {
	r, read := b.release, b.read.BestEffort()
	b.templateOwner = cmp.Or(b.status.TemplateIn, &r.Meta)
	if canary := b.workload(RoleCanary); canary != nil && !b.status.OwnsReplicaSets {
		b.templateOwner = &canary.Meta
	}
	for _, object := range []*Meta{&r.Meta, b.templateOwner} {
		tracking, d := DeliveryOf(read, object)
		if tracking.Tool != "" {
			r.Origin, b.delivery = OriginOf(read, tracking, d), d
		}
		if d != nil && d.Suspended && slices.Contains(d.Suspension.For, r.Ref) && !slices.Contains(r.SuspendedDeliveries, d.Ref) {
			r.SuspendedDeliveries = append(r.SuspendedDeliveries, d.Ref)
		}
	}
}
