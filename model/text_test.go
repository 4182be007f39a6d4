package model_test

import (
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

func TestADurationIsShownAsGiven(t *testing.T) {
	for _, given := range []string{"0s", "500ms", "1.5s", "45s", "90s", "5m", "90m", "2h", "48h", "1h0m30s"} {
		d, err := time.ParseDuration(given)
		if shown := model.Duration(d); err != nil || shown != given {
			t.Errorf("%s is shown as %s (%v)", given, shown, err)
		}
	}
}
