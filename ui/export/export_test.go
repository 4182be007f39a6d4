package export_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/ui/export"
)

// fixture exports a simulated cluster, in which the Canary shop/cart waits for promotion at 50%.
type fixture struct {
	*testing.T
	sim      *demo.Cluster
	exporter *export.Exporter
	next     http.RoundTripper
	// fault may answer a request in the cluster's place.
	fault atomic.Pointer[func(*http.Request) (*http.Response, error)]
}

func simulate(t *testing.T, test func(*fixture)) {
	t.Helper()
	kube.DiscardLogs()
	synctest.Test(t, func(t *testing.T) {
		sim, err := demo.StartEmpty(t.Context())
		f := &fixture{T: t, sim: sim}
		f.settle(err)
		f.settle(errors.Join(
			sim.AddLoadtester(1), sim.AddApp(demo.App{Namespace: "shop", Name: "cart"}),
			sim.AddCanary(demo.Canary{Namespace: "shop", Name: "cart", Steps: []int{50}, Hooks: []demo.Hook{{Name: "sign-off", Type: demo.ConfirmPromotion, URL: demo.GateURL}}}),
		))
		f.settle(sim.SetImage("shop", "cart", "cart:2"))
		test(f)
	})
}

func (f *fixture) settle(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
	time.Sleep(time.Minute)
	synctest.Wait()
}

func (f *fixture) RoundTrip(request *http.Request) (*http.Response, error) {
	if fault := f.fault.Load(); fault != nil {
		if response, err := (*fault)(request); response != nil || err != nil {
			return response, err
		}
	}
	return f.next.RoundTrip(request)
}

func (f *fixture) failWith(fault func(*http.Request) (*http.Response, error)) { f.fault.Store(&fault) }

func (f *fixture) start() {
	config := f.sim.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { f.next = next; return f })
	cluster, err := kube.New(config, kube.Identity{ReadOnly: true}, feed.Resources())
	if err != nil {
		f.Fatal(err)
	}
	watcher := feed.Watch(f.Context(), cluster, feed.Selection{Unattended: true})
	f.Cleanup(watcher.Wait)
	f.exporter = export.New(watcher, slog.New(slog.DiscardHandler))
	f.expectReady(http.StatusServiceUnavailable)
	go func() { _ = f.exporter.Follow(f.Context()) }()
	f.settle(nil)
}

func (f *fixture) get(path string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	f.exporter.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply
}

func (f *fixture) expectReady(status int) {
	f.Helper()
	if got := f.get("/readyz").Code; got != status {
		f.Errorf("/readyz answered %d, want %d", got, status)
	}
}

// series lists those that start with a prefix, without the labels that name cart.
func (f *fixture) series(prefix string) (lines []string) {
	for line := range strings.Lines(f.get("/metrics").Body.String()) {
		line = strings.Replace(strings.TrimSpace(line), `namespace="shop",release="cart",kind="Canary"`, "cart", 1)
		if rest, has := strings.CutPrefix(line, "signalbox_"+prefix); has {
			lines = append(lines, prefix+rest)
		}
	}
	return lines
}

func (f *fixture) expect(prefix string, want ...string) {
	f.Helper()
	if diff := cmp.Diff(want, f.series(prefix)); diff != "" {
		f.Errorf("signalbox_%s (-want +got):\n%s", prefix, diff)
	}
}

func (f *fixture) waited() (seconds int) {
	f.Helper()
	if _, err := fmt.Sscanf(strings.Join(f.series("gate"), ""), `gate_waiting_seconds{cart,gate="confirm-promotion"} %d`, &seconds); err != nil {
		f.Fatal(f.series("gate"), err)
	}
	return seconds
}

