package dump_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/kube/feed"
)

const (
	kustomization = "Kustomization/flux-system/apps"
	helmRelease   = "HelmRelease/cart"
	application   = "Application/argocd/store"

	commit      = "4be1f09c7d2a83b5e6f1a0c9d8b7e6f5a4c3b2a1"
	laterCommit = "77aa0c1d2e3f405162738495a6b7c8d9e0f1a2b3"
	respect     = "syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}, "
)

func label(key, text string) edit    { return patch(key, "metadata: {labels: {"+text+"}}") }
func annotate(key, text string) edit { return patch(key, "metadata: {annotations: {"+text+"}}") }

func byFlux(key string) edit {
	return all(label(key, "kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system"),
		put("GitRepository/flux-system/fleet", `spec: {url: "https://git.test/fleet"}`),
		put(kustomization, `spec: {interval: 5m, path: ./shop, sourceRef: {kind: GitRepository, name: fleet}}, status: {lastAppliedRevision: "main@sha1:`+commit+`"}`))
}

func byHelmRelease(key string) edit {
	return all(byHelm(key), label(key, "helm.toolkit.fluxcd.io/name: cart, helm.toolkit.fluxcd.io/namespace: shop"),
		put("HelmRepository/flux-system/charts", `spec: {url: "https://charts.test"}`),
		put(helmRelease, `spec: {interval: 5m, driftDetection: {mode: enabled}, chart: {spec: {chart: cart, sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}}}},
			status: {history: [{chartVersion: 1.4.0}, {chartVersion: 1.3.0}]}`))
}

func byHelm(key string) edit {
	return annotate(key, "meta.helm.sh/release-name: cart, meta.helm.sh/release-namespace: shop")
}

func byArgoCD(key string) edit {
	return all(trackingID(key, "store", key), applicationOf(application, key))
}

func trackingID(key, instance, names string) edit {
	kind, name, _ := strings.Cut(names, "/")
	group, _, _ := strings.Cut(apiVersions[kind], "/")
	return annotate(key, fmt.Sprintf(`argocd.argoproj.io/tracking-id: "%s:%s/%s:shop/%s"`, instance, group, kind, name))
}

func applicationOf(key, object string) edit {
	kind, name, _ := strings.Cut(object, "/")
	return put(key, fmt.Sprintf(`spec: {source: {repoURL: "https://git.test/fleet", path: shop}, syncPolicy: {automated: {selfHeal: true}}},
		status: {sync: {status: Synced}, history: [{revision: %s}, {revision: %s}], resources: [{kind: %s, namespace: shop, name: %s}]}`, laterCommit, commit, kind, name))
}

func conditions(key, list string) edit { return patch(key, "status: {conditions: ["+list+"]}") }

