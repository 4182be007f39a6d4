package inspect

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// changesTimeout keeps a slow API server from holding up a plan.
const changesTimeout = 5 * time.Second

// ChangeKind is what a change is to.
type ChangeKind int

// The kinds, in the order in which they are listed.
const (
	// Unread is something that could not be compared.
	Unread ChangeKind = iota
	// Image includes a container that was added or removed.
	Image
	Env
	Resources
	ConfigKey
	// Field is any other field of the pod template.
	Field
	// Secret is only a guess, made when nothing else differs.
	Secret
)

// Change is one difference between two revisions. Images and amounts are the only values in it.
type Change struct {
	Kind ChangeKind
	// Subject is shared by changes that read as a list, as in "env". It may be empty.
	Subject string
	// Detail is the rest, as in "TOKEN added".
	Detail string
	// Implied is set if [model.Release.ImageChange] says all of it.
	Implied bool
}

// Changes is what a release changes.
type Changes struct {
	// Compared is set if both pod templates were read.
	Compared bool
	List     []Change
	// Cause is the new revision's change-cause, masked. CauseIsOld is set if the stable one has the same.
	Cause      string
	CauseIsOld bool
}

// Changes compares a release's stable and new revision. What it cannot read is listed as [Unread].
func (i *Inspector) Changes(ctx context.Context, release *model.Release) Changes {
	stable, canary := release.Stable.Workload, release.Canary.Workload
	switch missing := stable.IsZero() || canary.IsZero(); {
	case missing && !release.ScaledElsewhere:
		return Changes{List: []Change{unread("pod templates", "a workload is not known")}}
	case missing, stable == canary:
		return Changes{}
	}
	ctx, cancel := context.WithTimeout(ctx, changesTimeout)
	defer cancel()
	r, err := i.readRevisions(ctx, stable, canary)
	if err != nil {
		return Changes{List: []Change{unread("pod templates", whyUnread(err))}}
	}
	list := slices.Concat(containerChanges(r, release), podChanges(r), configChanges(i.readConfigMaps(ctx, canary.Namespace, r)))
	if !slices.ContainsFunc(list, func(c Change) bool { return c.Kind != Unread }) {
		list = append(list, secretGuesses(r)...)
	}
	slices.SortStableFunc(list, func(a, b Change) int { return cmp.Compare(a.Kind, b.Kind) })
	return Changes{Compared: true, List: list, Cause: r.cause(false), CauseIsOld: r.causeIsOld()}
}

func unread(what, why string) Change {
	return Change{Kind: Unread, Detail: what + " unread (" + clip(model.Printable(why), nameWidth) + ")"}
}

// difference is a name, and whether it was added, removed or changed.
type difference struct{ name, how string }

const wasAdded, wasRemoved, wasChanged = "added", "removed", "changed"

func (d difference) String() string { return shorten(d.name) + " " + d.how }

// differences come in the order of their names.
func differences[K ~string, V any](old, next map[K]V, equal func(a, b V) bool) []difference {
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next))
	slices.Sort(names)
	var found []difference
	for _, name := range slices.Compact(names) {
		before, was := old[name]
		after, is := next[name]
		switch {
		case !was:
			found = append(found, difference{string(name), wasAdded})
		case !is:
			found = append(found, difference{string(name), wasRemoved})
		case !equal(before, after):
			found = append(found, difference{string(name), wasChanged})
		}
	}
	return found
}

func listed(kind ChangeKind, subject string, found []difference) []Change {
	var changes []Change
	for _, d := range found {
		changes = append(changes, Change{Kind: kind, Subject: subject, Detail: d.String()})
	}
	return changes
}

// fieldChanges names the fields that differ. An empty one counts as absent.
func fieldChanges(subject string, old, next tree, except ...string) []Change {
	var sides [2]tree
	for side, object := range []tree{old, next} {
		sides[side] = maps.Clone(object)
		maps.DeleteFunc(sides[side], func(field string, value any) bool {
			return slices.Contains(except, field) || reflect.DeepEqual(value, tree{}) || reflect.DeepEqual(value, []any{})
		})
	}
	return listed(Field, subject, differences(sides[0], sides[1], reflect.DeepEqual))
}

func podChanges(r revisions) []Change {
	in := func(subject string, path []string, except ...string) []Change {
		return fieldChanges(subject, nestedMap(r.old.template, path...), nestedMap(r.next.template, path...), except...)
	}
	return slices.Concat(
		in("", []string{"spec"}, "containers", "initContainers"),
		in("label", []string{"metadata", "labels"}),
		in("annotation", []string{"metadata", "annotations"}),
		in("metadata", []string{"metadata"}, "labels", "annotations"),
	)
}

func configChanges(pairs []configPair) []Change {
	var changes []Change
	for _, pair := range pairs {
		subject := "ConfigMap " + shorten(pair.name)
		if pair.unread != "" {
			changes = append(changes, unread(subject, pair.unread))
		}
		changes = append(changes, listed(ConfigKey, subject+":", pair.differences())...)
	}
	return changes
}

// secretGuesses names the Secrets that Flagger tracks.
func secretGuesses(r revisions) []Change {
	names := r.copied[flagger.Secret]
	if len(names) == 1 {
		return []Change{{Kind: Secret, Subject: "Secret", Detail: shorten(names[0]) + " may have changed"}}
	}
	var changes []Change
	for _, name := range names {
		changes = append(changes, Change{Kind: Secret, Subject: "one of these Secrets may have changed:", Detail: shorten(name)})
	}
	return changes
}
