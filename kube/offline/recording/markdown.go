package recording

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// timeLayout has milliseconds, because the order within a second is the story.
const timeLayout = "2006-01-02 15:04:05.000"

// WriteTimeline writes all that the recording knows of a release as Markdown.
func (r *Recording) WriteTimeline(out io.Writer, ref model.ID) error {
	release := r.wholePast(ref)
	if release == nil {
		return fmt.Errorf("%s %s was not recorded", ref.Kind.Short(), ref.Path())
	}
	var doc strings.Builder
	fmt.Fprintf(&doc, "# %s\n\n", escape(ref.Kind.Short()+" "+ref.Path()))
	for _, fact := range [][2]string{
		{"Context", r.Context},
		{"Image", release.ImageChange()},
		{"Revision", release.Revision()},
		{"Last seen", fmt.Sprintf("%s, %s", release.State, release.Summary)},
	} {
		if fact[1] != "" {
			fmt.Fprintf(&doc, "- %s: %s\n", fact[0], escape(fact[1]))
		}
	}
	if fmt.Fprintf(&doc, "- Until: %s UTC\n", stamp(r.end)); r.cutShort {
		doc.WriteString("- The recording was cut short there.\n")
	}

	var hazards, entries [][]string
	for _, span := range r.Spans() {
		if span.Release == ref {
			hazards = append(hazards, []string{
				stamp(span.Start()), r.Length(span), escape(string(span.Severity)), escape(string(span.Code)), escape(span.Message), escape(span.Cause),
			})
		}
	}
	for _, entry := range slices.Backward(release.Timeline()) {
		text := escape(entry.Text)
		if entry.Warning {
			text = "**Warning:** " + text
		}
		entries = append(entries, []string{stamp(entry.At), text, escape(entry.Writer)})
	}
	writeTable(&doc, "Hazards", []string{"Start (UTC)", "Length", "Severity", "Code", "What", "Cause"}, hazards)
	writeTable(&doc, "Timeline", []string{"Time (UTC)", "What", "By"}, entries)
	_, err := io.WriteString(out, doc.String())
	return err
}

// Length is how long a hazard lasted, as in "4.2s" or "at least 3m0s".
func (r *Recording) Length(span model.HazardSpan) string {
	const precision = 100 * time.Millisecond
	if span.Until.IsZero() {
		return "at least " + r.end.Sub(span.Start()).Round(precision).String()
	}
	return span.Until.Sub(span.Start()).Round(precision).String()
}

// wholePast is the release as last seen, with the changes and Events that had
// dropped off its timeline by then.
func (r *Recording) wholePast(ref model.ID) *model.Release {
	var (
		last    *model.Release
		changes []model.Change
		events  []*model.Event
	)
	before, places := &model.Release{}, map[model.Ref]int{}
	for _, f := range r.frames {
		release := f.Find(ref)
		if release == nil {
			continue
		}
		_, added := difference(before.Changes, release.Changes)
		changes = append(changes, added...)
		for _, event := range release.Events {
			if at, known := places[event.Ref]; known {
				events[at] = event
			} else {
				places[event.Ref], events = len(events), append(events, event)
			}
		}
		before, last = release, release
	}
	if last == nil {
		return nil
	}
	whole := *last
	whole.Changes, whole.Events = changes, events
	return &whole
}

func writeTable(doc *strings.Builder, title string, heading []string, rows [][]string) {
	if fmt.Fprintf(doc, "\n## %s\n\n", title); len(rows) == 0 {
		doc.WriteString("None seen.\n")
		return
	}
	for _, row := range slices.Concat([][]string{heading, slices.Repeat([]string{"---"}, len(heading))}, rows) {
		fmt.Fprintf(doc, "| %s |\n", strings.Join(row, " | "))
	}
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return "?"
	}
	return t.UTC().Format(timeLayout)
}

// escape keeps text from a cluster from becoming markup, HTML, a link or another cell.
func escape(text string) string {
	var escaped strings.Builder
	for _, r := range model.Printable(text) {
		if strings.ContainsRune("\\`*_[]<>|~&#$@", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return strings.NewReplacer("://", `\://`, "www.", `www\.`).Replace(escaped.String())
}
