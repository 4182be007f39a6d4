package flagger_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

func render(t *testing.T, spec, query string, metric flagger.Metric) string {
	rendered, err := fixture{spec: spec}.object(t).(*flagger.Canary).RenderQuery(query, metric)
	if err != nil {
		return "refused: " + err.Error()
	}
	return rendered
}

func TestAQueryIsFilledInAsFlaggerWould(t *testing.T) {
	const names = "{{ name }} {{namespace}} {{ target }} {{ service }} {{ ingress }} {{ route }} {{ interval }}"
	same(t, "defaults", render(t, "", names, flagger.Metric{}), "cart shop cart cart cart cart 1m")
	metric := flagger.Metric{Interval: "30s", Variables: map[string]string{"code": "5.."}}
	same(t, "all set", render(t, "service: {name: web}, ingressRef: {name: edge}, routeRef: {name: api}", names+" {{- variables.code }}", metric),
		"cart shop cart web edge api 30s5..")
}

func TestATemplateThatLoopsOrCallsIsRefused(t *testing.T) {
	for _, query := range []string{
		`{{ range 3 }}x{{ end }}`, `{{ if name }}{{ range variables }}x{{ end }}{{ end }}`, `{{ with name }}x{{ end }}`,
		`{{ define "a" }}x{{ end }}{{ template "a" }}`, `{{ block "a" 1 }}x{{ end }}`,
		`{{ printf "%9d" 1 }}`, `{{ (printf "%9d" 1) }}`, `{{ name | len }}`, `{{ call name }}`, `{{ (variables).a }}`,
		`{{ name`, `{{ secret }}`, `{{ variables.absent }}`,
	} {
		if got := render(t, "", query, flagger.Metric{Variables: map[string]string{"a": "b"}}); !strings.HasPrefix(got, "refused: ") {
			t.Errorf("%s became %q", query, got)
		}
	}
}

func TestBuiltInQueries(t *testing.T) {
	for given, parts := range map[string]string{
		"request-success-rate istio":         `100 * |istio_requests_total{reporter="destination"|destination_workload=~"cart"|response_code!~"5.*"|[1m]`,
		"request-duration istio":             `histogram_quantile(0.99|istio_request_duration_milliseconds_bucket|!1000`,
		"request-duration traefik":           `histogram_quantile(0.99|service=~"shop-cart-canary-|* 1000`,
		"request-duration nginx":             `_sum{|_count{|canary!=""|* 1000|!quantile`,
		"request-success-rate gatewayapi:v1": `http_request_duration_seconds_count{kubernetes_namespace="shop"`,
		"request-success-rate other":         "does not know",
		"errors istio":                       "not built in",
	} {
		metric, provider, _ := strings.Cut(given, " ")
		query, err := flagger.BuiltInQuery(metric, provider)
		if err != nil {
			query = err.Error()
		}
		query = render(t, "", query, flagger.Metric{})
		for part := range strings.SplitSeq(parts, "|") {
			if text, unwanted := strings.CutPrefix(part, "!"); strings.Contains(query, text) == unwanted {
				t.Errorf("%s: want %q of %s", given, part, query)
			}
		}
	}
}

func TestAMetricsLimit(t *testing.T) {
	for text, want := range map[string]string{
		"name: request-success-rate, threshold: 99":                "≥ 99",
		"name: request-duration, threshold: 500":                   "≤ 500",
		"name: errors, threshold: 1, thresholdRange: {min: 0}":     "≥ 0",
		"name: request-duration, thresholdRange: {min: 1, max: 5}": "1 to 5",
	} {
		var metric flagger.Metric
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &metric); err != nil {
			t.Fatal(err)
		}
		same(t, text, metric.Limit().Text(), want)
	}
}

func TestOnlyAServiceIsAMetricsAddress(t *testing.T) {
	controller := &model.Controller{Meta: model.Meta{Ref: model.Ref{Namespace: "system"}}}
	for address, want := range map[string]string{
		"http://prometheus:9090": "system/prometheus:9090", "http://mimir.mon.svc.cluster.local/prometheus/": "mon/mimir:80/prometheus",
		"http://ana:hunter2@a.mon:9090?key=hunter2": "mon/a:9090",
		"": "", "https://a.mon": "", "http://a.example.org": "", "http://192.0.2.1": "", "http://localhost:9090": "", "http://a.mon/../b": "",
	} {
		got := ""
		if parsed, valid := flagger.MetricsAddress(address, controller); valid {
			got = parsed.String()
		}
		same(t, address, got, want)
	}
}
