package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

func ago(seconds int) time.Time { return epoch().Add(-time.Duration(seconds) * time.Second) }

// flow is each side's requests and errors in every interval, from some seconds ago until fewer.
type flow struct {
	from, until                                int
	stable, stableErrors, canary, canaryErrors float64
}

func countsOf(flows ...flow) model.Counts {
	stable, canary := model.Series{AtSplit: true}, model.Series{AtSplit: true}
	add := func(series *model.Series, at int, requests, errors float64) {
		if requests > 0 {
			series.Intervals = append(series.Intervals, model.Interval{End: ago(at), Tally: model.Tally{Requests: requests, Errors: errors}})
		}
	}
	for _, f := range flows {
		for at := f.from - 5; at >= f.until; at -= 5 {
			add(&stable, at, f.stable, f.stableErrors)
			add(&canary, at, f.canary, f.canaryErrors)
		}
	}
	return model.Counts{Until: epoch(), Backends: map[string]model.Series{"cart-primary": stable, "cart-canary": canary}}
}

func (s *fixture) poll(edit func(*model.Polled)) { s.SetPolled(ref(model.KindCanary, s.app), edit) }

func (s *fixture) count(counts model.Counts) {
	s.poll(func(p *model.Polled) {
		p.Traffic = model.Poll[model.Counts]{Source: model.Source{State: model.Live}, Value: counts}
	})
}

// stepped has the step to 20% begin ten minutes ago, and that to 40% some seconds ago.
func (s *fixture) stepped(seconds int) {
	s.status(func(c *model.ControllerStatus) { c.Steps[0].Started, c.Steps[1].Started = ago(600), ago(seconds) })
}

// measured is at 200 requests a second. The flows are those of its second step, which began five minutes ago.
func measured(flows ...flow) func(*fixture) {
	return func(s *fixture) {
		s.stepped(300)
		s.count(countsOf(append([]flow{{900, 600, 1000, 0, 0, 0}, {600, 300, 800, 0, 200, 0}}, flows...)...))
	}
}

func figures(sides model.Sides) string {
	one := func(t model.Traffic) string { return fmt.Sprintf("%s/s %s%% %s%%", t.Rate, t.Share, t.Errors) }
	return one(sides.Stable) + ", " + one(sides.Canary)
}

const noFigures = "?/s ?% ?%, ?/s ?% ?%"

func TestEachStepHasTheRequestsOfItsOwnTime(t *testing.T) {
	const at20, at40 = "160/s 80% 0%, 40/s 20% 1%", "120/s 60% 0.5%, 80/s 40% 0%"
	weight := func(percent float64, started time.Time) model.Step {
		return model.Step{Type: model.StepWeight, Weight: model.Known(percent), Observation: model.Observation{Started: started}}
	}
	pause := func(started time.Time) model.Step {
		return model.Step{Type: model.StepPause, Observation: model.Observation{Started: started}}
	}
	var never time.Time
	for name, tc := range map[string]struct {
		steps []model.Step
		step  int
		want  []string
	}{
		"each step is a weight": {[]model.Step{weight(20, ago(600)), weight(40, ago(300)), weight(60, never)}, 2, []string{at20, at40, noFigures}},
		"pauses keep a weight": {
			[]model.Step{weight(20, ago(601)), pause(ago(600)), weight(40, ago(300)), pause(ago(299)), weight(60, never)}, 4,
			[]string{at20, at20, at40, at40, noFigures},
		},
		"two pauses": {
			[]model.Step{weight(20, ago(601)), pause(ago(600)), pause(ago(450)), weight(40, ago(300)), pause(ago(299))}, 5,
			[]string{at20, at20, at20, at40, at40},
		},
		"a start that is not known": {[]model.Step{weight(20, never), weight(40, ago(300))}, 2, []string{noFigures, at40}},
		"an end that is not known":  {[]model.Step{weight(20, ago(600)), weight(40, never)}, 2, []string{noFigures, noFigures}},
	} {
		s := newFixture(model.OneShot)
		s.status(func(c *model.ControllerStatus) { c.Steps, c.Step, c.FollowsRouter = tc.steps, tc.step, false })
		s.count(countsOf(flow{900, 600, 1000, 500, 0, 0}, flow{600, 300, 800, 0, 200, 2}, flow{300, 0, 600, 3, 400, 0}))
		traffic := s.release().Traffic
		for i, want := range tc.want {
			equal(t, fmt.Sprint(name, ": step ", i+1), figures(traffic.Step(i)), want)
		}
		equal(t, name+": now", figures(traffic.Sides), at40)
	}
}

