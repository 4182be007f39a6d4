package flagger_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// fixture is a Canary, in fragments of YAML, and related objects. Its status was written at 14:00,
// and its Events follow a second apart.
type fixture struct {
	meta, spec, analysis, status string
	events                       []string
	canaryUnready                bool
	elapsed                      time.Duration
}

func (s fixture) object(t *testing.T) model.Object {
	t.Helper()
	manifest := fmt.Sprintf(`{metadata: {namespace: shop, name: cart, %s},
		spec: {targetRef: {name: cart}, analysis: {interval: 10s, %s}, %s},
		status: {lastTransitionTime: "2026-03-02T14:00:00Z", %s}}`, s.meta, s.analysis, s.spec, s.status)
	var loose unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(manifest), &loose.Object); err != nil {
		t.Fatal(err)
	}
	return flagger.Resources()[0].Decode(&loose)
}

// release evaluates the Canary without its router, so steps follow its status.
func (s fixture) release(t *testing.T) *model.Release {
	t.Helper()
	start := time.Date(2026, 3, 2, 14, 0, 0, 0, time.UTC)
	world, canary := model.NewWorld(model.Options{}), s.object(t)
	meta := func(kind model.Kind, name string) model.Meta {
		return model.Meta{Ref: canary.Metadata().Sibling(kind, name)}
	}
	target := &model.Workload{Meta: meta(model.KindDeployment, "cart"), Ready: model.Known(2), Desired: model.Known(2)}
	if s.canaryUnready {
		target.Ready = model.Known(1)
	}
	objects := []model.Object{
		canary, target,
		&model.Workload{Meta: meta(model.KindDeployment, "cart-primary"), Ready: model.Known(2), Desired: model.Known(2)},
		&model.Controller{
			Meta:       model.Meta{Ref: model.Ref{Kind: model.KindController, Namespace: "system", Name: "flagger"}},
			Reconciles: model.KindCanary, Provider: "traefik",
		},
	}
	for i, message := range s.events {
		objects = append(objects, &model.Event{
			Meta: meta(model.KindCanary.Events(), fmt.Sprint(i)), Subject: canary.Metadata().Ref,
			Message: message, Last: start.Add(time.Duration(i+1) * time.Second),
		})
	}
	for _, object := range objects {
		world.SetSource(model.Scope{Kind: object.Metadata().Kind}, model.Source{State: model.Live})
		world.Put(object, start)
	}
	return world.Snapshot(start.Add(s.elapsed)).Releases[0]
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func describe[T any](items []T, each func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = each(item)
	}
	return strings.Join(parts, ", ")
}

func TestPlans(t *testing.T) {
	for _, tc := range []struct{ spec, analysis, want string }{
		{"", "stepWeight: 20, maxWeight: 50", "canary: 20, 40, 60"},
		{"", "stepWeight: 40", "canary: 40, 80, 100"},
		{"", "stepWeights: [1, 10, 80], maxWeight: 5", "canary: 1, 10, 80"},
		{"", "stepWeights: [50], mirror: true", "canary: mirror 0, 50"},
		{"", "stepWeights: [50], stepWeightPromotion: 30", "canary: 50, promotion 20, promotion 0"},
		{"", "iterations: 2, match: [{headers: {}}]", "a/b: iteration 100, iteration 100"},
		{"", "iterations: 2", "blue/green: iteration 0, iteration 0, 100"},
		{"", "iterations: 1, mirror: true", "blue/green: mirror 0, 100"},
		{"provider: kubernetes", "iterations: 1, match: [{}]", "blue/green: iteration 0"},
		{"provider: kubernetes", "stepWeight: 50", "blue/green: " + strings.Repeat("iteration 0, ", 9) + "iteration 0"},
		{"skipAnalysis: true", "stepWeight: 50", "canary: "},
	} {
		r := fixture{spec: tc.spec, analysis: tc.analysis}.release(t)
		steps := describe(r.Steps, func(s model.Step) string { return strings.TrimPrefix(fmt.Sprint(s.Type, " ", s.Weight), "weight ") })
		same(t, tc.analysis, fmt.Sprint(r.Strategy, ": ", steps), tc.want)
	}
}

