package migrate_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/model"
)

var interleavings = flag.Int("interleavings", 100, "how many seeds TestNoWriteDoesHarm tries")

// Each seed picks a plan, and disturbs it with pod failures and restarts, neighbours on the
// same labels, scaling, new images, kills, stalls and a second operator. A fault may come
// between any two looks at the cluster, and after any write. It never comes between a
// guard's last read and its write: no client can close that gap.
func TestNoWriteDoesHarm(t *testing.T) {
	kube.DiscardLogs()
	for seed := range uint64(*interleavings) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				(&interleaving{fixture: newFixture(t), random: rand.New(rand.NewPCG(seed, 0))}).run()
			})
		})
	}
}

// interleaving is one seed's run.
type interleaving struct {
	*fixture
	random *rand.Rand
	// faults is how many are still to come.
	faults int
	// failAfterStage is the stage at whose end the youngest pods fail, once. Chance alone seldom
	// finds the moment between seeing them ready and switching to them.
	failAfterStage int
	// manifest is nil for an eject. serving is the workload that has the traffic at the start.
	manifest []byte
	serving  model.Ref
	// size is how many pods that workload has been given, and selector what the owner gave the Service.
	size     int
	selector map[string]string
	// running is the process that the faults strike.
	running *process
	log     []string
}

func (s *interleaving) run() {
	s.deploy()
	for range s.random.IntN(2) {
		s.addNeighbour()
		time.Sleep(podStartup)
	}
	s.faults, s.failAfterStage = 1+s.random.IntN(4), s.random.IntN(12)
	undo := false
	for tries := 0; ; tries++ {
		err := s.attempt(undo)
		if err == nil {
			break
		}
		if tries > 8 {
			s.fatalf("it never finished")
		}
		s.heal(tries > 0)
		undo = s.undoing() || (s.unfinished() != nil && s.random.IntN(2) == 0)
	}
	s.heal(true)
	if empty := s.look().empty(); len(empty) > 0 || s.unfinished() != nil {
		s.fatalf("it finished with %v empty, and %v left", empty, s.unfinished())
	}
}

func (s *interleaving) deploy() {
	s.serving, s.size, s.selector = model.Ref{Kind: model.KindDeployment, Name: app}, 2, map[string]string{"app": app}
	managed := model.Ref{Kind: model.KindDeployment, Name: app + "-primary"}
	strategies := []demo.Strategy{demo.NoRouter, demo.ByServices, demo.Traefik, demo.IstioSubsets, demo.BlueGreen}
	if pick := s.random.IntN(2 * len(strategies)); pick < len(strategies) {
		rollout := demo.Rollout{Strategy: strategies[pick], WorkloadRef: s.random.IntN(2) == 0, Image: released}
		s.manifest, managed = s.deployForRollout(rollout), model.Ref{Kind: model.KindRollout, Name: app}
		s.logf("a Rollout: %+v", rollout)
	} else {
		s.manifest = s.deployForCanary()
		// The Service tells the app from a worker, and the Deployment's selector does not.
		s.patch(deployments(), "kubectl", `spec: {template: {metadata: {labels: {role: web}}}}`)
		s.ok(s.sim.SetImage(namespace, app, released))
		time.Sleep(4 * podStartup)
		s.patch(services(), "kubectl", `spec: {selector: {role: web}}`)
		s.selector["role"] = "web"
	}
	if s.random.IntN(2) == 0 {
		s.ok(move(s.Context(), s.admin, s.manifest, quick(), nil))
		s.manifest, s.serving = nil, managed
	}
}

func (s *interleaving) fatalf(format string, args ...any) {
	s.Fatalf("%s:\n%s", fmt.Sprintf(format, args...), strings.Join(s.log, "\n"))
}

func (s *interleaving) logf(format string, args ...any) {
	s.log = append(s.log, fmt.Sprintf(format, args...))
}

func (s *interleaving) unfinished() *model.Release {
	for _, release := range s.fleet() {
		if release.Kind == model.KindMigration {
			return release
		}
	}
	return nil
}

func (s *interleaving) undoing() bool {
	migration := s.unfinished()
	return migration != nil && migration.Phase == "Undoing"
}

// process is one life of signalbox.
type process struct {
	kill func()
	dead atomic.Bool
	// awake is taken for as long as the process is suspended.
	awake chan struct{}
	// holder is the name under which it took the Lease.
	holder atomic.Value
}

func (s *interleaving) attempt(undo bool) (err error) {
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	p, outer := &process{awake: make(chan struct{}, 1)}, s.running
	p.kill = func() {
		p.dead.Store(true)
		cancel()
	}
	s.running = p
	s.logf("started: eject %t, undo %t", s.manifest == nil, undo)
	defer func() {
		s.running = outer
		s.logf("ended: %v", err)
	}()
	options := quick()
	options.Undo = undo
	cluster := s.connect(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		return s.tap(p, request, next)
	})
	return move(ctx, cluster, s.manifest, options, func(progress actions.Progress) {
		switch {
		case !progress.Done:
			s.perhapsFault(60)
		case progress.Stage == s.failAfterStage:
			s.failYoungestPods()
		default:
			s.perhapsFault(6)
		}
	})
}

// tap judges each write by the cluster before and after it.
func (s *interleaving) tap(p *process, request *http.Request, next http.RoundTripper) (*http.Response, error) {
	p.awake <- struct{}{}
	<-p.awake
	path := request.URL.Path
	switch {
	case p.dead.Load():
		return nil, errors.New("killed")
	case request.Method == http.MethodGet || request.URL.Query().Has("dryRun") || strings.Contains(path, "/selfsubject"):
		return next.RoundTrip(request)
	case strings.Contains(path, "/leases"):
		response, err := next.RoundTrip(request)
		if err == nil && response.StatusCode < http.StatusMultipleChoices && p.holder.Load() == nil {
			p.holder.Store(s.leaseHolder())
		}
		return response, err
	}
	if holder := s.leaseHolder(); holder == "" || p.holder.Load() != holder {
		s.Errorf("%s %s came while %q held the Lease:\n%s", request.Method, path, holder, strings.Join(s.log, "\n"))
	}
	if strings.Contains(path, "/configmaps") || strings.Contains(path, "/events") {
		return next.RoundTrip(request)
	}
	before := s.look()
	response, err := next.RoundTrip(request)
	s.logf("%s %s", request.Method, path)
	if harm := s.harmDone(path, before, s.look()); harm != "" {
		s.Errorf("the last write %s:\n%s", harm, strings.Join(s.log, "\n"))
	}
	s.perhapsFault(6)
	return response, err
}
