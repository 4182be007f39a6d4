package argo_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/argo"
)

func TestOriginalDropsOnlyTheControllersAntiAffinity(t *testing.T) {
	const (
		injected = `{labelSelector: {matchExpressions: [{key: rollouts-pod-template-hash, operator: In, values: [abc]}]}}`
		authored = `{labelSelector: {matchLabels: {app: cart}}}`
		required = `podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [`
	)
	withAffinity := func(affinity string) *appsv1.ReplicaSet {
		var set appsv1.ReplicaSet
		if err := yaml.Unmarshal([]byte("spec: {template: {spec: {affinity: "+affinity+"}}}"), &set); err != nil {
			t.Fatal(err)
		}
		return &set
	}
	for stored, want := range map[string]string{
		"{" + required + injected + "]}}":                   "null",
		"{" + required + authored + "," + injected + "]}}":  "{" + required + authored + "]}}",
		"{nodeAffinity: {}, " + required + injected + "]}}": "{nodeAffinity: {}}",
		"{podAntiAffinity: {}}":                             "{podAntiAffinity: {}}",

		"{podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{podAffinityTerm: " + injected + "}]}}": "null",
	} {
		if got := argo.Original(withAffinity(stored)); !equality.Semantic.DeepEqual(*got, withAffinity(want).Spec.Template) {
			t.Errorf("%s became %v", stored, got.Spec.Affinity)
		}
	}
}
