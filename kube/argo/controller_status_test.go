package argo_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

const (
	inline     = "template: {metadata: {labels: {app: cart}}, spec: {containers: [{image: 'cart:2'}]}}"
	threeSteps = "canary: {steps: [{setWeight: 20}, {pause: {}}, {pause: {duration: 5m}}]}"
	updating   = "stableRS: old, currentPodHash: new, "
	paused     = "phase: Paused, controllerPause: true, pauseConditions: [{reason: CanaryPauseStep, startTime: '2026-03-02T14:00:00Z'}]"
	owned      = "namespace: shop, ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: cart, uid: a, controller: true}]"
)

func start() time.Time { return time.Date(2026, 3, 2, 14, 0, 0, 0, time.UTC) }

// fixture is a Rollout, in fragments of YAML, and related objects. It is evaluated at 14:01.
type fixture struct {
	revision            int    // 2
	spec                string // inline
	strategy            string // threeSteps
	annotations, status string
	others, eventTexts  []string
}

func (s fixture) manifest() string {
	return fmt.Sprintf(`{kind: Rollout, metadata: {namespace: shop, name: cart, uid: a, generation: 1,
		annotations: {rollout.argoproj.io/revision: "%d", %s}}, spec: {strategy: {%s}, %s}, status: {observedGeneration: "1", %s}}`,
		cmp.Or(s.revision, 2), s.annotations, cmp.Or(s.strategy, threeSteps), cmp.Or(s.spec, inline), s.status)
}

func (s fixture) release(t *testing.T) *model.Release {
	t.Helper()
	world, err := worldOf(append([]string{s.manifest()}, s.others...)...)
	if err != nil {
		t.Fatal(err)
	}
	rollout := model.Ref{Kind: model.KindRollout, Namespace: "shop", Name: "cart"}
	for i, text := range s.eventTexts {
		meta := model.Meta{Ref: rollout.Sibling(model.KindRollout.Events(), fmt.Sprint(i))}
		world.Put(&model.Event{Meta: meta, Subject: rollout, Message: text, Last: start().Add(time.Duration(i) * time.Second)}, start())
	}
	return world.Snapshot(start().Add(time.Minute)).Releases[0]
}

func worldOf(manifests ...string) (*model.World, error) {
	world, resources := model.NewWorld(model.Options{}), slices.Concat(argo.Resources(), decode.Builtins())
	for _, resource := range resources {
		world.SetSource(model.Scope{Kind: resource.Kind}, model.Source{State: model.Live})
	}
	for _, manifest := range manifests {
		var loose unstructured.Unstructured
		encoded, err := yaml.YAMLToJSON([]byte(manifest))
		if err == nil {
			err = utiljson.Unmarshal(encoded, &loose.Object)
		}
		at := slices.IndexFunc(resources, func(r decode.Resource) bool { return string(r.Kind) == loose.GetKind() })
		if err != nil || at < 0 {
			return nil, fmt.Errorf("no known kind in %s: %w", manifest, err)
		}
		if object := resources[at].Decode(&loose); object != nil {
			world.Put(object, start())
		}
	}
	return world, nil
}

func want(t *testing.T, what, got, expected string) {
	t.Helper()
	if got != expected {
		t.Errorf("%s:\n got %s\nwant %s", what, got, expected)
	}
}

func join[T any](items []T, each func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = each(item)
	}
	return strings.Join(parts, ", ")
}

func states(r *model.Release) string {
	return join(r.Steps, func(s model.Step) string { return string(s.State) })
}

