package flagger

import (
	"context"
	"fmt"
	"slices"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/projection"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// project predicts what Flagger will write. It returns nil if the app has no Service, which checkEntry reports.
func (m *Migration) project(ctx context.Context) (*projection.Projection, error) {
	adoption, err := m.predictAdoption(ctx)
	if err != nil {
		return nil, err
	}
	entry, err := m.Service(ctx, m.Journal.Service)
	if err != nil || entry == nil {
		return nil, err
	}
	manifest, _, err := app.DecodeSpec[projection.Manifest](m.App)
	if err != nil {
		return nil, err
	}
	return &projection.Projection{Adoption: adoption, Manifest: manifest, Entry: entry}, nil
}

func (m *Migration) findings(differences []projection.Difference) app.Findings {
	var found app.Findings
	for _, d := range differences {
		var finding app.Findings
		switch d.Impact {
		case projection.Notice:
			finding = app.Note(d.Name, d.Fix, "%s", d.Message)
		case projection.Loss:
			finding = m.Overridable(d.Name, d.Fix, nil, "%s", d.Message)
		case projection.Outage:
			finding = app.RiskFindings(d.Risk)
		}
		finding[0].Diff = d.Diff
		found = append(found, finding...)
	}
	return found
}

// checkSpec finds what Flagger would fail on, and what signalbox cannot vouch for.
func (m *Migration) checkSpec(ctx context.Context) (app.Findings, error) {
	_, found, err := app.DecodeSpec[projection.Manifest](m.App)
	if err != nil {
		return nil, err
	}
	projected, err := m.project(ctx)
	if err != nil || projected == nil {
		return found, err
	}
	return append(found, m.findings(projected.Validate(m.provider))...), nil
}

// checkNames finds existing objects with the names that Flagger needs, which it would overwrite.
func (m *Migration) checkNames(ctx context.Context) (app.Findings, error) {
	refs := []model.Ref{m.Ref, m.canary.Primary(), m.canary.Service(flagger.PrimarySuffix), m.canary.Service(flagger.CanarySuffix)}
	if scaler := m.canary.Spec.AutoscalerRef; scaler.Name != "" {
		refs = append(refs, m.RefTo(model.Kind(scaler.Kind), scaler.Name+flagger.PrimarySuffix))
	}
	switch m.provider {
	case flagger.ProviderIstio:
		refs = append(refs, m.RefTo(router.KindDestinationRule, m.primaryService), m.RefTo(router.KindDestinationRule, m.canaryService))
	case flagger.ProviderNginx:
		refs = append(refs, m.canaryIngress())
	}
	var found app.Findings
	for _, ref := range refs {
		object, err := m.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if object != nil && !m.Created(ref.Kind, ref.Name) {
			found = append(found, app.Unsafe("name-taken", "Delete or rename it", "%s exists, and Flagger would take it for its own", ref)...)
		}
	}
	if m.canary.Spec.Suspend {
		found = append(found, app.Unsafe("suspended", "Remove spec.suspend", "Flagger never takes over a suspended Canary")...)
	}
	return found, nil
}

// checkEntry compares the app's Service with what Flagger replaces its selector and ports by.
func (m *Migration) checkEntry(ctx context.Context) (app.Findings, error) {
	projected, err := m.project(ctx)
	if err != nil {
		return nil, err
	}
	if projected == nil {
		return app.Unsafe("no-service", "Set spec.service.name to the app's Service; if it has none, kubectl apply is safe",
			"there is no Service %s to switch", m.canary.Service("").Path()), nil
	}
	entry := projected.Entry
	if selector := model.Labels(entry.Spec.Selector); !projected.Selector().Selects(selector) && !selector.Selects(m.target.Spec.Template.Labels) {
		return app.Unsafe("foreign-service", "Set spec.service.name to the app's own Service",
			"Service %s does not select the pods of Deployment %s, and Flagger would repoint it", entry.Name, m.target.Name), nil
	}
	return m.findings(projected.ComparePorts()), nil
}

// checkReferences finds what the Canary or the pods name, and is not there. Flagger
// before 1.33 finds out only after it has scaled the app down.
func (m *Migration) checkReferences(ctx context.Context) (app.Findings, error) {
	adoption, err := m.predictAdoption(ctx)
	if err != nil {
		return nil, err
	}
	var needed []model.Ref
	for _, config := range adoption.Configs() {
		if !config.Optional {
			needed = append(needed, m.configRef(config, ""))
		}
	}
	if scaler := m.canary.Spec.AutoscalerRef; scaler.Name != "" {
		needed = append(needed, m.RefTo(model.Kind(scaler.Kind), scaler.Name))
	}
	if m.provider == flagger.ProviderNginx {
		if m.canary.Spec.IngressRef.Name == "" {
			return app.Unsafe("missing-reference", "Set spec.ingressRef", "provider nginx needs the app's Ingress"), nil
		}
		needed = append(needed, m.RefTo(router.KindIngress, m.canary.Spec.IngressRef.Name))
	}
	return m.CheckExist(ctx, needed)
}

func (m *Migration) checkAutoscalers(ctx context.Context) (app.Findings, error) {
	scalers, err := m.ScalersOf(ctx, m.canary.Target())
	var found app.Findings
	for _, scaler := range scalers {
		if named := m.canary.Spec.AutoscalerRef; named.Kind != scaler.Kind.Short() || named.Name != scaler.Name {
			found = append(found, app.Unsafe("autoscaler", fmt.Sprintf("Set spec.autoscalerRef to kind %s, name %s", scaler.Kind, scaler.Name),
				"%s scales the app, and Flagger would not give the primary one", scaler)...)
		}
	}
	return found, err
}

// checkScalerCopy compares the autoscaler that the Canary names with the primary's copy of it.
func (m *Migration) checkScalerCopy(ctx context.Context) (app.Findings, error) {
	ref := m.RefTo(model.Kind(m.canary.Spec.AutoscalerRef.Kind), m.canary.Spec.AutoscalerRef.Name)
	if ref.Name == "" {
		return nil, nil
	}
	scaler, err := m.Get(ctx, ref)
	if err != nil || scaler == nil {
		return nil, err
	}
	own, err := m.ScalersOf(ctx, m.canary.Target())
	if err != nil {
		return nil, err
	}
	if !slices.Contains(own, ref) {
		return app.Unsafe("autoscaler", "Name the app's own autoscaler in spec.autoscalerRef, or none",
			"%s is not the autoscaler of Deployment %s, and Flagger would scale the primary by it", ref, m.target.Name), nil
	}
	projected, err := m.project(ctx)
	if err != nil || projected == nil {
		return nil, err
	}
	differences, err := projected.CompareScaler(scaler)
	return m.findings(differences), err
}
