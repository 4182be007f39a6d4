package ui

import (
	"context"
	"strings"

	"github.com/signalbox-console/signalbox/ui/text"
)

// Tracer says where a request would go. It uses the network, so it never runs on the goroutine that draws.
type Tracer interface {
	// Trace takes the arguments of `signalbox trace` as they were typed, and returns what that prints.
	Trace(ctx context.Context, arguments string) (string, error)
}

func openTrace(s state, arguments string) message {
	tracer := s.options.Tracer
	if tracer == nil {
		return warningMsg("A trace reads from a cluster; for a file, run `signalbox trace -f`")
	}
	// The heading leaves out the arguments, which may hold credentials.
	return pushMsg{&documentScreen{
		pager: pager{Pager: text.Pager{Style: styleTrace}}, heading: text.Bold.Line("Trace"), unmasked: true,
		fetch: func(ctx context.Context, _ Inspector, _ bool) (string, error) { return tracer.Trace(ctx, arguments) },
	}}
}

func styleTrace(content string) text.Line {
	switch label, _, _ := strings.Cut(content, ":"); {
	case label == "fails":
		return text.Bad.Line(content)
	case label == "unknown", label == "not checked":
		return text.Caution.Line(content)
	case strings.HasPrefix(content, "BACKEND "), strings.HasPrefix(content, "SENT "):
		return text.Faint.Line(content)
	default:
		return styleYAML(content)
	}
}