func TestEveryStepType(t *testing.T) {
	for step, expected := range map[string]string{
		"setWeight: 0":                                         "weight 0 ",
		"pause: {}":                                            "pause ? pause until approved",
		"pause: {duration: 30}":                                "pause ? pause 30s",
		"pause: {duration: '30'}":                              "pause ? pause 30s",
		"pause: {duration: 5m}":                                "pause ? pause 5m",
		"setCanaryScale: {replicas: 3}":                        "scale ? scale the canary to 3 pods",
		"setCanaryScale: {weight: 25}":                         "scale ? scale the canary to 25%",
		"setCanaryScale: {matchTrafficWeight: true}":           "scale ? scale the canary with its weight",
		"analysis: {templates: [{templateName: errors}]}":      "analysis ? analysis errors",
		"experiment: {templates: [{name: a}, {name: b}]}":      "experiment ? experiment a, b",
		"setHeaderRoute: {name: qa, match: [{headerName: x}]}": "header-route ? header route qa",
		"setMirrorRoute: {name: copy}":                         "mirror-route ? remove mirror route copy",
		"plugin: {name: acme/wait, config: {token: x}}":        "plugin ? plugin acme/wait",
		"teleport: {}":                                         "plugin ? a step that is new to signalbox",
	} {
		got := fixture{strategy: "canary: {steps: [{" + step + "}]}"}.release(t).Steps[0]
		want(t, step, fmt.Sprint(got.Type, " ", got.Weight, " ", got.Label), expected)
		want(t, step+" needs approval", fmt.Sprint(got.NeedsApproval), fmt.Sprint(step == "pause: {}"))
	}
	scaled := fixture{strategy: "canary: {steps: [{setWeight: 50}], trafficRouting: {maxTrafficWeight: 1000}}"}
	want(t, "maxTrafficWeight", scaled.release(t).Steps[0].Weight.String(), "5")
}

func TestEveryLifecycle(t *testing.T) {
	const atRest = "stableRS: new, currentPodHash: new, currentStepIndex: 3, "
	for _, tc := range []struct {
		revision  int
		status    string
		lifecycle model.Lifecycle
		steps     string
	}{
		{1, "", model.Initializing, "pending, pending, pending"},
		{1, atRest + "conditions: [{type: Available, status: 'False', lastTransitionTime: '2026-03-02T14:00:30Z'}]", model.Initializing, "pending, pending, pending"},
		{1, atRest + "conditions: [{type: Available, status: 'True'}]", model.Initialized, "pending, pending, pending"},
		{1, atRest + "conditions: [{type: Healthy, status: 'False'}]", model.Initialized, "pending, pending, pending"},
		{2, updating + "currentStepIndex: 0", model.Running, "current, pending, pending"},
		{2, updating + "currentStepIndex: -7, " + paused, model.Running, "current, pending, pending"},
		{2, updating + "currentStepIndex: 3", model.Promoting, "done, done, done"},
		{2, updating + "currentStepIndex: 9223372036854775807, " + paused, model.Promoting, "done, done, done"},
		{2, updating + "currentStepIndex: 1, promoteFull: true", model.Promoting, "done, done, done"},
		{2, updating + "currentStepIndex: 0, abort: true", model.Failed, "unknown, unknown, unknown"},
		{2, atRest, model.Succeeded, "done, done, done"},
	} {
		r := fixture{revision: tc.revision, status: tc.status}.release(t)
		want(t, tc.status, fmt.Sprint(r.Lifecycle, " ", states(r)), fmt.Sprint(tc.lifecycle, " ", tc.steps))
	}
}

func TestSummary(t *testing.T) {
	const inconclusive = "currentStepIndex: 2, phase: Paused, pauseConditions: [{reason: CanaryPauseStep}, {reason: InconclusiveAnalysisRun}]"
	for status, expected := range map[string]string{
		"currentStepIndex: 0, phase: Progressing":                                         "Progressing, progressing: setting the weight to 20%",
		"currentStepIndex: 1, " + paused:                                                  "Paused, waiting: waits for approval",
		"currentStepIndex: 2, " + paused:                                                  "Paused, progressing: pauses for 5m",
		inconclusive:                                                                      "Paused, waiting: waits for a verdict: the analysis was inconclusive",
		"currentStepIndex: 1, phase: Paused, controllerPause: true":                       "Progressing, progressing: pause until approved",
		"abort: true, phase: Paused, message: CanaryPauseStep":                            "Paused, failed: asked to abort; the controller has not answered",
		"abort: true, phase: Degraded, message: 'RolloutAborted: Rollout aborted update'": "Degraded, failed: aborted update",
		"phase: Degraded, message: 'InvalidSpec: no Service'":                             "Degraded, failed: InvalidSpec: no Service",
	} {
		r := fixture{status: updating + status}.release(t)
		want(t, status, fmt.Sprintf("%s, %s: %s", r.Phase, r.State, r.Summary), expected)
	}
}