// scrapedEvery is what Prometheus has of some flows if each side is counted by some targets. Each is
// scraped at its own offset, in seconds.
func scrapedEvery(seconds int, stableTargets, canaryTargets []int, flows ...flow) model.Counts {
	counts := countsOf(flows...)
	for name, targets := range map[string][]int{"cart-primary": stableTargets, "cart-canary": canaryTargets} {
		series := model.Series{AtSplit: true, Scrape: time.Duration(seconds) * time.Second}
		for at := flows[0].from - seconds; at >= 0; at -= 5 {
			scrape := model.Interval{End: ago(at)}
			for _, i := range counts.Backends[name].Intervals {
				if slices.Contains(targets, at%seconds) && i.End.After(ago(at+seconds)) && !i.End.After(scrape.End) {
					scrape.Requests += i.Requests / float64(len(targets))
					scrape.Errors += i.Errors / float64(len(targets))
				}
			}
			if scrape.Requests > 0 {
				series.Intervals = append(series.Intervals, scrape)
			}
		}
		counts.Backends[name] = series
	}
	return counts
}

// eachScraping visits ordinary ways to scrape: one proxy, three, and the pods of each side.
func eachScraping(visit func(name string, scraped func(...flow) model.Counts)) {
	for _, seconds := range []int{15, 30, 60} {
		for phase := 0; phase < seconds; phase += 5 {
			a, b, c := phase, (phase+5)%seconds, (phase+10)%seconds
			for name, targets := range map[string][2][]int{"one proxy": {{a}, {a}}, "three proxies": {{a, b, c}, {a, b, c}}, "pods": {{a, b}, {c}}} {
				visit(fmt.Sprintf("%s, every %d s at %d", name, seconds, phase), func(flows ...flow) model.Counts {
					return scrapedEvery(seconds, targets[0], targets[1], flows...)
				})
			}
		}
	}
}

func hasHazard(r *model.Release, code model.Code) bool {
	return slices.ContainsFunc(r.Hazards, func(h model.Hazard) bool { return h.Code == code })
}

func TestSparseScrapesGiveTheSameFigures(t *testing.T) {
	const want = "120/s 60% 0%, 80/s 40% 1%"
	eachScraping(func(name string, scraped func(...flow) model.Counts) {
		for _, age := range []int{70, 90, 125, 160, 300} {
			s := newFixture(model.OneShot)
			s.stepped(age)
			s.count(scraped(flow{900, age, 1000, 100, 0, 0}, flow{age, 0, 600, 0, 400, 4}))
			r := s.release()
			for _, got := range []string{figures(r.Traffic.Sides), figures(r.Traffic.Step(1))} {
				// The figures of "now" may reach back into the step before.
				if got != want && (age > 120 || got == figures(r.Traffic.Step(1)) && got != noFigures) {
					t.Errorf("%s, after %d s: %s", name, age, got)
				}
			}
			if age > 120 {
				equal(t, name+": the recent rate", r.Traffic.Recent.Requests/r.Traffic.RecentTime.Seconds(), 200)
			}
			equal(t, fmt.Sprint(name, ": share-mismatch after ", age), hasHazard(r, model.ShareMismatch), false)
		}
	})
}

func TestSparseScrapesGiveTheSameHazards(t *testing.T) {
	eachScraping(func(name string, scraped func(...flow) model.Counts) {
		has := func(code model.Code, started int, flows ...flow) bool {
			s := newFixture(model.OneShot)
			s.status(func(c *model.ControllerStatus) {
				c.Steps[0].Started, c.Steps[1].Started = ago(started), ago(min(started, 300))
			})
			s.count(scraped(flows...))
			return hasHazard(s.release(), code)
		}
		healthy := func(until int) flow { return flow{1200, until, 600, 0, 400, 0} }
		equal(t, name+": the canary fails", has(model.FailingBackend, 600, healthy(240), flow{240, 0, 600, 0, 400, 80}), true)
		equal(t, name+": both fail", has(model.FailingBackend, 600, healthy(500), flow{500, 0, 600, 120, 400, 80}), true)
		equal(t, name+": a blip", has(model.FailingBackend, 600, healthy(70), flow{70, 65, 600, 0, 400, 400}, flow{65, 0, 600, 0, 400, 0}), false)
		equal(t, name+": an outage", has(model.FailingBackend, 600, healthy(100), flow{100, 0, 600, 300, 400, 200}), false)
		equal(t, name+": the run before", has(model.FailingBackend, 65, flow{900, 65, 600, 0, 400, 200}, flow{65, 0, 600, 0, 400, 0}), false)
		equal(t, name+": the wrong share", has(model.ShareMismatch, 600, flow{900, 0, 800, 0, 200, 0}), true)
	})
}

