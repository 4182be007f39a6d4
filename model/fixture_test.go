package model_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/model"
)

const kindRouter model.Kind = "Router"

func epoch() time.Time { return time.Date(2026, 3, 2, 14, 0, 0, 0, time.UTC) }

func kinds() []model.Kind {
	return []model.Kind{
		model.KindCanary, model.KindDeployment, model.KindReplicaSet, model.KindPod,
		model.KindService, model.KindEndpointSlice, kindRouter,
	}
}

// fakeRelease is a release whose controller status is whatever the test says.
type fakeRelease struct {
	model.Meta
	status model.ControllerStatus
}

func (s *fakeRelease) ControllerStatus(model.Inputs) model.ControllerStatus { return s.status }

// router is a router whose rules are whatever the test says.
type router struct {
	model.Meta
	rules []model.Rule
}

// routerAt reads the router object of that name.
type routerAt model.Ref

func (at routerAt) Split(read model.Reader) model.Split {
	object, known := model.Get[*router](read, model.Ref(at))
	switch {
	case !known:
		return model.Split{Partial: true}
	case object == nil:
		return model.Split{Missing: model.Ref(at)}
	}
	rules := slices.Clone(object.rules)
	for i := range rules {
		rules[i].Object = &object.Meta
	}
	return model.Split{Rules: rules}
}

// fixture is a world and its clock. Its helpers act on one release, named app.
type fixture struct {
	*model.World
	app string
	now time.Time
}

// emptyFixture has live sources and no objects.
func emptyFixture(mode model.Mode) *fixture { return fixtureWith(model.Options{Mode: mode}) }

func fixtureWith(options model.Options) *fixture {
	s := &fixture{World: model.NewWorld(options), app: "cart", now: epoch()}
	for _, kind := range kinds() {
		s.source(kind, model.Live)
	}
	return s
}

// newFixture holds a healthy release at the second of the steps 20, 40, 60.
func newFixture(mode model.Mode) *fixture {
	s := emptyFixture(mode)
	s.install(4, 2)
	return s
}

func (s *fixture) install(stable, canary int) {
	s.status(func(*model.ControllerStatus) {})
	s.service(s.app, s.primary())
	s.service(s.primary(), s.primary())
	s.service(s.canary(), s.app)
	s.scaleStable(stable, stable)
	s.scaleCanary(canary, canary)
	s.setWeight(40)
}

func (s *fixture) primary() string { return s.app + "-primary" }

func (s *fixture) canary() string { return s.app + "-canary" }

func ref(kind model.Kind, name string) model.Ref {
	return model.Ref{Kind: kind, Namespace: "shop", Name: name}
}

func meta(kind model.Kind, name string) model.Meta {
	return model.Meta{Ref: ref(kind, name), Created: epoch().Add(-time.Hour)}
}

func (s *fixture) put(object model.Object) { s.Put(object, s.now) }

// change puts a changed copy of an object, since those in a world are immutable.
func change[T any, P interface {
	*T
	model.Object
}](s *fixture, object P, edit func(P)) {
	edited := P(new(*object))
	edit(edited)
	s.put(edited)
}

func (s *fixture) remove(kind model.Kind, name string) { s.Remove(ref(kind, name), s.now) }

func (s *fixture) source(kind model.Kind, state model.SourceState) {
	s.SetSource(model.Scope{Kind: kind}, model.Source{Resource: string(kind), State: state})
}

// status puts the release, with the default status as edit leaves it.
func (s *fixture) status(edit func(*model.ControllerStatus)) *fakeRelease {
	release := &fakeRelease{Meta: meta(model.KindCanary, s.app), status: model.ControllerStatus{
		Reported:     model.Reported{Phase: "Progressing", Lifecycle: model.Running, Strategy: model.StrategyCanary},
		Capabilities: model.Capabilities{FollowsRouter: true, SetsAppSelector: true, RestartsOnConfigChange: true},
		Stable:       model.SideRefs{Workload: ref(model.KindDeployment, s.primary()), Service: ref(model.KindService, s.primary())},
		Canary:       model.SideRefs{Workload: ref(model.KindDeployment, s.app), Service: ref(model.KindService, s.canary())},
		AppService:   ref(model.KindService, s.app),
		Routers:      []model.Router{routerAt(ref(kindRouter, s.app))},
	}}
	for _, weight := range []float64{20, 40, 60} {
		release.status.Steps = append(release.status.Steps, model.Step{Type: model.StepWeight, Weight: model.Known(weight)})
	}
	edit(&release.status)
	s.put(release)
	return release
}