func TestOrigin(t *testing.T) {
	const fromFlux, fromArgoCD = "Kustomization flux-system/apps at 4be1f09, ", "Application argocd/store at 4be1f09, https://git.test/fleet shop"
	oci := func(status string) edit {
		return all(byFlux(target), put("OCIRepository/flux-system/fleet", `spec: {url: "oci://registry.test/fleet"}`),
			patch(kustomization, `spec: {sourceRef: {kind: OCIRepository}}, status: {lastAppliedRevision: "v3@sha256:`+strings.Repeat("0d", 32)+`", `+status+`}`))
	}
	attempted := func(list string) edit {
		return all(byFlux(target), conditions(kustomization, list), patch(kustomization, `status: {lastAttemptedRevision: "main@sha1:`+laterCommit+`"}`))
	}
	instance := label(target, "app.kubernetes.io/instance: store")
	for name, c := range map[string]struct {
		given edit
		want  string
	}{
		"no tool":                 {all(), ""},
		"a Kustomization":         {byFlux(target), fromFlux + "https://git.test/fleet ./shop"},
		"only the Canary's label": {byFlux("Canary/cart"), fromFlux + "https://git.test/fleet ./shop"},
		"an older Flux's revision": {
			all(byFlux(target), patch(kustomization, "status: {lastAppliedRevision: main/"+commit+"}")), fromFlux + "https://git.test/fleet ./shop",
		},
		"an artifact of a commit":  {oci(`lastAppliedOriginRevision: "main@sha1:` + commit + `"`), fromFlux + "oci://registry.test/fleet ./shop"},
		"an artifact of no commit": {oci(""), "Kustomization flux-system/apps at 0d0d0d0, oci://registry.test/fleet ./shop"},
		"a commit that is applied, and not yet healthy": {
			attempted(`{type: Ready, status: Unknown}, {type: Healthy, status: Unknown}`), "Kustomization flux-system/apps at 77aa0c1, https://git.test/fleet ./shop",
		},
		"a commit that did not build":    {attempted(`{type: Ready, status: "False", reason: BuildFailed}`), fromFlux + "https://git.test/fleet ./shop"},
		"a source that is not there":     {all(byFlux(target), drop("GitRepository")), fromFlux + "./shop"},
		"a Kustomization that is absent": {all(byFlux(target), drop("Kustomization")), "Kustomization flux-system/apps"},
		"a suspended Kustomization": {
			all(byFlux(target), patch(kustomization, "spec: {suspend: true}")), "Kustomization flux-system/apps (suspended) at 4be1f09, https://git.test/fleet ./shop",
		},
		"a HelmRelease":                       {byHelmRelease(target), "HelmRelease shop/cart at 1.4.0, https://charts.test cart"},
		"the workload's, before the Canary's": {all(byFlux("Canary/cart"), byHelm(target)), "Helm release shop/cart"},
		"plain Helm":                          {byHelm(target), "Helm release shop/cart"},
		"a tracking ID":                       {byArgoCD(target), fromArgoCD},
		"a copied tracking ID":                {all(byArgoCD(target), trackingID(target, "store", "Deployment/other")), ""},
		"an Application in another cluster":   {trackingID(target, "store", target), "Application store"},
		"an Application outside Argo CD's namespace": {
			all(applicationOf(application, target), applicationOf("Application/team/store", target), trackingID(target, "team_store", target)),
			"Application team/store at 4be1f09, https://git.test/fleet shop",
		},
		"a label that the Application confirms": {all(instance, applicationOf(application, target)), fromArgoCD},
		"a label that it does not":              {all(instance, applicationOf(application, "Deployment/other")), ""},
		"a chart's label":                       {all(instance, byHelm(target), applicationOf(application, "Deployment/other")), "Helm release shop/cart"},
		"several sources": {
			all(byArgoCD(target), patch(application, `spec: {source: null, sources: [{repoURL: "https://git.test/values", ref: values}, {repoURL: "https://charts.test", chart: cart}]},
				status: {history: [{revisions: [`+commit+`, 1.4.0]}]}`)), "Application argocd/store at 1.4.0, https://charts.test cart",
		},
		"a source's password": {
			all(byFlux(target), patch("GitRepository/flux-system/fleet", `spec: {url: "https://ci:hunter2@git.test/fleet"}`)), fromFlux + "https://<masked>@git.test/fleet ./shop",
		},
		"an Application's token": {
			all(byArgoCD(target), patch(application, `spec: {source: {repoURL: "https://git.test/fleet?token=hunter2"}}`)), fromArgoCD,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := snapshotOf(t, all(canary(traefik()), c.given), feed.Selection{}).Releases[0]
			if got := r.Origin.String(); got != c.want || len(r.Unknown) > 0 {
				t.Errorf("\n got %s\nwant %s\nunknown: %v", got, c.want, r.Unknown)
			}
		})
	}
}

