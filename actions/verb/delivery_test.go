package verb_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

const (
	selfHeal = "syncPolicy: {automated: {prune: true, selfHeal: true}}"
	record   = "signalbox.dev/suspended"
)

func inShop(kind model.Kind, name string) model.Ref {
	return model.Ref{Kind: kind, Namespace: "shop", Name: name}
}

func (f fixture) get(ref model.Ref) *unstructured.Unstructured {
	f.Helper()
	object, err := f.cluster.Get(f.Context(), ref)
	f.ok(err)
	return object
}

func (f fixture) patchAs(manager string, ref model.Ref, fields ...kube.Field) {
	f.Helper()
	f.ok(actions.RetryConflicts(f.Context(), func(ctx context.Context) error {
		return f.cluster.PatchAs(ctx, manager, new(decode.Meta(ref.Kind, f.get(ref))), fields...)
	}))
}

// deliver has shop/apps, of some kind, deliver both releases. It returns that object.
func (f fixture) deliver(kind model.Kind, spec string) model.Ref {
	f.Helper()
	tool := map[model.Kind]struct{ apiVersion, manager string }{
		model.KindKustomization: {"kustomize.toolkit.fluxcd.io/v1", "kustomize-controller"}, model.KindHelmRelease: {"helm.toolkit.fluxcd.io/v2", "helm-controller"},
		model.KindApplication: {"argoproj.io/v1alpha1", "argocd-controller"}, model.KindHelmInstall: {"", "helm"},
	}[kind]
	group, _, _ := strings.Cut(tool.apiVersion, "/")
	for _, ref := range []model.Ref{inShop(model.KindCanary, "cart"), inShop(model.KindDeployment, "cart"), inShop(model.KindRollout, "search")} {
		marks := []kube.Field{kube.Set(map[string]string{group + "/name": "apps", group + "/namespace": "shop"}, "metadata", "labels")}
		switch kind {
		case model.KindApplication:
			marks[0] = kube.Set(fmt.Sprintf("apps:any/%s:%s", ref.Kind, ref.Path()), "metadata", "annotations", "argocd.argoproj.io/tracking-id")
		case model.KindHelmInstall:
			marks[0] = kube.Set(map[string]string{decode.HelmNameAnnotation: "apps", decode.HelmNamespaceAnnotation: "shop"}, "metadata", "annotations")
		default:
		}
		if ref.Kind != model.KindCanary {
			// The simulated server gives a field to whoever last changed it.
			marks = append(marks, kube.Set(tool.manager, "spec", "template", "metadata", "annotations", "tool"))
		}
		f.patchAs(tool.manager, ref, marks...)
	}
	if kind != model.KindHelmInstall {
		object := &unstructured.Unstructured{}
		f.ok(yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: %s, kind: %s, metadata: {name: apps}, spec: {%s}, status: {inventory: {entries: [
			{id: shop_cart_apps_Deployment}, {id: shop_cart_flagger.app_Canary}, {id: shop_search_argoproj.io_Rollout}]}}}`, tool.apiVersion, kind, spec), object))
		resource := object.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(string(kind)) + "s")
		_, err := f.cluster.Dynamic.Resource(resource).Namespace("shop").Create(f.Context(), object, metav1.CreateOptions{})
		f.ok(err)
	}
	f.settle(nil)
	return inShop(kind, "apps")
}

func (f fixture) planSuspending(v verb.Verb, name string) actions.Action {
	f.Helper()
	action, err := verb.Plan(f.Context(), f.cluster, verb.Request{Verb: v, SuspendDelivery: true, Request: actions.Request{Release: inShop("", name)}})
	f.ok(err)
	return action
}

// saysOfGit compares the plan's findings on delivery, each followed by its fix.
func (f fixture) saysOfGit(action actions.Action, want ...string) {
	f.Helper()
	var got []string
	for _, finding := range action.Plan().Findings {
		if finding.Name == "gitops" {
			got = append(got, strings.TrimSuffix(finding.Message+". "+finding.Fix, ". "))
		}
	}
	if !slices.Equal(got, want) {
		f.Errorf("%s:\n got %q\nwant %q", action.Plan().Verb, got, want)
	}
}

func (f fixture) specOf(ref model.Ref) string {
	spec, err := json.Marshal(f.get(ref).Object["spec"])
	f.ok(err)
	return string(spec)
}

func TestAnUndoSaysWhenItIsPutBack(t *testing.T) {
	const (
		back, fix = " shop/apps will put spec.template of Rollout/search back ", ". Make the same change at its source"
		offer     = fix + ", or add --suspend-delivery, which also stops "
		stopsAll  = offer + "every other change that it would make"
	)
	for _, c := range []struct {
		kind       model.Kind
		spec, want string
	}{
		{model.KindKustomization, "interval: 5m", "Kustomization" + back + "within 5m" + offer + "changes to its 3 objects, among them shop/cart"},
		{model.KindKustomization, "suspend: true", "Kustomization" + back + "once it is resumed" + fix},
		{model.KindKustomization, "ignore: [{paths: [/spec/template]}]", "Kustomization shop/apps leaves spec.template of Rollout/search alone, so it is not put back"},
		{model.KindHelmRelease, "interval: 5m", "HelmRelease" + back + "at its next upgrade" + stopsAll},
		{model.KindHelmRelease, "interval: 5m, driftDetection: {mode: enabled}", "HelmRelease" + back + "within 5m" + stopsAll},
		{model.KindApplication, selfHeal, "Application" + back + "within seconds, as it heals itself" + stopsAll},
		{model.KindApplication, "", "Application" + back + "at its next sync" + fix},
		{model.KindHelmInstall, "", "Helm release" + back + "at the next helm upgrade" + fix},
	} {
		simulate(t, func(f fixture) {
			f.deliver(c.kind, c.spec)
			f.saysOfGit(f.plan(verb.Undo, "search", ""), c.want)
		})
	}
}

func TestAPauseOrAForcedAbortIsPutBackOnlyIfGitHasTheField(t *testing.T) {
	simulate(t, func(f fixture) {
		const (
			leaves = "Kustomization shop/apps leaves %s alone, so it is not put back"
			back   = "Kustomization shop/apps will put %s back within 5m. Make the same change at its source, " +
				"or add --suspend-delivery, which also stops changes to its 3 objects, among them shop/search"
			suspend, replicas = "spec.suspend of Canary/cart", "spec.replicas of Deployment/cart"
		)
		f.deliver(model.KindKustomization, "interval: 5m")
		f.saysOfGit(f.plan(verb.Pause, "cart", ""), fmt.Sprintf(leaves, suspend))
		f.saysOfGit(f.plan(verb.Pause, "search", ""), fmt.Sprintf(leaves, "spec.paused of Rollout/search"))

		f.patchAs("kustomize-controller", inShop(model.KindCanary, "cart"), kube.Set(false, "spec", "suspend"))
		f.saysOfGit(f.plan(verb.Pause, "cart", ""), fmt.Sprintf(back, suspend))
		f.saysOfGit(f.plan(verb.Abort, "cart", "it is bad"), fmt.Sprintf(back, suspend), fmt.Sprintf(leaves, replicas))
		f.settle(f.sim.Scale("shop", "cart", 3))
		f.saysOfGit(f.plan(verb.Abort, "cart", "it is bad"), fmt.Sprintf(back, suspend), fmt.Sprintf(back, replicas))
	})
}

func TestADeliveryStaysSuspendedUntilEachReleaseIsResumed(t *testing.T) {
	for _, c := range []struct {
		kind            model.Kind
		spec, suspended string
	}{
		{model.KindKustomization, "interval: 5m", `{"interval":"5m","suspend":true}`},
		{model.KindHelmRelease, "interval: 5m", `{"interval":"5m","suspend":true}`},
		{model.KindApplication, selfHeal, `{"syncPolicy":{}}`},
	} {
		simulate(t, func(f fixture) {
			delivery := f.deliver(c.kind, c.spec)
			before := f.specOf(delivery)
			f.ok(f.apply(f.planSuspending(verb.Pause, "cart")))
			f.settle(f.apply(f.planSuspending(verb.Undo, "search")))
			f.ok(f.apply(f.plan(verb.Resume, "cart", "")))
			cart, search := f.read("cart"), f.read("search")
			if got := f.specOf(delivery); got != c.suspended || cart.Suspended || !cart.Origin.Suspended || !slices.Equal(search.SuspendedDeliveries, []model.Ref{delivery}) {
				f.Errorf("with one release resumed, %s has %s, cart is from %s, and search holds %v", delivery, got, cart.Origin, search.SuspendedDeliveries)
			}
			f.ok(f.apply(f.plan(verb.Resume, "search", "")))
			if got, left := f.specOf(delivery), f.get(delivery).GetAnnotations(); got != before || len(left) > 0 {
				f.Errorf("with both resumed, %s has %s and %v; want %s", delivery, got, left, before)
			}
		})
	}
}

// A later signalbox has to resume what this one suspended.
func TestTheStoredFormOfASuspension(t *testing.T) {
	const stored = `{"format":1,"by":"USER","at":"2000-01-01T01:00:00Z","for":[{"kind":"Canary","namespace":"shop","name":"cart"}],"automated":{"prune":true,"selfHeal":true}}`
	simulate(t, func(f fixture) {
		delivery := f.deliver(model.KindApplication, selfHeal)
		time.Sleep(time.Until(time.Date(2000, time.January, 1, 1, 0, 0, 0, time.UTC)))
		f.ok(f.apply(f.planSuspending(verb.Pause, "cart")))
		if got, want := f.get(delivery).GetAnnotations()[record], strings.Replace(stored, "USER", f.cluster.User(f.Context()), 1); got != want {
			f.Errorf("\n got %s\nwant %s", got, want)
		}
	})
}

func TestSomeoneElsesSuspensionIsLeftAlone(t *testing.T) {
	simulate(t, func(f fixture) {
		delivery := f.deliver(model.KindKustomization, "suspend: true")
		pause := f.planSuspending(verb.Pause, "cart")
		f.saysOfGit(pause, "Kustomization shop/apps applies nothing by itself, and is left as it is")
		f.ok(f.apply(pause))
		f.ok(f.apply(f.plan(verb.Resume, "cart", "")))
		if got := f.specOf(delivery); got != `{"suspend":true}` {
			f.Errorf("it has %s", got)
		}
	})
}

func TestResumeKeepsASyncPolicyThatWasSetMeanwhile(t *testing.T) {
	simulate(t, func(f fixture) {
		delivery := f.deliver(model.KindApplication, selfHeal)
		f.ok(f.apply(f.planSuspending(verb.Pause, "cart")))
		f.patchAs("kubectl", delivery, kube.Set(false, "spec", "syncPolicy", "automated", "enabled"))
		f.ok(f.apply(f.planSuspending(verb.Pause, "search")))
		f.ok(errors.Join(f.apply(f.plan(verb.Resume, "cart", "")), f.apply(f.plan(verb.Resume, "search", ""))))
		if got, want := f.specOf(delivery), `{"syncPolicy":{"automated":{"enabled":false}}}`; got != want {
			f.Errorf("got %s, want %s", got, want)
		}
	})
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

// mayNot returns the fixture of a user who may not do something to Kustomizations: "patch", or "" for anything.
func (f fixture) mayNot(denied string) fixture {
	answer := func(status int, body string) *http.Response {
		return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}
	}
	config := f.sim.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport(func(request *http.Request) (*http.Response, error) {
			if strings.Contains(request.URL.Path, "/kustomizations") && strings.EqualFold(cmp.Or(denied, request.Method), request.Method) {
				return answer(http.StatusForbidden, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Forbidden", "code": 403}`), nil
			}
			if strings.HasSuffix(request.URL.Path, "/selfsubjectaccessreviews") {
				body, err := io.ReadAll(request.Body)
				f.ok(err)
				return answer(http.StatusCreated, fmt.Sprintf(`{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "status": {"allowed": %t}}`,
					!strings.Contains(string(body), "kustomizations"))), nil
			}
			return next.RoundTrip(request)
		})
	})
	cluster, err := kube.New(config, kube.Identity{}, feed.Resources())
	f.ok(err)
	f.cluster = cluster
	return f
}

