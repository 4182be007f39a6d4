package kube

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"
)

// clockTolerance keeps the offset from following every Date header, which would make
// time jitter: API servers differ a little from each other.
const clockTolerance = time.Second

// Now is the API server's time. Use it to compare with or write any time in an object,
// since this machine's clock may be wrong. It is the local time until the first response.
func (c *Cluster) Now() time.Time { return c.ServerTime(time.Now()) }

// ServerTime converts a reading of this machine's clock to the API server's.
func (c *Cluster) ServerTime(local time.Time) time.Time { return local.Add(c.clock.offset()) }

// serverClock tracks how far the API server's clock is ahead of this machine's.
type serverClock struct{ nanoseconds atomic.Int64 }

func (c *serverClock) offset() time.Duration { return time.Duration(c.nanoseconds.Load()) }

// observe takes the Date header of a response that has just arrived.
func (c *serverClock) observe(header http.Header, sent time.Time) {
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return
	}
	// The server read its clock between sent and now, and rounded down to a second.
	least, most := time.Until(date), date.Add(time.Second).Sub(sent)
	if offset := c.offset(); offset < least-clockTolerance || offset > most+clockTolerance {
		c.nanoseconds.Store(int64((least + most) / 2))
	}
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
