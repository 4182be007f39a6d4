package prometheus

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// maxExplained bounds the selectors that are tried in order to explain an empty result.
const maxExplained = 24

const quoted = `(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`

var (
	// selectorPattern finds a metric's name before its matchers, its range or a closing bracket. It first
	// matches what can be mistaken for one: strings, ranges, numbers and lists of labels.
	selectorPattern = regexp.MustCompile(quoted + `|\[[^]]*]|\d\w*|\b(?:by|without|on|ignoring|group_left|group_right)\s*\([^)]*\)|` +
		`([a-zA-Z_:][\w:]*)\s*(?:\{((?:[^}"']|` + quoted + `)*)\}|\[[^]]*]|\)|$)`)
	matcherPattern = regexp.MustCompile(`[a-zA-Z_]\w*\s*(?:=~|!~|!=|=)\s*` + quoted)
)

// Value runs a controller's query. Of several series the last counts, as in Flagger. With no value, it says why.
func (s *Server) Value(ctx context.Context, query string) (value model.Maybe[float64], why string) {
	samples, err := s.Query(ctx, query)
	switch {
	case err != nil:
		return value, err.Error()
	case len(samples) == 0:
		return value, "no values found: " + s.explain(ctx, query)
	}
	last := float64(samples[len(samples)-1].Value)
	if math.IsNaN(last) || math.IsInf(last, 0) {
		return value, "no values found: its series exist, and counted no request in the interval"
	}
	return model.Known(last), ""
}

// explain finds the first metric name or matcher of a query that leaves no series.
func (s *Server) explain(ctx context.Context, query string) string {
	var tests, reasons []string
	add := func(selector, reason string) {
		if len(tests) < maxExplained && !slices.Contains(reasons, reason) {
			tests, reasons = append(tests, fmt.Sprintf(`label_replace(absent(%s), "test", "%d", "", "")`, selector, len(tests))), append(reasons, reason)
		}
	}
	for _, found := range selectorPattern.FindAllStringSubmatch(query, -1) {
		metric, matchers := found[1], matcherPattern.FindAllString(found[2], -1)
		if metric == "" {
			continue
		}
		add(metric, "there is no metric "+metric)
		for i, matcher := range matchers {
			label := matcher[:strings.IndexAny(matcher, "=! \t\n")]
			reason := fmt.Sprintf("no series of %s has %s", metric, matcher)
			// This one is absent if the scrape has renamed the label.
			add(fmt.Sprintf("(%s{%s} or absent(%[1]s{%[3]s}))", metric, matcher, renamed+matcher), reason+"; the scrape has renamed the label to "+renamed+label)
			add(fmt.Sprintf("%s{%s}", metric, strings.Join(matchers[:i+1], ",")), reason)
		}
	}
	if len(tests) == 0 {
		return "the query has no result"
	}
	samples, err := s.Query(ctx, strings.Join(tests, " or "))
	if err != nil {
		return err.Error()
	}
	first := len(reasons)
	for _, sample := range samples {
		if at, err := strconv.Atoi(string(sample.Metric["test"])); err == nil && at >= 0 {
			first = min(first, at)
		}
	}
	if first == len(reasons) {
		return "its series exist, but the interval may hold fewer than two scrapes"
	}
	return decode.Message(reasons[first])
}