func TestWithoutAPermissionNothingIsSuspendedOrPaused(t *testing.T) {
	for denied, why := range map[string]string{
		"patch": "you may not patch kustomizations.kustomize.toolkit.fluxcd.io in shop", "": "Kustomization shop/apps cannot be read here",
	} {
		simulate(t, func(f fixture) {
			delivery, user := f.deliver(model.KindKustomization, "interval: 5m"), f.mayNot(denied)
			pause := user.planSuspending(verb.Pause, "cart")
			if err, found := user.apply(pause), pause.Plan().Findings; !errors.Is(err, actions.ErrCannotTell) || len(found) != 1 || found[0].Message != why {
				f.Errorf("got %v with %v, want %q", err, found, why)
			}
			if got := f.specOf(delivery); got != `{"interval":"5m"}` || f.read("cart").Suspended {
				f.Errorf("it wrote, and the Kustomization has %s", got)
			}
			f.ok(user.apply(user.plan(verb.Pause, "cart", "")))
		})
	}
}

// The exit status comes from the states and from what is unknown.
func TestAForbiddenKustomizationLeavesNothingUnknown(t *testing.T) {
	simulate(t, func(f fixture) {
		f.deliver(model.KindKustomization, "interval: 5m")
		snapshot, err := feed.Read(f.Context(), f.mayNot("").cluster, feed.Selection{Ref: inShop("", "cart")})
		f.ok(err)
		r := snapshot.Releases[0]
		if unknown := slices.Concat(snapshot.Unknown, r.Unknown); len(unknown) > 0 || r.State != model.StateWaiting || r.Origin.String() != "Kustomization shop/apps" {
			f.Errorf("it is %s, from %s, with %v unknown", r.State, r.Origin, unknown)
		}
	})
}