func TestNoDataIsUnknownAndSaysWhy(t *testing.T) {
	counted := func(counts model.Counts) func(*fixture) { return func(s *fixture) { s.count(counts) } }
	because := func(why string) func(*fixture) {
		return counted(model.Counts{Until: epoch(), Backends: map[string]model.Series{"cart-primary": {Why: why}, "cart-canary": {Why: why}}})
	}
	for why, given := range map[string]func(*fixture){
		"no Prometheus": func(s *fixture) {
			s.poll(func(p *model.Polled) {
				p.Traffic.Source = model.Source{State: model.Unreachable, Detail: "no Prometheus"}
			})
		},
		"no such metric":                          because("no such metric"),
		"has not been read yet":                   counted(model.Counts{Until: epoch()}),
		"no requests":                             counted(countsOf()),
		"no requests were counted in the last 2m": counted(countsOf(flow{900, 600, 1000, 0, 0, 0})),
		"too short a window":                      counted(countsOf(flow{5, 0, 600, 0, 400, 0})),
	} {
		s := newFixture(model.OneShot)
		s.stepped(300)
		given(s)
		r := s.release()
		equal(t, why+": figures", figures(r.Traffic.Sides), noFigures)
		equal(t, why+": the step", figures(r.Traffic.Step(1)), noFigures)
		equal(t, why+": a backend", r.Traffic.Backend("cart-canary").Traffic, model.Traffic{})
		equal(t, why+": state", r.State, model.StateProgressing)
		equal(t, why+": guard", model.GuardTraffic(r), model.GuardTraffic(&model.Release{}))
		if summary := r.Traffic.Summary(); !strings.HasPrefix(summary, "not measured: ") || !strings.Contains(summary, why) {
			t.Errorf("want %q in %q", why, summary)
		}
	}
}

func TestASideWithNoRequestsHasNoErrorRate(t *testing.T) {
	s := newFixture(model.OneShot)
	measured(flow{300, 0, 1000, 0, 0, 0})(s)
	traffic := s.release().Traffic
	equal(t, "figures", figures(traffic.Sides), "200/s 100% 0%, 0/s 0% ?%")
	equal(t, "the chart's end", traffic.Chart[len(traffic.Chart)-1].Canary, model.Percent{})
}

func TestAnEmptyBackendIsNotFreeOfErrors(t *testing.T) {
	s := newFixture(model.OneShot)
	measured(flow{300, 30, 600, 0, 400, 0}, flow{30, 0, 600, 0, 0, 0})(s)
	s.scaleCanary(0, 2)
	traffic := s.release().Traffic
	equal(t, "now", figures(traffic.Sides), "120/s ?% 0%, ?/s ?% ?%")
	equal(t, "says why", strings.Contains(traffic.Backend("cart-canary").Why, "no ready pods"), true)
	equal(t, "this step", traffic.Step(1).Canary, model.Traffic{})
	equal(t, "the step before", figures(traffic.Step(0)), "160/s 80% 0%, 40/s 20% 0%")
}

func TestTheStepsOfACanaryThatHasLeftTheRouteAreNotZero(t *testing.T) {
	s := newFixture(model.OneShot)
	measured(flow{300, 0, 600, 0, 400, 0})(s)
	s.lifecycle(model.Promoting)
	s.route(model.Rule{Targets: []model.Target{{Service: ref(model.KindService, s.primary()), Weight: 100}}})
	traffic := s.release().Traffic
	equal(t, "the first step", figures(traffic.Step(0)), noFigures)
	equal(t, "the chart", len(traffic.Chart), 0)
}

func TestOneSideAloneHasNoShare(t *testing.T) {
	s, counts := newFixture(model.OneShot), countsOf(flow{600, 0, 800, 0, 0, 0})
	counts.Backends["cart-canary"] = model.Series{Why: "Istio has no label for a subset"}
	s.stepped(300)
	s.count(counts)
	for i := range 2 {
		equal(t, fmt.Sprint("step ", i+1), figures(s.release().Traffic.Step(i)), "160/s ?% 0%, ?/s ?% ?%")
	}
}

func TestLatencyIsTheLastOfItsStep(t *testing.T) {
	s, counts := newFixture(model.OneShot), countsOf(flow{600, 0, 600, 0, 400, 0})
	canary := counts.Backends["cart-canary"]
	canary.Latencies = []model.Latency{{At: ago(500), P99: model.Known(70.0)}, {At: ago(310), P99: model.Known(84.0)}, {At: ago(0), P99: model.Known(1200.0)}}
	counts.Backends["cart-canary"] = canary
	s.stepped(300)
	s.count(counts)
	traffic := s.release().Traffic
	equal(t, "the first step", traffic.Step(0).Canary.String(), "80 req/s, 0% errors, p99 84ms")
	equal(t, "now", traffic.Summary(), "canary 40% of requests, 80 req/s, 0% errors, p99 1.2s; stable 120 req/s, 0% errors")
}

