package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/server"
)

const aboutCart = `{"name": "cart", "namespace": "shop"}`

func routes() []flagger.Route {
	return []flagger.Route{
		flagger.RouteRollout, flagger.RouteTrafficIncrease, flagger.RoutePromotion, flagger.RoutePreRollout, flagger.RouteRollback, flagger.RouteReady,
	}
}

// errForbidden makes a fault answer with status 403.
var errForbidden = errors.New("forbidden")

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

// fixture is a server beside a simulated Canary. The simulated Flagger cannot call
// it, so the Canary stays at its first hook.
type fixture struct {
	*testing.T
	sim      *demo.Cluster
	operator *kube.Cluster
	server   *server.Server
	// fault, if set, may fail each of the server's requests.
	fault func(*http.Request) error
}

func simulate(t *testing.T, hook demo.HookType, test func(*fixture)) {
	t.Helper()
	kube.DiscardLogs()
	synctest.Test(t, func(t *testing.T) {
		sim, err := demo.StartEmpty(t.Context())
		f := &fixture{T: t, sim: sim}
		f.ok(err)
		f.operator, err = kube.New(sim.Config(), kube.Identity{}, feed.Resources())
		f.ok(err)
		config := sim.Config()
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) {
				if f.fault != nil {
					if err := f.fault(request); errors.Is(err, errForbidden) {
						return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
					} else if err != nil {
						return nil, err
					}
				}
				return next.RoundTrip(request)
			})
		})
		cluster, err := kube.New(config, kube.Identity{ReadOnly: true}, feed.Resources())
		f.ok(err)
		f.server = server.New(cluster, slog.New(slog.DiscardHandler))

		f.ok(sim.AddApp(demo.App{Namespace: "shop", Name: "cart"}))
		f.ok(sim.AddCanary(demo.Canary{Namespace: "shop", Name: "cart", Steps: []int{50}, Hooks: []demo.Hook{
			{Name: "ours", Type: hook, URL: "http://signalbox-gate.signalbox/v1/" + string(hook)},
		}}))
		time.Sleep(time.Minute)
		f.push("cart:2")
		test(f)
	})
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) push(image string) {
	f.ok(f.sim.SetImage("shop", "cart", image))
	time.Sleep(time.Minute)
}

// run applies a verb up to its first write, since the simulated Flagger never responds to it.
func (f *fixture) run(v verb.Verb) {
	f.Helper()
	action, err := verb.Plan(f.Context(), f.operator, verb.Request{
		Verb: v, Request: actions.Request{Release: model.Ref{Namespace: "shop", Name: "cart"}},
	})
	f.ok(err)
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	err = action.Apply(ctx, func(progress actions.Progress) {
		if progress.Done {
			cancel()
		}
	})
	if !errors.Is(err, actions.ErrInterrupted) {
		f.Fatalf("%s: %v in %+v", v, err, action.Plan())
	}
}

func send(server http.Handler, method, path, body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	server.ServeHTTP(reply, httptest.NewRequestWithContext(context.Background(), method, path, strings.NewReader(body)))
	return reply
}

func (f *fixture) want(route flagger.Route, body string, status int, reason string) {
	f.Helper()
	if reply := send(f.server, http.MethodPost, string(route), body); reply.Code != status || !strings.Contains(reply.Body.String(), reason) {
		f.Errorf("%s: got %d %q, want %d with %q", route, reply.Code, reply.Body, status, reason)
	}
}

func TestAnApprovalOpensOneGateForOneRevisionUntilItExpires(t *testing.T) {
	simulate(t, demo.ConfirmRollout, func(f *fixture) {
		for _, route := range routes() {
			f.want(route, `{"name": "cart", "namespace": "shop", "phase": "Succeeded", "metadata": {"approved": "true"}}`, 403, "revision")
		}
		f.run(verb.Approve)
		f.want(flagger.RouteRollout, aboutCart, 200, "was approved by")
		f.want(flagger.RoutePromotion, aboutCart, 403, "not approved at confirm-promotion")
		f.want(flagger.RouteReady, aboutCart, 403, "the canary side has 0 ready, 1 needed")

		f.push("cart:3")
		f.want(flagger.RouteRollout, aboutCart, 403, "the approval is for revision")
		f.run(verb.Approve)
		f.ok(f.sim.Scale("shop", "cart-primary", 0))
		time.Sleep(time.Minute)
		f.want(flagger.RouteRollout, aboutCart, 403, "the stable side has 0 ready")
		time.Sleep(time.Hour)
		f.want(flagger.RouteRollout, aboutCart, 403, "expired unused")
	})
}

func TestAnApprovalBindsConfigMapsWhileFlaggerWaits(t *testing.T) {
	simulate(t, demo.ConfirmRollout, func(f *fixture) {
		configs := f.operator.Typed.CoreV1().ConfigMaps("shop")
		settings, err := configs.Create(f.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}, metav1.CreateOptions{})
		f.ok(err)
		_, err = f.operator.Typed.AppsV1().Deployments("shop").Patch(f.Context(), "cart", types.MergePatchType,
			[]byte(`{"spec": {"template": {"spec": {"volumes": [{"name": "settings", "configMap": {"name": "settings"}}]}}}}`), metav1.PatchOptions{})
		f.ok(err)
		time.Sleep(time.Minute)
		f.run(verb.Approve)
		f.want(flagger.RouteRollout, aboutCart, 200, "was approved by")

		settings.Data = map[string]string{"colour": "green"}
		_, err = configs.Update(f.Context(), settings, metav1.UpdateOptions{})
		f.ok(err)
		f.want(flagger.RouteRollout, aboutCart, 403, "a ConfigMap has changed")
	})
}

