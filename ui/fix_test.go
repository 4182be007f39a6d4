package ui

import (
	"context"
	"testing"

	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

func TestTheFixKeyPlansTheHazardThatIsShown(t *testing.T) {
	r := crashing()
	r.Hazards = []model.Hazard{{Code: model.EmptyBackend, Severity: model.Critical}}
	start(t, synced(r)).lacks("f fix").keys("f").sees("no repair")

	r.Hazards[0].Repair = &model.Repair{Kind: model.ScaleUp}
	r.Samples = []model.Sample{{Stable: model.Readiness{Desired: model.Known(4)}}, {Stable: model.Readiness{Desired: model.Known(0)}}}
	got := start(t, synced(r)).sees("f fix").keys("f").settle().operator.request
	if got.Verb != verb.Fix || got.Hazard != model.EmptyBackend || got.SeenReplicas != 4 {
		t.Errorf("got %+v", got)
	}
}

func TestTheControllerLogIsNarrowedToTheRelease(t *testing.T) {
	r := crashing()
	r.Controller = &model.Controller{Meta: model.Meta{Ref: model.Ref{Kind: model.KindController, Namespace: "flagger", Name: "flagger"}}}
	r.Hazards = []model.Hazard{{Code: model.Stalled, Severity: model.Warning, InControllerLog: true}}
	h := start(t, synced(r))
	h.inspector.logs = func(_ context.Context, emit func(string)) {
		emit("Halt " + r.Name + "." + r.Namespace)
		emit("Advance other." + r.Namespace)
	}
	h.keys("enter", "L").settle().sees("Controller/flagger", "Halt").lacks("Advance")
}

func TestWhichLinesAreAboutARelease(t *testing.T) {
	about := isAbout(model.Ref{Namespace: "shop", Name: "cart"})
	for line, want := range map[string]bool{
		`{"level":"info","msg":"Advance","canary":"cart.shop"}`:        true,
		`cart-primary.shop not ready: waiting for rollout to finish`:   true,
		`level=error msg="no template" namespace=shop rollout=cart`:    true,
		`{"msg":"no template","namespace":"shop","rollout":"cart"}`:    true,
		`level=info msg="syncing shop/cart"`:                           true,
		`{"canary":"my-cart.shop"} {"canary":"cart.shop-eu"}`:          false,
		`namespace=shop rollout=cart-v2`:                               false,
		`namespace=shopping rollout=cart`:                              false,
		`level=info msg="syncing shop/cart.v2" namespace=shop name=ca`: false,
	} {
		if about(line) != want {
			t.Errorf("want %t for %s", want, line)
		}
	}
}
