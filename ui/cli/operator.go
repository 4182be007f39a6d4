package cli

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate"
	"github.com/signalbox-console/signalbox/actions/migrate/generate"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui"
)

// operator plans the console's writes, with the same code as the commands.
type operator struct {
	cluster *kube.Cluster
	// builtIn has the demo's manifests, which are used in place of files of the same name.
	builtIn map[string][]byte
	// drain is the config file's, or nil.
	drain *time.Duration
}

func (o operator) PlanVerb(ctx context.Context, request verb.Request) (actions.Action, error) {
	return verb.Plan(ctx, o.cluster, request)
}

func (o operator) PlanMigration(ctx context.Context, m ui.Migration) (actions.Action, error) {
	options := migrate.Options{Drain: cmp.Or(m.Drain, o.drain), Probe: m.Probe, Undo: m.Undo, GitOps: m.GitOps, Repo: m.Repo, Override: m.Override}
	if !m.Eject.IsZero() {
		return migrate.PlanEject(ctx, o.cluster, m.Eject, options)
	}
	if m.Path == "" && m.Manifest == nil {
		return migrate.PlanAgain(ctx, o.cluster, model.Ref{Namespace: m.Namespace, Name: m.Release}, options)
	}
	request := migrate.Request{Options: options, Name: m.Path, Namespace: m.Namespace, Release: m.Release}
	if m.Manifest == nil {
		m.Manifest = o.builtIn[m.Path]
	}
	if m.Manifest != nil {
		request.Manifest = bytes.NewReader(m.Manifest)
	}
	return planMigration(ctx, o.cluster, request)
}

func (o operator) Candidates(ctx context.Context, namespace string) ([]*model.Workload, error) {
	return generate.Candidates(ctx, o.cluster, namespace)
}

func (o operator) Generate(ctx context.Context, deployment model.Ref, kind model.Kind) ([]byte, error) {
	return generate.Manifest(ctx, o.cluster, deployment, kind)
}
