package model

import (
	"slices"
	"time"
)

// CountInterval is the length of the intervals in which requests are counted.
const CountInterval = 5 * time.Second

// Counts is what a proxy's metrics say of a release's backends.
type Counts struct {
	// Until is the end of the last interval.
	Until time.Time
	// Backends is keyed by their names.
	Backends map[string]Series
}

// Series is the requests of one backend, oldest first. It must not be changed once it is in a [World].
type Series struct {
	// Intervals leaves out those with no request.
	Intervals []Interval
	Latencies []Latency
	// Why says why it cannot be measured, or is "".
	Why string
	// AtSplit is set if it counts only the requests that have passed the split.
	AtSplit bool
	// Scrape is the time between scrapes, in whole intervals, or 0 if that is not known.
	Scrape time.Duration
}

// Interval is the requests that were counted in the [CountInterval] before End.
type Interval struct {
	End time.Time
	Tally
}

// Tally counts requests, and those of them that failed.
type Tally struct {
	Requests float64 `json:"requests,omitempty"`
	Errors   float64 `json:"errors,omitempty"`
}

// Latency is in milliseconds, over about the minute before At.
type Latency struct {
	At       time.Time
	P50, P99 Maybe[float64]
}

func (t Tally) plus(other Tally) Tally {
	return Tally{t.Requests + other.Requests, t.Errors + other.Errors}
}

// ErrorPercent is unknown if there was no request.
func (t Tally) ErrorPercent() Percent { return percentOf(t.Errors, t.Requests) }

func percentOf(part, whole float64) Percent {
	if whole == 0 {
		return Percent{}
	}
	return Known(100 * part / whole)
}

// window includes the intervals that end after from, and by until.
type window struct{ from, until time.Time }

func (w window) of(intervals []Interval) []Interval {
	after := func(t time.Time) int {
		at, _ := slices.BinarySearchFunc(intervals, t.Add(1), func(i Interval, t time.Time) int { return i.End.Compare(t) })
		return at
	}
	from := after(w.from)
	return intervals[from:max(from, after(w.until))]
}

func (w window) sum(intervals []Interval) (sum Tally) {
	for _, interval := range w.of(intervals) {
		sum = sum.plus(interval.Tally)
	}
	return sum
}

// merged adds series up, interval by interval.
func merged(all ...Series) (sum Series) {
	for _, series := range all {
		sum.Intervals = append(sum.Intervals, series.Intervals...)
		sum.Scrape = max(sum.Scrape, series.Scrape)
		// Percentiles do not add up, so the first backend that has any stands for all.
		if sum.Latencies == nil {
			sum.Latencies = series.Latencies
		}
	}
	slices.SortStableFunc(sum.Intervals, func(a, b Interval) int { return a.End.Compare(b.End) })
	intervals := sum.Intervals[:0]
	for _, interval := range sum.Intervals {
		if last := len(intervals) - 1; last >= 0 && intervals[last].End.Equal(interval.End) {
			intervals[last].Tally = intervals[last].plus(interval.Tally)
		} else {
			intervals = append(intervals, interval)
		}
	}
	sum.Intervals = intervals
	return sum
}
