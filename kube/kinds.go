package kube

import (
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// The kinds that actions read or write, and that are never watched.
const (
	KindConfigMap               model.Kind = "ConfigMap"
	KindSecret                  model.Kind = "Secret"
	KindAutoscaler              model.Kind = "HorizontalPodAutoscaler"
	KindAuthorizationPolicy     model.Kind = "AuthorizationPolicy"
	KindPeerAuthentication      model.Kind = "PeerAuthentication"
	KindAnalysisTemplate        model.Kind = "AnalysisTemplate"
	KindClusterAnalysisTemplate model.Kind = "ClusterAnalysisTemplate"
)

// unwatchedResources says where those kinds are served. They have no decoder.
func unwatchedResources() []decode.Resource {
	resource := func(kind model.Kind, group, plural string, versions ...string) decode.Resource {
		return decode.Resource{Kind: kind, Group: group, Plural: plural, Versions: versions, Decoder: decode.Decoder{Typed: group == ""}}
	}
	return []decode.Resource{
		resource(KindConfigMap, "", "configmaps", "v1"),
		resource(KindSecret, "", "secrets", "v1"),
		resource(KindAutoscaler, "autoscaling", "horizontalpodautoscalers", "v2"),
		resource(KindAuthorizationPolicy, "security.istio.io", "authorizationpolicies", "v1", "v1beta1"),
		resource(KindPeerAuthentication, "security.istio.io", "peerauthentications", "v1", "v1beta1"),
		resource(KindAnalysisTemplate, "argoproj.io", "analysistemplates", "v1alpha1"),
		resource(KindClusterAnalysisTemplate, "argoproj.io", "clusteranalysistemplates", "v1alpha1"),
	}
}
