package flagger

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// Flagger's two built-in metrics.
const (
	successRate = "request-success-rate"
	duration    = "request-duration"
)

// Metric is one of the metrics of a Canary's analysis.
type Metric struct {
	Name      string  `json:"name"`
	Interval  string  `json:"interval"`
	Threshold float64 `json:"threshold"`
	Range     *struct {
		Min model.Maybe[float64] `json:"min"`
		Max model.Maybe[float64] `json:"max"`
	} `json:"thresholdRange"`
	// Query is the older way to give one, without a template.
	Query    string `json:"query"`
	Template struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"templateRef"`
	Variables map[string]string `json:"templateVariables"`
}

// Limit is the values that pass. A lone threshold is a minimum only for the success rate.
func (m Metric) Limit() model.Limit {
	switch {
	case m.Range != nil:
		return model.Limit{Min: m.Range.Min, Max: m.Range.Max}
	case m.Name == successRate:
		return model.Limit{Min: model.Known(m.Threshold)}
	default:
		return model.Limit{Max: model.Known(m.Threshold)}
	}
}

// MetricsSpec is what a Canary says of its metrics. Queries may hold credentials, so it is read only when needed.
type MetricsSpec struct {
	MetricsServer string `json:"metricsServer"`
	Analysis      struct {
		Metrics []Metric `json:"metrics"`
	} `json:"analysis"`
}

// builtIn is the series from which Flagger works out its two metrics for a provider. Its
// selector has the same functions as a MetricTemplate's query.
type builtIn struct {
	counter, selector, succeeded string
	// histogram is in seconds unless inMilliseconds is set. Its mean counts if mean is set, and otherwise its p99.
	histogram            string
	inMilliseconds, mean bool
}

func builtInFor(provider string) (b builtIn, known bool) {
	const ownPods = `kubernetes_namespace="{{ namespace }}",kubernetes_pod_name=~"{{ target }}-[0-9a-zA-Z]+(-[0-9a-zA-Z]+)"`
	envoy := func(selector string) builtIn {
		return builtIn{"envoy_cluster_upstream_rq", selector, `envoy_response_code!~"5.*"`, "envoy_cluster_upstream_rq_time", true, false}
	}
	ownMetrics := builtIn{"http_request_duration_seconds_count", ownPods, `status!~"5.*"`, "http_request_duration_seconds", false, false}
	family, _, _ := strings.Cut(provider, ":")
	b, known = map[string]builtIn{
		ProviderKubernetes: ownMetrics, ProviderGateway: ownMetrics,
		ProviderTraefik: {
			"traefik_service_request_duration_seconds_count", `service=~"{{ namespace }}-{{ target }}-canary-[0-9a-zA-Z-]+@kubernetescrd"`,
			`code!~"5.."`, "traefik_service_request_duration_seconds", false, false,
		},
		ProviderIstio: {
			"istio_requests_total", `reporter="destination",destination_workload_namespace="{{ namespace }}",destination_workload=~"{{ target }}"`,
			`response_code!~"5.*"`, "istio_request_duration_milliseconds", true, false,
		},
		ProviderNginx: {
			"nginx_ingress_controller_requests", `namespace="{{ namespace }}",ingress="{{ ingress }}",canary!=""`,
			`status!~"5.*"`, "nginx_ingress_controller_response_duration_seconds", false, true,
		},
		"linkerd": {
			"response_total", `namespace="{{ namespace }}",deployment=~"{{ target }}",direction="inbound"`, `classification!="failure"`, "response_latency_ms", true, false,
		},
		"apisix":  {"apisix_http_status", `route=~"{{ namespace }}_{{ route }}-{{ target }}-canary_.+"`, `code!~"5.."`, "", true, false},
		"contour": envoy(`envoy_cluster_name=~"{{ namespace }}_{{ service }}-canary_[0-9a-zA-Z-]+"`),
		"gloo":    envoy(`envoy_cluster_name=~"{{ namespace }}-{{ target }}-canaryupstream-[0-9a-zA-Z-]+_[0-9a-zA-Z-]+"`),
		"kuma":    envoy(`service=~"{{ target }}-canary_{{ namespace }}_svc_[0-9a-zA-Z-]+"`),
		"appmesh": envoy(ownPods),
	}[family]
	return b, known
}

// BuiltInQuery is the template of the query that Flagger runs for a metric that has none of its own.
func BuiltInQuery(metric, provider string) (string, error) {
	b, known := builtInFor(provider)
	rate := func(series string, more ...string) string {
		return fmt.Sprintf("rate(%s{%s}[{{ interval }}])", series, strings.Join(append([]string{b.selector}, more...), ","))
	}
	unit := " * 1000"
	if b.inMilliseconds {
		unit = ""
	}
	switch {
	case metric != successRate && metric != duration:
		return "", errors.New("it is not built in, and has no templateRef")
	case !known, metric == duration && b.histogram == "":
		return "", errors.New("signalbox does not know Flagger's query for " + provider)
	case metric == successRate:
		return fmt.Sprintf("100 * sum(%s) / sum(%s)", rate(b.counter, b.succeeded), rate(b.counter)), nil
	case b.mean:
		return fmt.Sprintf("sum(%s) / sum(%s)%s", rate(b.histogram+"_sum"), rate(b.histogram+"_count"), unit), nil
	default:
		return fmt.Sprintf("histogram_quantile(0.99, sum by (le) (%s))%s", rate(b.histogram+"_bucket"), unit), nil
	}
}

// RenderQuery fills in a query's template as Flagger would. It refuses loops and calls, which could run for long.
func (c *Canary) RenderQuery(query string, metric Metric) (string, error) {
	target := c.Spec.TargetRef.Name
	functions := template.FuncMap{"variables": func() map[string]string { return metric.Variables }}
	for name, value := range map[string]string{
		"name": c.Name, "namespace": c.Namespace, "target": target, "service": c.Service("").Name, "interval": cmp.Or(metric.Interval, "1m"),
		"ingress": cmp.Or(c.Spec.IngressRef.Name, target), "route": cmp.Or(c.Spec.RouteRef.Name, target),
	} {
		functions[name] = func() string { return value }
	}
	parsed, err := template.New("query").Option("missingkey=error").Funcs(functions).Parse(query)
	if err != nil || parsed.Tree == nil {
		return "", errors.New("its query is not a valid template")
	}
	for _, node := range parsed.Root.Nodes {
		action, isAction := node.(*parse.ActionNode)
		if node.Type() != parse.NodeText && (!isAction || len(action.Pipe.Cmds) != 1 || len(action.Pipe.Cmds[0].Args) != 1 || strings.Contains(action.String(), "(")) {
			return "", errors.New("its query's template does more than fill in names")
		}
	}
	var rendered strings.Builder
	if err := parsed.Execute(&rendered, nil); err != nil {
		return "", errors.New("its query uses a variable that templateVariables lacks")
	}
	return rendered.String(), nil
}

// MetricsAddress is the Service behind an address that Flagger would call. It reports false for any other host.
func MetricsAddress(address string, controller *model.Controller) (prometheus.Address, bool) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" {
		return prometheus.Address{}, false
	}
	return prometheus.ParseAddress(ServiceAt(parsed.Hostname(), controller).Path() + ":" + cmp.Or(parsed.Port(), "80") + parsed.Path)
}
