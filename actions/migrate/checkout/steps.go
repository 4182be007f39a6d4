package checkout

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// step is an edit that may bring a goal nearer. It returns nil if it does not apply.
type step func(overlay) overlay

// editing is the only way to a file that exists, so it is where files outside the directory are kept from edits.
func (p *planner) editing(name string, change func(*source) (string, bool)) step {
	return func(edits overlay) overlay {
		file, err := p.current(edits, name)
		if err != nil || !within(p.dir, name) {
			return nil
		}
		s, err := parse(file.text)
		if err != nil || len(s.docs) == 0 {
			return nil
		}
		text, ok := change(s)
		switch {
		case !ok:
			return nil
		case len(s.docs) == 0:
			return p.unlist(edits.with(name, content{}), name)
		}
		return edits.with(name, content{text, true})
	}
}

// onEntry edits the first entry that matches in one of a kustomization's lists.
func (p *planner) onEntry(file, list string, matches func(*yaml.Node) bool, change func(s *source, path ...string) (string, bool)) step {
	return p.editing(file, func(s *source) (string, bool) {
		if i := slices.IndexFunc(get(s.docs[0], list).Content, matches); i >= 0 {
			return change(s, list, strconv.Itoa(i))
		}
		return "", false
	})
}

func removeEntry(s *source, path ...string) (string, bool) { return s.unset(s.docs[0], path...) }

func (p *planner) unlist(edits overlay, name string) overlay {
	for _, k := range p.now.kustomizations {
		for _, list := range []string{"resources", "patches", "patchesStrategicMerge"} {
			names := func(n *yaml.Node) bool {
				return filepath.Join(filepath.Dir(k.file), n.Value+get(n, "path").Value) == name
			}
			if next := p.onEntry(k.file, list, names, removeEntry)(edits); next != nil {
				edits = next
			}
		}
	}
	return edits
}

// names lists what an object may be called before namePrefix and nameSuffix apply.
func (r *render) names(name string) []string {
	names := []string{name}
	for _, k := range r.kustomizations {
		for _, long := range names {
			if short := strings.TrimSuffix(strings.TrimPrefix(long, k.NamePrefix), k.NameSuffix); !slices.Contains(names, short) {
				names = append(names, short)
			}
		}
	}
	return names
}

// site is a document that may define or patch a rendered object.
type site struct {
	file    string
	node    *yaml.Node
	isPatch bool
}

// sites lists documents in the reverse of the order that the build read them, since later ones override earlier ones.
func (r *render) sites(key id) []site {
	var sites []site
	names := r.names(key.name)
	for _, file := range slices.Backward(r.read) {
		isPatch := slices.ContainsFunc(r.kustomizations, func(k kustomization) bool {
			for _, patch := range k.Patches {
				if filepath.Join(filepath.Dir(k.file), patch.Path) == file {
					return true
				}
			}
			return false
		})
		// A generator's input need not be YAML, and then has no objects.
		s, _ := r.source(file)
		for _, o := range s.objects() {
			written := idOf(o.node)
			_, another := r.objects[id{key.group, key.kind, written.namespace, key.name}]
			if written.kind == key.kind && slices.Contains(names, written.name) && (!another || written.namespace == key.namespace) {
				sites = append(sites, site{file, o.node, isPatch})
			}
		}
	}
	return sites
}

func (p *planner) inPlace(g goal) []step {
	var steps, adding []step
	if g.Op == Delete || slices.Equal(g.Path, []string{"spec", "replicas"}) {
		names := p.now.names(g.id.name)
		for _, k := range p.now.kustomizations {
			steps = append(steps, p.onEntry(k.file, "replicas", func(n *yaml.Node) bool { return slices.Contains(names, get(n, "name").Value) },
				func(s *source, path ...string) (string, bool) {
					if g.Op == Set {
						return s.set(s.docs[0], append(path, "count"), g.value)
					}
					return removeEntry(s, path...)
				}))
		}
	}
	for _, at := range p.now.sites(g.id) {
		edit := p.editing(at.file, func(s *source) (string, bool) { return g.edit(s, at.node) })
		switch {
		case get(at.node, g.Path...).Kind != 0:
			steps = append(steps, edit)
		case at.isPatch:
			adding = append(adding, edit)
		default:
			adding = slices.Insert(adding, 0, edit)
		}
	}
	return append(steps, adding...)
}

// edit makes the change in the object that is named as like is.
func (g goal) edit(s *source, like *yaml.Node) (string, bool) {
	for _, o := range s.objects() {
		switch {
		case idOf(o.node) != idOf(like) || get(o.node, "apiVersion").Value != get(like, "apiVersion").Value:
		case g.Op == Unset:
			return s.unset(o.node, g.Path...)
		case g.Op != Delete:
			return s.set(o.node, g.Path, g.value)
		case o.node != o.doc && len(get(o.doc, "items").Content) > 1:
			return s.unset(o.doc, "items", strconv.Itoa(o.i))
		default:
			return s.removeDocument(o.doc)
		}
	}
	return "", false
}
