// Package load sends steady, bounded traffic to the lab's pods and counts what becomes of it.
package load

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/signalbox-console/signalbox/e2e/lab/node"
)

const (
	// Rate is the usual one, in requests a second.
	Rate = 200
	// MaxDuration ends a load that nobody stops, which bounds it to 120,000 requests.
	MaxDuration = 10 * time.Minute

	// On a starved machine a slow answer is still an answer.
	requestTimeout = time.Minute
	maxInFlight    = 256
)

// Report counts the requests that have completed.
type Report struct {
	Total, Failed int
	Failures      map[string]int // by cause, such as "502 Bad Gateway"
	Images        map[string]int // successes, by the image that answered
	Reached       map[string]int // successes and failures, by the image that answered
}

func (r Report) String() string {
	return fmt.Sprintf("%d of %d requests failed %v; answered by %v", r.Failed, r.Total, r.Failures, r.Images)
}

// Load is traffic in progress.
type Load struct {
	attacker *vegeta.Attacker
	done     chan struct{}

	mu     sync.Mutex
	report Report
}

// Start sends GET requests to url with the given Host header, whether or not earlier ones have been answered.
func Start(url, host string) *Load { return StartAt(Rate, url, host) }

// StartAt is Start at another rate, which is at most Rate.
func StartAt(rate int, url, host string) *Load {
	transport := &http.Transport{MaxIdleConnsPerHost: maxInFlight}
	l := &Load{
		attacker: vegeta.NewAttacker(vegeta.Client(&http.Client{Transport: transport, Timeout: requestTimeout}), vegeta.MaxWorkers(maxInFlight)),
		done:     make(chan struct{}),
		report:   Report{Failures: map[string]int{}, Images: map[string]int{}, Reached: map[string]int{}},
	}
	target := vegeta.NewStaticTargeter(vegeta.Target{Method: http.MethodGet, URL: url, Header: http.Header{"Host": {host}}})
	results := l.attacker.Attack(target, vegeta.Rate{Freq: min(rate, Rate), Per: time.Second}, MaxDuration, "")
	go func() {
		defer close(l.done)
		defer transport.CloseIdleConnections()
		for result := range results {
			l.count(result)
		}
	}()
	return l
}

func (l *Load) count(result *vegeta.Result) {
	var reply node.Reply
	fromPod := json.Unmarshal(result.Body, &reply) == nil && reply.Image != ""
	cause := result.Error
	switch {
	case cause != "":
	case result.Code != http.StatusOK:
		cause = strconv.Itoa(int(result.Code))
	case !fromPod:
		cause = "not a pod's reply"
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.report.Total++
	if fromPod {
		l.report.Reached[reply.Image]++
	}
	if cause != "" {
		l.report.Failed++
		l.report.Failures[cause]++
		return
	}
	l.report.Images[reply.Image]++
}

// Report returns the counts so far.
func (l *Load) Report() Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	report := l.report
	report.Failures, report.Images, report.Reached = maps.Clone(report.Failures), maps.Clone(report.Images), maps.Clone(report.Reached)
	return report
}

// Stop waits for the requests in flight and returns the final counts. It may be called again.
func (l *Load) Stop() Report {
	l.attacker.Stop()
	<-l.done
	return l.Report()
}
