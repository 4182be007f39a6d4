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
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/argo"
	"github.com/signalbox-console/signalbox/actions/migrate/flagger"
	"github.com/signalbox-console/signalbox/actions/migrate/gitops"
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
	// Deployment names the app's Deployment, for a Rollout that does not. It may be "".
	Deployment string
	// Undo goes back from an unfinished run.
	Undo bool
	// GitOps says what to commit when it is due, and waits for it to be delivered.
	GitOps bool
	// Repo is a checkout in which to make those edits, or to take them back. It may be "".
	Repo string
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
}

// migration is one app on its way in or out.
type migration struct {
	*app.App
	options Options
}

func newMigration(cluster *kube.Cluster, release model.Ref, options Options) *migration {
	return &migration{options: options, App: &app.App{
		Cluster: cluster, Ref: release, Override: options.Override, NamedDeployment: options.Deployment, GitOps: options.GitOps && !options.Undo,
	}}
}

// controller is what differs between Flagger and Argo Rollouts.
type controller interface {
	// LoadState reads the app, and fills in a new journal. If there is nothing to do, it says why.
	LoadState(context.Context) (done string, err error)
	// Images are those that the app will run.
	Images(context.Context) (string, error)
	Git() *gitops.Git
	ChecksIn() []app.Check
	ChecksOut() []app.Check
	// Permissions are those for both directions, so that there is a way back.
	Permissions() []kube.Permission
	StagesIn() []actions.Stage
	StagesOut() []actions.Stage
	// Defaults are the drain that suits the router, and the release's progress deadline.
	Defaults() (drain, timeout time.Duration)
}

