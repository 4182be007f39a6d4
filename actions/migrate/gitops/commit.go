package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/checkout"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// deliveryTimeout is how long a commit may take to arrive.
const deliveryTimeout = 24 * time.Hour

// prepare works out the commit that is due. edits is nil without --repo.
func (g *Git) prepare(ctx context.Context) (edits *checkout.Edits, diff []string, err error) {
	c, err := g.due(ctx)
	if err != nil {
		return nil, nil, err
	}
	return g.plan(ctx, c)
}

func (g *Git) plan(ctx context.Context, c commit) (edits *checkout.Edits, diff []string, err error) {
	if g.checkout == nil {
		return nil, g.describe(c), nil
	}
	beside := g.deployment()
	if slices.ContainsFunc(c.changes, func(c checkout.Change) bool { return c.Op == checkout.CopyTemplate }) {
		beside = g.Ref
	}
	if edits, err = g.checkout.Plan(ctx, beside, c.changes); err != nil {
		return nil, nil, actions.Refuse("--repo: %w", err)
	}
	return edits, edits.Diff(), nil
}

// write lists the files in the journal first, so that an undo can put them back.
func (g *Git) write(ctx context.Context, edits *checkout.Edits) error {
	if edits == nil {
		return nil
	}
	for _, file := range edits.Files() {
		g.Journal.Files = append(slices.DeleteFunc(g.Journal.Files, func(f journal.File) bool { return f.Path == file.Path }), journal.File(file))
	}
	if err := g.Save(ctx); err != nil {
		return err
	}
	if err := edits.Write(); err != nil {
		return actions.Refuse("--repo: %w", err)
	}
	return nil
}

func (g *Git) files() (files []checkout.File) {
	for _, file := range g.Journal.Files {
		files = append(files, checkout.File(file))
	}
	return files
}

// AwaitCommit makes or shows the edits, and waits until arrived reports that they have been
// delivered. Meanwhile it asks for the commit, but only while safe holds.
func (g *Git) AwaitCommit(ctx context.Context, report actions.Reporter, safe app.Guard, what string, arrived func(context.Context) (bool, error)) error {
	asked := false
	return app.Guard(func(ctx context.Context) (app.GuardResult, error) {
		if done, err := arrived(ctx); done || err != nil {
			return app.GuardResult{Safe: true}, err
		}
		result, err := safe(ctx)
		if !result.Safe || err != nil {
			return app.GuardResult{Reason: "do not commit yet: " + result.Reason}, err
		}
		if !asked {
			asked, err = true, g.ask(ctx, report)
		}
		return app.GuardResult{Reason: "commit now: " + what + g.whyWaiting(ctx)}, err
	}).Await(ctx, report, deliveryTimeout, "Git did not deliver the commit")
}

func (g *Git) ask(ctx context.Context, report actions.Reporter) error {
	g.Journal.AskedForCommit = true
	needs, err := g.needs(ctx)
	if err == nil {
		err = g.Save(ctx)
	}
	if err == nil {
		err = g.leaveToManifests(ctx, needs.Shared, needs.Changes)
	}
	if err != nil {
		return err
	}
	edits, diff, err := g.prepare(ctx)
	if err == nil {
		err = g.write(ctx, edits)
	}
	if err == nil {
		report(actions.Progress{Diff: diff})
	}
	return err
}

// whyWaiting says what keeps any commit from arriving, or is "".
func (g *Git) whyWaiting(ctx context.Context) string {
	switch err := g.Load(ctx); {
	case err != nil, g.delivery == nil:
		return ""
	case g.delivery.Suspended:
		return "; but " + g.origin.Name() + " is suspended"
	case g.delivery.Failure != "":
		return "; but " + g.origin.Name() + " reports " + g.delivery.Failure
	default:
		return ""
	}
}

// HasRelease reports whether the tool has taken the release on, and leaves the Deployment's replicas to others.
func (g *Git) HasRelease(ctx context.Context) (bool, error) {
	found, err := g.read(ctx, g.deployment())
	d := found.delivery
	return d != nil && !d.Applying && d.Delivers(g.Ref) && leavesReplicas(found), err
}

func leavesReplicas(deployment delivered) bool {
	return deployment.delivery != nil && deployment.delivery.Leaves(new(decode.Meta(model.KindDeployment, deployment.object)), model.ReplicasField())
}

// EjectStages wait until the release has left the manifests, and they no longer keep the Deployment at 0.
// first, which may be nil, runs before the wait.
func (g *Git) EjectStages(first app.StageFunc) []actions.Stage {
	if !g.GitOps || g.Journal.Undoing {
		return nil
	}
	what := fmt.Sprintf("remove %s %s, and let Deployment %s run", g.Ref.Kind.Short(), g.Ref.Name, g.Journal.Deployment)
	atRest := app.Guard(func(ctx context.Context) (app.GuardResult, error) {
		return app.GuardResult{Safe: true}, g.CheckStillAtRest(ctx)
	})
	return []actions.Stage{{Title: "Wait for Git to drop the " + g.Ref.Kind.Short(), Run: func(ctx context.Context, report actions.Reporter) error {
		if first != nil {
			if err := first(ctx, report); err != nil {
				return err
			}
		}
		return g.AwaitCommit(ctx, report, atRest, what, g.releaseLeft)
	}}}
}

