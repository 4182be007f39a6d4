package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/report"
)

// format is the value of a flag with a fixed set of choices, such as -o.
type format struct {
	value   string
	allowed []string
}

const (
	formatJSON = "json"
	formatYAML = "yaml"
	formatWide = "wide"
)

func (f *format) String() string { return f.value }

func (f *format) Type() string { return strings.Join(f.allowed, "|") }

func (f *format) Set(value string) error {
	if !slices.Contains(f.allowed, value) {
		return fmt.Errorf("it must be one of %s", strings.Join(f.allowed, ", "))
	}
	f.value = value
	return nil
}

func (f *format) structured() bool { return f.value == formatJSON || f.value == formatYAML }

// encode writes a report. Neither encoder escapes every control character, so the
// result is made printable line by line.
func encode[Report report.ReleaseList | report.Trace | report.Result](f format, out io.Writer, content Report) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(content); err != nil {
		return fmt.Errorf("encode the report: %w", err)
	}
	text := printableLines(encoded.String())
	if f.value == formatYAML {
		converted, err := yaml.JSONToYAML([]byte(text))
		if err != nil {
			return fmt.Errorf("encode the report: %w", err)
		}
		text = "---\n" + string(converted)
	}
	_, err := io.WriteString(out, text)
	return err
}

func printableLines(text string) string {
	return strings.Join(each(strings.Split(text, "\n"), model.Printable), "\n")
}

// line prints one line. It replaces control characters, so that text from a cluster stays text.
func line(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, strings.TrimRight(model.Printable(fmt.Sprintf(format, args...)), " "))
}

// table prints rows in aligned columns.
func table(out io.Writer, rows [][]string) {
	for _, text := range align(rows) {
		line(out, "%s", text)
	}
}

func align(rows [][]string) []string {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, strings.Join(each(row, model.Printable), "\t"))
	}
	_ = columns.Flush()
	return slices.Collect(strings.Lines(aligned.String()))
}

// each converts every item of a list.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
