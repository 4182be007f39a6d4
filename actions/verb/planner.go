package verb

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// scalingTimeout is for a wait that includes pods getting ready.
const scalingTimeout = 10 * time.Minute

// planner is a verb being planned.
type planner struct {
	*actions.Operation
	toRevision int
	written    *[]written
}

// change is a write that sets fields of the release.
func (p planner) change(fields ...kube.Field) func(context.Context, *model.Release) error {
	return func(ctx context.Context, r *model.Release) error {
		_, err := p.Cluster.Patch(ctx, &r.Meta, fields...)
		return err
	}
}

// untilControllerReaches is the stage that waits for the controller to bring the release to a state.
func (p planner) untilControllerReaches(title string, done func(*model.Release) bool) actions.Stage {
	return p.WaitForController(title, p.timeout(), func(_ context.Context, r *model.Release) (bool, error) { return done(r), nil })
}

// timeout is how long the controller may take to notice a write.
func (p planner) timeout() time.Duration { return model.GateTimeout("", p.Shown.Interval) }

// patchPermission is the permission to patch another object than the release.
func patchPermission(ref model.Ref) kube.Permission {
	return kube.Permission{Verb: "patch", Kind: ref.Kind, Namespace: ref.Namespace}
}

// updatePermission is the permission that [planner.edit] needs.
func updatePermission(ref model.Ref) kube.Permission {
	return kube.Permission{Verb: "update", Kind: ref.Kind, Namespace: ref.Namespace}
}

// edit changes a whole object, unless someone else does so first.
func (p planner) edit(ctx context.Context, ref model.Ref, change func(*unstructured.Unstructured)) error {
	object, err := p.Cluster.Get(ctx, ref)
	if err != nil {
		return err
	}
	change(object)
	return p.Cluster.Update(ctx, ref, object)
}

// find reads an object that has to exist.
func find[T model.Object](ctx context.Context, p planner, ref model.Ref) (object T, err error) {
	found, err := kube.FindAll[T](ctx, p.Cluster, ref.Query())
	if err != nil {
		return object, err
	}
	if len(found) == 0 {
		return object, actions.Refuse("%s does not exist", ref)
	}
	return found[0], nil
}

// rereadWorkload makes sure that the version to write against has the revision that was checked.
func (p planner) rereadWorkload(ctx context.Context, ref model.Ref, checked *model.Release) (*model.Workload, error) {
	workload, err := find[*model.Workload](ctx, p, ref)
	if err == nil && workload.Template.Digest != checked.Template.Digest {
		err = actions.Refuse("%s changed since the plan was shown; nothing was written", ref)
	}
	return workload, err
}
