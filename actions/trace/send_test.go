package trace_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/trace"
)

// serve starts a server whose answer is given each request's number, from 1.
func serve(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, number int)) (address string, got *atomic.Int32) {
	t.Helper()
	got = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { answer(w, r, int(got.Add(1))) }))
	t.Cleanup(server.Close)
	return server.URL, got
}

func TestSendTalliesAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(http.ResponseWriter, *http.Request, int)
		want   []trace.Answer
	}{
		"the commonest first": {func(w http.ResponseWriter, _ *http.Request, number int) {
			w.WriteHeader([]int{503, 200, 200, 200}[number-1])
			fmt.Fprint(w, []string{"v2", "v2", "v1", "v1"}[number-1])
		}, []trace.Answer{{Status: 200, Text: "v1", Count: 2}, {Status: 200, Text: "v2", Count: 1}, {Status: 503, Text: "v2", Count: 1}}},
		"the request as it was given": {func(w http.ResponseWriter, r *http.Request, _ int) {
			fmt.Fprintln(w, r.Method, r.Host, r.URL, "\n", r.Header.Get("Cookie"), "closes:", r.Close)
		}, []trace.Answer{{Status: 200, Text: "PUT shop.test /cart?token=hunter2 a=b closes: true", Count: 4}}},
		"a long body, cut within a character": {func(w http.ResponseWriter, _ *http.Request, number int) {
			fmt.Fprint(w, "a", strings.Repeat("é", 1000), number)
		}, []trace.Answer{{Status: 200, Text: "a" + strings.Repeat("é", 29), Count: 4}}},
		"a redirect is not followed": {func(w http.ResponseWriter, r *http.Request, _ int) {
			http.Redirect(w, r, "/next", http.StatusTemporaryRedirect)
		}, []trace.Answer{{Status: 307, Count: 4}}},
		"no response, and no URL in the error": {func(http.ResponseWriter, *http.Request, int) {
			panic(http.ErrAbortHandler)
		}, []trace.Answer{{Text: "EOF", Count: 4}}},
	} {
		t.Run(name, func(t *testing.T) {
			address, got := serve(t, c.answer)
			answers := trace.Send(t.Context(), newRequest(t, http.MethodPut, address+"/cart?token=hunter2", "Host: shop.test", "Cookie: a=b"), 4)
			if diff := cmp.Diff(c.want, answers); diff != "" || got.Load() != 4 {
				t.Errorf("after %d requests: %s", got.Load(), diff)
			}
		})
	}
}

func TestAnswersThatAllDifferAreSummedUp(t *testing.T) {
	address, _ := serve(t, func(w http.ResponseWriter, _ *http.Request, number int) { fmt.Fprint(w, "request ", number) })
	answers := trace.Send(t.Context(), newRequest(t, http.MethodGet, address), 16)
	if len(answers) != 13 || answers[0] != (trace.Answer{Status: 200, Text: "(others)", Count: 4}) {
		t.Errorf("want 4 others and 12 answers, got %v", answers)
	}
}

func TestSendEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	address, _ := serve(t, func(http.ResponseWriter, *http.Request, int) { cancel() })
	if answers := trace.Send(ctx, newRequest(t, http.MethodGet, address), trace.MaxRequests); len(answers) > 0 {
		t.Errorf("requests that were interrupted count as %v", answers)
	}
	address, got := serve(t, func(http.ResponseWriter, *http.Request, int) {})
	trace.Send(ctx, newRequest(t, http.MethodGet, address), 1)
	trace.Send(t.Context(), newRequest(t, http.MethodGet, address), 0)
	if got.Load() > 0 {
		t.Error("a request was sent after the end, or when none was asked for")
	}
}

func TestTheCountIsBounded(t *testing.T) {
	for count, refused := range map[int]bool{-1: true, 0: false, 1000: false, 1001: true} {
		if err := trace.CheckCount(count); errors.Is(err, actions.ErrBadInput) != refused {
			t.Errorf("%d: got %v", count, err)
		}
	}
}

func TestOnlyNoResponseOrAServersErrorIsAFailure(t *testing.T) {
	for status, want := range map[int]bool{0: true, 200: false, 302: false, 404: false, 500: true, 503: true} {
		if (trace.Answer{Status: status}).Failed() != want {
			t.Errorf("status %d: want failed to be %t", status, want)
		}
	}
}
