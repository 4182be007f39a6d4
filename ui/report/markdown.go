package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
)

// timeLayout has milliseconds, because the order of events within a second matters.
const timeLayout = "2006-01-02 15:04:05.000"

// WriteTimeline writes all that a recording knows of a release as Markdown.
func WriteTimeline(out io.Writer, r *recording.Recording, id model.ID) error {
	return WriteTimelineSince(out, r, id, time.Time{})
}

// WriteTimelineSince leaves out what was over before a time.
func WriteTimelineSince(out io.Writer, r *recording.Recording, id model.ID, since time.Time) error {
	release := r.WithFullTimeline(id)
	if release == nil {
		return fmt.Errorf("%s %s was not recorded", id.Kind.Short(), id.Path())
	}
	var doc strings.Builder
	fmt.Fprintf(&doc, "# %s\n\n", escape(id.Kind.Short()+" "+id.Path()))
	for _, fact := range [][2]string{
		{"Context", cmp.Or(id.Context, r.Context)},
		{"Image", release.ImageChange()},
		{"Revision", release.Revision()},
		{"Origin", release.Origin.String()},
		{"Last seen", fmt.Sprintf("%s, %s", release.State, release.Summary)},
	} {
		if fact[1] != "" {
			fmt.Fprintf(&doc, "- %s: %s\n", fact[0], escape(fact[1]))
		}
	}
	if !since.IsZero() {
		fmt.Fprintf(&doc, "- Since: %s UTC\n", stamp(since))
	}
	fmt.Fprintf(&doc, "- Until: %s UTC\n", stamp(r.End()))
	if r.CutShort() {
		doc.WriteString("- The recording was cut short there.\n")
	}

	var hazards, entries [][]string
	for _, span := range r.Spans() {
		if span.Release == id && (span.Until.IsZero() || !span.Until.Before(since)) {
			hazards = append(hazards, []string{
				stamp(span.Start()), r.Length(span), escape(string(span.Severity)), escape(string(span.Code)), escape(span.Message), escape(span.Cause),
			})
		}
	}
	for _, entry := range slices.Backward(release.Timeline()) {
		if entry.At.Before(since) {
			continue
		}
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

func writeTable(doc *strings.Builder, title string, heading []string, rows [][]string) {
	fmt.Fprintf(doc, "\n## %s\n\n", title)
	if len(rows) == 0 {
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
