package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

const (
	// endpointsTimeout is how long Kubernetes may take to follow a new selector.
	endpointsTimeout = time.Minute
	// handoverTimeout is Flagger's time to notice a new Canary, on top of its interval.
	handoverTimeout = time.Minute
)

// migration is one Deployment on its way under Flagger.
type migration struct {
	cluster        *kube.Cluster
	wanted         *wanted
	canary         *flagger.Canary
	drain, timeout time.Duration
	override       actions.Override
	// revision is the target's template as the plan showed it.
	revision string
}

func (m *migration) describe(s *survey) []actions.Fact {
	facts := []actions.Fact{{Label: "Canary", Value: fmt.Sprintf("%s, from %s", m.canary.Name, m.wanted.Where())}}
	if s.adoption != nil && s.entry != nil {
		facts = append(facts,
			actions.Fact{Label: "Pods", Value: fmt.Sprintf("%d ready; %d more run until the hand-over",
				s.target.Status.ReadyReplicas, s.adoption.Replicas())},
			actions.Fact{Label: "Selector", Value: fmt.Sprintf("%s → %s", model.Labels(s.entry.Spec.Selector), s.adoption.Selector())},
		)
	}
	if isResumed(s) {
		facts = append(facts, actions.Fact{Label: "Resumes", Value: "an earlier run that did not finish"})
	}
	return facts
}

func (m *migration) stages(s *survey) []actions.Stage {
	primary, entry := m.canary.Primary().Name, m.canary.Service("").Name
	const again = " Migrate again to go on."
	unswitched := fmt.Sprintf("Traffic was not switched: the old pods still serve.%s To give up: kubectl -n %s delete deployment/%s service/%s",
		again, m.canary.Namespace, primary, m.canary.Service(flagger.PrimarySuffix).Name)
	switched := fmt.Sprintf("Service %s was switched to %s, and the old pods still run.%s", entry, primary, again)
	if s.switched() {
		unswitched = switched
	}
	verify := actions.Stage{
		Title: "See Flagger take over, and verify the routes", Run: m.verify,
		Leaves: fmt.Sprintf("The Canary exists, and Service %s selects %s.%s", entry, primary, again),
	}
	if s.canary != nil {
		return []actions.Stage{verify}
	}
	return []actions.Stage{
		{Title: "Bring up Deployment " + primary, Run: m.bringUp, Leaves: unswitched},
		{Title: fmt.Sprintf("Wait until its pods are ready (at most %s)", model.Age(m.timeout)), Run: m.awaitReady, Leaves: unswitched},
		{Title: fmt.Sprintf("Switch Service %s to them", entry), Run: m.switchService, Leaves: "Both sets of pods still run." + again},
		{Title: "Confirm the switch from EndpointSlices", Run: m.confirmSwitch, Leaves: switched},
		{Title: fmt.Sprintf("Drain the old pods for %s", m.drain), Run: m.drainOldPods, Leaves: switched},
		{Title: "Create the Canary; Flagger scales the old pods down", Run: m.handOver, Leaves: switched},
		verify,
	}
}

// reread takes a fresh survey, and stops the migration if the app was changed.
func (m *migration) reread(ctx context.Context) (*survey, error) {
	s, err := m.survey(ctx)
	if err != nil {
		return nil, err
	}
	if s.revision() != m.revision {
		return nil, actions.Refuse("the pod template of Deployment %s changed during the migration", s.target.Name)
	}
	if s.adoption == nil || s.entry == nil {
		return nil, actions.Refuse("Service %s or Flagger's settings changed during the migration", m.canary.Service("").Name)
	}
	return s, nil
}

// recheck repeats the preflight, just before a write that relies on it.
func (m *migration) recheck(ctx context.Context) (*survey, error) {
	s, err := m.reread(ctx)
	if err != nil {
		return nil, err
	}
	found, err := m.preflight(ctx, s)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(found, actions.Finding.Blocks); at >= 0 {
		return nil, actions.Refuse("%s: %s", found[at].Name, found[at].Message)
	}
	return s, nil
}

