package export

import (
	"bufio"
	"bytes"
	"math"
	"testing"
	"unicode/utf8"

	"github.com/prometheus/common/expfmt"
	prom "github.com/prometheus/common/model"
)

func FuzzPrometheusReadsBackASeries(f *testing.F) {
	f.Add("cart", 0.5)
	f.Add("a\"} 1\nforged{b=\"\\", float64(math.MaxUint32))
	f.Add("", math.Inf(1))
	f.Add("é\t\\n", 1e-9)
	f.Fuzz(func(t *testing.T, text string, value float64) {
		if !utf8.ValidString(text) || math.IsNaN(value) {
			t.Skip("the API server serves neither")
		}
		var written bytes.Buffer
		w := &gaugeWriter{Writer: bufio.NewWriterSize(&written, 16)}
		w.begin("pods", "Pods.")
		w.series(value, label{"first", text}, label{"second", "b"})
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		parser := expfmt.NewTextParser(prom.LegacyValidation)
		families, err := parser.TextToMetricFamilies(bytes.NewReader(written.Bytes()))
		series := families["pods"].GetMetric()
		if err != nil || len(families) != 1 || len(series) != 1 || series[0].GetLabel()[0].GetValue() != text || series[0].GetGauge().GetValue() != value {
			t.Errorf("read %v, %v from:\n%s", families, err, &written)
		}
	})
}