func TestFailingBackend(t *testing.T) {
	canary, stable := []string{"critical Service/cart-canary"}, []string{"critical Service/cart-primary"}
	last := func(seconds int, stableErrors, canaryErrors float64) func(*fixture) {
		return measured(flow{300, seconds, 600, 0, 400, 0}, flow{seconds, 0, 600, stableErrors, 400, canaryErrors})
	}
	testHazard(t, model.FailingBackend, 0, []hazardCase{
		{"the canary fails 5%", last(25, 0, 20), canary},
		{"the stable side fails 5%", last(25, 30, 0), stable},
		{"both have failed for minutes, and did not before", last(240, 120, 80), canary},

		{"healthy", last(60, 0, 0), nil},
		{"under the floor", last(240, 0, 2), nil},
		{"a blip", last(5, 0, 400), nil},
		{"a burst on both sides", last(60, 300, 200), nil},
		{"both have always failed", func(s *fixture) { s.stepped(300); s.count(countsOf(flow{900, 0, 600, 60, 400, 40})) }, nil},
		{"recovered", measured(flow{300, 90, 600, 0, 400, 80}, flow{90, 0, 600, 0, 400, 0}), nil},
		{"the run has ended", func(s *fixture) { last(60, 0, 80)(s); s.lifecycle(model.Failed) }, nil},
		{"the revision before failed", func(s *fixture) {
			s.status(func(c *model.ControllerStatus) { c.Steps[0].Started = ago(15) })
			s.count(countsOf(flow{300, 15, 600, 0, 400, 200}, flow{15, 0, 600, 0, 400, 0}))
		}, nil},
	})
}

func TestOnlyAFailingCanaryMayNotAdvance(t *testing.T) {
	for want, given := range map[model.Verdict]flow{
		{Outcome: model.Unsafe, Reason: "cart-canary fails 20% of requests; cart-primary fails 0%"}: {300, 0, 600, 0, 400, 80},
		model.GuardTraffic(&model.Release{}): {300, 0, 600, 120, 400, 0},
	} {
		s := newFixture(model.OneShot)
		measured(given)(s)
		equal(t, "verdict", model.GuardTraffic(s.release()), want)
	}
}

func TestShareMismatch(t *testing.T) {
	warning := []string{"warning Router/cart"}
	gets := func(stable, canary float64) func(*fixture) { return measured(flow{300, 0, stable, 0, canary, 0}) }
	testHazard(t, model.ShareMismatch, time.Minute, []hazardCase{
		{"the weight before", gets(800, 200), warning},
		{"too much", gets(400, 600), warning},
		{"nothing", gets(1000, 0), warning},

		{"as the router says", gets(600, 400), nil},
		{"two points off", gets(620, 380), nil},
		{"too few requests to tell", gets(1, 1), nil},
		{"the weight has just changed", func(s *fixture) { gets(800, 200)(s); s.stepped(20) }, nil},
		{"the proxy lagged", measured(flow{300, 280, 800, 0, 200, 0}, flow{280, 0, 600, 0, 400, 0}), nil},
		{"nothing dates the weight", func(s *fixture) { gets(800, 200)(s); s.lifecycle(model.Running) }, nil},
		{"an empty canary is not counted", func(s *fixture) { gets(600, 0)(s); s.scaleCanary(0, 2) }, nil},
		{"counted at the pods, which others call too", func(s *fixture) {
			counts := countsOf(flow{600, 0, 400, 0, 600, 0})
			for name, series := range counts.Backends {
				counts.Backends[name] = model.Series{Intervals: series.Intervals}
			}
			s.stepped(300)
			s.count(counts)
		}, nil},
	})
}

func TestPodsProveALowerBoundForAStepThatNobodyWatched(t *testing.T) {
	s := newFixture(model.Watch)
	s.stepped(300)
	for name, pod := range map[string]*model.Pod{
		"cart-primary-0": {Ready: true, Since: ago(3000)}, "cart-primary-1": {Ready: true, Since: ago(700)},
		"cart-primary-2": {Ready: true, Since: ago(100)}, "cart-primary-3": {Ready: true},
		"cart-0": {Ready: true, Since: ago(610)}, "cart-1": {Since: ago(610)},
	} {
		pod.Meta = meta(model.KindPod, name)
		pod.Owner = ref(model.KindReplicaSet, name[:len(name)-2])
		s.put(pod)
	}
	bounds := func(r *model.Release) (texts []string) {
		for _, step := range r.Steps {
			texts = append(texts, fmt.Sprint(step.Stable.Ready, " ", step.StableAtLeast, " ", step.CanaryAtLeast))
		}
		return texts
	}
	equal(t, "at the second step", bounds(s.release()), []string{"? 2 1", "4 0 0", "? 0 0"})
	s.setWeight(60)
	equal(t, "a watched step has its count", bounds(s.after(time.Minute))[1], "4 0 0")
	s.lifecycle(model.Succeeded)
	equal(t, "promotion replaces the pods", bounds(s.after(time.Minute))[0], "? 0 0")
}
