package model

import "time"

// evaluation is the result of [evaluate].
type evaluation struct {
	release *Release
	history history
	// The result stands until the answer to one of queries changes, or until expires.
	queries []Query
	expires time.Time
}

// evaluate works out the state of one release. It is a pure function of its arguments.
//
// The object may also be a Service that a deleted Rollout left pinned. The result's
// release then has only hazards.
func evaluate(v *view, object Object, past history, now time.Time) evaluation {
	meta := object.Metadata()
	e := &evidence{read: Reader{view: v, log: &readLog{}}, clock: clock{now: now}, history: past, release: &Release{}}
	r, next := e.release, past

	if meta.Kind.IsRelease() {
		r.Meta, r.Context, r.Polled = *meta, v.Context, v.polled[meta.Ref]
		// Reading the release itself records the query, and whether its source is stale.
		if object, _ := Get[ReleaseObject](e.read, meta.Ref); object != nil {
			builder{e}.build(object)
			next = advance(past, e)
			next.fill(r)
			e.history = next
			fillLowerBounds(r)
			measure(e)
			r.Hazards, next.findings = raise(e, runRules(e))
			next.recordStepHazard(r)
			fillFromExporter(e)
		}
		r.Unknown, r.NotChecked = e.read.log.gaps, e.read.log.notChecked
		summarize(e)
		next.synced = past.synced || !e.hasGap(CauseSyncing)
	} else {
		r.Hazards, next.findings = raise(e, orphanedPin(e, meta.Ref))
	}
	offerRepairs(r)
	return evaluation{release: r, history: next, queries: e.read.log.queries, expires: e.expires}
}

// clock is the time of an evaluation. It notes when the result would change with time alone.
type clock struct {
	now time.Time
	// expires is zero for never.
	expires time.Time
}

// isBefore reports whether t is still to come. If so, the result expires by then.
func (c *clock) isBefore(t time.Time) bool {
	c.expireAt(t)
	return c.now.Before(t)
}

func (c *clock) expireAt(t time.Time) {
	if t.After(c.now) {
		c.expires = earliest(c.expires, t)
	}
}

// earliest treats the zero time as never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// latestIfKnown is the later of a and b, or zero (unknown) if a is unknown.
func latestIfKnown(a, b time.Time) time.Time {
	if a.IsZero() {
		return a
	}
	return latest(a, b)
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