func (g *Git) releaseLeft(ctx context.Context) (bool, error) {
	release, err := g.read(ctx, g.Ref)
	if err != nil || release.object == nil {
		return true, err
	}
	found, err := g.read(ctx, g.deployment())
	if err != nil || found.object == nil {
		return false, err
	}
	deployment, err := g.Deployment(ctx, g.Journal.Deployment)
	if err != nil || deployment == nil {
		return false, err
	}
	down := app.ReplicasOf(deployment) == 0
	keptDown := down && decode.Writers(deployment, "spec", "replicas").Includes(found.origin.Tool) && !leavesReplicas(found)
	switch tool := release.origin.Tool; {
	case tool == "":
		return !down || (g.Autoscaled && !keptDown), nil
	case tool.UsesCharts():
		return deployment.Annotations[ejectedAnnotation] == string(release.object.GetUID()) && !keptDown, nil
	default:
		return release.delivery != nil && !release.delivery.Delivers(g.Ref) && !keptDown, nil
	}
}

// AwaitRest keeps the holds on while only a part of the commit has arrived, as after `git commit -a`.
func (g *Git) AwaitRest(ctx context.Context, report actions.Reporter) error {
	if !g.GitOps || g.origin.Tool == "" {
		return nil
	}
	return app.Guard(func(ctx context.Context) (app.GuardResult, error) {
		why := g.whyWaiting(ctx)
		missing, err := g.missing(ctx)
		if err != nil || len(missing) == 0 {
			return app.GuardResult{Safe: true}, err
		}
		return app.GuardResult{Reason: fmt.Sprintf("commit the rest: %s has not delivered %s%s", g.origin.Name(), strings.Join(missing, ", "), why)}, nil
	}).Await(ctx, report, deliveryTimeout, "Git did not deliver all of the commit")
}

// missing lists the edited files that have not arrived, or else the release.
func (g *Git) missing(ctx context.Context) ([]string, error) {
	if g.checkout != nil {
		// Argo CD records no sync for a commit that changes only what it ignores.
		commit := ""
		if g.origin.Tool == model.FluxKustomize {
			commit = g.origin.Commit
		}
		if files, err := g.checkout.Missing(ctx, commit, g.files()); err != nil || len(files) > 0 {
			return files, err
		}
	}
	// A chart's objects have been given its marks already.
	release, err := g.read(ctx, g.Ref)
	if g.Journal.TowardController() && !g.origin.Tool.UsesCharts() && release.origin.Tool == "" {
		return []string{g.Ref.String()}, err
	}
	return nil, err
}

// Finish leaves the objects to their tool. It returns what a person still has to do, as a sentence and the lines that go with it.
func (g *Git) Finish(ctx context.Context) (remark string, lines []string, err error) {
	needs, err := g.needs(ctx)
	if err != nil {
		return "", nil, err
	}
	later, err := g.release(ctx)
	if err == nil && g.GitOps && g.Ref.Kind == model.KindCanary {
		err = g.settleWithFlagger(ctx, needs.Shared)
	}
	if err != nil {
		return "", nil, err
	}
	rest := commit{changes: needs.Last}
	switch {
	case g.Journal.Undoing, g.origin.Tool == "":
		rest = commit{}
	case !g.GitOps:
		if rest, err = g.due(ctx); err != nil {
			return "", nil, err
		}
		removals, err := g.flaggerOptOuts(ctx, needs.Shared)
		if err != nil {
			return "", nil, err
		}
		rest.changes, later = append(rest.changes, needs.Last...), slices.Concat(later, needs.Commands, removals)
	}
	if err := g.leaveToManifests(ctx, needs.Shared, rest.changes); err != nil {
		return "", nil, err
	}
	if g.Journal.Undoing {
		if remark, err = g.undoEdits(ctx); len(later) > 0 {
			remark += fmt.Sprintf(" Run the commands above once the manifests have %s for good, and no sooner.", g.Ref)
		}
		return strings.TrimSpace(remark), later, err
	}
	return g.finishEdits(ctx, rest, later)
}

// finishEdits falls back on showing the edits, since the run itself is done.
func (g *Git) finishEdits(ctx context.Context, rest commit, later []string) (remark string, lines []string, err error) {
	edits, lines, err := g.plan(ctx, rest)
	if err == nil && edits != nil {
		err = edits.Write()
	}
	switch {
	case err != nil:
		remark, lines = fmt.Sprintf("The checkout was not edited (%s), so commit the changes above yourself.", err), g.describe(rest)
	case len(later) > 0:
		remark, lines = "Commit the changes above, and run the commands once they have been delivered.", append(lines, later...)
	case len(lines) > 0:
		remark = "Commit the changes above."
	}
	switch toDeployment := !g.Journal.TowardController(); {
	case toDeployment && g.origin.Tool == model.ArgoCD:
		remark += " The Application no longer needs its ignoreDifferences for this app."
	case toDeployment && g.origin.Tool.UsesCharts():
		remark += " The chart may have plain values again in place of its lookups, needs no " + ejectedAnnotation + ", and must not have the " + g.Ref.Kind.Short() + "."
	}
	return strings.TrimSpace(remark), lines, nil
}

// undoEdits puts back the files that are still as the run wrote them.
func (g *Git) undoEdits(ctx context.Context) (remark string, err error) {
	var kept []string
	for _, file := range g.Journal.Files {
		kept = append(kept, file.Path)
	}
	if g.checkout != nil {
		var committed bool
		if committed, err = g.checkout.Committed(ctx, g.files()); err == nil && !committed {
			kept, err = g.checkout.Revert(ctx, g.files())
		}
	}
	switch {
	case err != nil:
		return "", actions.Refuse("--repo: %w", err)
	case len(kept) > 0:
		return "Take the run's edits out of " + strings.Join(kept, ", ") + ", or revert their commit.", nil
	case g.checkout == nil && g.Journal.AskedForCommit:
		return "If you have made the commit that it asked for, revert it.", nil
	default:
		return "", nil
	}
}
