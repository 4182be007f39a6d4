// Package migrate moves a live Deployment under a rollout controller without
// losing a request: ready before switch, drained before scale-down.
//
// Every stage finds out from the cluster whether it has run, so a migration may
// stop anywhere, with the app still serving, and be run again.
package migrate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
)

// DefaultDrain is how long proxies get to notice a switch. Traefik applies
// changes every 2 s at most.
const DefaultDrain = 10 * time.Second

// Request asks to migrate to the Canary in a manifest.
type Request struct {
	// Name is the manifest's file name, for messages.
	Name     string
	Manifest io.Reader
	// Namespace is the one given with -n, or "".
	Namespace string
	Drain     time.Duration
	// Timeout is how long the new pods may take to get ready. Zero means the
	// Canary's own progress deadline.
	Timeout time.Duration
	// Override lets the migration go ahead although something would be lost. It never
	// lets traffic move to pods that are not ready.
	Override actions.Override
}

// Plan checks a migration against the cluster, and writes nothing.
func Plan(ctx context.Context, cluster *kube.Cluster, request Request) (actions.Action, error) {
	wanted, err := readManifest(request, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	if err := cluster.Check(ctx); err != nil {
		return nil, err
	}
	m := &migration{
		cluster: cluster, wanted: wanted, canary: wanted.canary,
		override: request.Override, drain: request.Drain, timeout: cmp.Or(request.Timeout, wanted.canary.Deadline()),
	}
	found, err := m.survey(ctx)
	if err != nil {
		return nil, err
	}
	plan := actions.Plan{
		Verb: "Migrate", Subject: "Deployment " + m.canary.Target().Path(), Context: cluster.Context,
		Outcome: fmt.Sprintf("Flagger manages %s, and %s serves it.", m.canary.Path(), m.canary.Primary().Name),
	}
	if found.finished() {
		plan.Outcome = fmt.Sprintf("Canary %s already manages it. Change the Canary with kubectl apply.", m.canary.Path())
		return actions.Sequence(plan), nil
	}
	m.revision = found.revision()
	plan.Facts = m.describe(found)
	if plan.Findings, err = m.preflight(ctx, found); err != nil {
		return nil, err
	}
	if plan.Blocked() != nil {
		return actions.Sequence(plan), nil
	}
	return actions.Sequence(plan, m.stages(found)...), nil
}
