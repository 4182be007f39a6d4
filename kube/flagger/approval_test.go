package flagger_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// formatOne is an approval as it is stored in clusters. It must stay readable: never edit it.
const formatOne = `{"format":1,"uid":"c4206159","revision":"9f2c41ab00","configs":{"configmap/settings":"5d41402abc4b2a76"},` +
	`"run":"2026-03-02T14:00:00Z/2","gate":"confirm-rollout","phase":"Waiting","step":0,` +
	`"by":"operator","at":"2026-03-02T14:01:00Z","expires":"2026-03-02T15:01:00Z","override":"an outage"}`

// approved is a Canary annotated with formatOne. Its zero value is the moment of that approval.
type approved struct {
	// edits are pairs of old and new text in the stored approval.
	edits                                     []string
	gate                                      model.GateType
	uid, revision, runBegan, analysis, status string
	replaced                                  int
	elapsed                                   time.Duration
}

func (a approved) approvals(t *testing.T) model.Approvals {
	t.Helper()
	a.gate = cmp.Or(a.gate, model.GateRollout)
	stored := strings.NewReplacer(append(a.edits, string(model.GateRollout), string(a.gate))...).Replace(formatOne)
	canary := fixture{
		meta:     fmt.Sprintf("uid: %s, annotations: {%s: %q}", cmp.Or(a.uid, "c4206159"), flagger.ApprovalAnnotation(a.gate), stored),
		analysis: cmp.Or(a.analysis, "stepWeights: [20, 40]"),
		status:   fmt.Sprintf(`conditions: [{lastTransitionTime: "2026-03-02T%s:00Z"}], %s`, cmp.Or(a.runBegan, "14:00"), cmp.Or(a.status, "phase: Waiting")),
	}.object(t)
	target := &model.Workload{
		Meta:     model.Meta{Ref: canary.Metadata().Sibling(model.KindDeployment, "cart")},
		Template: model.Template{Digest: cmp.Or(a.revision, "9f2c41ab00")}, Revision: 2 + a.replaced,
	}
	world, now := model.NewWorld(model.Options{}), time.Date(2026, 3, 2, 14, 1, 0, 0, time.UTC).Add(a.elapsed)
	for _, object := range []model.Object{canary, target} {
		world.SetSource(model.Scope{Kind: object.Metadata().Kind}, model.Source{State: model.Live})
		world.Put(object, now)
	}
	return world.Snapshot(now).Releases[0].Approvals
}

func TestFormatOneRoundTrips(t *testing.T) {
	written, err := json.Marshal(approved{}.approvals(t).Given[model.GateRollout])
	if err != nil {
		t.Fatal(err)
	}
	same(t, "read and written again", string(written), formatOne)
}

func TestWhatAnApprovalCovers(t *testing.T) {
	const (
		late, running       = 2 * time.Hour, "phase: Progressing, "
		earlier, unreadable = "the approval is for an earlier run", "the stored approval cannot be read"
		expired, changed    = "the approval expired unused", "a ConfigMap has changed since the approval"
		settings            = "configmap/settings: 5d41402abc4b2a76"
	)
	inMidRun := []string{`"Waiting"`, `"Progressing"`}
	for name, tc := range map[string]struct {
		approved
		invalidated string
	}{
		"as given":                     {approved{}, ""},
		"later in its run":             {approved{status: running + "canaryWeight: 40"}, ""},
		"a field from a later version": {approved{edits: []string{`"step"`, `"ticket":7,"step"`}}, ""},
		"a later format":               {approved{edits: []string{`"format":1`, `"format":2`}}, unreadable},
		"not JSON":                     {approved{edits: []string{`{"format"`, `format`}}, unreadable},
		"copied from another gate":     {approved{gate: model.GatePromotion, edits: []string{"confirm-rollout", "confirm-rollout"}}, unreadable},

		"another revision":                 {approved{revision: "0123456789"}, "the approval is for revision 9f2c41ab"},
		"another Canary of that name":      {approved{uid: "another"}, earlier},
		"another run":                      {approved{runBegan: "14:30"}, earlier},
		"a template replaced and put back": {approved{replaced: 2}, earlier},
		"a run that is over":               {approved{status: "phase: Failed"}, earlier},

		"its step":      {approved{gate: model.GateTrafficIncrease, status: running}, ""},
		"the next step": {approved{gate: model.GateTrafficIncrease, status: running + "canaryWeight: 20"}, "the approval was for leaving step 0"},

		"the same ConfigMap":        {approved{status: running + "trackedConfigs: {" + settings + "}"}, ""},
		"a Secret, which is a gap":  {approved{status: running + "trackedConfigs: {secret/key: new, " + settings + "}"}, ""},
		"a changed ConfigMap":       {approved{status: running + "trackedConfigs: {configmap/settings: new}"}, changed},
		"a further ConfigMap":       {approved{status: running + "trackedConfigs: {configmap/more: new, " + settings + "}"}, changed},
		"a deleted ConfigMap":       {approved{status: running + "trackedConfigs: {secret/key: old}"}, changed},
		"the last run's ConfigMaps": {approved{status: "phase: Waiting, trackedConfigs: {configmap/settings: old}"}, ""},

		"just in time":                  {approved{elapsed: time.Hour - time.Second}, ""},
		"too late":                      {approved{elapsed: time.Hour}, expired},
		"used in time":                  {approved{elapsed: late, status: running}, ""},
		"a restart, unused":             {approved{elapsed: late, edits: inMidRun, status: running}, expired},
		"a restart, used":               {approved{elapsed: late, edits: inMidRun, status: running + "canaryWeight: 20"}, ""},
		"blue/green's first question":   {approved{elapsed: late, gate: model.GatePromotion, analysis: "iterations: 2", status: running + "iterations: 2"}, expired},
		"blue/green's second question":  {approved{elapsed: late, gate: model.GatePromotion, analysis: "iterations: 2", status: running + "iterations: 3"}, ""},
		"an abort, which never expires": {approved{elapsed: late, gate: model.GateRollback, status: running}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			approvals, gate := tc.approvals(t), cmp.Or(tc.gate, model.GateRollout)
			_, given := approvals.Given[gate]
			same(t, "lapsed", approvals.Invalidated[gate], tc.invalidated)
			same(t, "given", given, tc.invalidated == "")
		})
	}
}
