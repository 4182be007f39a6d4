package verb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// candidates lists the revisions that an undo may go back to, the best first. While a newer
// one than stable is being tried, or has failed, that is stable itself.
func (p planner) candidates(stable *model.Workload) []*model.Workload {
	r := p.Shown
	at := slices.Index(r.ReplicaSets, stable)
	switch {
	case p.toRevision != 0:
		return slices.DeleteFunc(slices.Clone(r.ReplicaSets), func(w *model.Workload) bool { return w.Revision != p.toRevision })
	case at < 0:
		return nil
	case atRest(r) && !unseenTemplate(r):
		return r.ReplicaSets[at+1:]
	default:
		return r.ReplicaSets[at : at+1]
	}
}

func atRest(r *model.Release) bool { return !r.Lifecycle.InFlight() && r.Lifecycle != model.Failed }

// unseenTemplate reports whether a Rollout has images of which its controller has made no ReplicaSet,
// being down or rejecting the spec. Its status then still describes the previous revision.
func unseenTemplate(r *model.Release) bool {
	// An admission webhook may rewrite a ReplicaSet's images, so a controller that reports health is believed.
	if r.Kind != model.KindRollout || (r.Phase == "Healthy" && r.Control.Inactive == "") {
		return false
	}
	newest := inHistory(r, newestOf(r))
	return newest != nil && len(r.Template.Images) > 0 && !slices.Equal(r.Template.Images, newest.Template.Images)
}

func (p planner) refuseNotKept() {
	p.Add(*actions.Refusal("no-history", "`signalbox get -o json` lists the history", "that revision of %s is not kept", p.Shown.Path()))
}

func (p planner) replicaSet(ctx context.Context, set model.Ref) (*appsv1.ReplicaSet, error) {
	stored, err := p.Cluster.Typed.AppsV1().ReplicaSets(set.Namespace).Get(ctx, set.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", set, err)
	}
	return stored, nil
}

// undoScript puts the template of set on owner, which is the release or a workload. recheck may be nil.
func (p planner) undoScript(
	owner model.Ref, template *corev1.PodTemplateSpec, set *model.Workload, recheck func(context.Context, *model.Release) error,
) actions.Script {
	p.noteWrittenField(owner, model.TemplateField())
	write := func(ctx context.Context, r *model.Release) error {
		if recheck != nil {
			if err := recheck(ctx, r); err != nil {
				return err
			}
		}
		version := r.ResourceVersion
		if owner != r.Ref {
			workload, err := p.rereadWorkload(ctx, owner, r)
			if err != nil {
				return err
			}
			version = workload.ResourceVersion
		}
		return p.Cluster.ReplaceTemplate(ctx, &model.Meta{Ref: owner, ResourceVersion: version}, template)
	}
	return actions.Script{
		Facts:       []actions.Fact{{Label: "Back to", Value: fmt.Sprintf("%s (history %d)", strings.Join(set.Template.Images, ", "), set.Revision)}},
		Effect:      "the earlier template is released like a new one, through its steps and gates",
		Outcome:     fmt.Sprintf("%s has the earlier template again.", owner),
		Permissions: []kube.Permission{patchPermission(owner)},
		Stages:      []actions.Stage{p.Write("Put the template back on "+owner.String(), "Undone", "undid", write)},
		Verify: func(r *model.Release) (string, error) {
			switch {
			case r.Revision() == "":
				return "", actions.CannotTell("the template of %s cannot be read: %s", owner, r.Summary)
			case r.Revision() == p.Shown.Revision(), !slices.Equal(r.Template.Images, set.Template.Images):
				return "", actions.Failed("another writer has put revision %s on %s since", r.Revision(), owner)
			}
			return fmt.Sprintf("It is %s: %s.", r.Phase, r.Summary), nil
		},
	}
}
