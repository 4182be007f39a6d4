package gitops

import (
	"context"
	"fmt"
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/checkout"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// finding is the name of every finding here.
const finding = "gitops"

// Checks are the preflight of the run's direction.
func (g *Git) Checks() []app.Check {
	if g.Journal.Undoing {
		return []app.Check{g.checkUndo}
	}
	return []app.Check{g.checkApplication, g.checkEject, g.checkHolds, g.checkCommit}
}

// OpenCheckout is for --repo.
func (g *Git) OpenCheckout(ctx context.Context, dir string) (err error) {
	if g.isChart() {
		return actions.BadInput("--repo edits plain YAML and kustomize, and %s delivers a chart; leave it out to see the lines for the chart", g.origin.Name())
	}
	path, recurse := "", true
	if g.delivery != nil {
		path, recurse = g.delivery.Path, g.delivery.Recurses
	}
	if g.checkout, err = checkout.Open(ctx, dir, path, recurse); err != nil {
		return actions.BadInput("--repo: %w", err)
	}
	return nil
}

// checkApplication finds the fields that Argo CD would put back. It has no opt-out on the live object.
func (g *Git) checkApplication(ctx context.Context) (app.Findings, error) {
	needs, err := g.needs(ctx)
	if err != nil {
		return nil, err
	}
	fields, err := g.shared(ctx, needs)
	fields = slices.DeleteFunc(fields, func(s sharedObject) bool { return s.origin.Tool != model.ArgoCD || s.Leaves })
	at := slices.IndexFunc(fields, func(s sharedObject) bool {
		return s.delivery == nil || !s.delivery.Leaves(&model.Meta{Ref: s.Object}, s.Field)
	})
	if err != nil || at < 0 {
		return nil, err
	}
	first, settings := fields[at], applicationSettings(fields)
	const fix, message = "Add these settings to those that the Application has, and run this again", "%s would put %s of %s back"
	if first.delivery != nil && first.delivery.Automated {
		return g.Overridable(finding, fix, settings, message, first.origin.Name(), first.Field, first.Object), nil
	}
	found := app.Note(finding, "First make sure that the Application has these settings", message+", unless it ignores that", first.origin.Name(), first.Field, first.Object)
	found[0].Diff = settings
	return found, nil
}

// checkEject finds a tool that would create the release again.
func (g *Git) checkEject(ctx context.Context) (app.Findings, error) {
	release, err := g.read(ctx, g.Ref)
	d, tool, name := release.delivery, release.origin.Tool, release.origin.Name()
	switch {
	case err != nil, g.Journal.TowardController(), tool == "":
		return nil, err
	case d != nil && !tool.UsesCharts() && !d.Delivers(g.Ref):
		return nil, nil
	case g.GitOps && d == nil && !tool.UsesCharts():
		return app.Findings{{
			Severity: actions.Unknown, Name: finding, Message: name + " cannot be read, so signalbox cannot tell when the release has left Git",
			Fix: "Ask for that permission. Or take the release out of Git with pruning off, and eject without --gitops",
		}}, nil
	case g.GitOps:
		return nil, nil
	}
	const fix, message = "Add --gitops", "%s delivers %s, and would create it again"
	optedOut := slices.Contains(decode.Meta(g.Ref.Kind, release.object).IgnoredBy, tool)
	if (d != nil && d.CorrectsDrift && !d.Suspended) || (d == nil && tool == model.FluxKustomize && !optedOut) {
		return g.Overridable(finding, fix, nil, message, name, g.Ref), nil
	}
	return app.Note(finding, fix, message, name, g.Ref), nil
}

// checkHolds finds an annotation that the manifests set, and that the tool would therefore put back.
func (g *Git) checkHolds(ctx context.Context) (found app.Findings, err error) {
	holds, err := g.holds(ctx)
	for _, h := range holds {
		if value, has := h.object.GetAnnotations()[h.key]; has && !h.isIn(value) {
			found = append(found, app.Unsafe(finding, fmt.Sprintf("Add %s to it in Git first, or remove it", h.value),
				"%s has the annotation %s, without %s", h.ref, h.key, h.value)...)
		}
	}
	return found, err
}

// checkCommit shows what the manifests will need, and makes sure that the checkout can take it.
func (g *Git) checkCommit(ctx context.Context) (app.Findings, error) {
	if g.origin.Tool == "" && !g.GitOps {
		return nil, nil
	}
	_, diff, err := g.prepare(ctx)
	if err != nil {
		return nil, err
	}
	found := app.Note(finding, "Commit nothing yet: signalbox says when", "the manifests will need this")
	switch {
	case g.checkout != nil:
		found = app.Note(finding, "", "signalbox will make these edits when they are due, for you to commit")
	case !g.GitOps:
		found = app.Note(finding, "Add --gitops, and signalbox waits for it", "%s delivers the app, and undoes a part of this until its manifests have these changes", g.origin.Name())
	}
	if found[0].Diff = diff; len(diff) == 0 {
		return nil, nil
	}
	return found, nil
}

// checkUndo refuses once Git has the release, since the tool would take the app back to it unguarded.
func (g *Git) checkUndo(ctx context.Context) (app.Findings, error) {
	if g.Journal.TowardController() {
		if !g.mayBeCommitted(ctx) {
			return nil, nil
		}
		return app.Note(finding, "If it has been made, revert it first", "the commit that the eject asked for would keep Deployment %s running", g.Journal.Deployment), nil
	}
	const fix = "Finish the migration, and then run `signalbox eject --gitops`"
	release, err := g.read(ctx, g.Ref)
	if err != nil || release.isInManifests(g.Ref) {
		return app.Unsafe(finding, fix, "%s has delivered %s already", release.origin.Name(), g.Ref), err
	}
	if g.checkout == nil {
		return nil, nil
	}
	if committed, err := g.checkout.Committed(ctx, g.files()); err != nil || !committed {
		return nil, err
	}
	return app.Unsafe(finding, fix+". Or first drop that commit, if it has not been pushed", "the edits have been committed"), nil
}