func TestBlueGreenSteps(t *testing.T) {
	const (
		analysed = "autoPromotionEnabled: false, prePromotionAnalysis: {}, postPromotionAnalysis: {}"
		passed   = "blueGreen: {prePromotionAnalysisRunStatus: {status: Successful}}"
	)
	for _, tc := range []struct{ strategy, status, expected string }{
		{"", "", "[preview], weight"},
		{"autoPromotionSeconds: 30", paused, "preview, [pause], weight"},
		{analysed, "blueGreen: {prePromotionAnalysisRunStatus: {status: Inconclusive}}, " + paused, "preview, [analysis], pause, weight, analysis"},
		{analysed, passed + ", " + paused, "preview, analysis, [pause], weight, analysis"},
		{analysed, "blueGreen: {scaleUpPreviewCheckPoint: true}", "preview, analysis, pause, [weight], analysis"},
		{analysed, "blueGreen: {activeSelector: new}", "preview, analysis, pause, weight, [analysis]"},
	} {
		r := fixture{strategy: "blueGreen: {activeService: cart, " + tc.strategy + "}", status: updating + tc.status}.release(t)
		want(t, tc.status, join(r.Steps, func(s model.Step) string {
			if s.State == model.StepCurrent {
				return "[" + string(s.Type) + "]"
			}
			return string(s.Type)
		}), tc.expected)
	}
}

func TestEventsTellHowFarAnAbortedRunGot(t *testing.T) {
	const first, second, step = "Rollout updated to revision 1", "Rollout updated to revision 2", "Rollout step 1/3 completed (setWeight: 20)"
	for _, tc := range []struct {
		strategy string
		events   []string
		expected string
	}{
		{"", []string{second, step}, "done, failed, pending"},
		{"", []string{first, step, second}, "failed, pending, pending"},
		{"", []string{first, step}, "unknown, unknown, unknown"},
		{"", []string{second, "Rollout step -1/3", "Rollout step 99/3"}, "failed, pending, pending"},
		{"blueGreen: {autoPromotionEnabled: false}", []string{second, "Rollout is paused (BlueGreenPause)"}, "done, failed, pending"},
	} {
		r := fixture{strategy: tc.strategy, status: updating + "abort: true", eventTexts: tc.events}.release(t)
		want(t, fmt.Sprint(tc.events), states(r), tc.expected)
	}
}

func TestARetryDropsTheStepTimesOfTheAbortedAttempt(t *testing.T) {
	const updated, step = "Rollout updated to revision 2", "Rollout step 1/3 completed (setWeight: 20)"
	for _, tc := range []struct {
		events   []string
		expected string
	}{
		{[]string{updated, "Rollout aborted update to revision 2", step}, "?, 02, ?"},
		{[]string{updated, step, "Rollout aborted update to revision 2: Metric failed"}, "?, ?, ?"},
		{[]string{"Rollout aborted update to revision 21", updated, step}, "01, 02, ?"},
	} {
		r := fixture{status: updating + "currentStepIndex: 1", eventTexts: tc.events}.release(t)
		want(t, fmt.Sprint(tc.events), join(r.Steps, func(s model.Step) string {
			if s.Started.IsZero() {
				return "?"
			}
			return s.Started.Format("05")
		}), tc.expected)
	}
}

func TestWorkloadRef(t *testing.T) {
	s := fixture{spec: "workloadRef: {kind: Deployment, name: source}", status: updating + "phase: Paused, workloadObservedGeneration: '1'"}
	want(t, "without its Deployment", fmt.Sprint(s.release(t).Unknown), "[Deployment/source does not exist]")

	s.others = []string{"{kind: Deployment, metadata: {namespace: shop, name: source}, spec: {replicas: 9, " + inline + "}}"}
	r := s.release(t)
	want(t, "from its Deployment", fmt.Sprint(r.Revision(), " ", r.Size, " ", r.Phase), fixture{}.release(t).Revision()+" 1 Paused")

	s.annotations = "rollout.argoproj.io/workload-generation: '2'"
	want(t, "with a template not yet observed", s.release(t).Phase, "Progressing")
}

