package model_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

var healthyRuns = flag.Int("healthy-runs", 200, "how many healthy hour-long runs to simulate")

const (
	intervalsPerHour = int(time.Hour / model.CountInterval)
	intervalsBefore  = int(model.Baseline / model.CountInterval)
)

// endOf is the end of an interval of a run that began at the epoch. Those before it are negative.
func endOf(interval int) time.Time {
	return epoch().Add(time.Duration(interval+1) * model.CountInterval)
}

// scraped is one side's counter, as Prometheus sees it.
type scraped struct {
	intervals []model.Interval
	pending   model.Tally
}

func poisson(random *rand.Rand, mean float64) (count float64) {
	if mean > 30 {
		return max(0, math.Round(mean+random.NormFloat64()*math.Sqrt(mean)))
	}
	for elapsed := random.ExpFloat64(); elapsed < mean; elapsed += random.ExpFloat64() {
		count++
	}
	return count
}

func (s *scraped) serve(random *rand.Rand, perSecond, errorRate float64) {
	mean := perSecond * model.CountInterval.Seconds()
	failed := poisson(random, mean*errorRate)
	s.pending.Errors += failed
	s.pending.Requests += failed + poisson(random, mean*(1-errorRate))
}

func (s *scraped) scrape(at time.Time) {
	if s.pending.Requests > 0 {
		s.intervals = append(s.intervals, model.Interval{End: at, Tally: s.pending})
	}
	s.pending = model.Tally{}
}

// healthyErrorRates has each side's rate in each interval: a common base, up to six bursts that hit
// both sides, and up to two blips that hit one.
func healthyErrorRates(random *rand.Rand) (rates [2][intervalsBefore + intervalsPerHour]float64) {
	length := len(rates[0])
	hit := func(side, from, intervals int, rate float64) {
		for i := from; i < min(length, from+intervals); i++ {
			rates[side][i] = min(1, rates[side][i]+rate)
		}
	}
	base := max(0, random.Float64()*0.035-0.005)
	hit(0, 0, length, base)
	hit(1, 0, length, base)
	for range random.IntN(7) {
		from, intervals, severity := random.IntN(length), 1+random.IntN(12), 0.02*math.Pow(50, random.Float64())
		for side := range rates {
			hit(side, from+random.IntN(2), intervals, severity*(0.8+0.4*random.Float64()))
		}
	}
	for range random.IntN(3) {
		hit(random.IntN(2), random.IntN(length), 1, random.Float64())
	}
	return rates
}

// falseAlarm looks at a healthy run after every interval, and names the first test that fires.
func falseAlarm(seed uint64) string {
	random := rand.New(rand.NewPCG(13, seed))
	perSecond, scrapeEvery := math.Pow(2000, random.Float64()), []int{1, 2, 3, 6, 12}[random.IntN(5)]
	weights, rates := []float64{0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1}, healthyErrorRates(random)
	scrape := time.Duration(scrapeEvery) * model.CountInterval
	var stable, canary, all scraped
	for i := -intervalsBefore; i < intervalsPerHour; i++ {
		weight, now := 0.0, endOf(i)
		if i >= 0 {
			weight = weights[i*len(weights)/intervalsPerHour]
		}
		stable.serve(random, perSecond*(1-weight), rates[0][intervalsBefore+i])
		canary.serve(random, perSecond*weight, rates[1][intervalsBefore+i])
		if (intervalsBefore+i+int(seed))%scrapeEvery == 0 {
			all.pending = model.Tally{Requests: stable.pending.Requests + canary.pending.Requests, Errors: stable.pending.Errors + canary.pending.Errors}
			stable.scrape(now)
			canary.scrape(now)
			all.scrape(now)
		}
		if _, fails := model.FailsMore(canary.intervals, stable.intervals, scrape, epoch(), now); fails {
			return "canary against stable"
		}
		if _, fails := model.FailsMore(stable.intervals, canary.intervals, scrape, epoch(), now); fails {
			return "stable against canary"
		}
		if _, fails := model.FailsMoreThanBefore(canary.intervals, all.intervals, scrape, epoch(), now); fails {
			return "canary against before"
		}
	}
	return ""
}

func TestHealthyRunsRarelyHaveAFailingBackend(t *testing.T) {
	alarms, seeds := 0, map[string][]int{}
	for seed := range *healthyRuns {
		if test := falseAlarm(uint64(seed)); test != "" {
			alarms, seeds[test] = alarms+1, append(seeds[test], seed)
		}
	}
	t.Logf("%d of %d healthy runs raised it: %.2f%%", alarms, *healthyRuns, 100*float64(alarms)/float64(*healthyRuns))
	for test, fired := range seeds {
		t.Logf("%s: %d, first with the seeds %v", test, len(fired), fired[:min(len(fired), 5)])
	}
	if alarms*100 > *healthyRuns {
		t.Error("that is over 1%")
	}
}

func TestAFailingCanaryIsNamedSoonAndClearedOnRecovery(t *testing.T) {
	const seeds, healthyRate = 500, 0.001
	for name, healthyIntervals := range map[string]int{"from the start": 0, "after ten healthy minutes": 120} {
		named, cleared := 0, 0
		for seed := range uint64(seeds) {
			random := rand.New(rand.NewPCG(13, seed))
			var stable, canary scraped
			next := 0
			// run reports whether any look, and the last, found the canary failing.
			run := func(intervals int, errorRate float64) (ever, last bool) {
				for end := next + intervals; next < end; next++ {
					stable.serve(random, 160, healthyRate)
					canary.serve(random, 40, errorRate)
					stable.scrape(endOf(next))
					canary.scrape(endOf(next))
					_, last = model.FailsMore(canary.intervals, stable.intervals, model.CountInterval, epoch(), endOf(next))
					ever = ever || last
				}
				return ever, last
			}
			run(healthyIntervals, healthyRate)
			if ever, _ := run(5, 0.05); ever {
				named++
			}
			run(12, 0.05)
			if _, still := run(12, healthyRate); !still {
				cleared++
			}
		}
		t.Logf("%s: of %d, %d were named within 5 intervals, and %d cleared within a minute", name, seeds, named, cleared)
		if named*100 < seeds*99 || cleared < seeds {
			t.Errorf("%s: want 99%% named and all cleared", name)
		}
	}
}
