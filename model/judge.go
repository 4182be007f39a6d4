package model

import (
	"math"
	"slices"
	"time"
)

const (
	// errorFloor is the error rate below which no side is called failing.
	errorFloor = 0.01
	// The test looks back a minute, or further until it has judgedScrapes and the side has had judgedRequests.
	judgedTime     = time.Minute
	judgedScrapes  = 4
	judgedRequests = 300
	// strongEvidence is the log of the likelihood ratio at which a side is worse. Ville's inequality
	// bounds the chance of ever reaching it from one start by e^-14. With a scrape every 5 s, a healthy
	// hour reaches it with a chance of at most 720 starts × 3 factors (see FailsMore) × 2 sides × e^-14 < 0.4%.
	strongEvidence = 14
	// Errors come in bursts, so lastingEvidence has to remain without the worst burstScrapes.
	lastingEvidence = 4.6
	burstScrapes    = 2
)

// Comparison is one side's requests beside the other's, or beside those from before a run.
type Comparison struct {
	Side, Other Tally
	Since       time.Time
}

// FailsMore tests whether one side's requests fail more often than the other's, as of a time. It may be
// repeated after every interval.
//
// If neither side is worse, each error between two scrapes falls to a side with the probability of its share.
// The test weighs that against the side failing 2, 5 or 20 times as often.
func FailsMore(side, other []Interval, scrape time.Duration, since, until time.Time) (c Comparison, fails bool) {
	side = window{since, until}.of(side)
	first, requests := len(side), 0.0
	for ; first > 0 && (requests < judgedRequests || until.Sub(side[first-1].End) < max(judgedTime, judgedScrapes*scrape)); first-- {
		requests += side[first-1].Requests
	}
	for _, factor := range []float64{20, 5, 2} {
		if c, fails = failsMoreBy(factor, side[first:], other, scrape, until); fails {
			break
		}
	}
	return c, fails
}

func failsMoreBy(factor float64, side, other []Interval, scrape time.Duration, until time.Time) (c Comparison, fails bool) {
	var terms []float64
	sum := 0.0
	for len(side) > 0 {
		// Targets are scraped at different moments, and each of them once in such a window.
		end := until.Add(-until.Sub(side[0].End).Truncate(scrape))
		w := window{end.Add(-scrape), end}
		ours, theirs := w.sum(side), w.sum(other)
		side = side[len(w.of(side)):]
		share := ours.Requests / (ours.Requests + theirs.Requests)
		term := ours.Errors*math.Log(factor) - (ours.Errors+theirs.Errors)*math.Log(1-share+factor*share)
		// Evidence starts over whenever none is left, so that a long healthy time hides no late failure.
		if sum += term; sum <= 0 {
			sum, terms, c = 0, terms[:0], Comparison{}
			continue
		}
		if len(terms) == 0 {
			c.Since = w.from
		}
		terms, c.Side, c.Other = append(terms, term), c.Side.plus(ours), c.Other.plus(theirs)
	}
	if sum < strongEvidence || len(terms) <= burstScrapes {
		return c, false
	}
	slices.Sort(terms)
	for _, worst := range terms[len(terms)-burstScrapes:] {
		sum -= worst
	}
	return c, sum >= lastingEvidence && c.Side.Exceeds(c.Other)
}

// Exceeds reports whether its errors are over the floor, and twice as common as another's.
func (t Tally) Exceeds(other Tally) bool {
	return t.Requests > 0 && t.Errors/t.Requests >= max(errorFloor, 2*other.Errors/max(1, other.Requests))
}

// Baseline is how much of the time before a run is compared with it.
const Baseline = 5 * time.Minute

// FailsMoreThanBefore is for a failure that both sides have, or that has no other side to compare with.
// It cannot tell a run's effect from an outage nearby, so it waits for three minutes or six scrapes without a break.
func FailsMoreThanBefore(side, all []Interval, scrape time.Duration, since, until time.Time) (c Comparison, fails bool) {
	const blocks, fewestErrors = 6, 5
	block := max(30*time.Second, scrape)
	c = Comparison{Other: window{since.Add(-Baseline), since}.sum(all), Since: until.Add(-blocks * block)}
	if c.Other.Requests < judgedRequests || c.Since.Before(since) {
		return c, false
	}
	for from := c.Since; from.Before(until); from = from.Add(block) {
		tally := window{from, from.Add(block)}.sum(side)
		if tally.Errors < fewestErrors || !(Tally{tally.Requests, tally.Errors / 2}).Exceeds(c.Other) {
			return c, false
		}
		c.Side = c.Side.plus(tally)
	}
	return c, true
}
