package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// fieldValue is the value of one watched field in one evaluation.
type fieldValue struct {
	object      Ref
	field, part string
	value       string
	writers     Writers
	version     string
}

func (f fieldValue) sameField(other fieldValue) bool {
	return f.object == other.object && f.field == other.field && f.part == other.part
}

// recordChanges compares the watched fields with the last evaluation's.
func (h *history) recordChanges(e *evidence) {
	fields := watchedFields(e, len(h.fields))
	// Watches deliver in no common order, but resourceVersions keep the true one.
	slices.SortStableFunc(fields, func(a, b fieldValue) int { return compareVersions(a.version, b.version) })
	for _, f := range fields {
		if at := slices.IndexFunc(h.fields, f.sameField); at >= 0 && h.fields[at].value != f.value {
			h.record(Change{At: e.now, Object: f.object, Field: f.field, Part: f.part, Old: h.fields[at].value, New: f.value, Writer: f.writers.Latest()})
		}
	}
	h.fields = fields
	h.recordDelivery(e)
}

// recordDelivery notes the first commit after each new revision. The others may be of other apps in the same repository.
func (h *history) recordDelivery(e *evidence) {
	r, d := e.release, e.delivery
	if d == nil {
		return
	}
	// Flux clears a failure while it tries again.
	if !d.Applying {
		h.deliveryFailure = d.Failure
	}
	commit := r.Origin.ShortCommit()
	if h.commit == commit {
		return
	}
	if h.commit != "" && h.commitRevision != r.Revision() {
		h.record(Change{At: e.now, Object: d.Ref, Field: FieldCommit, Old: h.commit, New: commit})
	}
	h.commit, h.commitRevision = commit, r.Revision()
}

func (h *history) recordStaleness(e *evidence) {
	switch since := e.read.log.staleSince; {
	case !since.IsZero() && h.staleSince.IsZero():
		h.record(Change{At: since, Object: e.release.Ref, Field: FieldStale})
		h.staleSince = since
	case since.IsZero() && !h.staleSince.IsZero():
		h.record(Change{At: e.now, Object: e.release.Ref, Field: FieldStale, New: Age(e.now.Sub(h.staleSince))})
		h.staleSince = time.Time{}
	}
}

func (h *history) record(change Change) { h.changes = appendShared(h.changes, change, maxChanges) }

// watchedFields leaves out what is unknown, which is therefore never reported as a change.
func watchedFields(e *evidence, expected int) []fieldValue {
	r, fields := e.release, make([]fieldValue, 0, expected)
	add := func(f fieldValue) {
		if f.value != "" && !slices.ContainsFunc(fields, f.sameField) {
			fields = append(fields, f)
		}
	}
	add(fieldValue{object: r.Ref, field: FieldPhase, value: r.Phase, version: r.ResourceVersion})
	add(fieldValue{object: r.Ref, field: FieldRevision, value: r.Revision(), version: r.ResourceVersion})
	for _, w := range e.workloads {
		add(fieldValue{object: w.Ref, field: FieldReplicas, value: ifKnown(w.Desired), writers: w.ScaledBy, version: w.ResourceVersion})
	}
	for _, route := range r.Routes {
		if route.Object.Kind != KindService && route.Object != r.Ref {
			f := fieldValue{object: route.Object, field: FieldWeights, value: route.weights(), writers: route.source.Writers, version: route.source.Object.ResourceVersion}
			if len(r.Routes) > 1 {
				f.part = route.Rule
			}
			add(f)
		}
	}
	for _, b := range e.backends {
		b.eachWatchedField(add)
	}
	return fields
}

func (r Route) weights() string {
	if len(r.Backends) == 0 {
		return "none"
	}
	if !slices.ContainsFunc(r.Backends, func(b Backend) bool { return b.Role == RoleOther || b.Mirror }) {
		return "canary " + r.canaryWeight().String() + "%"
	}
	parts := make([]string, len(r.Backends))
	for i, b := range r.Backends {
		parts[i] = fmt.Sprintf("%s %s%%", b.Name, b.weight())
		if b.Mirror {
			parts[i] += " mirrored"
		}
	}
	return strings.Join(parts, ", ")
}

func (b Backend) eachWatchedField(add func(fieldValue)) {
	s := b.service
	var ports, nodePorts []string
	for _, port := range s.Ports {
		ports = append(ports, fmt.Sprintf("%s:%d>%s", port.Name, port.Port, port.Target))
		if port.NodePort != 0 {
			nodePorts = append(nodePorts, strconv.Itoa(port.NodePort))
		}
	}
	add(fieldValue{object: s.Ref, field: FieldSelector, value: s.Selector.String(), writers: s.SelectorBy, version: s.ResourceVersion})
	add(fieldValue{object: s.Ref, field: FieldPorts, value: strings.Join(ports, ","), writers: s.PortsBy, version: s.ResourceVersion})
	add(fieldValue{object: s.Ref, field: FieldNodePort, value: strings.Join(nodePorts, ","), writers: s.PortsBy, version: s.ResourceVersion})
	ready := fieldValue{object: s.Ref, field: FieldReady, value: ifKnown(b.Ready), version: b.endpointsVersion}
	if subset := b.subset; subset != nil && subset.Object != nil {
		ready.part = subset.Name
		add(fieldValue{
			object: subset.Object.Ref, field: FieldSubset, part: subset.Name, value: cmp.Or(subset.Labels.String(), "all pods"),
			writers: subset.Writers, version: subset.Object.ResourceVersion,
		})
	}
	add(ready)
}

func ifKnown(count Count) string {
	if !count.known {
		return ""
	}
	return count.String()
}