func TestStepInEveryPhase(t *testing.T) {
	const weighted, blueGreen, ab = "stepWeights: [20, 40]", "iterations: 2", "iterations: 2, match: [{}]"
	for _, tc := range []struct{ analysis, status, want string }{
		{weighted, "", "pending, pending"},
		{weighted, "phase: Initializing", "pending, pending"},
		{weighted, "phase: Initialized", "pending, pending"},
		{weighted, "phase: Waiting", "pending, pending"},
		{weighted, "phase: Progressing", "pending, pending"},
		{weighted, "phase: Progressing, canaryWeight: 20", "current, pending"},
		{weighted, "phase: WaitingPromotion, iterations: -1", "done, current"},
		{weighted, "phase: Promoting", "done, done"},
		{weighted, "phase: Finalising", "done, done"},
		{weighted, "phase: Succeeded", "done, done"},
		{weighted, "phase: Failed", "unknown, unknown"},
		{weighted, "phase: Terminating", "pending, pending"},
		{blueGreen, "phase: Progressing, iterations: 1", "current, pending, pending"},
		{blueGreen, "phase: WaitingPromotion, iterations: 1", "done, current, pending"},
		{blueGreen, "phase: Progressing, iterations: 3", "done, done, current"},
		{ab, "phase: WaitingPromotion, iterations: 1", "done, current"},
	} {
		r := fixture{analysis: tc.analysis, status: tc.status}.release(t)
		same(t, tc.analysis+" "+tc.status, describe(r.Steps, func(s model.Step) string { return string(s.State) }), tc.want)
	}
}

func gateAt(t *testing.T, kind model.GateType, address string) model.Gate {
	t.Helper()
	return fixture{analysis: fmt.Sprintf("webhooks: [{type: %s, url: %q}]", kind, address)}.release(t).Gates[0]
}

func TestGateHandlerIsReadFromTheURL(t *testing.T) {
	for address, want := range map[string]string{
		"http://lt.test/gate/check":                         "loadtester test/lt:80",
		"http://lt.test.svc.cluster.local.:8080/gate/check": "loadtester test/lt:8080",
		"http://lt/gate/check":                              "loadtester system/lt:80",
		"http://lt.test/gate/approve":                       "fixed test/lt:80",
		"http://lt.test/gate/halt":                          "fixed test/lt:80",
		"http://lt.test/rollback/check":                     "foreign test/lt:80",
		"http://lt.test/":                                   "foreign test/lt:80",
		"https://lt.test/gate/check":                        "foreign /:0",
		"http://gate.signalbox/v1/confirm-promotion":        "signalbox signalbox/gate:80",
		"https://gate.example/v1/ready":                     "readiness /:0",
		"http://gate.signalbox/v1/confirm-rollout":          "foreign signalbox/gate:80",
		"http://gates.corp.example/gate/check":              "foreign /:0",
		"http://192.0.2.1/gate/check":                       "foreign /:0",
		"http://[2001:db8::1]/gate/check":                   "foreign /:0",
		"http://localhost:8080/gate/check":                  "foreign /:0",
		"::":                                                "foreign /:0",
	} {
		gate := gateAt(t, model.GatePromotion, address)
		same(t, address, fmt.Sprintf("%s %s:%d", gate.Handler, gate.Service.Path(), gate.Port), want)
	}
	same(t, "rollback", gateAt(t, model.GateRollback, "http://lt.test/rollback/check").Handler, model.HandlerLoadtester)
}

func FuzzWebhookSecretsNeverSurvive(f *testing.F) {
	for _, seed := range []string{"lt.test/gate/check", "lt:x/", "[::1]", "a@b", "", "%zz", "lt/?a#b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		const secret = "hunter2"
		if plain, _ := url.PathUnescape(middle); strings.Contains(middle+plain, secret) {
			t.Skip()
		}
		address := "http://ana:" + secret + "@" + strings.ToValidUTF8(middle, "") + "?token=" + secret + "#" + secret
		object := fixture{analysis: fmt.Sprintf(`webhooks: [
			{type: confirm-rollout, url: %+q, metadata: {cmd: %s}}, {type: event, url: "https://chat.example/%[2]s"}]`, address, secret)}.object(t)
		if kept, err := json.Marshal(object); err != nil || strings.Contains(string(kept), secret) {
			t.Errorf("kept %s (%v)", kept, err)
		}
	})
}

