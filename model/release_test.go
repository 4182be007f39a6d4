package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/signalbox-console/signalbox/model"
)

func TestDualStackPodsCountOnce(t *testing.T) {
	s := newScene(model.OneShot)
	s.endpoints("cart-canary", "v6", 2)
	equal(t, "ready", s.look().Routes[0].Backends[1].Ready, model.Known(2))
}

func TestStepsKeepWhatWasSeen(t *testing.T) {
	s := newScene(model.Watch)
	for _, moment := range []struct {
		name string
		then func()
		want string
	}{
		{"joined late", func() {}, "done ? ?/?, current 40 2/2, pending ? ?/?"},
		{"restart", func() { s.weigh(0) }, "pending ? ?/?, pending ? ?/?, pending ? ?/?"},
		{"first step", func() { s.weigh(20) }, "current 20 2/2, pending ? ?/?, pending ? ?/?"},
		{"skewed weight", func() { s.weigh(39.5); s.scaleCanary(1, 2) }, "done 20 2/2, current 39.5 1/2, pending ? ?/?"},
		{"router reset first", func() { s.weigh(0) }, "pending ? ?/?, pending ? ?/?, pending ? ?/?"},
		{"rolled back", func() { s.stage(model.Failed); s.scaleCanary(0, 0) }, "done 20 2/2, failed 39.5 1/2, pending ? ?/?"},
		{"next run", func() { s.stage(model.Running); s.scaleCanary(3, 3); s.weigh(60) }, "done ? ?/?, done ? ?/?, current 60 3/3"},
		{"promoting", func() { s.stage(model.Promoting) }, "done ? ?/?, done ? ?/?, done 60 3/3"},
		{"promoted", func() { s.stage(model.Succeeded); s.weigh(0); s.scaleCanary(0, 0) }, "done ? ?/?, done ? ?/?, done 60 3/3"},
	} {
		moment.then()
		var steps []string
		for _, step := range s.after(time.Second).Steps {
			steps = append(steps, fmt.Sprint(step.State, " ", step.Share, " ", step.Canary.Fraction()))
		}
		equal(t, moment.name, strings.Join(steps, ", "), moment.want)
	}
}

func TestANewRevisionInheritsNoSteps(t *testing.T) {
	s := newScene(model.Watch)
	s.look()
	change(s, s.scaleCanary(0, 2), func(w *model.Workload) { w.Template.Digest = "new" })
	s.look()
	s.weigh(0)
	s.look()
	s.stage(model.Failed)
	equal(t, "the old revision's step", s.look().Steps[1].Share, model.Percent{})
}

func TestStepsOfAnUnseenFailureAreUnknown(t *testing.T) {
	s := newScene(model.OneShot)
	s.stage(model.Failed)
	equal(t, "state", s.look().Steps[0].State, model.StepUnknown)
}

func TestTimelineCatchesAFightBetweenSnapshots(t *testing.T) {
	s := newScene(model.Watch)
	s.look()
	s.service("cart", "cart")
	s.service("cart", "cart-primary")
	var lines []string
	for _, entry := range s.look().Timeline() {
		lines = append(lines, entry.Text)
	}
	equal(t, "timeline", lines, []string{
		"Service/cart selector app=cart → app=cart-primary",
		"Service/cart selector app=cart-primary → app=cart",
	})
}

func TestTimelineIsBoundedAndOldSnapshotsStand(t *testing.T) {
	s := newScene(model.Watch)
	s.look()
	var releases []*model.Release
	var printed []string
	for i := range 450 {
		s.weigh(float64(i % 7 * 10))
		r := s.after(time.Second)
		releases, printed = append(releases, r), append(printed, fmt.Sprint(r.Steps, len(r.Changes), r.Changes[0], r.Changes[len(r.Changes)-1]))
	}
	equal(t, "length", len(s.look().Changes), 200)
	equal(t, "newest", s.look().Timeline()[0].At, s.now)
	for i, r := range releases {
		equal(t, "old snapshot", fmt.Sprint(r.Steps, len(r.Changes), r.Changes[0], r.Changes[len(r.Changes)-1]), printed[i])
	}
}

func TestGuardGate(t *testing.T) {
	const more = model.GateTrafficIncrease
	for _, tc := range []struct {
		name  string
		gate  model.GateType
		given func(*scene)
		want  model.Outcome
	}{
		{"start needs no canary", model.GateRollout, func(s *scene) { s.scaleCanary(0, 0) }, model.Safe},
		{"start needs a stable pod", model.GateRollout, func(s *scene) { s.scaleStable(0, 4) }, model.Unsafe},
		{"enough for the next weight", more, func(s *scene) { s.scaleCanary(3, 4) }, model.Safe},
		{"too few for the next weight", more, func(s *scene) { s.scaleCanary(2, 4) }, model.Unsafe},
		{"small on purpose", more, func(s *scene) { s.scaleCanary(1, 1) }, model.Safe},
		{"scaled to zero", model.GatePromotion, func(s *scene) { s.scaleCanary(0, 0) }, model.Unsafe},
		{"endpoints overrule status", more, func(s *scene) { s.endpoints("cart-canary", "v4", 0) }, model.Unsafe},
		{"Service misses the pods", more, func(s *scene) { s.service("cart-canary", "typo"); s.endpoints("cart-canary", "v4", 0) }, model.Unsafe},
		{"Service is gone", more, func(s *scene) { s.remove(model.KindService, "cart-canary") }, model.Unsafe},
		{"pods need not be readable", more, func(s *scene) { s.source(model.KindPod, model.Forbidden) }, model.Safe},
	} {
		s := newScene(model.OneShot)
		tc.given(s)
		equal(t, tc.name, model.GuardGate(s.look(), tc.gate).Outcome, tc.want)
	}
}

func FuzzPrintable(f *testing.F) {
	for _, seed := range []string{"plain 世界", "\x1b[2J", "a\r\nb", "\u009b", "\x9b", "\u202egnp.exe", "\u2028"} {
		f.Add(seed)
	}
	unsafe := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) }
	f.Fuzz(func(t *testing.T, text string) {
		got := model.Printable(text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unsafe) {
			t.Errorf("Printable(%q) = %q", text, got)
		}
		if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
			equal(t, "clean text", got, text)
		}
	})
}
