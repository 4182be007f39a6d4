package flagger

import (
	"context"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/router"
)

func (m *Migration) ChecksIn() []app.Check {
	checks := []app.Check{
		m.checkProvider, m.CheckController, m.CheckManifest, m.checkNames, m.checkEntry, m.checkRouters, m.checkReferences,
		m.checkAutoscalers, m.checkPrimaryLabels, m.CheckQuota(&m.target.Spec.Template.Spec),
		m.CheckDelivery(m.canary.Service(""), "put its selector back", true), m.CheckDelivery(m.canary.Target(), "put its replicas back", false),
	}
	for _, ref := range m.routersOf(m.provider) {
		checks = append(checks, m.CheckDelivery(ref, "put its backends back", false))
	}
	// Once the Canary exists, the objects are Flagger's to change.
	return []app.Check{func(ctx context.Context) (app.Findings, error) {
		if live, err := m.liveCanary(ctx); err != nil || (live != nil && m.Resumed()) {
			return nil, err
		}
		return app.RunChecks(ctx, checks)
	}}
}

// checkPrimaryLabels finds what the one relabelled label cuts off.
func (m *Migration) checkPrimaryLabels(ctx context.Context) (app.Findings, error) {
	adoption, err := m.adopt(ctx)
	if err != nil {
		return nil, err
	}
	change := app.Relabelling{Before: m.target.Spec.Template.Labels, After: adoption.Primary(1, nil).Spec.Template.Labels}
	found, err := m.CheckNeighbours(change, m.Journal.Service, m.canaryService)(ctx)
	if err != nil {
		return nil, err
	}
	rules, err := m.List(ctx, router.KindDestinationRule)
	for _, rule := range rules {
		for name, labels := range router.Subsets(&rule) {
			if router.HostOf(&rule) == m.Journal.Service && change.LosesLabels(labels) {
				found = append(found, app.Unsafe("orphaned-subset", change.Fix(),
					"subset %s of DestinationRule %s would go empty at the switch", name, rule.GetName())...)
			}
		}
	}
	return found, err
}
