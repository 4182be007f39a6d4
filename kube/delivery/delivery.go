// Package delivery reads the objects by which Flux and Argo CD deliver manifests, and suspends them.
package delivery

import (
	"encoding/json"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// Resources lists the kinds. Roles and dumps may lack any of them.
func Resources() []decode.Resource {
	resources := []decode.Resource{
		{
			Kind: model.KindKustomization, Group: "kustomize.toolkit.fluxcd.io", Plural: "kustomizations",
			Versions: []string{"v1", "v1beta2"}, Decoder: decode.Custom(decodeKustomization),
		},
		{
			Kind: model.KindHelmRelease, Group: "helm.toolkit.fluxcd.io", Plural: "helmreleases",
			Versions: []string{"v2", "v2beta2"}, Decoder: decode.Custom(decodeHelmRelease),
		},
		{Kind: model.KindApplication, Group: "argoproj.io", Plural: "applications", Versions: []string{"v1alpha1"}, Decoder: decode.Custom(decodeApplication)},
		{
			Kind: model.KindArgoCDSettings, APIKind: "ConfigMap", Plural: "configmaps", Versions: []string{"v1"},
			LabelSelector: "app.kubernetes.io/part-of=argocd", FieldSelector: "metadata.name=" + settingsName, Decoder: decode.Typed(decodeSettings),
		},
	}
	for _, kind := range sourceKinds {
		resources = append(resources, decode.Resource{
			Kind: kind, Group: "source.toolkit.fluxcd.io", Plural: strings.ToLower(strings.TrimSuffix(string(kind), "y")) + "ies",
			Versions: []string{"v1", "v1beta2"}, Decoder: decode.Custom(decodeSource),
		})
	}
	for i := range resources {
		resources[i].BestEffort = true
	}
	return resources
}

func newDelivery(meta model.Meta, object metav1.Object, tool model.GitOpsTool) *model.Delivery {
	return &model.Delivery{Meta: meta, Tool: tool, Suspension: readRecord(object).Suspension}
}

// readRecord takes one that cannot be read for none.
func readRecord(object metav1.Object) (r record) {
	if json.Unmarshal([]byte(object.GetAnnotations()[suspensionAnnotation]), &r) != nil || r.Format > format {
		return record{}
	}
	return r
}

// repositoryURL leaves out the user, the password, the query and the fragment.
func repositoryURL(url string) string {
	if strings.Contains(url, "://") {
		url = decode.URLCredentials.ReplaceAllString(url, "://"+decode.Masked+"@")
	} else {
		url = scpPassword.ReplaceAllString(url, decode.Masked+"@")
	}
	return url[:strings.IndexAny(url+"?", "?#")]
}

var (
	scpPassword = regexp.MustCompile(`^[^@]*:.*@`)
	listIndex   = regexp.MustCompile(`^(\d+|-|\*)$`)
)

// pointerPaths reads JSON pointers. The empty one is the whole object.
func pointerPaths(pointers []string) (paths [][]string) {
	for _, pointer := range pointers {
		path := []string{}
		for key := range strings.SplitSeq(pointer, "/") {
			if key != "" && !listIndex.MatchString(key) {
				path = append(path, key)
			}
		}
		paths = append(paths, path)
	}
	return paths
}
