package apiserver

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is one kind of object that a Server stores.
type Resource struct {
	Group, Version string
	Name           string // the plural in URLs
	Kind           string
	ClusterScoped  bool
	Status         bool // status is written only through its subresource
	Scale          bool // spec.replicas is also served as a scale subresource
}

// BuiltIns returns the built-in resources that a release touches. Append custom resources to it.
func BuiltIns() []Resource {
	return []Resource{
		{Version: "v1", Name: "pods", Kind: "Pod", Status: true},
		{Version: "v1", Name: "services", Kind: "Service", Status: true},
		{Version: "v1", Name: "events", Kind: "Event"},
		{Version: "v1", Name: "configmaps", Kind: "ConfigMap"},
		{Version: "v1", Name: "secrets", Kind: "Secret"},
		{Version: "v1", Name: "namespaces", Kind: "Namespace", ClusterScoped: true},
		{Group: "apps", Version: "v1", Name: "deployments", Kind: "Deployment", Status: true, Scale: true},
		{Group: "apps", Version: "v1", Name: "replicasets", Kind: "ReplicaSet", Status: true, Scale: true},
		{Group: "apps", Version: "v1", Name: "daemonsets", Kind: "DaemonSet", Status: true},
		{Group: "discovery.k8s.io", Version: "v1", Name: "endpointslices", Kind: "EndpointSlice"},
		{Group: "autoscaling", Version: "v2", Name: "horizontalpodautoscalers", Kind: "HorizontalPodAutoscaler", Status: true},
		{Version: "v1", Name: "resourcequotas", Kind: "ResourceQuota", Status: true},
		{Group: "policy", Version: "v1", Name: "poddisruptionbudgets", Kind: "PodDisruptionBudget", Status: true},
		{Group: "networking.k8s.io", Version: "v1", Name: "networkpolicies", Kind: "NetworkPolicy"},
		{Group: "networking.k8s.io", Version: "v1", Name: "ingresses", Kind: "Ingress", Status: true},
		{Group: "coordination.k8s.io", Version: "v1", Name: "leases", Kind: "Lease"},
	}
}

// GroupVersion returns the API group and version that serve r.
func (r Resource) GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: r.Group, Version: r.Version}
}

// GroupVersionResource names r as the dynamic client does.
func (r Resource) GroupVersionResource() schema.GroupVersionResource {
	return r.GroupVersion().WithResource(r.Name)
}

func (r Resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Name}
}

// discoveryDocuments returns the legacy discovery documents by URL path. They list no subresources.
// The first version listed for a group is its preferred one.
func discoveryDocuments(resources []Resource) map[string]any {
	meta := func(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }
	groups := &metav1.APIGroupList{TypeMeta: meta("APIGroupList")}
	documents := map[string]any{
		"/api":  &metav1.APIVersions{TypeMeta: meta("APIVersions"), Versions: []string{"v1"}},
		"/apis": groups,
	}
	lists := map[schema.GroupVersion]*metav1.APIResourceList{}
	for _, r := range resources {
		gv := r.GroupVersion()
		entry := metav1.APIResource{
			Name: r.Name, SingularName: strings.ToLower(r.Kind), Kind: r.Kind, Namespaced: !r.ClusterScoped,
			Verbs: metav1.Verbs{"create", "delete", "get", "list", "patch", "update", "watch"},
		}
		if list, ok := lists[gv]; ok {
			list.APIResources = append(list.APIResources, entry)
			continue
		}
		lists[gv] = &metav1.APIResourceList{TypeMeta: meta("APIResourceList"), GroupVersion: gv.String(), APIResources: []metav1.APIResource{entry}}
		if r.Group == "" {
			documents["/api/"+r.Version] = lists[gv]
			continue
		}
		documents["/apis/"+gv.String()] = lists[gv]
		version := metav1.GroupVersionForDiscovery{GroupVersion: gv.String(), Version: r.Version}
		i := slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == r.Group })
		if i < 0 {
			i = len(groups.Groups)
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: r.Group, PreferredVersion: version})
		}
		groups.Groups[i].Versions = append(groups.Groups[i].Versions, version)
	}
	return documents
}
