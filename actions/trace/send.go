package trace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/signalbox-console/signalbox/actions"
)

// The bounds of [Send].
const (
	MaxRequests = 1000
	// Rate is in requests a second.
	Rate = 50

	requestTimeout = 5 * time.Second
	// answerLength is how much of a body tells one answer from another.
	answerLength = 60
	// maxAnswers keeps answers that all differ, as with a request ID, from being listed one by one.
	maxAnswers = 12
)

// Answer counts the requests that got the same response.
type Answer struct {
	// Status is 0 if there was no response. Text then says why.
	Status int `json:"status"`
	// Text is the start of the body.
	Text  string `json:"text"`
	Count int    `json:"count"`
}

// Failed reports whether the request got no response, or a server's error.
func (a Answer) Failed() bool { return a.Status == 0 || a.Status >= http.StatusInternalServerError }

// CheckCount refuses a number of requests that is out of bounds.
func CheckCount(count int) error {
	if count < 0 || count > MaxRequests {
		return actions.BadInput("--send must be from 0 to %d", MaxRequests)
	}
	return nil
}

// Send makes a request count times, or until ctx ends, and lists the answers, the commonest first.
// It follows no redirect.
func Send(ctx context.Context, request *http.Request, count int) []Answer {
	// A connection that is kept would stay with the backend that it first reached.
	client := &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	answers, tick := make([]Answer, count), time.NewTicker(time.Second/Rate)
	defer tick.Stop()
	var sending sync.WaitGroup
	for i := 0; i < count && ctx.Err() == nil; i++ {
		sending.Go(func() {
			if answer := ask(client, request.Clone(ctx)); ctx.Err() == nil {
				answers[i] = answer
			}
		})
		<-tick.C
	}
	sending.Wait()
	return tally(answers)
}

func ask(client *http.Client, request *http.Request) Answer {
	response, err := client.Do(request)
	if err != nil {
		// The outer errors quote the URL, and the local port, which differs each time.
		if outer, is := errors.AsType[*url.Error](err); is {
			err = outer.Err
		}
		if outer, is := errors.AsType[*net.OpError](err); is {
			err = outer.Err
		}
		return Answer{Text: err.Error(), Count: 1}
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(io.LimitReader(response.Body, answerLength))
	return Answer{Status: response.StatusCode, Text: strings.Join(strings.Fields(strings.ToValidUTF8(string(body), "")), " "), Count: 1}
}

func tally(answers []Answer) []Answer {
	merge := func(answers []Answer) (merged []Answer) {
		for _, answer := range answers {
			if at := slices.IndexFunc(merged, func(a Answer) bool { return a.Status == answer.Status && a.Text == answer.Text }); at >= 0 {
				merged[at].Count += answer.Count
			} else if answer.Count > 0 {
				merged = append(merged, answer)
			}
		}
		slices.SortFunc(merged, func(a, b Answer) int {
			return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Status, b.Status), strings.Compare(a.Text, b.Text))
		})
		return merged
	}
	merged := merge(answers)
	if len(merged) <= maxAnswers {
		return merged
	}
	for i := range merged[maxAnswers:] {
		merged[maxAnswers+i].Text = "(others)"
	}
	return merge(merged)
}
