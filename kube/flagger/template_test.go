package flagger_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/flagger"
)

func TestOriginalRevertsOnlyWhatFlaggerChanged(t *testing.T) {
	// A + marks each place where Flagger appends its suffix.
	const template = `
metadata:
  labels: {app: cart+, database: orders-primary, LABEL}
  annotations: {team: shop, ANNOTATION}
spec:
  containers:
    - {name: app, image: IMAGE, envFrom: [{configMapRef: {name: settings+}}, {secretRef: {name: untracked-primary}}]}
  volumes: [{name: key, secret: {secretName: key+}}]
  topologySpreadConstraints: [{labelSelector: {matchLabels: {app: cart+}}}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - labelSelector: {matchExpressions: [{key: app, operator: In, values: [search, cart+]}]}`
	parse := func(replacements ...string) *corev1.PodTemplateSpec {
		var parsed corev1.PodTemplateSpec
		if err := yaml.UnmarshalStrict([]byte(strings.NewReplacer(replacements...).Replace(template)), &parsed); err != nil {
			t.Fatal(err)
		}
		return &parsed
	}
	target := func(image string) *corev1.PodTemplateSpec {
		return parse("+", "", "IMAGE", image, "LABEL", "kustomize.toolkit.fluxcd.io/name: shop", "ANNOTATION", "")
	}
	primary := parse("+", "-primary", "IMAGE", "cart:1", "LABEL", "pod-template-hash: 5b7f", "ANNOTATION", "flagger-id: d81f")
	untouched := primary.DeepCopy()

	same(t, "original", flagger.Original(primary, target("cart:2"), "cart"), target("cart:1"))
	same(t, "primary", primary, untouched)
}
