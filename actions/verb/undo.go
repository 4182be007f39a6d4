package verb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

func canUndo(r *model.Release) *actions.Finding {
	switch {
	case r.Kind == model.KindCanary && (r.Stage == model.StageRunning || r.Stage == model.StagePromoting):
		return actions.Refusal("running", "Abort it first, or let it finish", "putting a template back does not stop Flagger's run of %s", r.Path())
	case len(r.History) == 0:
		return actions.Refusal("no-history", "", "no earlier revision of %s is kept, or can be read", r.Path())
	default:
		return nil
	}
}

// earlier picks the revision to go back to. While a newer one is being tried, or has
// failed, that is the stable one.
func (o order) earlier() (set *model.Workload, stable bool) {
	r := o.Shown
	current := 0
	if r.Kind == model.KindRollout {
		current = slices.IndexFunc(r.History, func(w *model.Workload) bool { return w.Ref == r.Stable.Workload })
	}
	at := current
	if o.toRevision != 0 {
		at = slices.IndexFunc(r.History, func(w *model.Workload) bool { return w.Revision == o.toRevision })
	} else if !r.Stage.InFlight() && r.Stage != model.StageFailed {
		if at++; r.Kind == model.KindRollout {
			o.Note("previous", "this is the revision before the stable one, and the history does not say whether it was promoted; check its image")
		}
	}
	if at < 0 || at >= len(r.History) {
		o.Add(*actions.Refusal("no-history", "`signalbox get -o json` lists the history", "that revision of %s is not kept", r.Path()))
		return nil, false
	}
	return r.History[at], at == current
}

func (o order) undoCanary(ctx context.Context) (actions.Script, error) {
	target := o.Shown.Canary.Workload
	set, stable := o.earlier()
	if set == nil || !o.hasTemplate() {
		return actions.Script{}, nil
	}
	stored, err := o.Cluster.Typed.AppsV1().ReplicaSets(set.Namespace).Get(ctx, set.Name, metav1.GetOptions{})
	if err != nil {
		return actions.Script{}, fmt.Errorf("read %s: %w", set.Ref, err)
	}
	_, current, err := flagger.PodTemplate(ctx, o.Cluster.Typed, target)
	if err != nil {
		return actions.Script{}, err
	}
	template := flagger.Original(&stored.Spec.Template, current, target.Name)
	if equality.Semantic.DeepEqual(template, current) {
		return actions.Script{Outcome: fmt.Sprintf("%s has the template of history %d already; --to-revision picks another.", target, set.Revision)}, nil
	}
	if len(flagger.ConfigsOf(&current.Spec)) > 0 {
		o.Note("configs", "ConfigMaps and Secrets are not put back, only the pod template")
	}
	confirm := o.until("See Flagger take it up", o.patience(), func(r *model.Release) bool {
		return r.Revision() != o.Shown.Revision() && (stable || r.Stage.InFlight())
	})
	return o.undoScript(ctx, target, template, set, stable, confirm)
}

func (o order) undoRollout(ctx context.Context) (actions.Script, error) {
	set, stable := o.earlier()
	if set == nil {
		return actions.Script{}, nil
	}
	stored, err := o.Cluster.Typed.AppsV1().ReplicaSets(set.Namespace).Get(ctx, set.Name, metav1.GetOptions{})
	if err != nil {
		return actions.Script{}, fmt.Errorf("read %s: %w", set.Ref, err)
	}
	rollout, err := kube.Find[*argo.Rollout](ctx, o.Cluster, o.Shown.Ref)
	if err != nil || rollout == nil {
		return actions.Script{}, err
	}
	holder := o.Shown.Ref
	if ref := rollout.Spec.WorkloadRef; ref.Name != "" {
		if holder = holder.Sibling(model.Kind(ref.Kind), ref.Name); holder.Kind != model.KindDeployment {
			o.Add(*actions.Refusal("unsupported-target", "Change it by hand", "the template is in %s, which signalbox does not edit", holder))
			return actions.Script{}, nil
		}
	}
	confirm := o.until("See the controller take it up", o.patience(), func(r *model.Release) bool {
		return r.Canary.Workload == set.Ref || (r.Stable.Workload == set.Ref && r.Canary.Workload.IsZero())
	})
	return o.undoScript(ctx, holder, argo.Original(stored), set, stable, confirm)
}

// undoScript puts a template on the object that holds it.
func (o order) undoScript(
	ctx context.Context, holder model.Ref, template *corev1.PodTemplateSpec, set *model.Workload, stable bool, confirm actions.Stage,
) (actions.Script, error) {
	script := actions.Script{
		Facts:       []actions.Fact{{Label: "Back to", Value: fmt.Sprintf("%s (history %d)", strings.Join(set.Template.Images, ", "), set.Revision)}},
		Effect:      "the earlier template is released like a new one, through its steps and gates",
		Outcome:     fmt.Sprintf("%s has the earlier template again.", holder),
		Permissions: []kube.Permission{{Verb: "patch", Kind: holder.Kind, Namespace: holder.Namespace}},
	}
	if stable {
		script.Effect = "the template is the stable one again, so no release follows"
		o.Guard = model.GuardReturn
	}
	if stable && slices.Contains([]model.Stage{model.StageReady, model.StageSucceeded}, o.Shown.Stage) {
		return actions.Script{Outcome: "That revision is the current one."}, nil
	}
	write := func(ctx context.Context, r *model.Release) error {
		version := r.Version
		if holder != r.Ref {
			workload, err := o.rereadWorkload(ctx, holder, r)
			if err != nil {
				return err
			}
			version = workload.Version
		}
		patch := kube.PatchOf(&metav1.ObjectMeta{ResourceVersion: version}).Set(template, "spec", "template")
		return o.Cluster.Apply(ctx, holder, patch)
	}
	script.Stages = []actions.Stage{o.Write("Put the template back on "+holder.String(), "Undone", "undid", write), confirm}
	return script, o.warnOfGitOps(ctx, holder, "pod template")
}