func TestWaitingAtGates(t *testing.T) {
	const gates = `stepWeight: 20, webhooks: [
		{name: always, type: confirm-rollout, url: "http://lt.test/gate/approve"},
		{name: start, type: confirm-rollout}, {name: second, type: confirm-rollout},
		{name: more, type: confirm-traffic-increase}, {name: finish, type: confirm-promotion}, {name: stop, type: rollback}]`
	const running = "phase: Progressing"
	for name, tc := range map[string]struct {
		fixture
		want string
	}{
		"idle":                 {fixture{status: "phase: Succeeded"}, ""},
		"to start":             {fixture{status: "phase: Waiting"}, "start"},
		"named by an Event":    {fixture{status: "phase: Waiting", events: []string{"Halt cart.shop advancement waiting for approval second"}}, "second"},
		"to promote":           {fixture{status: "phase: WaitingPromotion"}, "finish"},
		"being deleted":        {fixture{status: "phase: Waiting", meta: `deletionTimestamp: "2026-03-02T14:00:00Z"`}, ""},
		"between ticks":        {fixture{status: running, elapsed: 19 * time.Second}, ""},
		"two silent intervals": {fixture{status: running, elapsed: 20 * time.Second}, "more"},
		"silent for its pods":  {fixture{status: running, elapsed: time.Hour, canaryUnready: true}, ""},
		"silent and suspended": {fixture{status: running, elapsed: time.Hour, spec: "suspend: true"}, ""},
		"proven by an Event": {fixture{status: running, events: []string{
			"(combined from similar events): Halt cart.shop advancement waiting for traffic increase approval more",
		}}, "more"},
	} {
		tc.analysis = gates
		gate, _ := tc.release(t).WaitingAt()
		same(t, name, gate.Name, tc.want)
	}
}

func TestEventsFillInTheLatestRun(t *testing.T) {
	r := fixture{analysis: "stepWeights: [20, 40, 60]", status: "phase: Failed", events: []string{
		"Advance cart.shop canary weight 60",
		"New revision detected! Restarting analysis for cart.shop",
		"Advance cart.shop canary weight 20",
		"Advance cart.shop canary weight 40",
		"Halt cart.shop advancement success rate 61.00% < 99%",
		"Rolling back cart.shop failed checks threshold reached 1",
	}}.release(t)
	steps := describe(r.Steps, func(s model.Step) string {
		return fmt.Sprint(s.State, " ", s.Share, " ", s.Started.Second(), "s ", s.Canary.Ready)
	})
	same(t, "steps", steps, "done 20 3s ?, failed 40 4s ?, pending ? 0s ?")
	same(t, "summary", r.Summary, "rolled back: success rate 61.00% < 99%")
}

func TestWhyARunFailed(t *testing.T) {
	const deadline = `canary deployment cart.shop not ready: deployment "cart" exceeded its progress deadline`
	for want, events := range map[string][]string{
		"the last run failed":                 nil,
		"rolled back: manual webhook invoked": {"Rolling back cart.shop manual webhook invoked"},
		deadline:                              {deadline, "Canary failed! Scaling down cart.shop"},
		"promotion of cart.shop failed, primary not ready: no pods": {"Promotion of cart.shop failed, primary not ready: no pods"},
		"rolled back: no values found, probably cart.shop is not receiving traffic": {
			"Halt advancement no values found, probably cart.shop is not receiving traffic",
			"Rolling back cart.shop failed checks threshold reached 1",
		},
	} {
		same(t, "summary", fixture{status: "phase: Failed", events: events}.release(t).Summary, want)
	}
}

func TestUnreadableCanariesAreUnknown(t *testing.T) {
	for want, s := range map[string]fixture{
		"spec.targetRef.name is missing":              {spec: "targetRef: {}"},
		"spec.analysis.stepWeight cannot be a string": {analysis: "stepWeight: ten"},
		"has a negative weight or count":              {analysis: "stepWeights: [10, -1]"},
		"has more than 10000 steps":                   {analysis: "iterations: 2000000000"},
		"router carrier-pigeon is unsupported":        {spec: "provider: carrier-pigeon", status: "phase: Succeeded"},
	} {
		r := s.release(t)
		same(t, want, r.State, model.StateUnknown)
		if !strings.Contains(fmt.Sprint(r.Unknown), want) {
			t.Errorf("gaps %q lack %q", r.Unknown, want)
		}
	}
}
