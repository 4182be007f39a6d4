package checkout

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func pointer(path []string) string {
	var out strings.Builder
	for _, key := range path {
		out.WriteString("/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key))
	}
	return out.String()
}

// reversals remove the inline patches that are about the goal's object and field.
func (p *planner) reversals(g goal) []step {
	var steps []step
	names := p.now.names(g.id.name)
	for _, k := range p.now.kustomizations {
		s, _ := p.now.source(k.file)
		for _, doc := range s.docs {
			for _, entry := range get(doc, "patches").Content {
				if get(entry, "target", "kind").Value == g.id.kind && slices.Contains(names, get(entry, "target", "name").Value) && g.isSubjectOf(get(entry, "patch").Value) {
					steps = append(steps, p.onEntry(k.file, "patches", func(n *yaml.Node) bool { return sameMeaning(n, entry) }, removeEntry))
				}
			}
		}
	}
	return steps
}

func (g goal) isSubjectOf(patch string) bool {
	s, _ := parse(patch)
	return slices.ContainsFunc(s.docs, func(doc *yaml.Node) bool {
		if g.Op == Add {
			return get(doc, "$patch").Value == "delete"
		}
		return get(doc, g.Path...).Kind != 0 || get(doc, "0", "path").Value == pointer(g.Path)
	})
}

// patches are the ways to reach the goal with a new inline patch, the simplest first.
func (p *planner) patches(g goal) []step {
	var steps []step
	for _, k := range p.now.kustomizations {
		name := strings.TrimSuffix(strings.TrimPrefix(g.id.name, k.NamePrefix), k.NameSuffix)
		target := []*yaml.Node{str("kind"), str(g.id.kind), str("name"), str(name)}
		for _, narrower := range [][]*yaml.Node{nil, {str("namespace"), str(g.id.namespace)}} {
			for _, body := range g.patchBodies(get(p.now.object(g.id), "apiVersion"), name) {
				text := str(strings.TrimSuffix(encode(body, ""), "\n"))
				entry := mapping(str("target"), mapping(slices.Concat(target, narrower)...), str("patch"), text)
				steps = append(steps, p.editing(k.file, func(s *source) (string, bool) { return s.push(s.docs[0], "patches", entry) }))
			}
		}
	}
	return steps
}

// patchBodies has a strategic merge patch, and a JSON patch for what merging cannot say.
func (g goal) patchBodies(apiVersion *yaml.Node, name string) []*yaml.Node {
	merge := mapping(str("apiVersion"), apiVersion, str("kind"), str(g.id.kind), str("metadata"), mapping(str("name"), str(name)))
	if g.Op == Delete {
		merge.Content = append(merge.Content, str("$patch"), str("delete"))
		return []*yaml.Node{merge}
	}
	value, operation := g.value, mapping(str("op"), str("add"), str("path"), str(pointer(g.Path)), str("value"), g.value)
	if g.Op == Unset {
		value = &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagNull, Value: "null"}
		operation = mapping(str("op"), str("remove"), str("path"), str(pointer(g.Path)))
	}
	if g.Op == CopyTemplate {
		return []*yaml.Node{sequence(operation)}
	}
	parent, path := merge, g.Path
	if len(path) > 1 && path[0] == "metadata" {
		parent, path = get(merge, "metadata"), path[1:]
	}
	parent.Content = append(parent.Content, nest(path, value).Content...)
	return []*yaml.Node{merge, sequence(operation)}
}
