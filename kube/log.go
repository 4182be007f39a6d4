package kube

import (
	"io"
	"log/slog"

	"k8s.io/klog/v2"

	"github.com/signalbox-console/signalbox/kube/decode"
)

// DiscardLogs keeps signalbox's and client-go's log off the terminal, for the whole process.
func DiscardLogs() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) }

// LogTo sends that log to out. It leaves out client-go's verbose levels, which print
// headers and bodies, and masks what a URL can hold of a credential.
func LogTo(out io.Writer) {
	mask := func(_ []string, attr slog.Attr) slog.Attr {
		if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
			return slog.String(attr.Key, decode.Message(attr.Value.String()))
		}
		return attr
	}
	klog.SetSlogLogger(slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{ReplaceAttr: mask})))
}