func TestASecondWriterUnderEachTool(t *testing.T) {
	const stable, fires = "Service/cart-primary", healthy + ", warning second-writer Service/cart-primary"
	flux := all(byFlux(stable), written(stable, "selector", "kustomize-controller", "@1h"))
	chart := all(byHelmRelease(stable), written(stable, "selector", "helm-controller", "@1h"))
	argoCD := all(byArgoCD(stable), written(stable, "selector", "argocd-controller", "@1h"))
	fluxIgnores := func(rule string) edit { return all(flux, patch(kustomization, "spec: {ignore: [{"+rule+"}]}")) }
	ignores := func(rule string) edit {
		return all(argoCD, patch(application, "spec: {"+respect+"ignoreDifferences: [{"+rule+"}]}"))
	}
	settings := func(subject string) edit {
		return all(ignores("kind: Secret"), put("ConfigMap/argocd/argocd-cm", `metadata: {labels: {app.kubernetes.io/part-of: argocd}},
			data: {resource.customizations.ignoreDifferences.`+subject+`: "jsonPointers: [/spec/selector]"}`))
	}
	testBoth(t, traefik(), []verdictCase{
		{"Flux", flux, fires, "kustomize.toolkit.fluxcd.io/ssa=IfNotPresent"},
		{"Flux, after its remedy", all(flux, annotate(stable, "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent")), healthy, ""},
		{"Flux ignores the field", fluxIgnores("paths: [/spec/selector], target: {kind: Service, name: 'cart-.*'}"), healthy, ""},
		{"Flux ignores it on every object", fluxIgnores("paths: [/spec/selector]"), healthy, ""},
		{"Flux ignores another field", fluxIgnores("paths: [/spec/ports]"), fires, ""},
		{"Flux ignores a name that is only a prefix", fluxIgnores("paths: [/spec/selector], target: {name: cart}"), fires, ""},
		{"Flux ignores other labels", fluxIgnores("paths: [/spec/selector], target: {labelSelector: tier=db}"), fires, ""},
		{"a HelmRelease corrects drift", chart, fires, "driftDetection=disabled"},
		{"a HelmRelease only warns of drift", all(chart, patch(helmRelease, "spec: {driftDetection: {mode: warn}}")), healthy, ""},
		{"a HelmRelease ignores the field", all(chart, patch(helmRelease, "spec: {driftDetection: {ignore: [{paths: [/spec/selector]}]}}")), healthy, ""},
		{"Helm", all(byHelm(stable), written(stable, "selector", "helm", "@1h")), fires, `lookup "v1" "Service" .Release.Namespace "cart-primary"|!pod-template-hash`},
		{"Argo CD", argoCD, fires, `RespectIgnoreDifferences=true|{kind: Service, name: "cart-primary", jsonPointers: [/spec/selector]}`},
		{"Argo CD, after its remedy", ignores(`kind: Service, name: "cart-primary", jsonPointers: [/spec/selector]`), healthy, ""},
		{"a jq expression", ignores(`kind: Service, jqPathExpressions: [.spec.selector]`), healthy, ""},
		{"a jq expression of another field", ignores(`kind: Service, jqPathExpressions: ['.spec.ports[].name']`), fires, ""},
		{"the controller's manager", ignores(`group: "*", kind: "*", managedFieldsManagers: [flagger, rollouts-controller]`), healthy, ""},
		{"another manager", ignores(`kind: Service, managedFieldsManagers: [kube-controller-manager]`), fires, ""},
		{"another namespace", ignores(`kind: Service, namespace: pay, jsonPointers: [/spec/selector]`), fires, ""},
		{"a rule that a sync does not respect", all(ignores("kind: Service, jsonPointers: [/spec/selector]"), patch(application, "spec: {syncPolicy: {syncOptions: null}}")),
			fires, "only hides the difference from Application argocd/store"},
		{"argocd-cm, for the kind", settings("Service"), healthy, ""},
		{"argocd-cm, for all", settings("all"), healthy, ""},
		{"argocd-cm, for another kind", settings("apps_Deployment"), fires, ""},
	})
}

func TestASecondWriterOfWeights(t *testing.T) {
	const router, fires = "VirtualService/cart", healthy + ", warning second-writer VirtualService/cart"
	ignores := func(rule string) edit {
		return all(byArgoCD(router), written(router, "http", "argocd-controller", "@1h"), patch(application, "spec: {"+respect+"ignoreDifferences: [{"+rule+"}]}"))
	}
	const weights = `kind: VirtualService, jqPathExpressions: ['.spec.http[] | select(.name == "main") | .route[].weight']`
	testVerdicts(t, rollout(istio()), []verdictCase{
		{"a filter", ignores("group: networking.istio.io, " + weights), healthy, ""},
		{"a pointer with indexes", ignores("group: networking.istio.io, kind: VirtualService, jsonPointers: [/spec/http/0/route/1/weight]"), healthy, ""},
		{"no group", ignores(weights), fires, "group: networking.istio.io"},
		{"the wrong group", ignores("group: apps, " + weights), fires, ""},
	})
}

func TestNoRemedyExemptsAWorkload(t *testing.T) {
	const says = "remove spec.replicas from its manifest|!IfNotPresent|!disabled|!ignoreDifferences|!Annotate"
	var cases []verdictCase
	for manager, delivered := range map[string]edit{
		"kustomize-controller": byFlux(target), "helm-controller": byHelmRelease(target), "helm": byHelm(target), "argocd-controller": byArgoCD(target),
	} {
		cases = append(cases, verdictCase{manager, all(delivered, written(target, "replicas", manager, "@1h")), healthy + ", warning second-writer " + target, says})
	}
	testVerdicts(t, canary(traefik()), cases)
}

