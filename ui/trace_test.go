package ui

import (
	"context"
	"errors"
	"testing"
)

type tracerFunc func(arguments string) (string, error)

func (f tracerFunc) Trace(_ context.Context, arguments string) (string, error) { return f(arguments) }

func TestTraceFromTheConsole(t *testing.T) {
	const arguments = "shop.test/cart -H 'Authorization: hunter2'"
	h := start(t, synced(crashing()))
	h.keys(":", "trace "+arguments, "enter").sees("signalbox trace -f")

	var asked []string
	var failure error
	h.state.options.Tracer = tracerFunc(func(typed string) (string, error) {
		asked = append(asked, typed)
		return "Entry: IngressRoute/cart\nfails: \x1b[2Jevery weight is 0\n", failure
	})
	if h.keys(":", "trace "+arguments, "enter"); len(asked) > 0 {
		t.Error("the trace ran on the goroutine that draws")
	}
	h.settle().sees("Trace", "Entry: IngressRoute/cart", "every weight is 0").lacks("hunter2").lacks("\x1b[2J")
	if len(asked) != 1 || asked[0] != arguments {
		t.Errorf("want one trace of what was typed, got %q", asked)
	}
	h.keys("esc").lacks("IngressRoute/cart")

	failure = errors.New("the cluster is away")
	h.keys(":", "trace shop.test", "enter").settle().sees("the cluster is away")
}
