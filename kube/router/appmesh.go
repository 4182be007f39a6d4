package router

import (
	"cmp"
	"errors"
	"slices"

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
		if found.router.IsZero() {
			return found.split()
		}
		return splitBy(read, []model.Ref{found.router}, (*appMeshRoutes).split)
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
		} `json:"virtualRouter"`
	} `json:"provider"`
	Routes []struct {
		Name       string        `json:"name"`
		HTTP       *appMeshRoute `json:"http"`
		HTTPRoute  *appMeshRoute `json:"httpRoute"`
		HTTP2Route *appMeshRoute `json:"http2Route"`
		GRPCRoute  *appMeshRoute `json:"grpcRoute"`
		TCPRoute   *appMeshRoute `json:"tcpRoute"`
	} `json:"routes"`
}

type appMeshRoute struct {
	Match struct {
		Prefix   string          `json:"prefix"`
		Headers  []appMeshHeader `json:"headers"`
		Metadata []appMeshHeader `json:"metadata"`
	} `json:"match"`
	Action struct {
		WeightedTargets []struct {
			Node     objectRef `json:"virtualNodeRef"`
			NodeName string    `json:"virtualNodeName"`
			NodeARN  string    `json:"virtualNodeARN"`
			Weight   *uint32   `json:"weight"`
		} `json:"weightedTargets"`
	} `json:"action"`
}

type appMeshHeader struct {
	Name  string      `json:"name"`
	Match stringMatch `json:"match"`
}

type appMeshRoutes struct {
	table
	// router is set if the routes are in another object.
	router model.Ref
}

// decodeAppMeshRoutes refuses an absent weight, as App Mesh does.
func decodeAppMeshRoutes(meta model.Meta, doc *decode.Document[appMeshSpec, decode.NoStatus]) (model.Object, error) {
	routes := &appMeshRoutes{table{Meta: meta}, doc.Spec.Provider.VirtualRouter.Ref.resolve(KindVirtualRouter, meta.Namespace)}
	writers := decode.Writers(doc, "spec", "routes")
	for _, named := range doc.Spec.Routes {
		route := cmp.Or(named.HTTPRoute, named.HTTP2Route, named.GRPCRoute, named.TCPRoute, named.HTTP, &appMeshRoute{})
		rule := model.Rule{Name: named.Name, Writers: writers}
		rule.Match, rule.Selective = anyOf(route.describe())
		for _, weighted := range route.Action.WeightedTargets {
			if weighted.Weight == nil {
				return nil, errors.New("a weighted target has no weight")
			}
			weighted.Node.Name = cmp.Or(weighted.Node.Name, weighted.NodeName)
			target := model.Target{Service: weighted.Node.resolve(KindVirtualNode, meta.Namespace), Weight: float64(*weighted.Weight)}
			if weighted.NodeARN != "" {
				target.Service, target.WhyExternal = service(meta.Namespace, weighted.NodeARN), "is a node outside this cluster"
			}
			rule.Targets = append(rule.Targets, target)
		}
		routes.add("route", rule)
	}
	return routes, nil
}

func (r *appMeshRoute) describe() match {
	var described match
	described.addPath(r.Match.Prefix, true)
	for _, header := range slices.Concat(r.Match.Headers, r.Match.Metadata) {
		described.addSelective("header", header.Name, header.Match.pattern())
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
