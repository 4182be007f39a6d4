package e2e_test

import (
	"fmt"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// routedRollout has a sample's strategy, or else a trafficRouting whose objects are in argo.yaml.
type routedRollout struct {
	routedApp
	strategy sample.Strategy
	routing  string
}

func routedRollouts(traefikGroup string) []routedRollout {
	const (
		pair      = "STABLE CANARY"
		ingresses = "ingresses.v1.networking.k8s.io/"
		istio     = "virtualservices.v1beta1.networking.istio.io/"
		nodes     = "virtualnodes.appmesh.k8s.aws/"
	)
	app := func(name, object, path, wrote string, related ...string) routedApp {
		return routedApp{name: name, object: object, path: path, wrote: wrote, related: related}
	}
	traefik := app("traefik", "traefikservices.v1alpha1."+traefikGroup+"/traefik", "{.spec..weight}", pair)
	traefik.proxied = true
	return []routedRollout{
		{routedApp: traefik, strategy: sample.Traefik},
		{routedApp: app("istio", istio+"istio", "{.spec..weight}", pair), strategy: sample.IstioHost},
		{routedApp: app("subsets", istio+"subsets", "{.spec..weight}", pair, "destinationrules/subsets"), strategy: sample.IstioSubsets},
		{
			routedApp: app("nginx", ingresses+"nginx-nginx-canary", "{.metadata.annotations}", `/canary-weight":"CANARY"`, ingresses+"nginx"),
			strategy:  sample.Nginx,
		},
		{
			routedApp: app("streams", istio+"streams", "{.spec.tcp..weight} {.spec.tls..weight}", pair+" "+pair),
			routing:   "istio: {virtualService: {name: streams, tcpRoutes: [{port: 3000}], tlsRoutes: [{port: 443, sniHosts: [streams.lab]}]}}",
		},
		{
			routedApp: app("alb", ingresses+"alb", `{.metadata.annotations.alb\.ingress\.kubernetes\.io/actions\.alb}`,
				`{"ServiceName":"alb-canary","ServicePort":"80","Weight":CANARY}`),
			routing: "alb: {ingress: alb, servicePort: 80}",
		},
		{routedApp: app("smi", "trafficsplits.v1alpha1.split.smi-spec.io/smi", "{.spec..weight}", "CANARY STABLE"), routing: "smi: {}"},
		{
			routedApp: app("ambassador", "mappings.v2.getambassador.io/ambassador-canary", "{.spec.weight}", "CANARY", "mappings/ambassador"),
			routing:   "ambassador: {mappings: [ambassador]}",
		},
		{
			routedApp: app("apisix", "apisixroutes.v2.apisix.apache.org/apisix", "{.spec..weight}", pair),
			routing:   "apisix: {route: {name: apisix}}",
		},
		{
			routedApp: app("appmesh", "virtualrouters.v1beta2.appmesh.k8s.aws/appmesh", "{.spec..weight}", pair,
				"virtualservices.appmesh.k8s.aws/appmesh", nodes+"blue", nodes+"green"),
			routing: "appMesh: {virtualService: {name: appmesh}, virtualNodeGroup: {stableVirtualNodeRef: {name: blue}, canaryVirtualNodeRef: {name: green}}}",
		},
	}
}

func (r routedRollout) manifests(traefikGroup string) []string {
	rollout := sample.Rollout{
		Name: r.name, Strategy: r.strategy, Replicas: new(1), TraefikGroup: traefikGroup,
		Steps: "[{setWeight: 20}, {pause: {}}, {setWeight: 60}, {pause: {}}]",
	}
	if r.routing == "" {
		return []string{rollout.Routing(), rollout.YAML()}
	}
	const service = "apiVersion: v1\nkind: Service\nmetadata: {name: %s}\nspec: {selector: {app: %s}, ports: [{port: 80, targetPort: 8080}]}"
	rollout.Options = fmt.Sprintf("stableService: %[1]s\ncanaryService: %[1]s-canary\ntrafficRouting: {%s}", r.name, r.routing)
	return []string{fmt.Sprintf(service, r.name, r.name), fmt.Sprintf(service, r.name+"-canary", r.name), rollout.YAML()}
}

func TestSharesAreThoseThatArgoWrites(t *testing.T) {
	t.Parallel()
	stack := scenario.Argo(program.Argo19)
	s := suite.New(t, stack)
	installRouterKinds(t, s)
	var apps []routedApp
	manifests := []string{routerManifest(t, s, "argo.yaml")}
	for _, r := range routedRollouts(lab.LegacyTraefikGroup) {
		apps, manifests = append(apps, r.routedApp), append(manifests, r.manifests(lab.LegacyTraefikGroup)...)
	}
	s.Apply(manifests...)
	for _, app := range apps {
		s.AwaitRollout(app.name, "Healthy")
	}
	for _, app := range apps {
		s.SetRolloutImage(app.name, app.name+":2")
	}
	for i, weight := range []int{20, 60} {
		for _, app := range apps {
			if i > 0 {
				s.PromoteRollout(app.name)
			}
		}
		for _, app := range apps {
			s.AwaitRolloutStep(app.name, "Paused", 2*i+1)
			app.awaitWritten(t, s, weight)
		}
		expectShares(t, s, apps, weight)
		expectRequestsSplit(t, s, apps, weight)
	}
	captureRouters(t, s, "argo", apps)
}
