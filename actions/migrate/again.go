package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// PlanAgain is [Plan] for an unfinished migration, with the manifest that its journal keeps.
func PlanAgain(ctx context.Context, cluster *kube.Cluster, release model.Ref, options Options) (actions.Action, error) {
	m := newMigration(cluster, release, options)
	if err := m.Load(ctx, journal.Migrate); err != nil {
		return nil, err
	}
	if m.Journal == nil {
		return m.alreadyEnded(ctx)
	}
	if err := m.UseKeptManifest(ctx, options.Undo); err != nil {
		return nil, err
	}
	return m.plan(ctx, journal.Migrate)
}

// alreadyEnded lets a resume or an undo that has finished be run again.
func (m *migration) alreadyEnded(ctx context.Context) (actions.Action, error) {
	plan := actions.Plan{Verb: verbOf(journal.Migrate, m.options.Undo), Context: m.Cluster.Context, Outcome: noneUnfinished(journal.Migrate, m.Ref)}
	found, err := actions.Reread(ctx, m.Cluster, m.Ref)
	if err == nil {
		m.Ref, plan.Subject = found.Ref, found.Kind.Short()+" "+found.Path()
		return m.nothingToMove(ctx, plan)
	}
	if !errors.Is(err, actions.ErrBadInput) {
		return nil, err
	}
	if deployment, err := m.Deployment(ctx, m.Ref.Name); err != nil || deployment == nil || !m.options.Undo {
		return nil, cmp.Or(err, actions.BadInput("no migration of %s is unfinished; to start one, run `signalbox migrate -f FILE`", m.Ref.Path()))
	}
	plan.Subject = "Deployment " + m.Ref.Path()
	return m.nothingToMove(ctx, plan)
}

func noneUnfinished(command journal.Command, release model.Ref) string {
	return fmt.Sprintf("No %s of %s is unfinished. To reverse a finished one, run the opposite command: eject or migrate.", command, release.Name)
}
