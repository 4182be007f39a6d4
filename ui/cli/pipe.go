package cli

import (
	"errors"
	"io"
	"syscall"
)

// pipe is output that is not a terminal. A closed reader, as in `signalbox … | head`,
// calls broken and is not an error. Any other error is kept for the exit status.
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
