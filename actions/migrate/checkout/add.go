package checkout

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/signalbox-console/signalbox/model"
)

// place is a directory for a new file, and the namespace to write in it, if any.
type place struct{ dir, namespace string }

// places has the directories of the app's documents, then those of the kustomizations, for an app that is in a base.
func (p *planner) places(app id) []place {
	var places []place
	for _, at := range p.first.sites(app) {
		if !at.isPatch {
			places = append(places, place{filepath.Dir(at.file), idOf(at.node).namespace})
		}
	}
	for _, k := range p.now.kustomizations {
		places = append(places, place{filepath.Dir(k.file), ""}, place{filepath.Dir(k.file), app.namespace})
	}
	return slices.DeleteFunc(places, func(at place) bool { return !within(p.dir, at.dir) })
}

func (p *planner) add(ctx context.Context, g goal, beside model.Ref) error {
	app, found := p.first.find(beside)
	if !found {
		if app, found = p.now.find(beside); !found {
			return p.missing(beside)
		}
	}
	if get(g.value, "metadata").Kind != yaml.MappingNode {
		return fmt.Errorf("add %s: the manifest has no metadata", g.Object)
	}
	g.id = id{kind: g.Object.Kind.Short(), namespace: app.namespace, name: g.Object.Name}
	if group, _, grouped := strings.Cut(get(g.value, "apiVersion").Value, "/"); grouped {
		g.id.group = group
	}
	if g.Object.Namespace != beside.Namespace {
		g.id.namespace = g.Object.Namespace
	}
	if slices.ContainsFunc(p.reversals(g), func(s step) bool { return p.accept(ctx, g, s) }) {
		return nil
	}
	for _, at := range p.places(app) {
		if g.id.namespace != app.namespace {
			at.namespace = g.id.namespace
		}
		for _, name := range slices.Backward(p.now.names(g.id.name)) {
			if p.accept(ctx, g, p.newFile(g, at, name)) {
				return nil
			}
		}
		if p.taken != nil {
			break
		}
	}
	return p.cannot(ctx, g)
}

// hashSuffix is what kustomize adds to the name of an object that it generates.
var hashSuffix = regexp.MustCompile(`-[bcdfghkmt2456789]{10}$`)

// generatedIn finds a generated ConfigMap or Secret that a manifest calls by its present name, or is "".
func (r *render) generatedIn(manifest *yaml.Node) string {
	for key := range r.objects {
		if (key.kind == "ConfigMap" || key.kind == "Secret") && hashSuffix.MatchString(key.name) && len(r.sites(key)) == 0 && holds(manifest, key.name) {
			return key.kind + " " + key.name
		}
	}
	return ""
}

func (p *planner) newFile(g goal, at place, name string) step {
	return func(edits overlay) overlay {
		file := filepath.Join(at.dir, strings.ToLower(name+"-"+g.id.kind)+".yaml")
		if edited, ok := edits[file]; edited.present || (!ok && exists(file)) || filepath.Dir(file) != at.dir {
			p.taken = fmt.Errorf("add %s: the name %s is taken", g.Object, p.rel(file))
			return nil
		}
		metadata, identity := get(g.value, "metadata"), []*yaml.Node{str("name"), str(name)}
		if at.namespace != "" {
			identity = append(identity, str("namespace"), str(at.namespace))
		}
		drop(metadata, "name")
		drop(metadata, "namespace")
		metadata.Content = append(identity, metadata.Content...)
		edits = edits.with(file, content{encode(g.value, ""), true})
		for dir := at.dir; within(p.dir, dir); dir = filepath.Dir(dir) {
			if i := slices.IndexFunc(p.now.kustomizations, func(k kustomization) bool { return filepath.Dir(k.file) == dir }); i >= 0 {
				entry := str(filepath.ToSlash(file[len(dir)+1:]))
				return p.editing(p.now.kustomizations[i].file, func(s *source) (string, bool) { return s.push(s.docs[0], "resources", entry) })(edits)
			}
		}
		return edits
	}
}

func (p *planner) copyTemplate(ctx context.Context, g goal, found bool) error {
	g.Path = []string{"spec", "template"}
	from, _ := p.find(g.From)
	if get(p.now.object(from), g.Path...).Kind == 0 {
		// The Rollout is gone, or takes its template from the Deployment.
		if found {
			return nil
		}
		return p.missing(g.Object)
	}
	for _, at := range p.now.sites(from) {
		if g.value = get(at.node, g.Path...); at.isPatch || g.value.Kind == 0 {
			continue
		}
		before, err := p.now, error(nil)
		if !found {
			spec := mapping(str("selector"), get(at.node, "spec", "selector"), str("template"), g.value)
			manifest := mapping(str("apiVersion"), str("apps/v1"), str("kind"), str("Deployment"), str("metadata"), mapping(), str("spec"), spec)
			err = p.add(ctx, goal{Change: Change{Op: Add, Object: g.Object}, value: manifest}, g.From)
			g.id, _ = p.find(g.Object)
		}
		if err == nil && p.reach(ctx, g) == nil {
			return nil
		}
		p.now = before
	}
	return p.cannot(ctx, g)
}