// Plan checks a migration against the cluster, and writes nothing.
func Plan(ctx context.Context, cluster *kube.Cluster, request Request) (actions.Action, error) {
	manifest, err := app.ReadFile(request.Name, request.Manifest, model.Ref{Namespace: request.Namespace, Name: request.Release}, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	if err := cluster.Ping(ctx); err != nil {
		return nil, err
	}
	m := newMigration(cluster, manifest.Ref, request.Options)
	m.File, m.Release = manifest, manifest.Object
	if _, err := cluster.Locate(ctx, m.Ref.Kind); err != nil {
		return nil, fmt.Errorf("%w in %s; install its controller, or choose another --context", err, cluster.Context)
	}
	if err := m.Load(ctx, journal.Migrate); err != nil {
		return nil, err
	}
	return m.plan(ctx, journal.Migrate)
}

// PlanEject checks the way from a release back to a plain Deployment, and writes nothing.
func PlanEject(ctx context.Context, cluster *kube.Cluster, release model.Ref, options Options) (actions.Action, error) {
	m := newMigration(cluster, release, options)
	if err := m.Load(ctx, journal.Eject); err != nil {
		return nil, err
	}
	if m.Journal != nil {
		m.Ref.Kind, m.Release = m.Journal.Release.Kind, &unstructured.Unstructured{}
		if err := m.Release.UnmarshalJSON(m.Journal.Ejected); err != nil {
			return nil, actions.CannotTell("the journal's copy of the release cannot be read: %w", err)
		}
		return m.plan(ctx, journal.Eject)
	}
	found, err := actions.Reread(ctx, cluster, release)
	if err != nil {
		return m.alreadyEjected(ctx, err)
	}
	m.Ref = found.Ref
	if m.Release, err = cluster.Get(ctx, m.Ref); err != nil {
		return nil, err
	}
	return m.plan(ctx, journal.Eject)
}

// alreadyEjected lets a finished eject be run again.
func (m *migration) alreadyEjected(ctx context.Context, unknown error) (actions.Action, error) {
	if deployment, err := m.Deployment(ctx, m.Ref.Name); err != nil || deployment == nil || !errors.Is(unknown, actions.ErrBadInput) {
		return nil, unknown
	}
	return m.nothingToMove(ctx, actions.Plan{
		Verb: "Eject", Subject: "Deployment " + m.Ref.Path(), Context: m.Cluster.Context,
		Outcome: "There is no release " + m.Ref.Name + ", only a plain Deployment.",
	})
}

func (m *migration) plan(ctx context.Context, command journal.Command) (actions.Action, error) {
	plan := actions.Plan{Verb: verbOf(command, m.options.Undo), Subject: m.Ref.Kind.Short() + " " + m.Ref.Path(), Release: m.Ref, Context: m.Cluster.Context}
	if m.Journal == nil && m.options.Undo {
		plan.Outcome = noneUnfinished(command, m.Ref)
		return m.nothingToMove(ctx, plan)
	}
	if m.Journal == nil {
		m.Journal = &journal.Journal{Format: journal.Format, Command: command, Release: journal.Object{Kind: m.Ref.Kind, Name: m.Ref.Name}}
	}
	if m.Journal.Undoing && !m.options.Undo {
		return nil, actions.Refuse("this %s is being undone; finish that first, with --undo", command)
	}
	leavesGitOps := m.Journal.GitOps && !m.GitOps && !m.options.Undo
	m.Journal.Undoing, m.Journal.GitOps = m.options.Undo, m.GitOps
	if err := m.KeepManifest(); err != nil {
		return nil, err
	}
	c, err := m.controller()
	if err != nil {
		return nil, err
	}
	if plan.Outcome, err = c.LoadState(ctx); err != nil {
		return nil, err
	}
	if plan.Outcome != "" {
		return m.nothingToMove(ctx, plan)
	}
	return m.planRun(ctx, c, plan, leavesGitOps)
}

// planRun completes the plan for an app that has something left to move.
func (m *migration) planRun(ctx context.Context, c controller, plan actions.Plan, leavesGitOps bool) (actions.Action, error) {
	if named := m.NamedDeployment; named != "" && named != m.Journal.Deployment {
		return nil, actions.BadInput("--deployment says %s, but the app's Deployment is %s", named, m.Journal.Deployment)
	}
	probe, err := newProbe(m.options.Probe)
	if err != nil {
		return nil, err
	}
	if err := m.chooseDurations(ctx, c); err != nil {
		return nil, err
	}
	scalers, err := m.ScalersOf(ctx, m.RefTo(model.KindDeployment, m.Journal.Deployment), m.Ref)
	m.Autoscaled = len(scalers) > 0
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	images, err := c.Images(ctx)
	if err != nil {
		return nil, err
	}
	if err := m.loadDelivery(ctx, c.Git()); err != nil {
		return nil, err
	}
	plan.Facts, plan.Outcome = m.describe(images, c.Git().Origin()), m.outcome()
	if plan.Findings, err = m.preflight(ctx, c); err != nil || plan.Blocked() != nil {
		return actions.Sequence(plan), err
	}
	m.Accept(plan.Findings)
	if leavesGitOps {
		plan.Findings = append(plan.Findings, app.Note("gitops", "To keep waiting, add --gitops",
			"this migration was waiting for Git, and now signalbox will make the hand-over itself")...)
	}
	release, err := app.DecodeRelease[model.Object](m.App)
	return &run{migration: m, controller: c, plan: plan, probe: probe, traffic: &trafficWatch{cluster: m.Cluster, release: release}}, err
}

func (m *migration) loadDelivery(ctx context.Context, git *gitops.Git) error {
	if m.options.Repo != "" && !m.options.GitOps && !m.options.Undo {
		return actions.BadInput("--repo needs --gitops")
	}
	if err := git.Load(ctx); err != nil || m.options.Repo == "" {
		return err
	}
	return git.OpenCheckout(ctx, m.options.Repo)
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
	if m.Ref.Kind == model.KindRollout {
		return argo.New(m.App)
	}
	return flagger.New(m.App)
}

func (m *migration) chooseDurations(ctx context.Context, c controller) error {
	m.Drain, m.Timeout = c.Defaults()
	m.Timeout = cmp.Or(m.options.Timeout, m.Timeout)
	if m.options.Drain != nil {
		m.Drain = *m.options.Drain
		return nil
	}
	entry, err := m.Service(ctx, m.Journal.Service)
	if entry != nil && behindCloudBalancer(entry) {
		m.Drain = max(m.Drain, app.CloudDrain)
	}
	return err
}

func (m *migration) describe(images string, origin model.Origin) []actions.Fact {
	j := m.Journal
	facts := []actions.Fact{
		{Label: "Deployment", Value: j.Deployment},
		{Label: "Image", Value: images},
		{Label: "Pods", Value: fmt.Sprintf("%d, and as many again until the old ones have drained", j.Replicas)},
		{Label: "Service", Value: j.Service},
		{Label: "Origin", Value: origin.String()},
	}
	if m.File != nil {
		where := m.File.Where()
		if m.File.FromJournal {
			where = "the journal's copy of " + m.File.File
		}
		facts = append(facts, actions.Fact{Label: "Manifest", Value: where})
	}
	if m.Resumed() {
		facts = append(facts, actions.Fact{Label: "Resumes", Value: fmt.Sprintf("the run of %s, which stopped at stage %d of %d", j.By, j.Stage, len(j.Stages))})
	}
	return slices.DeleteFunc(facts, func(f actions.Fact) bool { return f.Value == "" })
}

func (m *migration) outcome() string {
	if m.Journal.TowardController() {
		return fmt.Sprintf("%s %s manages the app, and its pods serve.", m.Ref.Kind, m.Ref.Path())
	}
	return fmt.Sprintf("Deployment %s serves the app, and no release manages it.", m.Journal.Deployment)
}

func (m *migration) stages(c controller) []actions.Stage {
	stages := c.StagesOut()
	if m.Journal.TowardController() {
		stages = c.StagesIn()
	}
	stages = append(c.Git().HoldStages(), stages...)
	if m.Autoscaled {
		stages = append(stages, actions.Stage{Title: "Give the autoscaler its own minimum back", Run: m.RestoreMinimums, Always: true})
	}
	return stages
}

// preflight runs the checks of the direction asked for. An undo has none but access:
// it goes back to what was there, and its guards still hold.
func (m *migration) preflight(ctx context.Context, c controller) (app.Findings, error) {
	checks := []app.Check{func(ctx context.Context) (app.Findings, error) {
		permissions := slices.Concat(c.Permissions(), m.Override.Permissions(m.Ref),
			m.PermissionsFor(kube.KindConfigMap, "create", "update", "delete"), m.PermissionsFor(journal.KindLease, "get", "create", "update", "delete"),
			m.PermissionsFor(model.KindEndpointSlice, "list"), m.PermissionsFor(model.KindPod, "list"), m.PermissionsFor(model.KindReplicaSet, "list"))
		return actions.CheckAccess(ctx, m.Cluster, permissions...)
	}}
	switch {
	case m.Journal.Undoing:
	case m.Journal.TowardController():
		checks = append(checks, c.ChecksIn()...)
	default:
		checks = append(checks, c.ChecksOut()...)
	}
	found, err := app.RunChecks(ctx, checks)
	// What the manifests need can be worked out only for an app that can be moved.
	if err != nil || slices.ContainsFunc(found, func(f actions.Finding) bool { return f.Blocks() && !f.Overridable }) {
		return found, err
	}
	more, err := app.RunChecks(ctx, c.Git().Checks())
	return append(found, more...), err
}

func behindCloudBalancer(service *corev1.Service) bool {
	for key := range service.Annotations {
		if key == "cloud.google.com/neg" || strings.HasPrefix(key, "alb.ingress.kubernetes.io/") {
			return true
		}
	}
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer
}
