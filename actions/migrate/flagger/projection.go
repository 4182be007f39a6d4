package flagger

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/projection"
	"github.com/signalbox-console/signalbox/model"
)

// checkTakeOver projects who would answer once Flagger has the app. It selects on one
// label, so its Services can lead to far more pods than the app's own does.
func (m *Migration) checkTakeOver(ctx context.Context) (app.Findings, error) {
	adoption, err := m.predictAdoption(ctx)
	if err != nil {
		return nil, err
	}
	before, err := m.TopologyBeforeRun(ctx)
	if err != nil {
		return nil, err
	}
	target, primary := &adoption.Target.Spec.Template, &adoption.Primary(1, nil).Spec.Template
	stable := app.ServiceOf(adoption.PrimaryService())
	canary := *stable
	canary.Ref, canary.Selector = m.canary.Service(flagger.CanarySuffix), model.Labels{adoption.Label: target.Labels[adoption.Label]}
	after := before.WithPods(app.PodsOf(m.canary.Primary(), primary, m.Journal.Replicas)).ScaledToZero(m.canary.Target()).
		WithService(stable).WithService(&canary).WithSelector(m.EntryService(), adoption.Selector())

	// A resumed run has made the primary's Service already.
	damages := m.Damage(before.Without(stable.Ref, canary.Ref), after)
	change := app.Relabelling{Before: target.Labels, After: primary.Labels}
	return m.DamageFindings(damages, map[model.DamageKind]string{
		model.MixedPods: m.ownLabelFix(adoption), model.OrphanedService: change.Fix(), model.OrphanedPath: change.Fix(),
	}), nil
}

// ownLabelFix names the label to change, so that the one that Flagger selects on is the app's alone.
func (m *Migration) ownLabelFix(adoption *projection.Adoption) string {
	first, _, _ := strings.Cut(decode.DefaultSelectorLabels, ",")
	if m.controller != nil {
		first = m.controller.SelectorLabels[0]
	}
	name := adoption.Target.Name
	selects := fmt.Sprintf("Flagger selects on %s=%s alone", adoption.Label, adoption.Target.Spec.Template.Labels[adoption.Label])
	if _, taken := adoption.Target.Spec.Template.Labels[first]; taken {
		return fmt.Sprintf("%s. Give label %s another value on those other pods, or on Deployment %s", selects, adoption.Label, name)
	}
	return fmt.Sprintf("%s. Add the label %s: %s to the pod template of Deployment %s, and let it roll out. Then delete the Deployment "+
		"with --cascade=orphan, and create it with its current replicas and that label in its selector", selects, first, name, name)
}

func (m *Migration) checkPoliciesIn(ctx context.Context) (app.Findings, error) {
	adoption, err := m.predictAdoption(ctx)
	if err != nil {
		return nil, err
	}
	return m.CheckPolicies(app.Relabelling{Before: m.target.Spec.Template.Labels, After: adoption.Primary(1, nil).Spec.Template.Labels})(ctx)
}

// checkEject projects who would answer once the Deployment has the app again.
func (m *Migration) checkEject(ctx context.Context) (app.Findings, error) {
	primary, err := m.Deployment(ctx, m.primary)
	if err != nil || primary == nil {
		return nil, err
	}
	promoted := m.promoted(primary)
	_, damages, err := m.chooseSelector(ctx, promoted)
	if err != nil {
		return nil, err
	}
	change := app.Relabelling{Before: primary.Spec.Template.Labels, After: promoted.Labels}
	policies, err := m.CheckPolicies(change)(ctx)
	return slices.Concat(m.DamageFindings(damages, map[model.DamageKind]string{
		model.MixedPods:       "Give those other pods another value for a label that the Deployment's pods carry",
		model.OrphanedService: change.Fix(), model.OrphanedPath: change.Fix(),
	}), policies, m.CheckReplaced(m.target, promoted)), err
}

// chooseSelector finds the first selector for the app's Service that takes in no other
// workload's pod, and says what damage the eject would do all the same.
func (m *Migration) chooseSelector(ctx context.Context, template *corev1.PodTemplateSpec) (selector model.Labels, damages []model.Damage, err error) {
	entry, err := m.Service(ctx, m.Journal.Service)
	if err != nil {
		return nil, nil, err
	}
	before, err := m.Topology(ctx)
	if err != nil {
		return nil, nil, err
	}
	after := before.Without(slices.Concat(m.Routers, m.IdleServices)...).Without(m.canary.Primary(), m.canary.Target()).
		WithPods(app.PodsOf(m.canary.Target(), template, m.Journal.Replicas))
	candidates := m.selectors(entry, template.Labels)
	at := slices.IndexFunc(candidates, func(selector model.Labels) bool {
		return len(after.WithSelector(m.EntryService(), selector).Behind(m.EntryService()).Others(m.Workloads())) == 0
	})
	selector = candidates[max(at, 0)]
	// Other pods that match the primary's one label were never the app's, so cutting them off is no harm.
	return selector, slices.DeleteFunc(m.Damage(before, after.WithSelector(m.EntryService(), selector)), func(d model.Damage) bool {
		return d.Kind == model.CutOffPods && d.Path.Service == m.EntryService()
	}), nil
}

// selectors lists those that lead to pods with these labels, the closest to what its
// owner wrote first: the last that kubectl applied, the Deployment's own, and then narrower ones.
func (m *Migration) selectors(entry *corev1.Service, labels model.Labels) (candidates []model.Labels) {
	var applied corev1.Service
	if entry != nil && json.Unmarshal([]byte(entry.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) == nil &&
		model.Labels(applied.Spec.Selector).Selects(labels) {
		candidates = append(candidates, m.withoutPrimary(applied.Spec.Selector))
	}
	own := model.Labels(m.target.Spec.Selector.MatchLabels)
	candidates = append(candidates, own)
	all := maps.Clone(own)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		// A selector with such a label would go empty at the next release.
		if !changesWithRelease(key) {
			narrower := maps.Clone(own)
			narrower[key], all[key] = labels[key], labels[key]
			candidates = append(candidates, narrower)
		}
	}
	return append(candidates, all)
}

func changesWithRelease(label string) bool {
	return slices.ContainsFunc([]string{"version", "revision", "chart", "hash", "checksum", "commit", "sha", "build", "tag", "date", "time"},
		func(word string) bool { return strings.Contains(strings.ToLower(label), word) })
}

// withoutPrimary narrows a selector that would lead to the primary's pods too, which could then never drain.
func (m *Migration) withoutPrimary(selector model.Labels) model.Labels {
	adoption, err := projection.Adopt(m.canary, m.target, m.controller)
	if err != nil {
		return selector
	}
	narrower := maps.Clone(selector)
	narrower[adoption.Label] = m.target.Spec.Selector.MatchLabels[adoption.Label]
	return narrower
}
