package ui

import (
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestTheReleaseScreenShowsThePreviewService(t *testing.T) {
	r := running("shop", "web", ready(3, 3, 3), ready(2, 2, 0))
	r.Preview = &model.Backend{Name: "web-preview", Object: r.Sibling(model.KindService, "web-preview"), Share: model.Known(0.0), Readiness: ready(1, 2, 0)}
	start(t, synced(r)).keys("enter").sees("Service/web-preview · preview", "web-preview", "1/2")
}
