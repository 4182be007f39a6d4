// Package conformance checks signalbox's migrations against the real controllers, on generated
// apps and releases. It shares no code with the product. See docs/conformance.md.
package conformance

import (
	"cmp"
	"embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

//go:embed traits/*.yaml
var traitFiles embed.FS

// setups are each controller on each router that migrations support.
var setups = []string{
	"flagger-istio", "flagger-gateway", "flagger-traefik", "flagger-nginx", "flagger-kubernetes",
	"argo-istio-host", "argo-istio-subset", "argo-traefik", "argo-nginx", "argo-basic", "argo-bluegreen",
}

// trait is one thing that an app or its release may have.
type trait struct {
	Name string `json:"name"`
	// For are prefixes of the setups that it fits. With none, it fits all.
	For []string `json:"for"`
	// App is merged into the app's objects, which are keyed "Kind" or "Kind/name", and Release into the release's spec.
	App     object `json:"app"`
	Release object `json:"release"`
	// Names replace the defaults of $APP, $SERVICE, $LABEL and $VALUE.
	Names map[string]string `json:"names"`
	// Sets names the fields that it sets. Traits that set the same one are never combined.
	Sets []string `json:"sets"`
	// Base traits are in every case. Rare ones are only ever a case's subject, since they tend to end
	// in a refusal, which would hide the others. Alone ones are combined only with Base ones.
	Base  bool `json:"base"`
	Rare  bool `json:"rare"`
	Alone bool `json:"alone"`
	// Split traits are also tried in the app alone, and in the release alone.
	Split bool `json:"split"`

	position int
}

func (t trait) fits(setup string) bool {
	return len(t.For) == 0 || slices.ContainsFunc(t.For, func(prefix string) bool { return strings.HasPrefix(setup, prefix) })
}

func (t trait) excludes(other trait) bool {
	return t.Alone || t.position == other.position || slices.ContainsFunc(t.Sets, func(set string) bool { return slices.Contains(other.Sets, set) })
}

// generator makes a case from any seed. A case's subject is the one trait that it is sure to have.
// Seeds go through the subjects in turn, and choose the other traits at random.
type generator struct{ traits, subjects []trait }

func newGenerator() (*generator, error) {
	files, err := traitFiles.ReadDir("traits")
	if err != nil {
		return nil, fmt.Errorf("list traits: %w", err)
	}
	g := &generator{}
	for _, file := range files {
		var traits []trait
		data, err := traitFiles.ReadFile("traits/" + file.Name())
		if err == nil {
			err = yaml.UnmarshalStrict(data, &traits)
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", file.Name(), err)
		}
		for _, t := range traits {
			g.add(t)
		}
	}
	return g, nil
}

func (g *generator) add(t trait) {
	t.position = len(g.traits)
	g.traits = append(g.traits, t)
	if !t.Base {
		g.subjects = append(g.subjects, t)
	}
	if t.Split {
		inApp, inRelease := t, t
		inApp.Name, inApp.Release = t.Name+", in the app alone", nil
		inRelease.Name, inRelease.App = t.Name+", in the release alone", nil
		g.subjects = append(g.subjects, inApp, inRelease)
	}
}

// testCase is an app and a release for it, still without a namespace.
type testCase struct {
	// id is in the name of each of its objects.
	id, setup string
	subject   string
	traits    []trait
}

func (g *generator) caseFor(seed int) testCase {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	subject := g.subjects[seed%len(g.subjects)]
	fitting := slices.DeleteFunc(slices.Clone(setups), func(setup string) bool { return !subject.fits(setup) })
	return g.compose(seed, fitting[random.IntN(len(fitting))], subject, random)
}

func (g *generator) compose(seed int, setup string, subject trait, random *rand.Rand) testCase {
	const oneIn = 6
	c := testCase{id: fmt.Sprintf("s%04d", seed), setup: setup, subject: subject.Name, traits: []trait{subject}}
	for _, at := range random.Perm(len(g.traits)) {
		t := g.traits[at]
		free := !t.Rare && !slices.ContainsFunc(c.traits, func(chosen trait) bool { return chosen.excludes(t) })
		if t.fits(setup) && (t.Base || (free && random.IntN(oneIn) == 0)) {
			c.traits = append(c.traits, t)
		}
	}
	slices.SortFunc(c.traits, func(a, b trait) int { return cmp.Compare(a.position, b.position) })
	return c
}

func (c testCase) isFlagger() bool { return strings.HasPrefix(c.setup, "flagger") }

func (c testCase) String() string {
	var names []string
	for _, t := range c.traits {
		if !t.Base {
			names = append(names, t.Name)
		}
	}
	return fmt.Sprintf("%s on %s, with %s", c.subject, c.setup, strings.Join(names, "; "))
}

// expand fills in the placeholders of a text.
func (c testCase) expand(template, namespace string) string {
	router := map[string]string{"flagger-istio": "VirtualService", "flagger-gateway": "HTTPRoute", "flagger-traefik": "TraefikService"}[c.setup]
	for _, name := range [][2]string{
		{"$ROUTER", router}, {"$NAMESPACE", namespace}, {"$LABEL", "app"}, {"$VALUE", "$APP"}, {"$SERVICE", "$APP"}, {"$APP", "$ID"}, {"$ID", c.id},
	} {
		value := name[1]
		for _, t := range c.traits {
			value = cmp.Or(t.Names[name[0]], value)
		}
		template = strings.ReplaceAll(template, name[0], value)
	}
	return template
}

// render returns the app's objects and the release, for a namespace.
func (c testCase) render(namespace string) (app objects, release object) {
	merged, spec := object{}, object{}
	expand := func(patch object) (expanded object) {
		if err := json.Unmarshal([]byte(c.expand(toJSON(patch), namespace)), &expanded); err != nil {
			panic(fmt.Sprintf("a name breaks the JSON of case %s: %v", c.id, err))
		}
		return expanded
	}
	for _, t := range c.traits {
		merge(merged, expand(t.App))
		merge(spec, expand(t.Release))
	}
	whole := func(key string, content object) object {
		kind, name, _ := strings.Cut(key, "/")
		if slices.Contains([]string{"Service", "VirtualService", "HTTPRoute", "TraefikService"}, kind) {
			name = cmp.Or(name, c.expand("$SERVICE", namespace))
		}
		merge(content, object{"apiVersion": c.resource(kind).GroupVersion().String(), "kind": kind, "metadata": object{"name": cmp.Or(name, c.expand("$APP", namespace))}})
		return content
	}
	app = objects{}
	for key := range merged {
		made := whole(key, field[object](merged, key))
		app[keyOf(made)] = made
	}
	return app, whole(c.releaseKind(), object{"spec": spec})
}

func (c testCase) releaseKind() string {
	if c.isFlagger() {
		return "Canary"
	}
	return "Rollout"
}
