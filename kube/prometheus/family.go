package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	prom "github.com/prometheus/common/model"

	"github.com/signalbox-console/signalbox/model"
)

// Family is the metrics in which one kind of proxy counts requests.
type Family struct {
	// Histogram may be "". Its buckets are in seconds, unless InMilliseconds is set.
	Counter, Histogram string
	InMilliseconds     bool
	// Status is the label that tells failures. Failures matches its values for them, and is 5xx if empty.
	Status, Failures string
	// Fixed holds further matchers, as in `reporter="source"`.
	Fixed string
	// Labels tell one backend from another.
	Labels []string
	// AtSplit is set if it counts only the requests that have passed the split.
	AtSplit bool
}

// Meter picks out one backend's series.
type Meter struct {
	Backend string
	// Family is nil if the backend cannot be measured, for the reason in WhyNot.
	Family *Family
	WhyNot string
	// Patterns has an expression for each of the family's labels.
	Patterns []string
}

// AnyOf is an expression for exactly these texts.
func AnyOf(texts ...string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "(?:" + strings.Join(quoted, "|") + ")"
}

// PodsOf is an expression for the names of the pods behind a backend.
func PodsOf(b model.Backend) string {
	owners := make([]string, len(b.Groups))
	for i, group := range b.Groups {
		owners[i] = group.Owner.Name
	}
	return AnyOf(owners...) + "-[a-z0-9]+"
}

// Matcher is a label's test, with its value escaped.
func Matcher(label, operator, value string) string { return label + operator + strconv.Quote(value) }

// CustomMeter is the team's own for a backend, if it has one for the provider.
func (c *Client) CustomMeter(provider string, b model.Backend) (Meter, bool) {
	at := slices.IndexFunc(c.settings.Queries, func(q Custom) bool { return slices.Contains(q.Providers, provider) })
	if at < 0 {
		return Meter{}, false
	}
	custom := c.settings.Queries[at]
	meter := Meter{Backend: b.Name, Family: &Family{
		Counter: custom.Counter, Histogram: custom.Histogram, Status: custom.StatusLabel, Failures: custom.Failures, Labels: slices.Sorted(maps.Keys(custom.Labels)),
		InMilliseconds: strings.HasSuffix(custom.Histogram, "_milliseconds") || strings.HasSuffix(custom.Histogram, "_ms"),
	}}
	names := strings.NewReplacer("{namespace}", AnyOf(b.Object.Namespace), "{service}", AnyOf(b.Object.Name), "{pods}", PodsOf(b))
	for _, label := range meter.Family.Labels {
		meter.Patterns = append(meter.Patterns, names.Replace(custom.Labels[label]))
	}
	return meter, true
}

// key is the same for families that make the same queries.
func (f *Family) key() string { return fmt.Sprint(*f) }

func (m Meter) key() string { return m.Family.key() + strings.Join(m.Patterns, "\x00") }

// offered holds the counters that a server has, and "COUNTER LABEL" for each label that a scrape has renamed.
type offered map[string]bool

// wanted is offered by a server that has series for some of the meters.
const wanted = "wanted series"

// renamed is the prefix that Prometheus gives a label which clashes with one of the scrape's.
const renamed = "exported_"

func (c *Client) probe(ctx context.Context, server *Server, meters [][]Meter) (offered, error) {
	var tests []string
	add := func(name, selector string) {
		tests = append(tests, fmt.Sprintf(`label_replace(group(%s), "has", %q, "", "")`, selector, name))
	}
	for _, ofFamily := range meters {
		f := ofFamily[0].Family
		add(f.Counter, c.selector(f.Counter))
		var labelled []string
		for i, matcher := range newBatch(ofFamily, nil).matchers(ofFamily...)[1:] {
			add(f.Counter+" "+f.Labels[i], c.selector(f.Counter, f.Fixed, Matcher(renamed+f.Labels[i], "!=", "")))
			labelled = append(labelled, "("+c.selector(f.Counter, matcher)+" or "+c.selector(f.Counter, renamed+matcher)+")")
		}
		add(wanted, strings.Join(labelled, " and "))
	}
	samples, err := server.Query(ctx, cmp.Or(strings.Join(tests, " or "), "1"))
	has := offered{}
	for _, sample := range samples {
		if name := sample.Metric["has"]; name != "" {
			has[string(name)] = true
		}
	}
	return has, err
}