// watchCart returns a function that changes the Kustomization's status, and waits for cart to show the commit in it.
func (f fixture) watchCart(delivery model.Ref) func(commit, ready, reason string) *model.Release {
	watch := feed.Watch(f.Context(), f.cluster, feed.Only(inShop(model.KindCanary, "cart")))
	var snapshot *model.Snapshot
	return func(commit, ready, reason string) *model.Release {
		f.Helper()
		f.patchAs("kustomize-controller", delivery, kube.Set("main@sha1:"+commit, "status", "lastAppliedRevision"),
			kube.Set([]map[string]string{{"type": "Ready", "status": ready, "reason": reason}}, "status", "conditions"))
		f.settle(nil)
		for snapshot == nil || len(snapshot.Releases) == 0 || snapshot.Releases[0].Origin.Commit != commit {
			ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
			next, err := watch.Next(ctx, snapshot)
			cancel()
			f.ok(err)
			snapshot = next
		}
		return snapshot.Releases[0]
	}
}

func TestAFailingDeliveryDoesNotFlickerWhileFluxTriesAgain(t *testing.T) {
	simulate(t, func(f fixture) {
		report := f.watchCart(f.deliver(model.KindKustomization, "interval: 5m"))
		for i, step := range []struct {
			ready, reason string
			blocked       bool
		}{
			{"Unknown", "Progressing", false}, {"False", "BuildFailed", true}, {"Unknown", "Progressing", true},
			{"False", "BuildFailed", true}, {"True", "ReconciliationSucceeded", false}, {"Unknown", "Progressing", false},
		} {
			hazards := report(fmt.Sprint(i), step.ready, step.reason).Hazards
			if slices.ContainsFunc(hazards, func(h model.Hazard) bool { return h.Code == model.DeliveryBlocked }) != step.blocked {
				f.Errorf("at step %d, %s: %v", i, step.reason, hazards)
			}
		}
	})
}

func TestTheTimelineHasOnlyTheCommitThatBroughtARevision(t *testing.T) {
	simulate(t, func(f fixture) {
		report := f.watchCart(f.deliver(model.KindKustomization, "interval: 5m"))
		report("aaa", "True", "")
		report("bbb", "True", "")
		f.settle(f.sim.SetImage("shop", "cart", "cart:3"))
		report("ccc", "True", "")
		if got, want := commitsOf(report("ddd", "True", "")), []string{"bbb to ccc"}; !slices.Equal(got, want) {
			f.Errorf("got %q, want %q", got, want)
		}
	})
}

func commitsOf(r *model.Release) (commits []string) {
	for _, change := range r.Changes {
		if change.Field == model.FieldCommit {
			commits = append(commits, change.Old+" to "+change.New)
		}
	}
	return commits
}
