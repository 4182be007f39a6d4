package cli

import (
	"errors"
	"io"
	"syscall"
)

// pipe is output that reports when its reader has gone, as in `signalbox … | head`.
type pipe struct {
	out    io.Writer
	broken func()
}

func (p pipe) Write(text []byte) (int, error) {
	n, err := p.out.Write(text)
	if errors.Is(err, syscall.EPIPE) {
		p.broken()
	}
	return n, err
}