func TestAWaitingReleaseAndThenAnEmptyCanary(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.start()
		f.expectReady(http.StatusOK)
		f.expect("release_state", `release_state{cart,state="waiting"} 1`)
		f.expect("release_step", `release_step{cart} 1`)
		f.expect("backend_share", `backend_share_ratio{cart,role="stable"} 0.5`, `backend_share_ratio{cart,role="canary"} 0.5`)
		f.expect("backend_needed", `backend_needed_pods{cart,role="stable"} 1`, `backend_needed_pods{cart,role="canary"} 1`)
		f.expect("hazard")
		before := f.waited()
		f.settle(nil)
		if got := f.waited() - before; got != 60 {
			f.Errorf("with no change in the cluster, the wait grew by %d s in a minute", got)
		}

		f.settle(f.sim.Scale("shop", "cart", 0))
		f.expect("hazard", `hazard{cart,code="empty-backend",severity="critical"} 1`)
		f.expect("backend_ready", `backend_ready_pods{cart,role="stable"} 2`, `backend_ready_pods{cart,role="canary"} 0`)
		if problems, err := promlint.New(f.get("/metrics").Body).Lint(); err != nil || len(problems) > 0 {
			f.Error(problems, err)
		}
		f.settle(f.sim.Scale("shop", "cart", 2))
		f.expect(`hazard{cart,code="empty-backend"`)
	})
}

func TestAnOutageExportsNoCountsAndKeepsItsHazards(t *testing.T) {
	down := func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") }
	simulate(t, func(f *fixture) {
		f.settle(f.sim.Scale("shop", "cart", 0))
		f.failWith(down)
		f.start()
		f.expect("release")
		f.expect(`source_up{source="pods"`, `source_up{source="pods"} 0`)

		f.fault.Store(nil)
		f.settle(nil)
		seen := f.series("backend")
		f.failWith(down)
		f.settle(nil)
		f.expectReady(http.StatusOK)
		f.expect("backend")
		f.waited()
		f.expect("hazard", `hazard{cart,code="empty-backend",severity="critical"} 1`)
		f.expect(`source_up{source="canaries`, `source_up{source="canaries.flagger.app"} 0`)

		f.fault.Store(nil)
		f.settle(nil)
		if f.expect("backend", seen...); len(seen) != 8 {
			f.Errorf("want four series for each side: %v", seen)
		}
	})
}

func forbid(resource string) func(*http.Request) (*http.Response, error) {
	return func(request *http.Request) (*http.Response, error) {
		if !strings.Contains(request.URL.Path, "/"+resource) {
			return nil, nil
		}
		return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
	}
}

func TestLosingARightResolvesNoHazard(t *testing.T) {
	for _, resource := range []string{"endpointslices", "canaries", "deployments"} {
		simulate(t, func(f *fixture) {
			f.settle(f.sim.Scale("shop", "cart", 0))
			f.start()
			f.failWith(forbid(resource))
			time.Sleep(time.Hour)
			f.expect(`hazard{cart,code="empty-backend"`, `hazard{cart,code="empty-backend",severity="critical"} 1`)
			f.expect("release_revision{cart} 0")

			f.fault.Store(nil)
			f.settle(f.sim.Scale("shop", "cart", 2))
			f.settle(nil)
			f.expect(`hazard{cart,code="empty-backend"`)
		})
	}
}

func TestAKindThatIsForbiddenForHoursIsUnknownAndComesBack(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.failWith(forbid("endpointslices"))
		f.start()
		time.Sleep(2 * time.Hour)
		f.expect(`source_up{source="endpoint`, `source_up{source="endpointslices.discovery.k8s.io"} 0`)
		f.expect("backend_ready")

		f.fault.Store(nil)
		f.settle(nil)
		f.expect("backend_ready", `backend_ready_pods{cart,role="stable"} 2`, `backend_ready_pods{cart,role="canary"} 2`)
	})
}

// inShop takes a resource as in "canaries.v1beta1.flagger.app".
func (f *fixture) inShop(resource string) dynamic.ResourceInterface {
	parsed, _ := schema.ParseResourceArg(resource)
	return dynamic.NewForConfigOrDie(f.sim.Config()).Resource(*parsed).Namespace("shop")
}

