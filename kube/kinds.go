package kube

import (
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// The kinds that migrations read or write, and that are never watched.
const (
	KindConfigMap               model.Kind = "ConfigMap"
	KindSecret                  model.Kind = "Secret"
	KindAutoscaler              model.Kind = "HorizontalPodAutoscaler"
	KindScaledObject            model.Kind = "ScaledObject"
	KindAuthorizationPolicy     model.Kind = "AuthorizationPolicy"
	KindPeerAuthentication      model.Kind = "PeerAuthentication"
	KindIngressRoute            model.Kind = "IngressRoute"
	KindLegacyIngressRoute      model.Kind = "IngressRoute.traefik.containo.us"
	KindAnalysisTemplate        model.Kind = "AnalysisTemplate"
	KindClusterAnalysisTemplate model.Kind = "ClusterAnalysisTemplate"
)

// unwatchedResources says where those kinds are served. They have no decoder.
func unwatchedResources() []decode.Resource {
	at := func(kind model.Kind, group, plural string, versions ...string) decode.Resource {
		return decode.Resource{Kind: kind, Group: group, Plural: plural, Versions: versions, Decoder: decode.Decoder{Typed: group == ""}}
	}
	return []decode.Resource{
		at(KindConfigMap, "", "configmaps", "v1"),
		at(KindSecret, "", "secrets", "v1"),
		at(KindAutoscaler, "autoscaling", "horizontalpodautoscalers", "v2"),
		at(KindScaledObject, "keda.sh", "scaledobjects", "v1alpha1"),
		at(KindAuthorizationPolicy, "security.istio.io", "authorizationpolicies", "v1", "v1beta1"),
		at(KindPeerAuthentication, "security.istio.io", "peerauthentications", "v1", "v1beta1"),
		at(KindIngressRoute, "traefik.io", "ingressroutes", "v1alpha1"),
		at(KindLegacyIngressRoute, "traefik.containo.us", "ingressroutes", "v1alpha1"),
		at(KindAnalysisTemplate, "argoproj.io", "analysistemplates", "v1alpha1"),
		at(KindClusterAnalysisTemplate, "argoproj.io", "clusteranalysistemplates", "v1alpha1"),
	}
}