func TestWhatBlocksADelivery(t *testing.T) {
	const blocked = healthy + ", warning delivery-blocked "
	const ofFlux, ofArgoCD = blocked + "Kustomization/apps", blocked + "Application/store"
	flux := func(text string) edit { return all(byFlux(target), patch(kustomization, text)) }
	argoCD := func(text string) edit { return all(byArgoCD(target), patch(application, text)) }
	unready := func(reason string) string {
		return `status: {conditions: [{type: Ready, status: "False", message: hunter2, reason: ` + reason + `}]}`
	}
	const record = `metadata: {annotations: {signalbox.dev/suspended: '{"by":"ana","at":"2026-03-02T13:00:00Z","for":[{"kind":"Canary","namespace":"pay","name":"risk"}]}'}}, `
	const wholeSpec = "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec]}]"
	testVerdicts(t, canary(traefik()), []verdictCase{
		{"nothing", byFlux(target), healthy, ""},
		{"IfNotPresent", all(byFlux(target), annotate(target, "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent")), blocked + target, "no new image arrives|remove spec.replicas"},
		{"reconcile disabled, by a label", all(byFlux(target), label(target, "kustomize.toolkit.fluxcd.io/reconcile: disabled")), blocked + target, ""},
		{"only the Canary is exempt", all(byFlux(target), annotate("Canary/cart", "kustomize.toolkit.fluxcd.io/reconcile: disabled")), healthy, ""},
		{"Flux ignores the template", flux("spec: {ignore: [{paths: [/spec/template]}]}"), ofFlux, "covers the pod template"},
		{"Flux ignores the replicas", flux("spec: {ignore: [{paths: [/spec/replicas]}]}"), healthy, ""},
		{"Flux ignores the template's annotations", flux("spec: {ignore: [{paths: [/spec/template/metadata/annotations]}]}"), healthy, ""},
		{"Flux is suspended", flux("spec: {suspend: true}"), ofFlux, `kubectl -n flux-system patch kustomization apps --type=merge -p '{"spec":{"suspend":false}}'`},
		{"signalbox suspended it for another release", flux(record + "spec: {suspend: true}"), ofFlux, "ana suspended it|signalbox resume risk -n pay"},
		{"someone has ended that suspension", flux(record + "spec: {suspend: false}"), healthy, ""},
		{"a build fails", flux(unready("BuildFailed")), ofFlux, "It reports BuildFailed|describe kustomization apps|!hunter2"},
		{"a health check fails", flux(unready("HealthCheckFailed")), healthy, ""},
		{"a dependency is not ready", flux(unready("DependencyNotReady")), healthy, ""},
		{"an upgrade fails", all(byHelmRelease(target), patch(helmRelease, unready("UpgradeFailed"))), blocked + helmRelease, "UpgradeFailed"},
		{"drift detection ignores all, and an upgrade does not", all(byHelmRelease(target), patch(helmRelease, `spec: {driftDetection: {ignore: [{paths: [""]}]}}`)), healthy, ""},
		{"Argo CD ignores the spec", argoCD("spec: {" + respect + wholeSpec + "}"), ofArgoCD, "covers the pod template"},
		{"a sync does not respect that", argoCD("spec: {" + wholeSpec + "}"), healthy, ""},
		{"a jq filter picks one sidecar", argoCD("spec: {" + respect + `ignoreDifferences: [{group: apps, kind: Deployment,
			jqPathExpressions: ['.spec.template.spec.containers[] | select(.name == "proxy")']}]}`), healthy, ""},
		{"automated sync is switched off", argoCD("spec: {syncPolicy: {automated: {enabled: false}}}"), ofArgoCD, `"enabled":true`},
		{"it is synced by hand", argoCD("spec: {syncPolicy: null}"), healthy, ""},
		{"signalbox took automated sync away", argoCD(record + "spec: {syncPolicy: null}"), ofArgoCD, "ana suspended it"},
		{"manifests do not render", argoCD("status: {conditions: [{type: ComparisonError}]}"), ofArgoCD, "ComparisonError"},
		{"a warning", argoCD("status: {conditions: [{type: OrphanedResourceWarning}]}"), healthy, ""},
		{"a sync fails", argoCD("status: {sync: {status: OutOfSync}, operationState: {phase: Failed}}"), ofArgoCD, "SyncFailed"},
		{"a sync failed, and it is in sync now", argoCD("status: {operationState: {phase: Failed}}"), healthy, ""},
	})
	testVerdicts(t, rollout(traefik()), []verdictCase{
		{"a Rollout is exempt", all(byFlux("Rollout/cart"), annotate("Rollout/cart", "kustomize.toolkit.fluxcd.io/ssa: Ignore")), blocked + "Rollout/cart", ""},
	})
}
