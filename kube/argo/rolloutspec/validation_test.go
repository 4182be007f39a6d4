package rolloutspec_test

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/argo/rolloutspec"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func strictly[T any](t *testing.T, text string) (parsed T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

// wantRejection wants none if want is "".
func wantRejection(t *testing.T, given string, risks []model.Risk, want string) {
	t.Helper()
	if (want == "" && len(risks) > 0) || (want != "" && (len(risks) != 1 || !strings.Contains(risks[0].Message, want))) {
		t.Errorf("%s: got %+v, want %q", given, risks, want)
	}
}

func TestWhatTheControllerCallsInvalidSpec(t *testing.T) {
	const traefik = `stableService: a, canaryService: b, trafficRouting: {traefik: {weightedTraefikServiceName: a}}`
	for strategy, want := range map[string]string{
		`canary: {steps: [{setWeight: 100}, {pause: {duration: "30"}}]}`:  "",
		`canary: {` + traefik + `, dynamicStableScale: true}`:             "",
		`canary: {dynamicStableScale: true}`:                              "needs trafficRouting",
		`canary: {maxSurge: 0%, maxUnavailable: 0}`:                       "both 0",
		`canary: {steps: [{pause: {duration: 1d}}]}`:                      "step 1 pauses",
		`canary: {steps: [{pause: {}}, {setWeight: 5, pause: {}}]}`:       "step 2 does several",
		`canary: {stableService: a, trafficRouting: {traefik: {}}}`:       "needs both",
		`canary: {` + traefik + `, steps: [{setHeaderRoute: {name: x}}]}`: "needs Istio",
		`blueGreen: {activeService: a, previewService: a}`:                "one Service",
		`blueGreen: {activeService: a, scaleDownDelayRevisionLimit: 11}`:  "above revisionHistoryLimit",
	} {
		manifest := strictly[rolloutspec.Spec](t, `{workloadRef: {name: cart}, strategy: {`+strategy+`}}`)
		wantRejection(t, strategy, manifest.Rejections(map[string]string{"app": "cart"}), want)
	}
}

func TestWhatTheControllerRefusesInATemplate(t *testing.T) {
	manifest := strictly[rolloutspec.Spec](t, `{strategy: {canary: {steps: [{analysis: {templates: [{templateName: up}], args: [{name: host, value: a}]}}]}}}`)
	for template, want := range map[string]string{
		`{args: [{name: host}, {name: port, value: "80"}], metrics: [{name: up, interval: 1m, count: 3}]}`: "",
		`{args: [{name: port}]}`:                "no argument port",
		`{metrics: [{name: up, interval: 1m}]}`: "would never end",
		`{metrics: [{name: up}, {name: up}]}`:   "two metrics named up",
	} {
		wantRejection(t, template, manifest.Analyses()[0].Rejections([]rolloutspec.AnalysisTemplate{strictly[rolloutspec.AnalysisTemplate](t, template)}), want)
	}
}

func TestWhichRoutesTheControllerWeights(t *testing.T) {
	lists := []router.WeightedList{{Protocol: "http", Name: "api"}, {Protocol: "http", Name: "web"}, {Protocol: "tcp", Ports: []int64{80}}}
	for listed, c := range map[string]struct {
		weighted  []int
		rejection string
	}{
		`{routes: [web]}`: {weighted: []int{1, 2}},
		`{routes: [api], tlsRoutes: [{port: 443}]}`: {weighted: []int{0, 2}},
		`{}`:               {rejection: "2 http routes"},
		`{routes: [shop]}`: {rejection: "no http route shop"},
		`{routes: [web], tcpRoutes: [{port: 81}]}`: {rejection: "no tcp route for port 81"},
	} {
		weighted, risks := rolloutspec.WeightedRoutes(strictly[argo.IstioVirtualService](t, listed), lists, argo.TrafficRouting{})
		wantRejection(t, listed, risks, c.rejection)
		if c.rejection == "" && !slices.Equal(weighted, c.weighted) {
			t.Errorf("%s drives %v, want %v", listed, weighted, c.weighted)
		}
	}
}
