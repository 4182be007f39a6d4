package export

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// gaugeWriter writes gauges in Prometheus's text format. client_golang would build objects for each
// series, which on a large fleet is most of a scrape's time and all of an idle exporter's garbage.
// An error is left for Flush to return.
type gaugeWriter struct {
	*bufio.Writer
	name string
}

type label struct{ name, value string }

// begin starts the gauge that the next series belong to.
func (w *gaugeWriter) begin(name, help string) {
	w.name = name
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help)
}

// series needs at least one label.
func (w *gaugeWriter) series(value float64, labels ...label) {
	line, separator := append(w.AvailableBuffer(), w.name...), byte('{')
	for _, l := range labels {
		line = append(append(append(line, separator), l.name...), `="`...)
		line, separator = append(append(line, labelEscaper.Replace(l.value)...), '"'), ','
	}
	line = strconv.AppendFloat(append(line, "} "...), value, 'f', -1, 64)
	_, _ = w.Write(append(line, '\n'))
}

// seriesOf writes a series with the labels that name a release.
func (w *gaugeWriter) seriesOf(release model.Ref, value float64, more ...label) {
	labels := append(make([]label, 0, 5), label{"namespace", release.Namespace}, label{"release", release.Name}, label{"kind", release.Kind.Short()})
	w.series(value, append(labels, more...)...)
}