func TestPingPong(t *testing.T) {
	for stable, expected := range map[string]string{"": "pong", "pong": "pong", "ping": "ping"} {
		r := fixture{
			strategy: "canary: {pingPong: {pingService: ping, pongService: pong}}", status: updating + "canary: {stablePingPong: '" + stable + "'}",
			others: []string{"{kind: Service, metadata: {namespace: shop, name: ping}}", "{kind: Service, metadata: {namespace: shop, name: pong}}"},
		}.release(t)
		want(t, stable, r.Routes[0].Backends[0].Name, expected)
	}
}

func TestAnalysesOfTheNewestRevision(t *testing.T) {
	r := fixture{status: updating, others: []string{
		`{kind: AnalysisRun, metadata: {name: a, labels: {rollouts-pod-template-hash: old}, ` + owned + `}}`,
		`{kind: AnalysisRun, metadata: {name: b, labels: {rollouts-pod-template-hash: new, step-index: "2"}, ` + owned + `},
			status: {phase: Error, metricResults: [{name: rate, count: 2, error: 1, measurements: [{value: "0.9"}, {message: "get http://u:p@prom/: EOF"}]}]}}`,
		`{kind: AnalysisRun, metadata: {name: c, labels: {rollouts-pod-template-hash: new, rollout-type: PrePromotion}, ` + owned + `}}`,
		`{kind: Experiment, metadata: {name: trial, labels: {rollouts-pod-template-hash: new}, ` + owned + `},
			status: {phase: Running, templateStatuses: [{name: base, replicas: 2, availableReplicas: 1}]}}`,
		`{kind: AnalysisRun, metadata: {name: d, ` + strings.Replace(owned, "Rollout, name: cart", "Experiment, name: trial", 1) + `}}`,
	}}.release(t)
	want(t, "analyses", join(r.Analyses, func(a *model.Analysis) string {
		return fmt.Sprintf("%s %s %s(%s)", a.Name, a.Purpose, a.Phase, join(a.Metrics, func(m model.Metric) string {
			return fmt.Sprintf("%s %d/%d %s", m.Name, m.Failed, m.Measured, m.Message)
		}))
	}), "b step 3 Error(rate 1/2 get http://prom/: EOF), c pre-promotion Pending(), trial experiment Running(base 0/0 1/2 pods available), d experiment Pending()")
}

func TestMalformedIsUnknown(t *testing.T) {
	for _, s := range []fixture{{strategy: "canary: null"}, {strategy: "canary: {steps: 3}"}, {status: "currentStepIndex: one"}} {
		r := s.release(t)
		want(t, s.manifest(), fmt.Sprint(r.State, " ", r.Unknown[0].Cause), "unknown malformed")
	}
}

func FuzzRollout(f *testing.F) {
	f.Add(threeSteps, paused, int64(1), "Rollout step 3/3")
	f.Add("canary: {steps: [null]}", paused, int64(-1), "Rollout step -1/3")
	f.Add("canary: {}, blueGreen: {}", "abort: true", int64(1<<63-1), "Rollout is paused (BlueGreenPause)")
	f.Add("canary: {pingPong: {}, trafficRouting: {}, steps: [{pause: {duration: x}}]}", "pauseConditions: [null]", int64(0), "")
	f.Fuzz(func(t *testing.T, strategy, status string, index int64, event string) {
		s := fixture{
			strategy: strategy, status: fmt.Sprintf("%scurrentStepIndex: %d, %s", updating, index, status),
			eventTexts: []string{"Rollout updated to revision 2", event},
		}
		if world, err := worldOf(s.manifest()); err != nil || len(world.Snapshot(start()).Releases) == 0 {
			return
		}
		if r := s.release(t); r.Step < 0 || r.Step > len(r.Steps) {
			t.Errorf("at step %d of %d", r.Step, len(r.Steps))
		}
	})
}
