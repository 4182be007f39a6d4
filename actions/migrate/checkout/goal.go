package checkout

import (
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// object is a copy of a rendered object, or a zero node.
func (r *render) object(key id) *yaml.Node {
	if n, err := fromJSON([]byte(r.objects[key])); err == nil {
		return n
	}
	return &yaml.Node{}
}

// drop removes a field, and the mappings above it that are then empty.
func drop(n *yaml.Node, path ...string) {
	i := index(n, path[0])
	if i < 0 {
		return
	}
	if len(path) > 1 {
		if drop(n.Content[i], path[1:]...); len(n.Content[i].Content) > 0 {
			return
		}
	}
	if n.Kind == yaml.SequenceNode {
		n.Content[i] = mapping()
		return
	}
	n.Content = slices.Delete(n.Content, i-1, i+1)
}

// rest is the render without what the goal may change.
func (g goal) rest(r *render) map[id]string {
	rest := maps.Clone(r.objects)
	if _, found := rest[g.id]; !found || g.Op == Add || g.Op == Delete {
		delete(rest, g.id)
		return rest
	}
	n := r.object(g.id)
	drop(n, g.Path...)
	rest[g.id] = encode(n, "")
	return rest
}

func (g goal) holds(r *render) bool {
	_, found := r.objects[g.id]
	field := get(r.object(g.id), g.Path...)
	switch g.Op {
	case Set:
		return sameMeaning(field, g.value)
	case Unset:
		return field.Kind == 0 || field.Tag == yaml.NodeTagNull
	case Add:
		return found
	case Delete:
		return !found
	default:
		from, _ := r.find(g.From)
		return found && sameMeaning(r.template(g.id), r.template(from))
	}
}

// template leaves out common labels and annotations, which kustomize gives a Deployment's pods but not a Rollout's.
func (r *render) template(key id) *yaml.Node {
	template := get(r.object(key), "spec", "template")
	for _, k := range r.kustomizations {
		for name := range k.CommonAnnotations {
			drop(template, "metadata", "annotations", name)
		}
		for _, labels := range k.Labels {
			for name := range labels.Pairs {
				drop(template, "metadata", "labels", name)
			}
		}
	}
	return template
}
