package router

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// App Mesh's kinds.
const (
	KindAppMeshService model.Kind = "VirtualService.appmesh.k8s.aws"
	KindVirtualRouter  model.Kind = "VirtualRouter"
	KindVirtualNode    model.Kind = "VirtualNode"
)

var appMeshDriver = driver{
	providers: []string{"appmesh"},
	forCanary: func(c Canary) model.Router {
		if c.variant == "" {
			return AppMesh{Object: model.Ref{Kind: KindAppMeshService, Namespace: c.Namespace, Name: c.Service + "." + c.Namespace}}
		}
		return AppMesh{Object: model.Ref{Kind: KindVirtualRouter, Namespace: c.Namespace, Name: c.Service}}
	},
	resources: []decode.Resource{
		resource(KindAppMeshService, "appmesh.k8s.aws", "virtualservices", decode.Custom(decodeAppMeshRoutes), "v1beta2", "v1beta1"),
		resource(KindVirtualRouter, "appmesh.k8s.aws", "virtualrouters", decode.Custom(decodeAppMeshRoutes), "v1beta2", "v1beta1"),
		resource(KindVirtualNode, "appmesh.k8s.aws", "virtualnodes", decode.Custom(decodeVirtualNode), "v1beta2", "v1beta1"),
	},
}

// AppMesh routes by a VirtualRouter, whose VirtualNodes lead to Services.
type AppMesh struct {
	// Object is the VirtualRouter, or a VirtualService that names or contains one.
	Object model.Ref
	// StableNode and CanaryNode are set if the release names its sides by VirtualNode.
	StableNode, CanaryNode string
}

// Split implements [model.Router].
func (a AppMesh) Split(read model.Reader) model.Split {
	split := splitBy(read, []model.Ref{a.Object}, func(found *appMeshRoutes) model.Split {
		split := found.split()
		if !found.router.IsZero() {
			split = splitBy(read, []model.Ref{found.router}, func(router *appMeshRoutes) model.Split {
				return router.qualify(read, router.split())
			})
		}
		return found.qualify(read, split)
	})
	for _, rule := range split.Rules {
		for at, target := range rule.Targets {
			switch target.Service.Name {
			case "":
			case a.StableNode:
				rule.Targets[at].Role = model.RoleStable
			case a.CanaryNode:
				rule.Targets[at].Role = model.RoleCanary
			}
		}
	}
	return resolveAliases(read, split)
}

// appMeshSpec covers both kinds: v1beta1 keeps the routes in the VirtualService.
type appMeshSpec struct {
	Provider struct {
		VirtualRouter struct {
			Ref objectRef `json:"virtualRouterRef"`
			ARN string    `json:"virtualRouterARN"`
		} `json:"virtualRouter"`
		VirtualNode *appMeshNode `json:"virtualNode"`
	} `json:"provider"`
	Routes []appMeshNamedRoute `json:"routes"`
}

type appMeshStatus struct {
	// ObservedGeneration is written only once AWS has taken the whole spec.
	ObservedGeneration *int64 `json:"observedGeneration"`
}

type appMeshNamedRoute struct {
	Name       string        `json:"name"`
	Priority   *int64        `json:"priority"`
	HTTP       *appMeshRoute `json:"http"`
	HTTPRoute  *appMeshRoute `json:"httpRoute"`
	HTTP2Route *appMeshRoute `json:"http2Route"`
	GRPCRoute  *appMeshRoute `json:"grpcRoute"`
	TCPRoute   *appMeshRoute `json:"tcpRoute"`
}

type appMeshRoute struct {
	Match struct {
		Prefix          string             `json:"prefix"`
		Path            stringMatch        `json:"path"`
		Method          string             `json:"method"`
		Scheme          string             `json:"scheme"`
		Port            intstr.IntOrString `json:"port"`
		ServiceName     string             `json:"serviceName"`
		MethodName      string             `json:"methodName"`
		Headers         []appMeshHeader    `json:"headers"`
		Metadata        []appMeshHeader    `json:"metadata"`
		QueryParameters []appMeshHeader    `json:"queryParameters"`
	} `json:"match"`
	Action struct {
		WeightedTargets []struct {
			appMeshNode
			Weight *uint32 `json:"weight"`
		} `json:"weightedTargets"`
	} `json:"action"`
}

type appMeshNode struct {
	Ref  objectRef `json:"virtualNodeRef"`
	Name string    `json:"virtualNodeName"`
	ARN  string    `json:"virtualNodeARN"`
}

