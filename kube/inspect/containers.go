package inspect

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/signalbox-console/signalbox/model"
)

// container is a container with, and without, a type.
type container struct {
	corev1.Container
	fields tree
}

func containersByName(typed []corev1.Container, loose any) map[string]container {
	items, _ := loose.([]any)
	byName := map[string]container{}
	for at, c := range typed {
		fields, _ := items[at].(tree)
		byName[c.Name] = container{c, fields}
	}
	return byName
}

func containerChanges(r revisions, release *model.Release) []Change {
	var changes []Change
	several := len(r.next.pod.Containers)+len(r.next.pod.InitContainers) > 1
	for _, list := range []struct {
		field, noun string
		old, next   []corev1.Container
	}{
		{"containers", "container", r.old.pod.Containers, r.next.pod.Containers},
		{"initContainers", "init container", r.old.pod.InitContainers, r.next.pod.InitContainers},
	} {
		old := containersByName(list.old, nestedMap(r.old.template, "spec")[list.field])
		next := containersByName(list.next, nestedMap(r.next.template, "spec")[list.field])
		cameOrWent := differences(old, next, func(_, _ container) bool { return true })
		changes = append(changes, listed(Image, list.noun, cameOrWent)...)
		if len(cameOrWent) == 0 && !slices.EqualFunc(list.old, list.next, func(a, b corev1.Container) bool { return a.Name == b.Name }) {
			changes = append(changes, Change{Kind: Field, Subject: list.noun, Detail: "order changed"})
		}
		for _, c := range list.next {
			before, kept := old[c.Name]
			if !kept {
				continue
			}
			owner := ""
			if several {
				owner = shorten(c.Name) + ": "
			}
			changes = append(changes, compareContainers(owner, before, next[c.Name], release)...)
		}
	}
	return changes
}

// compareContainers starts each subject with owner.
func compareContainers(owner string, old, next container, release *model.Release) []Change {
	bare := strings.TrimSpace(owner)
	return slices.Concat(
		imageChanges(owner+"image", old.Image, next.Image, release),
		envChanges(owner+"env", old.Container, next.Container),
		amountChanges(bare, "request", old.Resources.Requests, next.Resources.Requests),
		amountChanges(bare, "limit", old.Resources.Limits, next.Resources.Limits),
		fieldChanges(bare, old.fields, next.fields, "image", "env", "resources"),
		fieldChanges(owner+"resources", nestedMap(old.fields, "resources"), nestedMap(next.fields, "resources"), "requests", "limits"),
	)
}

func imageChanges(subject, old, next string, release *model.Release) []Change {
	if old == next {
		return nil
	}
	// The release's own line leaves out an image that the other side has too, and most registries.
	inLine := !slices.Contains(release.Canary.Images, old) && !slices.Contains(release.Stable.Images, next)
	place := old[:strings.LastIndexByte(old, '/')+1]
	if place == next[:strings.LastIndexByte(next, '/')+1] {
		old, next = old[len(place):], next[len(place):]
	} else {
		line := release.ImageChange()
		inLine = inLine && strings.Contains(line, old) && strings.Contains(line, next)
	}
	return []Change{{Kind: Image, Subject: subject, Detail: shorten(old) + " → " + shorten(next), Implied: inLine}}
}

func envByName(c corev1.Container) map[string]corev1.EnvVar {
	byName := map[string]corev1.EnvVar{}
	for _, variable := range c.Env {
		byName[variable.Name] = variable
	}
	return byName
}

func envChanges(subject string, old, next corev1.Container) []Change {
	found := differences(envByName(old), envByName(next), func(a, b corev1.EnvVar) bool { return equality.Semantic.DeepEqual(a, b) })
	if len(found) == 0 && !equality.Semantic.DeepEqual(old.Env, next.Env) {
		// The order decides what $(NAME) expands to.
		found = []difference{{"order", wasChanged}}
	}
	return listed(Env, subject, found)
}

func amountChanges(subject, noun string, old, next corev1.ResourceList) []Change {
	amount := func(list corev1.ResourceList, name string) string {
		if quantity, set := list[corev1.ResourceName(name)]; set {
			return quantity.String()
		}
		return "none"
	}
	var changes []Change
	for _, d := range differences(old, next, resource.Quantity.Equal) {
		detail := shorten(d.name) + " " + noun + " " + amount(old, d.name) + " → " + amount(next, d.name)
		changes = append(changes, Change{Kind: Resources, Subject: subject, Detail: detail})
	}
	return changes
}
