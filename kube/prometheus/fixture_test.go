package prometheus_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

func second(n int) time.Time { return time.Date(2026, 3, 2, 14, 0, n, 0, time.UTC) }

func equal[T any](t rapid.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t rapid.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %q", part, text)
		}
	}
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// series is a stored series, and what a range query gives for it at a time.
type series struct {
	labels map[string]string
	value  func(time.Time) float64
}

// steady has its labels as in "requests service=cart code=200".
func steady(text string, value float64) series {
	words := strings.Fields(text)
	s := series{map[string]string{"__name__": words[0]}, func(time.Time) float64 { return value }}
	for _, word := range words[1:] {
		label, value, _ := strings.Cut(word, "=")
		s.labels[label] = value
	}
	return s
}

const stringPattern = `"(?:[^"\\]|\\.)*"`

var (
	selectorPattern = regexp.MustCompile(`(\w+)\{((?:[^}"]|` + stringPattern + `)*)\}`)
	matcherPattern  = regexp.MustCompile(`(\w+)(=~|!~|!=|=)(` + stringPattern + `)`)
	testPattern     = regexp.MustCompile(`label_replace\((group|absent)\((.*?)\), "(has|test)", "([^"]*)", "", ""\)`)
)

// server evaluates selectors, and tests for their presence. It does no arithmetic.
type server struct {
	series []series
	delay  time.Duration

	mu       sync.Mutex
	requests []*http.Request
}

func serverWith(all ...series) *server { return &server{series: all} }

// selected has the series of an expression's first selector, or of a metric's name.
func (s *server) selected(expression string) []series {
	parts := selectorPattern.FindStringSubmatch(expression + "{}")
	if parts == nil {
		return nil
	}
	found := slices.DeleteFunc(slices.Clone(s.series), func(one series) bool { return one.labels["__name__"] != parts[1] })
	for _, matcher := range matcherPattern.FindAllStringSubmatch(parts[2], -1) {
		value, _ := strconv.Unquote(matcher[3])
		if !strings.HasSuffix(matcher[2], "~") {
			value = regexp.QuoteMeta(value)
		}
		pattern := regexp.MustCompile("^(?:" + value + ")$")
		found = slices.DeleteFunc(found, func(one series) bool { return pattern.MatchString(one.labels[matcher[1]]) == (matcher[2][0] == '!') })
	}
	return found
}

func (s *server) isPresent(expression string) bool {
	first, unless, hasSecond := strings.Cut(expression, " or absent(")
	return len(s.selected(first)) > 0 || hasSecond && len(s.selected(unless)) == 0
}

type result struct {
	Metric map[string]string `json:"metric"`
	Value  []any             `json:"value,omitempty"`
	Values [][]any           `json:"values,omitempty"`
}

func (s *server) instant(query string) (results []result) {
	tests := testPattern.FindAllStringSubmatch(query, -1)
	for _, test := range tests {
		if s.isPresent(test[2]) == (test[1] == "group") {
			results = append(results, result{Metric: map[string]string{test[3]: test[4]}, Value: []any{0, "1"}})
		}
	}
	if tests == nil {
		for _, one := range s.selected(query) {
			results = append(results, result{Metric: one.labels, Value: []any{0, fmt.Sprint(one.value(second(0)))}})
		}
	}
	return results
}

func (s *server) ranged(request *http.Request) (results []result) {
	number := func(name string) int64 { n, _ := strconv.ParseInt(request.FormValue(name), 10, 64); return n }
	for _, one := range s.selected(request.FormValue("query")) {
		r := result{Metric: one.labels}
		for at := number("start"); at <= number("end"); at += number("step") {
			r.Values = append(r.Values, []any{at, fmt.Sprint(one.value(time.Unix(at, 0)))})
		}
		results = append(results, r)
	}
	return results
}

func (s *server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	query := request.FormValue("query")
	s.mu.Lock()
	s.requests = append(s.requests, request)
	s.mu.Unlock()
	select {
	case <-time.After(s.delay):
	case <-request.Context().Done():
	}
	kind, results := "vector", s.instant(query)
	if strings.HasSuffix(request.URL.Path, "_range") {
		kind, results = "matrix", s.ranged(request)
	}
	body, err := json.Marshal(append([]result{}, results...))
	if err != nil {
		panic(err)
	}
	_, _ = fmt.Fprintf(w, `{"status": "success", "data": {"resultType": %q, "result": %s}}`, kind, body)
}

// take returns the requests since the last call.
func (s *server) take() (requests []*http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

// cluster reaches its servers, keyed by NAMESPACE/SERVICE:PORT, without a socket.
type cluster struct {
	services []*model.Service
	servers  map[string]http.Handler
	// namespaced forbids a search of every namespace.
	namespaced bool
	forwarded  bool
}

const inCluster = "monitoring/prometheus:9090"

func (c *cluster) FindServices(_ context.Context, namespace, labelSelector string) ([]*model.Service, error) {
	selector, err := labels.Parse(labelSelector)
	if err != nil || c.namespaced && namespace == "" {
		return nil, errors.Join(err, errors.New("forbidden"))
	}
	return slices.DeleteFunc(slices.Clone(c.services), func(s *model.Service) bool {
		return namespace != "" && s.Namespace != namespace || !selector.Matches(labels.Set(s.Labels))
	}), nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (c *cluster) ToService(service model.Ref, port string, forward bool) http.RoundTripper {
	c.forwarded = c.forwarded || forward
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		handler, recorder := c.servers[service.Path()+":"+port], httptest.NewRecorder()
		if handler == nil {
			return nil, errors.New("no endpoints")
		}
		handler.ServeHTTP(recorder, request)
		if err := request.Context().Err(); err != nil {
			return nil, err
		}
		return recorder.Result(), nil
	})
}

func clientOf(handler http.Handler, settings prometheus.Settings) *prometheus.Client {
	settings.Address = inCluster
	return prometheus.New(&cluster{servers: map[string]http.Handler{inCluster: handler}}, settings)
}

func address(text string) prometheus.Address {
	parsed, _ := prometheus.ParseAddress(text)
	return parsed
}

// wantOf measures some Services by a counter's label service.
func wantOf(counter string, services ...string) prometheus.Want {
	want := prometheus.Want{Since: second(-60)}
	for _, name := range services {
		family := &prometheus.Family{AtSplit: true, Counter: counter, Histogram: counter + "_seconds", Status: "code", Labels: []string{"service"}}
		want.Meters = append(want.Meters, prometheus.Meter{Backend: name, Family: family, Patterns: []string{prometheus.AnyOf(name)}})
	}
	return want
}

// latest is each backend's errors and requests in the last interval, or why it has no figures.
func latest(ctx context.Context, client *prometheus.Client, hints prometheus.Hints, want prometheus.Want) string {
	counts, err := client.NewCounter().Refresh(ctx, hints, []prometheus.Want{want}, second(0))
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, meter := range want.Meters {
		switch s := counts[0].Backends[meter.Backend]; {
		case s.Why != "":
			texts = append(texts, s.Why)
		case len(s.Intervals) == 0:
			texts = append(texts, "none")
		default:
			last := s.Intervals[len(s.Intervals)-1]
			texts = append(texts, fmt.Sprint(last.Errors, "/", last.Requests))
		}
	}
	return strings.Join(texts, ", ")
}
