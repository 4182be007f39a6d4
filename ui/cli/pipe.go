package cli

import (
	"errors"
	"io"
	"syscall"
)

// pipe is output that is not a terminal. A reader that has gone, as in
// `signalbox … | head`, is no failure. Any other is kept for the exit status.
type pipe struct {
	out     io.Writer
	broken  func()
	failure error
}

func (p *pipe) Write(text []byte) (int, error) {
	n, err := p.out.Write(text)
	if errors.Is(err, syscall.EPIPE) {
		p.broken()
		return len(text), nil
	}
	if err != nil {
		p.failure = err
	}
	return n, err
}
