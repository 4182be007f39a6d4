package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/actions"
)

func TestACountdownIsPrintedOnlyWhenItStarts(t *testing.T) {
	var out strings.Builder
	report := printProgress(&out, actions.Plan{Stages: []string{"Drain"}})
	const ready = "2 of 2 pods ready"
	for _, progress := range []actions.Progress{
		{Detail: ready, Left: time.Minute}, {Detail: ready, Left: 59 * time.Second},
		{Detail: "1 of 2 pods ready"},
		{Detail: ready, Left: time.Minute}, {Detail: ready, Left: time.Second}, {Detail: ready},
	} {
		report(progress)
	}

	const want = `[1/1] Drain
      2 of 2 pods ready; 1m left
      1 of 2 pods ready
      2 of 2 pods ready; 1m left
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}
