package flagger

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/model"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/router"
)

// ChecksIn are the preflight of a migration.
func (m *Migration) ChecksIn() []app.Check {
	checks := []app.Check{
		m.checkProvider, m.CheckController, m.CheckManifest, m.checkNames, m.checkEntry, m.checkRouters, m.checkReferences,
		m.checkSpec, m.checkDependencies, m.checkConfigs, m.checkScalerCopy,
		m.checkAutoscalers, m.CheckRolledOut(m.target.Name), m.checkTakeOver, m.checkPoliciesIn, m.CheckQuota(&m.target.Spec.Template.Spec),
	}
	// Once the Canary exists, the objects are Flagger's to change.
	return []app.Check{func(ctx context.Context) (app.Findings, error) {
		if live, err := m.liveCanary(ctx); err != nil || (live != nil && m.Resumed()) {
			return nil, err
		}
		return app.RunChecks(ctx, checks)
	}}
}

// ChecksOut are the preflight of an eject.
func (m *Migration) ChecksOut() []app.Check {
	return []app.Check{
		m.checkProvider, m.CheckAtRest, m.checkPromotedConfigs, m.checkDirectRoutes, m.CheckQuota(&m.target.Spec.Template.Spec),
		m.checkPromotedInGit, m.checkEject,
		m.CheckRolledOut(m.primary), m.CheckNotPaused(m.target.Name), m.CheckMaximums(m.canary.Target()), m.checkJournalSecrets,
	}
}

// checkDirectRoutes finds routes, other than Flagger's own, to Services that will go.
func (m *Migration) checkDirectRoutes(ctx context.Context) (app.Findings, error) {
	own := append(m.routersOf(m.provider), m.canaryIngress())
	var found app.Findings
	for _, kind := range []model.Kind{
		router.KindIngress, router.KindHTTPRoute, router.KindVirtualService,
		router.KindTraefikService, router.KindLegacyTraefikService, router.KindIngressRoute, router.KindLegacyIngressRoute,
	} {
		objects, err := m.List(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if ref := m.RefTo(kind, object.GetName()); !slices.Contains(own, ref) && router.Mentions(&object, m.primaryService, m.canaryService) {
				found = append(found, app.Unsafe("direct-route", "Point it at Service "+m.Journal.Service,
					"%s leads to %s or %s, which go with the Canary", ref, m.primaryService, m.canaryService)...)
			}
		}
	}
	return found, nil
}

// checkJournalSecrets says what the journal will show to those who can read it.
func (m *Migration) checkJournalSecrets(context.Context) (app.Findings, error) {
	hooks, _, _ := unstructured.NestedSlice(m.Release.Object, "spec", "analysis", "webhooks")
	if len(hooks) == 0 {
		return nil, nil
	}
	return app.Note("journal", "", "until the eject ends, ConfigMap %s holds the Canary's webhooks, with any credential in their URLs or metadata",
		m.JournalRef().Name), nil
}