func (c *Client) selector(metric string, matchers ...string) string {
	for _, label := range slices.Sorted(maps.Keys(c.settings.Matchers)) {
		matchers = append(matchers, Matcher(label, "=", c.settings.Matchers[label]))
	}
	return metric + "{" + strings.Join(slices.DeleteFunc(matchers, func(m string) bool { return m == "" }), ",") + "}"
}

// batch is the meters of one family, which share their queries.
type batch struct {
	*Family
	// labels are the family's, as the server has them.
	labels   []string
	meters   []Meter
	patterns [][]*regexp.Regexp
}

func newBatch(meters []Meter, has offered) *batch {
	b := &batch{Family: meters[0].Family, meters: meters}
	for _, label := range b.Labels {
		if has[b.Counter+" "+label] {
			label = renamed + label
		}
		b.labels = append(b.labels, label)
	}
	for _, meter := range meters {
		var patterns []*regexp.Regexp
		for _, pattern := range meter.Patterns {
			patterns = append(patterns, whole(pattern))
		}
		b.patterns = append(b.patterns, patterns)
	}
	return b
}

// whole matches nothing if the expression is not valid.
func whole(expression string) *regexp.Regexp {
	compiled, err := regexp.Compile("^(?:" + expression + ")$")
	if err != nil {
		return regexp.MustCompile("$^.")
	}
	return compiled
}

// matchers cover the series of some meters.
func (b *batch) matchers(meters ...Meter) []string {
	matchers := []string{b.Fixed}
	for i, label := range b.labels {
		var patterns []string
		for _, meter := range meters {
			patterns = append(patterns, meter.Patterns[i])
		}
		slices.Sort(patterns)
		matchers = append(matchers, Matcher(label, "=~", strings.Join(slices.Compact(patterns), "|")))
	}
	return matchers
}

// owns reports whether a series of a reply is a meter's.
func (b *batch) owns(meter int, series prom.Metric) bool {
	for i, label := range b.labels {
		if !b.patterns[meter][i].MatchString(string(series[prom.LabelName(label)])) {
			return false
		}
	}
	return true
}

// betweenScrapes stands for a status in the series that has the seconds between scrapes.
const betweenScrapes = "between scrapes"

// countsQuery gives what each counter gained in the interval. Unlike increase, it counts a new series
// from 0, and so does not miss the first errors. If all of a target's series are new, it is Prometheus
// that was away, and they hold requests of any age.
func (b *batch) countsQuery(c *Client) string {
	labels, now, interval := strings.Join(b.labels, ","), c.selector(b.Counter, b.matchers(b.meters...)...), prom.Duration(model.CountInterval)
	before := fmt.Sprintf("last_over_time(%s[5m] offset %s)", now, interval)
	gained := fmt.Sprintf("sum by (%s,%s) ((%[3]s - %[4]s >= 0) or (%[3]s and on (instance) %[4]s) or %[3]s * 0)", labels, b.Status, now, before)
	gap := fmt.Sprintf("max by (%s) (timestamp(%[2]s) - timestamp(%[2]s offset %s)) > 0", labels, now, interval)
	return fmt.Sprintf(`%s or label_replace(%s, %q, %q, "", "")`, gained, gap, b.Status, betweenScrapes)
}

// latencyQuery takes the longer window where scrapes are too far apart for the shorter.
func (b *batch) latencyQuery(c *Client) string {
	buckets := fmt.Sprintf("sum by (%[1]s,le) (rate(%[2]s[1m]) or rate(%[2]s[4m]))",
		strings.Join(b.labels, ","), c.selector(b.Histogram+"_bucket", b.matchers(b.meters...)...))
	return fmt.Sprintf(`label_replace(histogram_quantile(0.5, %[1]s), "quantile", "0.5", "", "") or histogram_quantile(0.99, %[1]s)`, buckets)
}