func (f *fixture) patch(resource, name, patch string, subresource ...string) {
	f.Helper()
	_, err := f.inShop(resource).Patch(f.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	f.settle(err)
}

func TestADeletedReleaseResolvesWhileAnotherKindIsForbidden(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.failWith(forbid("rollouts"))
		f.settle(f.sim.Scale("shop", "cart", 0))
		f.start()
		f.expect("hazard", `hazard{cart,code="empty-backend",severity="critical"} 1`)
		f.settle(f.inShop("canaries.v1beta1.flagger.app").Delete(f.Context(), "cart", metav1.DeleteOptions{}))
		f.expect("hazard")
		f.expect("gate")
	})
}

func TestAPassedGateResolvesWhileOtherEvidenceIsForbidden(t *testing.T) {
	const gate = `gate_waiting_seconds{namespace="shop",release="web"`
	simulate(t, func(f *fixture) {
		f.settle(f.sim.AddRollout(demo.Rollout{Namespace: "shop", Name: "web", Strategy: demo.Traefik}))
		f.start()
		f.settle(f.sim.SetRolloutImage("shop", "web", "web:2"))
		f.failWith(forbid("endpointslices"))
		time.Sleep(time.Hour)
		if len(f.series(gate)) != 1 {
			f.Fatalf("web does not wait: %v", f.series("gate"))
		}
		f.patch("rollouts.v1alpha1.argoproj.io", "web", `{"status":{"pauseConditions":null}}`, "status")
		f.expect(gate)
	})
}

func TestLosingARightResolvesNoOrphanedPin(t *testing.T) {
	const pin = `hazard{namespace="shop",release="web",kind="Service",code="stale-pin",severity="critical"}`
	for _, resource := range []string{"rollouts", "services", "endpointslices", "deployments"} {
		simulate(t, func(f *fixture) {
			f.settle(f.sim.AddApp(demo.App{Namespace: "shop", Name: "web"}))
			f.patch("services.v1.", "web", `{"spec":{"selector":{"rollouts-pod-template-hash":"gone"}}}`)
			f.start()
			f.failWith(forbid(resource))
			time.Sleep(time.Hour)
			f.expect(pin, pin+" 1")

			f.fault.Store(nil)
			f.patch("services.v1.", "web", `{"spec":{"selector":{"rollouts-pod-template-hash":null}}}`)
			f.settle(nil)
			f.expect("hazard")
		})
	}
}

func TestAHazardRaisedWhileEvidenceIsForbiddenResolves(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.failWith(forbid("pods"))
		f.start()
		f.settle(f.sim.Scale("shop", "cart", 0))
		f.expect("hazard", `hazard{cart,code="empty-backend",severity="critical"} 1`)
		f.settle(f.sim.Scale("shop", "cart", 2))
		f.expect(`hazard{cart,code="empty-backend"`)
	})
}

// stuckScraper reads nothing until it is released.
type stuckScraper struct {
	*httptest.ResponseRecorder
	released <-chan struct{}
}

func (s stuckScraper) Write(text []byte) (int, error) {
	<-s.released
	return s.ResponseRecorder.Write(text)
}

func TestScrapesAreCompressedAndLimitedToEightAtOnce(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.start()
		released := make(chan struct{})
		var scraper stuckScraper
		for range 8 {
			scraper = stuckScraper{httptest.NewRecorder(), released}
			request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
			request.Header.Set("Accept-Encoding", "gzip")
			go f.exporter.ServeHTTP(scraper, request)
		}
		synctest.Wait()
		if got := f.get("/metrics").Code; got != http.StatusServiceUnavailable {
			f.Errorf("a ninth scrape got %d", got)
		}
		close(released)
		synctest.Wait()
		f.expect("release_step", `release_step{cart} 1`)
		// Prometheus 3 refuses a reply with no known content type.
		if header := scraper.Header(); header.Get("Content-Encoding") != "gzip" || !strings.HasPrefix(header.Get("Content-Type"), "text/plain; version=0.0.4") {
			f.Errorf("the headers are %v", header)
		}
	})
}
