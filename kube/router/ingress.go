package router

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// KindIngress carries the weights of ingress-nginx, ALB and Skipper in its annotations.
const KindIngress model.Kind = "Ingress"

// classAnnotation is the older way to say which of several controllers an object is for.
const classAnnotation = "kubernetes.io/ingress.class"

var ingressResources = []decode.Resource{resource(KindIngress, networkingv1.GroupName, "ingresses", decode.Custom(decodeIngress), "v1")}

type ingress struct {
	model.Meta
	class string
	paths []ingressPath
	// annotations has only those that divide traffic. Others may contain credentials.
	annotations map[string]annotation
}

type annotation struct {
	value   string
	writers model.Writers
}

type ingressPath struct {
	host, path string
	pathType   networkingv1.PathType
	backend    ingressBackend
}

// ingressBackend is a port of a Service, or else a resource of some other kind.
type ingressBackend struct{ name, port, kind string }

func decodeIngress(meta model.Meta, doc *decode.Document[networkingv1.IngressSpec, decode.NoStatus]) (model.Object, error) {
	in := &ingress{Meta: meta, paths: ingressPaths(doc.Spec), annotations: map[string]annotation{}}
	in.class = cmp.Or(ptr.Deref(doc.Spec.IngressClassName, ""), doc.Annotations[classAnnotation])
	for key, value := range doc.Annotations {
		if isRoutingAnnotation(key) {
			in.annotations[key] = annotation{value, decode.Writers(doc, "metadata", "annotations", key)}
		}
	}
	return in, nil
}

func ingressPaths(spec networkingv1.IngressSpec) (paths []ingressPath) {
	for _, rule := range spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for _, path := range rule.HTTP.Paths {
			paths = append(paths, ingressPath{rule.Host, cmp.Or(path.Path, "/"), ptr.Deref(path.PathType, ""), newIngressBackend(path.Backend)})
		}
	}
	if fallback := spec.DefaultBackend; fallback != nil {
		paths = append(paths, ingressPath{backend: newIngressBackend(*fallback)})
	}
	return paths
}

func isRoutingAnnotation(key string) bool {
	_, name, _ := strings.Cut(key, "/")
	return slices.ContainsFunc([]string{"canary", "actions.", "conditions.", "backend-weights", "skipper-predicate", "target-type", "use-regex"}, func(start string) bool {
		return strings.HasPrefix(name, start)
	})
}

func newIngressBackend(backend networkingv1.IngressBackend) ingressBackend {
	switch service := backend.Service; {
	case service != nil && service.Port.Number != 0:
		return ingressBackend{name: service.Name, port: strconv.Itoa(int(service.Port.Number))}
	case service != nil:
		return ingressBackend{name: service.Name, port: service.Port.Name}
	case backend.Resource != nil:
		return ingressBackend{name: backend.Resource.Name, kind: backend.Resource.Kind}
	default:
		return ingressBackend{}
	}
}

func (in *ingress) target(backend ingressBackend, weight float64) model.Target {
	target := model.Target{Service: service(in.Namespace, backend.name), Port: backend.port, Weight: weight}
	if backend.kind != "" || backend.name == "" {
		target.WhyExternal = "is not a Service"
	}
	return target
}

func (p ingressPath) sameHostAndPath(other ingressPath) bool {
	return p.host == other.host && p.path == other.path && p.pathType == other.pathType
}

func (p ingressPath) describe() match {
	var described match
	described.add("host", p.host)
	described.addPath(p.path, true)
	return described
}

func ingressRef(namespace, name string) model.Ref {
	return model.Ref{Kind: KindIngress, Namespace: namespace, Name: name}
}

func (in *ingress) byBackend() [][]ingressPath {
	return groupBy(in.paths, func(p ingressPath) ingressBackend { return p.backend })
}

// singleBackendRule is for paths that all lead to one backend.
func (in *ingress) singleBackendRule(paths []ingressPath) model.Rule {
	rule := in.ruleFor(paths)
	rule.Targets = []model.Target{in.target(paths[0].backend, 100)}
	return rule
}

// groupBy keeps groups in the order of their first paths.
func groupBy[K comparable](paths []ingressPath, key func(ingressPath) K) [][]ingressPath {
	var groups [][]ingressPath
	index := map[K]int{}
	for _, path := range paths {
		at, seen := index[key(path)]
		if !seen {
			at, groups = len(groups), append(groups, nil)
			index[key(path)] = at
		}
		groups[at] = append(groups[at], path)
	}
	return groups
}
