package model

import (
	"slices"
	"time"
)

// maxSamples bounds each release's chart.
const maxSamples = 120

// Sample is share and readiness, from a moment until the next sample.
type Sample struct {
	At             time.Time
	Share          Percent
	Stable, Canary Readiness
}

func (j *join) recordSample() {
	if j.mode != Watch || j.hasGap(CauseSyncing) {
		j.release.Samples = slices.Clip(j.past.samples)
		return
	}
	r, samples := j.release, j.past.samples
	sample := Sample{Share: r.Share, Stable: r.Stable.Readiness, Canary: r.Canary.Readiness}
	if j.hasGap(CauseStale) {
		sample = Sample{}
	}
	if len(samples) > 0 {
		sample.At = samples[len(samples)-1].At
	}
	if len(samples) == 0 || sample != samples[len(samples)-1] {
		sample.At = j.now
		j.past.samples = lastOf(append(samples, sample), maxSamples)
	}
	r.Samples = slices.Clip(j.past.samples)
}