func (m *migration) bringUp(ctx context.Context, _ actions.Say) error {
	s, err := m.recheck(ctx)
	if err != nil {
		return err
	}
	if err := m.writePrimary(ctx, s); err != nil {
		return err
	}
	// Flagger would create this Service and route to it in one tick, before it has endpoints.
	return m.writePrimaryService(ctx, s)
}

func (m *migration) awaitReady(ctx context.Context, say actions.Say) error {
	var last model.Verdict
	err := actions.Await(ctx, m.timeout, func(ctx context.Context) (bool, error) {
		s, err := m.reread(ctx)
		if err != nil {
			return false, err
		}
		last, err = m.guardPrimary(ctx, s, m.canary.Service(flagger.PrimarySuffix))
		say(last.Reason)
		return last.Outcome == model.Safe, err
	})
	if errors.Is(err, actions.ErrTimeout) {
		return actions.Refuse("the new pods did not get ready in %s: %s", m.timeout, last.Reason)
	}
	return err
}

func (m *migration) switchService(ctx context.Context, _ actions.Say) error {
	s, err := m.recheck(ctx)
	if err != nil || s.switched() {
		return err
	}
	if err := m.enforce(ctx, s, m.canary.Service(flagger.PrimarySuffix)); err != nil {
		return err
	}
	return m.writeSelector(ctx, s)
}

func (m *migration) confirmSwitch(ctx context.Context, say actions.Say) error {
	var last model.Verdict
	err := actions.Await(ctx, endpointsTimeout, func(ctx context.Context) (bool, error) {
		s, err := m.rereadSwitched(ctx)
		if err != nil {
			return false, err
		}
		last, err = m.guardPrimary(ctx, s, m.canary.Service(""))
		say(last.Reason)
		return last.Outcome == model.Safe, err
	})
	if errors.Is(err, actions.ErrTimeout) {
		return actions.CannotTell("the endpoints did not follow the switch in %s: %s", endpointsTimeout, last.Reason)
	}
	return err
}

func (m *migration) drainOldPods(ctx context.Context, say actions.Say) error {
	end := time.Now().Add(m.drain)
	err := actions.Await(ctx, m.drain, func(ctx context.Context) (bool, error) {
		say(model.Age(time.Until(end).Round(time.Second)) + " left")
		_, err := m.rereadSwitched(ctx)
		return false, err
	})
	if errors.Is(err, actions.ErrTimeout) {
		say("")
		return nil
	}
	return err
}

func (m *migration) rereadSwitched(ctx context.Context) (*survey, error) {
	s, err := m.reread(ctx)
	if err != nil {
		return nil, err
	}
	return s, stillSwitched(s)
}

func (m *migration) handOver(ctx context.Context, _ actions.Say) error {
	s, err := m.recheck(ctx)
	if err != nil {
		return err
	}
	if err := stillSwitched(s); err != nil {
		return err
	}
	if err := m.enforce(ctx, s, m.canary.Service("")); err != nil {
		return err
	}
	return m.createCanary(ctx)
}

func (m *migration) verify(ctx context.Context, say actions.Say) error {
	var release *model.Release
	patience := handoverTimeout + m.canary.Interval()
	err := actions.Await(ctx, patience, func(ctx context.Context) (done bool, err error) {
		if release, err = actions.Reread(ctx, m.cluster, m.canary.Ref); err != nil {
			return false, err
		}
		say(release.Summary)
		return release.Stage != model.StageInitializing && len(release.Unknown) == 0 && !release.Harming(), nil
	})
	switch {
	case errors.Is(err, actions.ErrTimeout) && release.Harming():
		return actions.Refuse("%s", release.Summary)
	case errors.Is(err, actions.ErrTimeout):
		return actions.CannotTell("Flagger did not take over in %s: %s; is it running?", patience, release.Summary)
	case err != nil:
		return err
	}
	say(fmt.Sprintf("%s; %s ready", release.Phase, release.Stable.Fraction()))
	if err := m.writeOwner(ctx, release); err != nil {
		return err
	}
	deed := "migrated revision " + release.Revision() + " under Flagger"
	m.override.Record(ctx, m.cluster, &release.Meta, say, "Migrated", deed)
	return nil
}
