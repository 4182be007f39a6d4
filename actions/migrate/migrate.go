// Package migrate moves a live Deployment under a rollout controller, or back,
// without losing a request: ready before switch, drained before scale-down.
//
// Each controller has two plans, one in and one out. Every stage brings the cluster
// to a state, from whatever state it finds. So to resume is to run the same plan
// again, and to undo is to run the other one.
package migrate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// Options are common to moving in and moving out.
type Options struct {
	// Drain is how long old pods outlive their traffic. If nil, the router decides.
	Drain *time.Duration
	// Timeout is how long new pods may take to get ready. Zero means the release's
	// own progress deadline.
	Timeout time.Duration
	// Probe is a URL to request all the while, or "".
	Probe string
	// Undo goes back from an unfinished run.
	Undo bool
	// Override accepts that something will be lost. It never lets traffic move to
	// pods that are not ready.
	Override actions.Override
}

// Request asks to migrate to the Canary or Rollout in a manifest.
type Request struct {
	Options
	// Name is the manifest's file name, for messages.
	Name     string
	Manifest io.Reader
	// Namespace is the one given with -n, or "".
	Namespace string
	// Release, if set, is the name that the manifest's release must have.
	Release string
	// GitOps stops short of the hand-over, and waits for Git to deliver it.
	GitOps bool
}

// migration is one app on its way in or out.
type migration struct {
	Options
	cluster *kube.Cluster
	gitOps  bool
	// release is the Canary or Rollout that is wanted, or is being left.
	release *unstructured.Unstructured
	ref     model.Ref
	// file is the manifest, and is nil for an eject.
	file *file

	journal *journal.Journal
	// stored is the journal's ConfigMap as last read or written; nil before the first write.
	stored *unstructured.Unstructured
	// autoscaled is set if an autoscaler sizes the app.
	autoscaled bool
	// drain and timeout are the options, with their defaults filled in.
	drain, timeout time.Duration
}

// controller is what differs between Flagger and Argo Rollouts.
type controller interface {
	// survey reads the app, and fills in a new journal. If there is nothing to do, it says why.
	survey(context.Context) (done string, err error)
	checksIn() []check
	checksOut() []check
	// permissions are those for both directions, so that there is a way back.
	permissions() []kube.Permission
	stagesIn() []actions.Stage
	stagesOut() []actions.Stage
	// defaults are the drain that suits the router, and the release's progress deadline.
	defaults() (drain, timeout time.Duration)
}

