package cli

import (
	"io"
	"time"

	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
)

// printFindings lists a release's hazards, and the data that it is missing.
func printFindings(out io.Writer, r *model.Release, now time.Time) {
	printHazards(out, r.Ref, r.Hazards, now)
	printGaps(out, r)
}

// printHazards takes a zero release for the hazards that belong to none.
func printHazards(out io.Writer, release model.Ref, hazards []model.Hazard, now time.Time) {
	for _, h := range hazards {
		age := ""
		if !h.Since.IsZero() {
			age = ", since " + model.Age(now.Sub(h.Since)) + " ago"
		}
		line(out, "%s %s in %s (%s%s)", h.Severity, h.Code, hazardOwner(release, h), h.Object, age)
		printSentences(out, h.Message, h.Cause, h.Remedy)
	}
}

// printRecordedHazards lists each hazard with its start and length, in the order raised.
func printRecordedHazards(out io.Writer, recorded *recording.Recording) {
	for _, span := range recorded.Spans() {
		line(out, "%s %s in %s (%s), from %s for %s", span.Severity, span.Code, hazardOwner(span.Release.Ref, span.Hazard),
			span.Object, span.Start().UTC().Format(time.RFC3339), recorded.Length(span))
		printSentences(out, span.Message, span.Cause)
	}
}

func printGaps(out io.Writer, r *model.Release) {
	for _, gap := range r.Unknown {
		line(out, "unknown in %s %s: %s", r.Kind.Short(), r.Path(), gap)
	}
}

// printNotChecked names each gap once, however many of the releases have it.
func printNotChecked(out io.Writer, releases ...*model.Release) {
	printed := map[model.Gap]bool{}
	for _, r := range releases {
		for _, gap := range r.NotChecked {
			if !printed[gap] {
				printed[gap] = true
				line(out, "not checked: %s", gap)
			}
		}
	}
}

func hazardOwner(release model.Ref, h model.Hazard) string {
	if release.IsZero() {
		return "namespace " + h.Object.Namespace
	}
	return release.Kind.Short() + " " + release.Path()
}

func printSentences(out io.Writer, sentences ...string) {
	for _, sentence := range sentences {
		if sentence != "" {
			line(out, "  %s.", sentence)
		}
	}
}
