package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Kind names a type of object. Where two API groups share a kind, the less
// usual one carries its group after a dot, as in "Service.serving.knative.dev".
type Kind string

// The kinds that the model itself reads. Routers declare their own.
const (
	KindCanary        Kind = "Canary"
	KindRollout       Kind = "Rollout"
	KindDeployment    Kind = "Deployment"
	KindDaemonSet     Kind = "DaemonSet"
	KindReplicaSet    Kind = "ReplicaSet"
	KindPod           Kind = "Pod"
	KindService       Kind = "Service"
	KindEndpointSlice Kind = "EndpointSlice"
	KindJob           Kind = "Job"
	KindScaledObject  Kind = "ScaledObject"
	// KindMigration is the journal of an unfinished migration, which shows as a release.
	KindMigration Kind = "Migration"
	// KindController and KindKustomizedController are a rollout controller's own
	// Deployment. Its installers label it in two ways, and a watch can select only one.
	KindController           Kind = "Controller"
	KindKustomizedController Kind = "Controller.kustomize"
)

// Events is the kind of the Events about objects of kind k. Each is watched
// apart, because all of a cluster's Events are too many.
func (k Kind) Events() Kind { return "Event." + k }

// Short is the kind as Kubernetes spells it.
func (k Kind) Short() string {
	short, _, _ := strings.Cut(string(k), ".")
	return short
}

// IsRelease reports whether objects of this kind are releases.
func (k Kind) IsRelease() bool { return k.IsControlled() || k == KindMigration }

// IsControlled reports whether a rollout controller reconciles objects of this kind.
func (k Kind) IsControlled() bool { return k == KindCanary || k == KindRollout }

// Ref names one object.
type Ref struct {
	Kind      Kind   `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// String is "Kind/name", as kubectl takes it.
func (r Ref) String() string { return r.Kind.Short() + "/" + r.Name }

// Path is "namespace/name".
func (r Ref) Path() string { return r.Namespace + "/" + r.Name }

// IsZero reports whether the reference names nothing.
func (r Ref) IsZero() bool { return r.Name == "" }

// Sibling names another object in the same namespace.
func (r Ref) Sibling(kind Kind, name string) Ref {
	return Ref{Kind: kind, Namespace: r.Namespace, Name: name}
}

// Compare orders references by namespace, name and kind.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(strings.Compare(r.Namespace, other.Namespace), strings.Compare(r.Name, other.Name), cmp.Compare(r.Kind, other.Kind))
}

// Labels is a set of labels, or a selector that demands all of them.
type Labels map[string]string

// Selects reports whether every label of the selector is among labels.
// An empty selector selects nothing, as on a Service.
func (l Labels) Selects(labels Labels) bool {
	for key, want := range l {
		if got, ok := labels[key]; !ok || got != want {
			return false
		}
	}
	return len(l) > 0
}

// Pairs lists the labels as "key=value", sorted.
func (l Labels) Pairs() []string {
	pairs := make([]string, 0, len(l))
	for _, key := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, key+"="+l[key])
	}
	return pairs
}

// String is the set in kubectl's selector syntax.
func (l Labels) String() string { return strings.Join(l.Pairs(), ",") }

// Writers are the field managers that own a field, the latest first.
type Writers []string

// Latest is whoever wrote the field last, or "" if the cluster does not say.
func (w Writers) Latest() string {
	if len(w) == 0 {
		return ""
	}
	return w[0]
}

// Meta is what every object has.
type Meta struct {
	Ref
	UID             string `json:"uid,omitempty"`
	ResourceVersion string `json:"version,omitempty"`
	Labels          Labels `json:"labels,omitempty"`
	// Owner is its controlling owner, if it has one.
	Owner   Ref       `json:"owner,omitzero"`
	Created time.Time `json:"created,omitzero"`
	// Changed is the last write outside status; zero if the cluster does not say.
	Changed  time.Time `json:"changed,omitzero"`
	Deleting bool      `json:"deleting,omitempty"`
	// Orphaning is set while it is deleted without what it owns.
	Orphaning bool `json:"orphaning,omitempty"`
	// Migrating is set while signalbox moves the object between a Deployment and a release.
	Migrating bool `json:"migrating,omitempty"`
	// IgnoredBy lists the tools that have been told to leave the object alone.
	IgnoredBy []GitOpsTool `json:"ignoredBy,omitempty"`
	// Tracking is nil unless a tool has marked the object as its own.
	Tracking *Tracking `json:"tracking,omitempty"`
}

// Metadata makes every struct that embeds Meta an [Object].
func (m *Meta) Metadata() *Meta { return m }

// Tags lists the index entries under which the object can be found.
func (m *Meta) Tags() []Tag {
	if m.Owner.IsZero() {
		return nil
	}
	return []Tag{OwnedBy(m.Owner)}
}

// Object is a cluster object, trimmed to what evaluation needs. It must not be
// changed once it is in a [World].
type Object interface {
	Metadata() *Meta
	Tags() []Tag
}

// Malformed replaces an object that could not be decoded, so that it
// affects only the releases that depend on it.
type Malformed struct {
	Meta
	Problem string
}

// Tags keeps a broken EndpointSlice with its Service, which would otherwise seem
// to have no endpoints.
func (m *Malformed) Tags() []Tag {
	if m.Kind == KindEndpointSlice {
		return []Tag{EndpointsOf(m.Labels["kubernetes.io/service-name"])}
	}
	return m.Meta.Tags()
}
