package migrate_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/model"
)

var interleavings = flag.Int("interleavings", 100, "how many seeds TestNoWriteEmptiesARoutedBackend tries")

// Each seed picks a plan, and strikes it with pod failures, pod restarts, kills of
// signalbox and delays that move the controllers' ticks. A fault may come between any
// two looks at the cluster, and after any write. It never comes between a guard's last
// read and its write: no client can close that gap.
func TestNoWriteEmptiesARoutedBackend(t *testing.T) {
	kube.Silence()
	for seed := range uint64(*interleavings) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				(&storm{fixture: newFixture(t), random: rand.New(rand.NewPCG(seed, 0))}).run()
			})
		})
	}
}

// storm is one seed's run.
type storm struct {
	*fixture
	random *rand.Rand
	// faults is how many are still to come.
	faults int
	// ambush is the stage at whose end the youngest pods fail, once. Chance alone seldom
	// finds the moment between seeing them ready and switching to them.
	ambush int
	kill   func()
	story  []string
}

func (s *storm) run() {
	var manifest []byte
	strategies := []demo.Strategy{demo.NoRouter, demo.ByServices, demo.Traefik, demo.IstioSubsets, demo.BlueGreen}
	if pick := s.random.IntN(2 * len(strategies)); pick < len(strategies) {
		manifest = s.deployForRollout(demo.Rollout{Strategy: strategies[pick], WorkloadRef: s.random.IntN(2) == 0})
	} else {
		manifest = s.deployForCanary()
	}
	managed := s.random.IntN(2) == 0
	if managed {
		s.ok(move(s.Context(), s.admin, manifest, quick(), nil))
		manifest = nil
	}

	s.faults, s.ambush = 1+s.random.IntN(3), s.random.IntN(8)
	options := quick()
	for tries := 0; ; tries++ {
		err := s.attempt(manifest, options.Undo)
		s.tell("ended: %v", err)
		if err == nil {
			break
		}
		if tries > 6 {
			s.Fatalf("it never finished:\n%s", strings.Join(s.story, "\n"))
		}
		s.heal()
		options.Undo = s.undoing() || (s.unfinished() != nil && s.random.IntN(2) == 0)
	}
	if s.heal(); len(s.emptyBackends()) > 0 || s.unfinished() != nil {
		s.Errorf("it finished with %v empty, and %v left:\n%s", s.emptyBackends(), s.unfinished(), strings.Join(s.story, "\n"))
	}
}

func (s *storm) tell(format string, args ...any) {
	s.story = append(s.story, fmt.Sprintf(format, args...))
}

func (s *storm) unfinished() *model.Release {
	for _, release := range s.fleet() {
		if release.Kind == model.KindMigration {
			return release
		}
	}
	return nil
}

func (s *storm) undoing() bool {
	migration := s.unfinished()
	return migration != nil && migration.Phase == "Undoing"
}

// attempt is one life of the signalbox process.
func (s *storm) attempt(manifest []byte, undo bool) error {
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	var dead atomic.Bool
	s.kill = func() {
		dead.Store(true)
		cancel()
	}
	cluster := s.connect(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if dead.Load() {
			return nil, errors.New("killed")
		}
		if !movesTraffic(request) {
			return next.RoundTrip(request)
		}
		before := s.emptyBackends()
		response, err := next.RoundTrip(request)
		s.tell("%s %s", request.Method, request.URL.Path)
		for _, backend := range s.emptyBackends() {
			if len(before) == 0 {
				s.Errorf("the last write left %s without ready pods:\n%s", backend, strings.Join(s.story, "\n"))
			}
		}
		s.perhapsStrike(6)
		return response, err
	})
	options := quick()
	options.Undo = undo
	s.tell("started: eject %t, undo %t", manifest == nil, undo)
	return move(ctx, cluster, manifest, options, func(progress actions.Progress) {
		switch {
		case !progress.Done:
			s.perhapsStrike(60)
		case progress.Stage == s.ambush:
			s.springAmbush()
		default:
			s.perhapsStrike(6)
		}
	})
}

func movesTraffic(request *http.Request) bool {
	return request.Method != http.MethodGet && request.URL.Query().Get("dryRun") == "" &&
		!slices.ContainsFunc([]string{"/leases", "/configmaps", "/events", "/selfsubject"},
			func(part string) bool { return strings.Contains(request.URL.Path, part) })
}