func TestReadinessAndRollback(t *testing.T) {
	simulate(t, demo.ConfirmPromotion, func(f *fixture) {
		after := func(limit string) string {
			return fmt.Sprintf(`{"name": "cart", "namespace": "shop", "metadata": {"rollbackAfter": %q}}`, limit)
		}
		f.run(verb.Approve)
		f.want(flagger.RouteReady, aboutCart, 200, "2 ready, 1 needed")
		f.want(flagger.RoutePromotion, aboutCart, 200, "was approved by")
		f.want(flagger.RouteRollback, after("0s"), 403, "has 2 ready")

		f.ok(f.sim.Scale("shop", "cart", 0))
		time.Sleep(20 * time.Second)
		for _, route := range []flagger.Route{flagger.RouteReady, flagger.RoutePreRollout, flagger.RoutePromotion} {
			f.want(route, aboutCart, 403, "0 ready, 1 needed")
		}
		// The simulated cluster does not date its endpoints.
		f.want(flagger.RouteRollback, after("0s"), 503, "the cluster does not say for how long")
		f.want(flagger.RouteRollback, after("soon"), 400, "not a duration")
		f.want(flagger.RouteRollback, aboutCart, 403, "nobody has aborted")

		f.run(verb.Abort)
		f.want(flagger.RouteRollback, aboutCart, 200, "was aborted by")
		f.want(flagger.RoutePromotion, aboutCart, 403, "was aborted by")
	})
}

func TestEachFailedReadClosesTheGate(t *testing.T) {
	simulate(t, demo.ConfirmPromotion, func(f *fixture) {
		f.run(verb.Approve)
		for _, resource := range []string{"canaries", "deployments", "services", "endpointslices"} {
			f.fault = func(request *http.Request) error {
				if strings.Contains(request.URL.Path, "/"+resource) {
					return errors.New("network is down")
				}
				return nil
			}
			f.want(flagger.RoutePromotion, aboutCart, 503, "network is down")
		}
		f.fault = nil
		f.want(flagger.RoutePromotion, aboutCart, 200, "")

		metrics := send(f.server, http.MethodGet, "/metrics", "").Body.String()
		if want := `signalbox_gate_answers_total{result="unknown",route="/v1/confirm-promotion"} 4`; !strings.Contains(metrics, want) {
			f.Errorf("want %s in:\n%s", want, metrics)
		}
	})
}

func TestEachForbiddenReadClosesTheGate(t *testing.T) {
	simulate(t, demo.ConfirmPromotion, func(f *fixture) {
		f.run(verb.Approve)
		for _, resource := range []string{"canaries", "deployments", "services", "endpointslices"} {
			f.fault = func(request *http.Request) error {
				if strings.Contains(request.URL.Path, "/"+resource) {
					return errForbidden
				}
				return nil
			}
			f.want(flagger.RoutePromotion, aboutCart, 503, resource)
			f.want(flagger.RouteReady, aboutCart, 503, resource)
		}
	})
}

func TestLimits(t *testing.T) {
	simulate(t, demo.ConfirmRollout, func(f *fixture) {
		f.want(flagger.RouteReady, `{"name": "`+strings.Repeat("a", 64<<10)+`"}`, 413, "too large")
		f.want(flagger.RouteReady, `{"namespace": "shop"}`, 400, "name and namespace")
		f.want(flagger.RouteReady, `{"name": "gone", "namespace": "shop"}`, 400, "there is no release gone")
		f.want("/v1/approve", aboutCart, 404, "")
		statuses := func() string {
			return fmt.Sprint(send(f.server, "GET", "/healthz", "").Code, send(f.server, "GET", "/readyz", "").Code, send(f.server, "GET", "/v1/ready", "").Code)
		}
		if got := statuses(); got != "200 200 405" {
			f.Errorf("with an API server: %s", got)
		}

		var hanging atomic.Int32
		f.fault = func(request *http.Request) error {
			hanging.Add(1)
			<-request.Context().Done()
			return request.Context().Err()
		}
		var calls sync.WaitGroup
		start := time.Now()
		for range 40 {
			calls.Go(func() { f.want(flagger.RouteReady, aboutCart, 503, "") })
		}
		synctest.Wait()
		if got := hanging.Load(); got != 16 {
			f.Errorf("%d calls reached the API server at once", got)
		}
		calls.Wait()
		if time.Since(start) >= 10*time.Second {
			f.Errorf("the answers took %s, and Flagger has stopped listening", time.Since(start))
		}
		if got := statuses(); got != "200 503 405" {
			f.Errorf("with no API server: %s", got)
		}
	})
}

func FuzzNoBodyOpensAGateOrIsQuoted(f *testing.F) {
	for _, seed := range []string{aboutCart, "", "null", "[]", `{"name": 1}`, `{"name": "a/b", "namespace": "\u001b[2J"}`, aboutCart + "x", `{"metadata": {"a": {}}}`} {
		f.Add(seed)
	}
	down := roundTripper(func(*http.Request) (*http.Response, error) { return nil, errors.New("down") })
	cluster, err := kube.New(&rest.Config{Host: "http://cluster.invalid", Transport: down}, kube.Identity{ReadOnly: true}, feed.Resources())
	if err != nil {
		f.Fatal(err)
	}
	gates := server.New(cluster, slog.New(slog.DiscardHandler))
	f.Fuzz(func(t *testing.T, body string) {
		for _, route := range routes() {
			reply := send(gates, http.MethodPost, string(route), body)
			switch text := reply.Body.String(); {
			case reply.Code == 400 && text == "the body must be JSON with a Canary's name and namespace\n", reply.Code == 413:
			case reply.Code == 503 && json.Valid([]byte(body)) && !strings.ContainsRune(text, '\x1b'):
			default:
				t.Errorf("%s answered %d %q", route, reply.Code, text)
			}
		}
	})
}
