package feed

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Selection picks releases. Each field that is empty picks all.
type Selection struct {
	model.Ref
	Labels labels.Selector
	// ReadGates has every release's loadtester gates read: once by [Read], and repeatedly by [Watch].
	ReadGates bool
	// Measure has the requests of running releases counted.
	Measure bool
	// ReadExported has an exporter's series read from Prometheus, for a release that is named or demanded. It needs Measure.
	ReadExported bool
	// Unattended has [Watch] keep asking for a kind that is forbidden, since nobody is there to restart it,
	// and take fewer snapshots, since nobody waits for a screen.
	Unattended bool
	// Kinds, if set, are the only ones that [Read] may list. The rest read as forbidden.
	Kinds []model.Kind
	// Mutes hide hazards from people. Guards select with [Only], so that nothing is hidden from them.
	Mutes []model.Mute
	// Planned, if set, is a release that [Read] evaluates although it does not exist yet.
	Planned model.Object
	// Request, if set, is traced in the snapshot.
	Request *model.Request
}

// Only selects one release.
func Only(release model.Ref) Selection { return Selection{Ref: release} }

// Includes reports whether an object is selected. Every object that is not a
// release is: the selected releases may depend on it.
func (s Selection) Includes(object model.Object) bool {
	meta := object.Metadata()
	if !meta.Kind.IsRelease() {
		return true
	}
	return s.covers(meta.Kind) &&
		(s.Namespace == "" || s.Namespace == meta.Namespace) &&
		(s.Name == "" || s.Name == meta.Name) &&
		(s.Labels == nil || s.Labels.Matches(labels.Set(meta.Labels)))
}

func (s Selection) worldOptions(c *kube.Cluster, mode model.Mode) model.Options {
	return model.Options{
		Mode: mode, Context: c.Context, Mutes: s.Mutes,
		CheckOrphanedServices: s.coversEveryRollout(), SkipNamespaceLists: mode == model.OneShot && s.Name != "",
		AllNamespaces: s.Namespace == "" && s.Name == "", SkipEntries: s.Kinds != nil, Trace: s.TraceQuery(),
	}
}

// TraceQuery is nil unless the selection has a request.
func (s Selection) TraceQuery() *model.TraceQuery {
	if s.Request == nil {
		return nil
	}
	return &model.TraceQuery{Request: *s.Request, Namespace: s.Namespace, Proxies: router.Proxies()}
}

func (s Selection) coversEveryRollout() bool {
	return s.covers(model.KindRollout) && s.Name == "" && (s.Labels == nil || s.Labels.Empty())
}

func (s Selection) covers(kind model.Kind) bool { return s.Kind == "" || s.Kind == kind }

// widen turns a scope that one release needs into one that serves all of them.
func (s Selection) widen(scope model.Scope) model.Scope {
	if s.Namespace == "" {
		scope.Namespace = ""
	}
	return scope
}
