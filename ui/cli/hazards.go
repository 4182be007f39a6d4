package cli

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
)

// printFindings lists a release's hazards, and the data that it is missing.
func printFindings(out io.Writer, r *model.Release, now time.Time) {
	printFindingsOf(out, describeRelease(r.ID(), false), r, now)
}

func printFindingsOf(out io.Writer, name string, r *model.Release, now time.Time) {
	printHazards(out, name, r.Hazards, now)
	printGaps(out, name, r)
}

// printHazards takes "" for the hazards that belong to none.
func printHazards(out io.Writer, release string, hazards []model.Hazard, now time.Time) {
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
func printRecordedHazards(out io.Writer, recorded *recording.Recording, several bool) {
	for _, span := range recorded.Spans() {
		line(out, "%s %s in %s (%s), from %s for %s", span.Severity, span.Code, hazardOwner(describeRelease(span.Release, several), span.Hazard),
			span.Object, span.Start().UTC().Format(time.RFC3339), recorded.Length(span))
		printSentences(out, span.Message, span.Cause)
	}
}

func printGaps(out io.Writer, name string, r *model.Release) {
	for _, gap := range r.Unknown {
		line(out, "unknown in %s: %s", name, gap)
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

// describeRelease is "" for no release. Among several clusters it says which.
func describeRelease(id model.ID, several bool) string {
	switch {
	case id.IsZero():
		return ""
	case several:
		return id.Kind.Short() + " " + id.Path() + " of " + id.Context
	default:
		return id.Kind.Short() + " " + id.Path()
	}
}

func hazardOwner(release string, h model.Hazard) string {
	return cmp.Or(release, strings.TrimSuffix("namespace "+h.Object.Namespace+" of "+h.Context, " of "))
}

// whyUnlisted has a reason for each cluster that could not be seen at all.
func whyUnlisted(snapshot *model.Snapshot) []string {
	reasons, said := []string{snapshot.WhyUnlisted.String()}, map[string]bool{snapshot.WhyUnlisted.Context: true}
	for _, gap := range snapshot.Unknown {
		if !said[gap.Context] {
			reasons, said[gap.Context] = append(reasons, gap.String()), true
		}
	}
	return reasons
}

func printSentences(out io.Writer, sentences ...string) {
	for _, sentence := range sentences {
		if sentence != "" {
			line(out, "  %s.", sentence)
		}
	}
}