type appMeshHeader struct {
	Name   string      `json:"name"`
	Match  stringMatch `json:"match"`
	Invert bool        `json:"invert"`
}

type appMeshRoutes struct {
	table
	// router is set if the routes are in another object.
	router model.Ref
	// whyUnknown is set if the routes in force can be seen only in AWS.
	whyUnknown string
}

// qualify marks a split as partial if AWS may hold other routes.
func (r *appMeshRoutes) qualify(read model.Reader, split model.Split) model.Split {
	if r.whyUnknown != "" {
		read.NoteGap(model.Gap{Source: r.String(), Cause: model.CauseExternal, Detail: r.String() + " " + r.whyUnknown})
		split.Partial = true
	}
	return split
}

// decodeAppMeshRoutes refuses an absent weight, as App Mesh does. It lists routes by
// priority, from 0; those without one have no defined place, and come last.
func decodeAppMeshRoutes(meta model.Meta, doc *decode.Document[appMeshSpec, appMeshStatus]) (model.Object, error) {
	provider := doc.Spec.Provider
	routes := &appMeshRoutes{table: table{Meta: meta}, router: provider.VirtualRouter.Ref.resolve(KindVirtualRouter, meta.Namespace)}
	switch {
	case provider.VirtualRouter.ARN != "":
		routes.whyUnknown = "has a virtualRouterARN, whose routes are outside this cluster"
	case ptr.Deref(doc.Status.ObservedGeneration, doc.Generation) < doc.Generation:
		routes.whyUnknown = "has a change that has not reached App Mesh"
	}
	if node := provider.VirtualNode; node != nil {
		routes.add("provider", model.Rule{Writers: decode.Writers(doc, "spec", "provider"), Targets: []model.Target{node.target(meta.Namespace, 100)}})
	}
	slices.SortStableFunc(doc.Spec.Routes, func(a, b appMeshNamedRoute) int {
		return cmp.Compare(ptr.Deref(a.Priority, math.MaxInt64), ptr.Deref(b.Priority, math.MaxInt64))
	})
	writers := decode.Writers(doc, "spec", "routes")
	for _, named := range doc.Spec.Routes {
		route := cmp.Or(named.HTTPRoute, named.HTTP2Route, named.GRPCRoute, named.TCPRoute, named.HTTP, &appMeshRoute{})
		rule := model.Rule{Name: named.Name, Writers: writers}
		rule.Match, rule.Selective = anyOf(route.describe())
		for _, weighted := range route.Action.WeightedTargets {
			if weighted.Weight == nil {
				return nil, errors.New("a weighted target has no weight")
			}
			rule.Targets = append(rule.Targets, weighted.target(meta.Namespace, float64(*weighted.Weight)))
		}
		routes.add("route", rule)
	}
	return routes, nil
}

func (n appMeshNode) target(namespace string, weight float64) model.Target {
	if n.ARN != "" {
		return model.Target{Service: service(namespace, n.ARN), Weight: weight, WhyExternal: "is a node outside this cluster"}
	}
	n.Ref.Name = cmp.Or(n.Ref.Name, n.Name)
	return model.Target{Service: n.Ref.resolve(KindVirtualNode, namespace), Weight: weight}
}

func (r *appMeshRoute) describe() match {
	var described match
	described.add("scheme", r.Match.Scheme)
	described.add("port", port(r.Match.Port))
	described.add("service", r.Match.ServiceName)
	described.add("method", cmp.Or(r.Match.Method, r.Match.MethodName))
	described.addPath(r.Match.Prefix, true)
	described.addPath(r.Match.Path.text(), false)
	for _, header := range slices.Concat(r.Match.Headers, r.Match.Metadata) {
		if header.Invert {
			// A negation matches most users, and so is not selective.
			described.add("by header", header.Name)
		} else {
			described.addSelective("header", header.Name, header.Match.pattern())
		}
	}
	for _, parameter := range r.Match.QueryParameters {
		described.addSelective("query", parameter.Name, parameter.Match.pattern())
	}
	return described
}

type virtualNodeSpec struct {
	ServiceDiscovery struct {
		DNS struct {
			Hostname string `json:"hostname"`
		} `json:"dns"`
	} `json:"serviceDiscovery"`
}

func decodeVirtualNode(meta model.Meta, doc *decode.Document[virtualNodeSpec, decode.NoStatus]) (model.Object, error) {
	node := &alias{Meta: meta}
	if ref, inCluster := dnsHost(doc.Spec.ServiceDiscovery.DNS.Hostname, meta.Namespace); inCluster {
		node.service = ref
	}
	return node, nil
}
