package verb

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// undoCanary goes by the primary's history, every revision of which was promoted.
func (p planner) undoCanary(ctx context.Context) (actions.Script, error) {
	r := p.Shown
	target, stable := r.Canary.Workload, r.ReplicaSets[0]
	candidates := p.candidates(stable)
	if len(candidates) == 0 {
		p.refuseNotKept()
	}
	if len(candidates) == 0 || !p.hasTemplate() {
		return actions.Script{}, nil
	}
	set := candidates[0]
	stored, err := p.replicaSet(ctx, set.Ref)
	if err != nil {
		return actions.Script{}, err
	}
	_, current, err := flagger.PodTemplate(ctx, p.Cluster.Typed, target)
	if err != nil {
		return actions.Script{}, err
	}
	template := flagger.Original(&stored.Spec.Template, current, target.Name)
	switch {
	case equality.Semantic.DeepEqual(template, current):
		return actions.Script{Outcome: fmt.Sprintf("%s has the template of history %d already; --to-revision picks another.", target, set.Revision)}, nil
	case set == stable && atRest(r):
		return actions.Script{Outcome: "That revision is the current one."}, nil
	case len(flagger.ConfigsOf(&current.Spec)) > 0:
		p.Note("configs", "ConfigMaps and Secrets are not put back, only the pod template")
	}

	script := p.undoScript(target, template, set, nil)
	if set == stable {
		p.backToPrimary(&script)
	} else {
		p.releaseEarlier(&script)
	}
	return script, nil
}

func (p planner) backToPrimary(script *actions.Script) {
	p.Guard, script.NeedsNoController = model.GuardStableCapacity, true
	script.Effect = "the template is the stable one again, so no release follows"
	if p.Shown.Lifecycle != model.Queued {
		return
	}
	script.Effect = "the template is the stable one again, but Flagger stays Waiting"
	p.Add(actions.Finding{
		Name: "still-waiting", Message: "Flagger never leaves Waiting by itself, and an approval would run the stable template through the analysis",
		Fix: "Afterwards, `signalbox abort --force --reason TEXT` and then `signalbox resume` end the wait",
	})
}

func (p planner) releaseEarlier(script *actions.Script) {
	if len(p.Shown.Steps) == 0 {
		script.Effect = "the earlier template is " + promotedUnchecked
	}
	if p.Shown.Suspended {
		script.Effect = "none until the Canary is resumed; then " + script.Effect
		return
	}
	script.Stages = append(script.Stages, p.untilControllerReaches("Wait for Flagger to read the change", func(r *model.Release) bool { return r.Lifecycle.InFlight() }))
}
