package model_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

func (s *fixture) entered() {
	split := rule(to(s.primary(), 60), to(s.canary(), 40))
	split.Entries = []model.Entry{{Object: ref("Entry", "shop")}}
	s.route(split)
}

func (s *fixture) cutOff(severity model.Severity) {
	split := rule(to(s.primary(), 60), to(s.canary(), 40))
	split.NoEntry = model.Fault{Severity: severity, Cause: "Nothing names it"}
	s.route(split)
}

func hazardsOf(r *model.Release) (hazards []string) {
	for _, h := range r.Hazards {
		hazards = append(hazards, fmt.Sprint(h.Severity, " ", h.Code, " ", h.Object))
	}
	return hazards
}

func TestNoEntry(t *testing.T) {
	during := func(lifecycle model.Lifecycle) func(*fixture) {
		return func(s *fixture) { s.lifecycle(lifecycle); s.cutOff("") }
	}
	testHazard(t, model.NoEntry, 30*time.Second, []hazardCase{
		{"it never had one", during(model.Running), []string{"warning Router/cart"}},
		{"its Gateway rejects it", func(s *fixture) { s.cutOff(model.Critical) }, []string{"critical Router/cart"}},
		{"it has one", (*fixture).entered, nil},
		{"entries are not checked", func(*fixture) {}, nil},
		{"it is being set up", during(model.Initializing), nil},
		{"it is being deleted", during(model.Terminating), nil},
	})
}

func TestNoEntryIsCriticalOnlyAfterAnEntryWasSeen(t *testing.T) {
	s := newFixture(model.Watch)
	s.release()
	s.cutOff("")
	s.release()
	equal(t, "while a proxy may yet pick it up", hazardsOf(s.after(10*time.Second)), nil)
	equal(t, "never seen with one", hazardsOf(s.after(time.Hour)), []string{"warning no-entry Router/cart"})

	s.entered()
	equal(t, "with an entry", hazardsOf(s.release()), nil)
	s.cutOff("")
	equal(t, "within the grace", hazardsOf(s.release()), nil)
	lost := s.after(model.Grace)
	equal(t, "once it is lost", hazardsOf(lost), []string{"critical no-entry Router/cart"})
	equal(t, "state", lost.State, model.StateHarming)

	s.setWeight(40)
	equal(t, "once entries can no longer be read", hazardsOf(s.after(time.Minute)), nil)
}