func (s *storm) perhapsStrike(odds int) {
	if s.faults == 0 || s.random.IntN(odds) != 0 {
		return
	}
	s.faults--
	pods := s.pods()
	if len(pods) == 0 {
		return
	}
	victim, crew := crewOf(pods[s.random.IntN(len(pods))], pods)
	switch s.random.IntN(6) {
	case 0, 1:
		s.tell("the pods of %s fail", victim)
		s.fail(crew)
	case 2:
		s.tell("one pod of %s fails", victim)
		s.fail(crew[:1])
	case 3:
		s.tell("the pods of %s restart", victim)
		s.replace(crew)
	case 4:
		s.tell("signalbox is killed")
		s.kill()
	default:
		delay := time.Duration(s.random.Int64N(int64(podStartup)))
		s.tell("signalbox stalls for %s", delay)
		time.Sleep(delay)
	}
	settle()
}

func (s *storm) springAmbush() {
	s.ambush = -1
	if pods := s.pods(); len(pods) > 0 {
		youngest := slices.MaxFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		victim, crew := crewOf(youngest, pods)
		s.tell("the youngest pods, of %s, fail", victim)
		s.fail(crew)
		settle()
	}
}

// crewOf picks the pods that have the same owner as one of them.
func crewOf(member corev1.Pod, pods []corev1.Pod) (owner string, crew []corev1.Pod) {
	owner = metav1.GetControllerOf(&member).Name
	return owner, slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return metav1.GetControllerOf(&pod).Name != owner })
}

// settle returns once the simulated controllers have nothing left to do at this instant.
func settle() { time.Sleep(time.Nanosecond) }

func (s *storm) pods() []corev1.Pod {
	pods, err := s.admin.Typed.CoreV1().Pods(namespace).List(s.Context(), metav1.ListOptions{})
	s.ok(err)
	return pods.Items
}

func isReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (s *storm) fail(pods []corev1.Pod) {
	for _, pod := range slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !isReady(pod) }) {
		for i := range pod.Status.Conditions {
			if pod.Status.Conditions[i].Type == corev1.PodReady {
				pod.Status.Conditions[i].Status = corev1.ConditionFalse
			}
		}
		pod.ResourceVersion = ""
		_, err := s.admin.Typed.CoreV1().Pods(namespace).UpdateStatus(s.Context(), &pod, metav1.UpdateOptions{})
		s.ok(ignoreGone(err))
	}
}

func (s *storm) replace(pods []corev1.Pod) {
	for _, pod := range pods {
		s.ok(ignoreGone(s.admin.Typed.CoreV1().Pods(namespace).Delete(s.Context(), pod.Name, metav1.DeleteOptions{})))
	}
}

func (s *storm) heal() {
	s.replace(slices.DeleteFunc(s.pods(), isReady))
	time.Sleep(podStartup)
}

// emptyBackends is the oracle. It reads routers, Services and pods for itself, and
// shares no code with the engine.
func (s *storm) emptyBackends() (empty []string) {
	settle()
	pods := slices.DeleteFunc(s.pods(), func(pod corev1.Pod) bool { return !isReady(pod) })
	for name, subset := range s.routed() {
		service, err := s.admin.Typed.CoreV1().Services(namespace).Get(s.Context(), name, metav1.GetOptions{})
		if err != nil || !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
			return labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) &&
				labels.SelectorFromSet(subset).Matches(labels.Set(pod.Labels))
		}) {
			empty = append(empty, name)
		}
	}
	return empty
}

// routed maps each Service that gets traffic to the labels that narrow it.
func (s *storm) routed() map[string]labels.Set {
	type backend struct {
		Name        string
		Weight      *int
		Destination struct{ Subset string }
	}
	var spec struct {
		Weighted struct{ Services []backend }
		HTTP     []struct{ Route []backend }
		Subsets  []struct {
			Name   string
			Labels labels.Set
		}
	}
	istio := schema.GroupVersion{Group: "networking.istio.io", Version: "v1"}
	for _, resource := range []schema.GroupVersionResource{traefikServices(), istio.WithResource("virtualservices"), istio.WithResource("destinationrules")} {
		object, err := s.admin.Dynamic.Resource(resource).Namespace(namespace).Get(s.Context(), app, metav1.GetOptions{})
		if s.ok(ignoreGone(err)); err == nil {
			encoded, err := json.Marshal(object.Object["spec"])
			s.ok(errors.Join(err, json.Unmarshal(encoded, &spec)))
		}
	}
	routed := map[string]labels.Set{app: nil}
	for _, b := range spec.Weighted.Services {
		if b.Weight == nil || *b.Weight > 0 {
			routed[b.Name] = nil
		}
	}
	for _, route := range spec.HTTP {
		for _, subset := range spec.Subsets {
			if slices.ContainsFunc(route.Route, func(b backend) bool { return b.Destination.Subset == subset.Name && ptr.Deref(b.Weight, 0) > 0 }) {
				routed[app] = subset.Labels
			}
		}
	}
	return routed
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