func (s *fixture) lifecycle(lifecycle model.Lifecycle) {
	s.status(func(c *model.ControllerStatus) { c.Lifecycle = lifecycle })
}

func (s *fixture) service(name, selects string) *model.Service {
	service := &model.Service{
		Meta: meta(model.KindService, name), Selector: model.Labels{"app": selects},
		Ports: []model.ServicePort{{Name: "http", Port: 80}},
	}
	s.put(service)
	return service
}

// endpoints puts one of a Service's EndpointSlices.
func (s *fixture) endpoints(service, family string, ready int) *model.EndpointSlice {
	part := &model.EndpointSlice{
		Meta: meta(model.KindEndpointSlice, service+"-"+family), Service: service, Ports: map[string]int{"http": 8080},
		Endpoints: []model.Endpoint{{Name: "unready", IsPod: true}},
	}
	for i := range ready {
		part.Endpoints = append(part.Endpoints, model.Endpoint{Name: fmt.Sprint("pod-", i), IsPod: true, Ready: true})
	}
	s.put(part)
	return part
}

// workload puts a Deployment, its ReplicaSet and its pods.
func (s *fixture) workload(name string, ready, desired int) *model.Workload {
	labels := model.Labels{"app": name}
	deployment := &model.Workload{
		Meta: meta(model.KindDeployment, name), Selector: labels, Template: model.Template{Digest: "9f2c41ab00", Labels: labels},
		Desired: model.Known(desired), Running: model.Known(desired), Ready: model.Known(ready), ScaledBy: model.Writers{"flux"},
	}
	set := *deployment
	set.Kind, set.Owner = model.KindReplicaSet, deployment.Ref
	s.put(deployment)
	s.put(&set)
	for i := range desired {
		pod := &model.Pod{Meta: meta(model.KindPod, fmt.Sprint(name, "-", i)), Ready: i < ready, Reason: "CrashLoopBackOff"}
		pod.Owner = set.Ref
		s.put(pod)
	}
	return deployment
}

func (s *fixture) scaleStable(ready, desired int) *model.Workload {
	s.endpoints(s.app, "v4", ready)
	s.endpoints(s.primary(), "v4", ready)
	return s.workload(s.primary(), ready, desired)
}

func (s *fixture) scaleCanary(ready, desired int) *model.Workload {
	s.endpoints(s.canary(), "v4", ready)
	return s.workload(s.app, ready, desired)
}

func to(service string, weight float64) model.Target {
	return model.Target{Service: ref(model.KindService, service), Port: "80", Weight: weight}
}

func rule(targets ...model.Target) model.Rule { return model.Rule{Name: "weighted", Targets: targets} }

func (s *fixture) route(rules ...model.Rule) {
	s.put(&router{Meta: meta(kindRouter, s.app), rules: rules})
}

func (s *fixture) setWeight(canary float64) {
	s.route(rule(to(s.primary(), 100-canary), to(s.canary(), canary)))
}

func (s *fixture) release() *model.Release { return s.after(0) }

func (s *fixture) after(d time.Duration) *model.Release {
	s.now = s.now.Add(d)
	return s.Snapshot(s.now).Find(model.ID{Ref: ref(model.KindCanary, s.app)})
}

// hazardCase is one state of a rule's row in the table of hazards.
type hazardCase struct {
	name  string
	given func(*fixture)
	// want lists "severity object". It is empty where the rule stays quiet.
	want []string
}

// testHazard checks one rule in one look, and after a watch as long as wait.
func testHazard(t *testing.T, code model.Code, wait time.Duration, cases []hazardCase) {
	t.Helper()
	for _, tc := range cases {
		for name, mode := range map[string]model.Mode{"one-shot": model.OneShot, "watch": model.Watch} {
			t.Run(tc.name+"/"+name, func(t *testing.T) {
				s := newFixture(mode)
				tc.given(s)
				s.release()
				var got []string
				for _, hazard := range s.after(wait).Hazards {
					if hazard.Code == code {
						got = append(got, fmt.Sprint(hazard.Severity, " ", hazard.Object))
					}
				}
				equal(t, "hazards", got, tc.want)
			})
		}
	}
}

type reporter interface {
	Helper()
	Errorf(format string, args ...any)
}

func equal[T any](t reporter, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