// Plan checks a migration against the cluster, and writes nothing.
func Plan(ctx context.Context, cluster *kube.Cluster, request Request) (actions.Action, error) {
	manifest, err := readFile(request, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	if err := cluster.Ping(ctx); err != nil {
		return nil, err
	}
	m := &migration{
		Options: request.Options, cluster: cluster, gitOps: request.GitOps, file: manifest, release: manifest.Object, ref: manifest.ref,
	}
	if _, err := cluster.Locate(ctx, m.ref.Kind); err != nil {
		return nil, fmt.Errorf("%w in %s; install its controller, or choose another --context", err, cluster.Context)
	}
	if err := m.load(ctx, journal.Migrate); err != nil {
		return nil, err
	}
	return m.plan(ctx, journal.Migrate)
}

// PlanEject checks the way from a release back to a plain Deployment, and writes nothing.
func PlanEject(ctx context.Context, cluster *kube.Cluster, release model.Ref, options Options) (actions.Action, error) {
	m := &migration{Options: options, cluster: cluster, ref: release}
	if err := m.load(ctx, journal.Eject); err != nil {
		return nil, err
	}
	if m.journal != nil {
		m.ref.Kind, m.release = m.journal.Release.Kind, &unstructured.Unstructured{}
		if err := m.release.UnmarshalJSON(m.journal.Ejected); err != nil {
			return nil, actions.CannotTell("the journal's copy of the release cannot be read: %w", err)
		}
		return m.plan(ctx, journal.Eject)
	}
	found, err := actions.Reread(ctx, cluster, release)
	if err != nil {
		return m.alreadyEjected(ctx, err)
	}
	m.ref = found.Ref
	if m.release, err = cluster.Get(ctx, m.ref); err != nil {
		return nil, err
	}
	return m.plan(ctx, journal.Eject)
}

// alreadyEjected lets a finished eject be run again.
func (m *migration) alreadyEjected(ctx context.Context, unknown error) (actions.Action, error) {
	if deployment, err := m.deployment(ctx, m.ref.Name); err != nil || deployment == nil || !isBadInput(unknown) {
		return nil, unknown
	}
	return m.settled(ctx, actions.Plan{
		Verb: "Eject", Subject: "Deployment " + m.ref.Path(), Context: m.cluster.Context,
		Outcome: "There is no release " + m.ref.Name + ", only a plain Deployment.",
	})
}

func (m *migration) plan(ctx context.Context, command journal.Command) (actions.Action, error) {
	plan := actions.Plan{Verb: verbOf(command, m.Undo), Subject: m.ref.Kind.Short() + " " + m.ref.Path(), Context: m.cluster.Context}
	if m.journal == nil && m.Undo {
		plan.Outcome = fmt.Sprintf("No %s of %s is unfinished. To reverse a finished one, run the opposite command: eject or migrate.", command, m.ref.Name)
		return m.settled(ctx, plan)
	}
	if m.journal == nil {
		m.journal = &journal.Journal{Format: journal.Format, Command: command, Release: journal.Object{Kind: m.ref.Kind, Name: m.ref.Name}}
	}
	if m.journal.Undoing && !m.Undo {
		return nil, actions.Refuse("this %s is being undone; finish that first, with --undo", command)
	}
	leavesGitOps := m.journal.GitOps && !m.gitOps && !m.Undo
	m.journal.Undoing, m.journal.GitOps = m.Undo, m.gitOps
	c, err := m.controller()
	if err != nil {
		return nil, err
	}
	if plan.Outcome, err = c.survey(ctx); err != nil {
		return nil, err
	}
	if plan.Outcome != "" {
		return m.settled(ctx, plan)
	}
	probe, err := newProbe(m.Probe)
	if err != nil {
		return nil, err
	}
	if err := m.chooseTimes(ctx, c); err != nil {
		return nil, err
	}
	scalers, err := m.scalersOf(ctx, m.at(model.KindDeployment, m.journal.Deployment), m.ref)
	if m.autoscaled = len(scalers) > 0; err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	plan.Facts, plan.Outcome = m.describe(), m.outcome()
	if plan.Findings, err = m.preflight(ctx, c); err != nil || plan.Blocked() != nil {
		return actions.Sequence(plan), err
	}
	if leavesGitOps {
		plan.Findings = append(plan.Findings, note("gitops", "To keep waiting, run `signalbox migrate --gitops`",
			"this migration was waiting for Git, and now signalbox will make the hand-over itself")...)
	}
	return newRun(m, c, plan, probe), nil
}

func verbOf(command journal.Command, undo bool) string {
	switch {
	case undo:
		return "Undo"
	case command == journal.Eject:
		return "Eject"
	default:
		return "Migrate"
	}
}

func (m *migration) controller() (controller, error) {
	if m.ref.Kind == model.KindRollout {
		return newArgo(m)
	}
	return newFlagger(m)
}

func (m *migration) chooseTimes(ctx context.Context, c controller) error {
	m.drain, m.timeout = c.defaults()
	m.timeout = cmp.Or(m.Timeout, m.timeout)
	if m.Drain != nil {
		m.drain = *m.Drain
		return nil
	}
	entry, err := m.service(ctx, m.journal.Service)
	if entry != nil && behindCloudBalancer(entry) {
		m.drain = max(m.drain, cloudDrain)
	}
	return err
}

func (m *migration) describe() []actions.Fact {
	j := m.journal
	facts := []actions.Fact{
		{Label: "Deployment", Value: j.Deployment},
		{Label: "Pods", Value: fmt.Sprintf("%d, and as many again until the old ones have drained", j.Replicas)},
		{Label: "Service", Value: j.Service},
	}
	if m.file != nil {
		facts = append(facts, actions.Fact{Label: "Manifest", Value: m.file.Where()})
	}
	if m.stored != nil {
		facts = append(facts, actions.Fact{Label: "Resumes", Value: fmt.Sprintf("the run of %s, which stopped at stage %d", j.By, j.Stage)})
	}
	return slices.DeleteFunc(facts, func(f actions.Fact) bool { return f.Value == "" })
}

func (m *migration) outcome() string {
	if m.journal.Inward() {
		return fmt.Sprintf("%s %s manages the app, and its pods serve.", m.ref.Kind, m.ref.Path())
	}
	return fmt.Sprintf("Deployment %s serves the app, and no release manages it.", m.journal.Deployment)
}

func (m *migration) stages(c controller) []actions.Stage {
	if m.journal.Inward() {
		return c.stagesIn()
	}
	return c.stagesOut()
}
