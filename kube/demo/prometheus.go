package demo

import (
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// Flagger's default -metrics-server is http://prometheus:9090.
	prometheusName = "prometheus"
	prometheusPort = 9090
	// maxPoints is Prometheus's own limit for a series.
	maxPoints = 11000
)

var (
	firstSelector = regexp.MustCompile(`(traefik|istio)_\w+\{((?:[^}"]|"(?:[^"\\]|\\.)*")*)\}`)
	labelMatcher  = regexp.MustCompile(`(\w+)(=~?)("(?:[^"\\]|\\.)*")`)
)

// series is one result of a query: Value for an instant, or Values for a range.
type series struct {
	Metric labels.Set `json:"metric"`
	Value  point      `json:"value,omitempty"`
	Values []point    `json:"values,omitempty"`
}

// point is a time in seconds, and a number as text.
type point []any

func newPoint(at time.Time, value float64) point {
	return point{at.Unix(), strconv.FormatFloat(value, 'f', -1, 64)}
}

// AddPrometheus creates a Prometheus where Flagger looks for one. From then on, it counts the requests behind each
// TraefikService and VirtualService.
func (c *Cluster) AddPrometheus() error { return c.apply(c.addPrometheus) }

func (c *Cluster) addPrometheus() {
	c.flows = map[string]*flow{}
	c.services.create(byKubectl, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: FlaggerNamespace, Name: prometheusName, Labels: labels.Set{"app.kubernetes.io/name": prometheusName}},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Protocol: corev1.ProtocolTCP, Port: prometheusPort}}},
	})
}

// servePrometheus answers the API server's service proxy. It knows no PromQL, and tells signalbox's few queries apart by their looks.
func (c *Cluster) servePrometheus(service types.NamespacedName, port, path string, query url.Values) (int, string) {
	if service.Namespace != FlaggerNamespace || service.Name != prometheusName || port != strconv.Itoa(prometheusPort) && port != "http" {
		return http.StatusServiceUnavailable, "error trying to reach service: connection refused"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch path {
	case "/api/v1/query":
		return queryReply("vector", c.queryNow(query.Get("query")))
	case "/api/v1/query_range":
		number := func(name string) int64 {
			value, _ := strconv.ParseFloat(query.Get(name), 64)
			return int64(value)
		}
		start, end, step := number("start"), number("end"), number("step")
		if step <= 0 || (end-start)/step > maxPoints {
			return http.StatusBadRequest, `{"status":"error","errorType":"bad_data","error":"invalid range"}`
		}
		return queryReply("matrix", c.queryRange(query.Get("query"), time.Unix(start, 0), time.Unix(end, 0), time.Duration(step)*time.Second))
	}
	return http.StatusNotFound, "the simulated Prometheus only answers queries"
}

func queryReply(kind string, result []series) (int, string) {
	encoded, err := json.Marshal(append([]series{}, result...))
	if err != nil {
		return http.StatusInternalServerError, err.Error()
	}
	return http.StatusOK, `{"status":"success","data":{"resultType":"` + kind + `","result":` + string(encoded) + `}}`
}

// queryNow answers Flagger's two built-in queries, and the one that asks which counters there are.
func (c *Cluster) queryNow(query string) (result []series) {
	now := c.now()
	var sum tally
	p99 := math.NaN()
	for _, f := range c.selectedFlows(query) {
		if counted := f.count(now, time.Minute); counted.requests > 0 {
			sum, p99 = tally{sum.requests + counted.requests, sum.errors + counted.errors}, f.latency(now, false)
		}
	}
	switch {
	case strings.HasPrefix(query, "100 * "):
		return []series{{Metric: labels.Set{}, Value: newPoint(now, 100-100*sum.errors/sum.requests)}}
	case strings.HasPrefix(query, "histogram_quantile("):
		return []series{{Metric: labels.Set{}, Value: newPoint(now, p99)}}
	}
	for _, counter := range []string{traefikCounter, istioCounter} {
		if strings.Contains(query, `"has", "`+counter+`"`) {
			result = append(result, series{Metric: labels.Set{"has": counter}, Value: newPoint(now, 1)})
		}
	}
	return result
}

// queryRange answers with each flow's two quantiles, or else with its requests in each step by status.
func (c *Cluster) queryRange(query string, start, end time.Time, step time.Duration) (result []series) {
	for _, f := range c.selectedFlows(query) {
		add := func(more labels.Set, value func(time.Time) float64) {
			s := series{Metric: labels.Merge(f.labels, more)}
			for at := start; !at.After(end); at = at.Add(step) {
				if at.After(f.levels[0].since) {
					s.Values = append(s.Values, newPoint(at, value(at)))
				}
			}
			if len(s.Values) > 0 {
				result = append(result, s)
			}
		}
		status, unit := "code", 0.001 // Traefik's histogram is in seconds
		if f.counter == istioCounter {
			status, unit = "response_code", 1
		}
		if strings.Contains(query, "histogram_quantile(") {
			add(labels.Set{"quantile": "0.5"}, func(at time.Time) float64 { return unit * f.latency(at, true) })
			add(nil, func(at time.Time) float64 { return unit * f.latency(at, false) })
			continue
		}
		add(labels.Set{status: "500"}, func(at time.Time) float64 { return f.count(at, step).errors })
		add(labels.Set{status: "200"}, func(at time.Time) float64 {
			counted := f.count(at, step)
			return counted.requests - counted.errors
		})
	}
	return result
}

// selectedFlows returns those that a query's first selector picks by = and =~.
func (c *Cluster) selectedFlows(query string) (flows []*flow) {
	selector := firstSelector.FindStringSubmatch(query)
	if selector == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(c.flows)) {
		if strings.HasPrefix(key, selector[1]) {
			flows = append(flows, c.flows[key])
		}
	}
	for _, matcher := range labelMatcher.FindAllStringSubmatch(selector[2], -1) {
		wanted, _ := strconv.Unquote(matcher[3]) // if it is malformed, it matches no flow
		if matcher[2] == "=" {
			wanted = regexp.QuoteMeta(wanted)
		}
		pattern, err := regexp.Compile("^(?:" + wanted + ")$")
		flows = slices.DeleteFunc(flows, func(f *flow) bool { return err != nil || !pattern.MatchString(f.labels[matcher[1]]) })
	}
	return flows
}
