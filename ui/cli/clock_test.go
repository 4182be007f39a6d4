package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/ui"
	"github.com/signalbox-console/signalbox/ui/server"
)

var _ ui.ClockedFeed = (*feed.Feed)(nil)

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// skewedServer makes the simulated cluster look ahead of this machine by skew. It shifts
// every time that leaves the cluster, and shifts back every time that is sent to it.
type skewedServer struct {
	sim  *demo.Cluster
	skew time.Duration
	// sent, if set, sees each write as the cluster gets it.
	sent func(request *http.Request, body []byte)
}

func shiftTimes(text []byte, by time.Duration) []byte {
	return timestamp.ReplaceAllFunc(text, func(match []byte) []byte {
		t, _ := time.Parse(time.RFC3339, string(match))
		// A fraction keeps its digits, which a MicroTime needs.
		return append([]byte(t.Add(by).Format("2006-01-02T15:04:05")), match[len("2006-01-02T15:04:05"):]...)
	})
}

func (s skewedServer) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		body = shiftTimes(body, -s.skew)
		if s.sent != nil {
			s.sent(request, body)
		}
		request = request.Clone(request.Context())
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, err := s.sim.Config().Transport.RoundTrip(request)
	if err == nil {
		response.Header.Set("Date", time.Now().Add(s.skew).UTC().Format(http.TimeFormat))
		response.Body = &shiftedBody{Closer: response.Body, lines: bufio.NewReader(response.Body), by: s.skew}
	}
	return response, err
}

// shiftedBody shifts line by line, so that it can carry a watch.
type shiftedBody struct {
	io.Closer
	lines   *bufio.Reader
	by      time.Duration
	pending bytes.Buffer
}

func (b *shiftedBody) Read(p []byte) (int, error) {
	if b.pending.Len() == 0 {
		line, err := b.lines.ReadBytes('\n')
		if len(line) == 0 {
			return 0, err
		}
		b.pending.Write(shiftTimes(line, b.by))
	}
	return b.pending.Read(p)
}

func eachSkew(t *testing.T, test func(*shell, skewedServer)) {
	t.Helper()
	for _, skew := range []time.Duration{0, time.Minute, -time.Minute} {
		t.Run(skew.String(), func(t *testing.T) {
			simulate(t, func(sh *shell) {
				skewed := skewedServer{sim: sh.sim, skew: skew}
				sh.intercept = skewed.RoundTrip
				test(sh, skewed)
			})
		})
	}
}

func TestAWrongClockNeitherRaisesNorHidesAStall(t *testing.T) {
	eachSkew(t, func(sh *shell, _ skewedServer) {
		stalled := func(command string) bool { return strings.Contains(sh.run(command).out, "stalled") }
		if err := sh.sim.SetImage("shop", "cart", "cart:3"); err != nil {
			sh.Fatal(err)
		}
		time.Sleep(15 * time.Second)
		if stalled("check") || stalled("check --for 5s") {
			sh.Error("a release that is moving was called stalled")
		}
		// Argo Rollouts' progress deadline is ten minutes.
		if err := sh.sim.SetRolloutImage("pay", "ledger", "ledger:never-ready"); err != nil {
			sh.Fatal(err)
		}
		time.Sleep(10*time.Minute - 20*time.Second)
		if stalled("check -n pay") {
			sh.Error("stalled before the progress deadline")
		}
		time.Sleep(40 * time.Second)
		if !stalled("check -n pay") {
			sh.Error("not stalled after the progress deadline:", sh.run("check -n pay").out)
		}
	})
}

func TestAWrongClockDoesNotMoveAnApprovalsExpiry(t *testing.T) {
	eachSkew(t, func(sh *shell, skewed skewedServer) {
		// The simulated Flagger cannot call the gate server, so the Canary stays at its hook.
		sh.settle(errors.Join(
			sh.sim.AddApp(demo.App{Namespace: "shop", Name: "pay"}),
			sh.sim.AddCanary(demo.Canary{Namespace: "shop", Name: "pay", Hooks: []demo.Hook{
				{Name: "ours", Type: demo.ConfirmRollout, URL: "http://signalbox-gate.signalbox/v1/confirm-rollout"},
			}}),
		))
		sh.settle(sh.sim.SetImage("shop", "pay", "pay:2"))
		approved := time.Now()
		sh.run("approve pay --yes --expires 10m")

		// The gate server's clock is as wrong the other way.
		skewed.skew = -skewed.skew
		cluster, err := kube.New(&rest.Config{Host: "http://cluster.invalid", Transport: skewed}, kube.Identity{}, feed.Resources())
		if err != nil {
			sh.Fatal(err)
		}
		gate := server.New(cluster, slog.New(slog.DiscardHandler))
		for _, tc := range []struct {
			after time.Duration
			want  int
		}{{10*time.Minute - 5*time.Second, http.StatusOK}, {10*time.Minute + 5*time.Second, http.StatusForbidden}} {
			time.Sleep(time.Until(approved.Add(tc.after)))
			reply, call := httptest.NewRecorder(), strings.NewReader(`{"name": "pay", "namespace": "shop"}`)
			gate.ServeHTTP(reply, httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/v1/confirm-rollout", call))
			if reply.Code != tc.want {
				sh.Errorf("after %s the gate answered %d, want %d: %s", tc.after, reply.Code, tc.want, reply.Body)
			}
		}
	})
}

func TestAWrongClockDoesNotMoveALease(t *testing.T) {
	eachSkew(t, func(sh *shell, skewed skewedServer) {
		var renewals atomic.Int32
		renewTime := regexp.MustCompile(`"renewTime":"([^"]+)"`)
		skewed.sent = func(_ *http.Request, body []byte) {
			if match := renewTime.FindSubmatch(body); match != nil {
				renewals.Add(1)
				if at, _ := time.Parse(time.RFC3339, string(match[1])); time.Since(at).Abs() > time.Second {
					sh.Errorf("at %s the Lease was renewed as of %s", time.Now(), at)
				}
			}
		}
		sh.intercept = skewed.RoundTrip
		sh.stdin = string(demo.Canary{Namespace: "shop", Name: "checkout"}.YAML())
		sh.expect("migrate -f - --yes --drain 1s", exitFine)
		if renewals.Load() == 0 {
			sh.Error("no Lease was written")
		}
	})
}
