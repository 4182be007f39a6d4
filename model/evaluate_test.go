package model_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/model"
)

func unexportedToo() cmp.Option { return cmp.Exporter(func(reflect.Type) bool { return true }) }

type evaluated struct {
	Release *model.Release
	History model.History
}

func (s *fixture) evaluate(past model.History, after time.Duration) evaluated {
	release, history := s.Evaluate(ref(model.KindCanary, s.app), past, s.now.Add(after))
	return evaluated{release, history}
}

// troubledRun leaves something in every part of the history, and one change still to be seen.
func troubledRun() (*fixture, model.History) {
	s := newFixture(model.Watch)
	var past model.History
	for i := range 6 {
		s.now = s.now.Add(time.Second)
		s.setWeightAs(float64(20+20*(i%2)), []string{"flagger", "helm"}[i%2])
		s.scaleCanary(0, 2)
		past = s.evaluate(past, 0).History
	}
	s.scaleStable(3, 4)
	return s, past
}

func TestEvaluationIsPure(t *testing.T) {
	s, past := troubledRun()
	twin, twinPast := troubledRun()
	want := twin.evaluate(twinPast, time.Second)

	first := s.evaluate(past, time.Second)
	s.evaluate(past, time.Hour)

	equal(t, "hazards", raisedBy(first.Release), []string{"critical empty-backend", "critical flapping"})
	equal(t, "the result, after another from the same history", first, want, unexportedToo())
	equal(t, "the result of the same inputs", s.evaluate(past, time.Second), want, unexportedToo())
	untouched, untouchedPast := troubledRun()
	equal(t, "the world", s.World, untouched.World, unexportedToo())
	equal(t, "the history", past, untouchedPast, unexportedToo())
}

func TestAPollReevaluatesOnlyIfItsAnswerChanged(t *testing.T) {
	s := newFixture(model.Watch)
	open := model.Poll[model.LoadtesterGates]{Source: model.Source{State: model.Live}, Value: model.LoadtesterGates{Confirm: model.GateOpen}}
	poll := func() *model.Release {
		s.SetPolled(ref(model.KindCanary, s.app), func(p *model.Polled) { p.Gates = open })
		return s.release()
	}
	equal(t, "before any poll", s.release().Polled.Gates.State, model.Syncing)
	first := poll()
	equal(t, "the answer", first.Polled.Gates, open)
	equal(t, "the same pointer after the same answer", poll() == first, true)

	s.remove(model.KindCanary, s.app)
	s.install(4, 2)
	equal(t, "a new release of that name", s.release().Polled, model.Polled{})
}
