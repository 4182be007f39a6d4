package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/metrics"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

func cart(controllersServer string) *model.Release {
	r := &model.Release{Meta: model.Meta{Ref: model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"}}}
	r.Provider, r.Controller = "traefik", &model.Controller{Meta: model.Meta{Ref: model.Ref{Namespace: "system"}}, MetricsServer: controllersServer}
	return r
}

// checked runs a Canary's one check, on a cluster in which every Prometheus answers 7. It also says who was asked.
func checked(t *testing.T, r *model.Release, named bool, spec, template string) (check, asked string) {
	t.Helper()
	var mu sync.Mutex
	api := http.NewServeMux()
	serve := func(path, document string) {
		api.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			body, _ := yaml.YAMLToJSON([]byte(document))
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(body)
		})
	}
	const group, object = "/apis/flagger.app/v1beta1", "{apiVersion: flagger.app/v1beta1, kind: %s, metadata: {namespace: shop, name: cart}, spec: {%s}}"
	serve(group, "{kind: APIResourceList, apiVersion: v1, groupVersion: flagger.app/v1beta1, resources: [{name: canaries}, {name: metrictemplates}]}")
	serve(group+"/namespaces/shop/canaries/cart", fmt.Sprintf(object, "Canary", "targetRef: {name: cart}, "+spec))
	serve(group+"/namespaces/shop/metrictemplates/cart", fmt.Sprintf(object, "MetricTemplate", "query: 'up{job=\"{{ target }}\"}', provider: {"+template+"}"))
	api.HandleFunc("/api/v1/namespaces/{namespace}/services/{name}/proxy/api/v1/query", func(w http.ResponseWriter, request *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		asked = strings.TrimSpace(request.PathValue("namespace") + "/" + request.PathValue("name") + " " + request.Header.Get("X-Key"))
		_, _ = w.Write([]byte(`{"status": "success", "data": {"resultType": "scalar", "result": [0, "7"]}}`))
	})
	server := httptest.NewServer(api)
	defer server.Close()
	cluster, err := kube.New(&rest.Config{Host: server.URL}, kube.Identity{ReadOnly: true}, feed.Resources())
	if err != nil {
		t.Fatal(err)
	}
	if named {
		cluster.Prometheus = prometheus.New(cluster, prometheus.Settings{Address: "mon/named:80", Headers: map[string]string{"X-Key": "hunter2"}})
	}
	checks, err := metrics.CanaryChecks(t.Context(), cluster, r)
	if err != nil || len(checks) != 1 {
		t.Fatalf("got %v, %v", checks, err)
	}
	mu.Lock()
	defer mu.Unlock()
	return checks[0].Text(), asked
}

func TestACheckRunsWhereFlaggerWouldRunIt(t *testing.T) {
	const (
		builtIn   = "analysis: {metrics: [{name: request-success-rate, threshold: 99}]}"
		templated = "analysis: {metrics: [{name: up, templateRef: {name: cart}, thresholdRange: {max: 10}}]}"
		own       = "type: prometheus, address: 'http://own.shop'"
		flagged   = "http://prometheus:9090"
	)
	for _, tc := range []struct {
		name, controllers  string
		named              bool
		spec, template     string
		wantCheck, wantAsk string
	}{
		{"built in", flagged, false, builtIn, "", "request-success-rate 7 (≥ 99, 92 outside)", "system/prometheus:9090"},
		{"the user's server overrides the controller's", "", true, builtIn, "", "7 (≥ 99", "mon/named:80 hunter2"},
		{"a Canary's own server gets no credentials", flagged, true, "metricsServer: 'http://own.shop', " + builtIn, "", "7 (≥ 99", "shop/own:80"},
		{"nor does a template's", flagged, true, templated, own, "up 7 (≤ 10, 3 to spare)", "shop/own:80"},
		{"a template with no address", flagged, true, templated, "type: prometheus", "has no address", ""},
		{"a server outside the cluster", flagged, true, templated, "type: prometheus, address: 'http://a.b.invalid'", "not a Service", ""},
		{"a Secret", flagged, false, templated, own + ", secretRef: {name: token}", "needs a Secret", ""},
		{"another provider", flagged, false, templated, "type: datadog", "asks datadog", ""},
		{"no such template", flagged, false, strings.Replace(templated, "cart", "gone", 1), own, "up ? (≤ 10, not run: read MetricTemplate/gone", ""},
	} {
		check, asked := checked(t, cart(tc.controllers), tc.named, tc.spec, tc.template)
		if !strings.Contains(check, tc.wantCheck) || asked != tc.wantAsk {
			t.Errorf("%s: got %q from %q, want %q from %q", tc.name, check, asked, tc.wantCheck, tc.wantAsk)
		}
	}
}

func TestOnlyControllersGiveHints(t *testing.T) {
	uncontrolled := cart("")
	uncontrolled.Controller = nil
	hints := metrics.Hints(uncontrolled, cart("http://prometheus:9090"), cart("http://prometheus.system:9090"), cart("http://a.b.invalid"), cart(""))
	if got := fmt.Sprint(hints); got != "{[system/prometheus:9090] shop}" {
		t.Errorf("got %s", got)
	}
}

func TestATenantsAddressGivesNoHint(t *testing.T) {
	var loose unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(`{kind: Canary, metadata: {namespace: shop, name: cart}, spec: {metricsServer: "http://own.shop", targetRef: {name: cart}}}`), &loose.Object); err != nil {
		t.Fatal(err)
	}
	world := model.NewWorld(model.Options{})
	world.Put(flagger.Resources()[0].Decode(&loose), time.Time{})
	if hints := metrics.Hints(world.Snapshot(time.Time{}).Releases[0]); len(hints.Addresses) > 0 {
		t.Errorf("got %v", hints)
	}
}
