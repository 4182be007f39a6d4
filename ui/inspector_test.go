package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// fakeInspector answers with what it was asked.
type fakeInspector struct {
	text string
	err  error
	// logs replaces the two lines that every log otherwise has.
	logs func(ctx context.Context, emit func(string))
}

func (f *fakeInspector) YAML(_ context.Context, object model.Ref, reveal bool) (string, error) {
	value := map[bool]string{false: "<masked>", true: "hunter2"}[reveal]
	return cmp.Or(f.text, fmt.Sprintf("metadata:\n  name: %s\nenv:\n- name: TOKEN\n  value: %s\n", object.Name, value)), f.err
}

func (f *fakeInspector) Diff(context.Context, model.Ref, model.Ref, bool) (string, error) {
	return "  containers:\n- - image: cart:1.8.2\n+ - image: cart:1.9.0\n", f.err
}

func (f *fakeInspector) Containers(context.Context, model.Ref) ([]string, error) {
	return []string{"app", "proxy"}, nil
}

func (f *fakeInspector) Logs(ctx context.Context, pod model.Ref, container string, previous bool, emit func(string)) error {
	if f.logs != nil {
		f.logs(ctx, emit)
		return nil
	}
	emit(fmt.Sprintf("%s %s previous=%t", pod.Name, container, previous))
	emit("\x1b[31mpanic:\x1b[0m\t" + strings.Repeat("long ", 20))
	return f.err
}

func TestLogsGoToTheWorstPod(t *testing.T) {
	h := start(t, synced(crashing())).keys("enter", "l").settle().sees("web-canary-5b7f9-001 app previous=false", "CrashLoopBackOff")
	h.keys("p").settle().sees("app previous=true").lacks("previous=false")
	h.keys("c").settle().sees("proxy previous=true")
	h.keys("esc", "oG", "l").settle().sees("web-primary-5b7f9-002 app")
}

func TestALogIsBoundedAndStaysPutWhileScrolledBack(t *testing.T) {
	h := start(t, synced(crashing()))
	more, stopped := make(chan int, 1), make(chan struct{})
	h.inspector.logs = func(ctx context.Context, emit func(string)) {
		defer close(stopped)
		for line := 1; ; {
			select {
			case last := <-more:
				for ; line <= last; line++ {
					emit(fmt.Sprintf("line %d.", line))
				}
			case <-ctx.Done():
				return
			}
		}
	}
	screen := h.keys("enter", "l").top().(*logScreen)
	write := func(last int) {
		more <- last
		for !strings.HasSuffix(screen.String(), fmt.Sprintf("line %d.\n", last)) {
			h.step()
		}
	}
	write(6000)
	h.sees("line 6000.", "following").keys("g").sees("line 1001.").keys("/line 5500.", "enter")
	write(7000)
	h.sees("line 5500.", "G to follow").keys("G").sees("line 7000.", "following")
	if screen.Len() != maxLogLines {
		t.Errorf("it keeps %d lines", screen.Len())
	}
	h.keys("esc")
	<-stopped
}

func TestValuesAreMaskedUntilAskedFor(t *testing.T) {
	h := start(t, fleet()).keys("enter", "y").settle().sees("name: cart", "<masked>")
	h.keys("v").settle().sees("hunter2", "values revealed")
	h.keys("v").lacks("hunter2").settle().sees("<masked>")

	late := h.keys("v").pending
	h.keys("v").settle().send(late()).lacks("hunter2")
	h.keys("v").settle().keys("esc", "y").settle().lacks("hunter2")
}

func TestSearchWrapsAround(t *testing.T) {
	h := start(t, fleet())
	h.inspector.text = "first (x)\n" + strings.Repeat("filler\n", 100) + "second (X)\n"
	h.keys("enter", "y").settle().keys("n").sees("Press / to search first")
	h.keys("/(x", "enter").sees("first", "match 1 of 2")
	h.keys("n").sees("second", "match 2 of 2").keys("n").sees("first").keys("N").sees("second")
	h.keys("/qv", "enter").sees("No line matches", "values masked")
}

func TestAFailedReadSaysWhy(t *testing.T) {
	h := start(t, fleet())
	h.inspector.err = errors.New("forbidden by RBAC")
	for _, key := range []string{"y", "d", "l"} {
		h.keys("enter", key).settle().sees("forbidden by RBAC").keys("esc")
	}
}

func TestAFileHasNothingToInspect(t *testing.T) {
	h := start(t, fleet())
	h.state.options.Inspector = nil
	for _, key := range []string{"y", "d", "l"} {
		h.keys("enter", key).sees("reads from a cluster, and this is a file")
	}
	h.demandPolls()
	h.lacks("per pod")
}

func TestTheChartKeepsEveryBlip(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		length := time.Duration(rapid.IntRange(2, 86400).Draw(rt, "seconds")) * time.Second
		at := now().Add(time.Duration(rapid.Int64Range(1, int64(length-time.Second)).Draw(rt, "at")))
		width := rapid.IntRange(10, maxChartCells).Draw(rt, "cells")
		for glyph, blip := range map[string]model.Readiness{"✗": ready(0, 300, 1), "▆": ready(299, 300, 1), " ": {}} {
			cells := sampleCells([]model.Sample{
				{At: now(), Canary: ready(300, 300, 1)},
				{At: at, Canary: blip},
				{At: at.Add(200 * time.Millisecond), Canary: ready(300, 300, 1)},
			}, length, width)
			plot := text.Theme{}.Paint([]text.Line{plotReady(cells, func(s model.Sample) model.Readiness { return s.Canary })})
			if !strings.Contains(plot, glyph) || strings.Trim(plot, glyph+"▇") != "" {
				rt.Fatalf("a blip of %q is drawn as %q", glyph, plot)
			}
		}
	})
}

func TestFleetColumnsStayTheSameDuringARun(t *testing.T) {
	busy := running("pay", "ledger", ready(120, 120, 60), ready(60, 60, 60))
	busy.Phase = "WaitingPromotion"
	for width := minWidth; width < 180; width++ {
		titles := func(r *model.Release) string {
			heading := strings.Split(start(t, synced(r)).resize(width, 24).View(), "\n")[2]
			before, _, _ := strings.Cut(heading, " W")
			return strings.Join(strings.Fields(before), " ")
		}
		if quiet, moving := titles(idle("ledger")), titles(busy); quiet != moving {
			t.Errorf("at %d columns, %q becomes %q", width, quiet, moving)
		}
	}
}
