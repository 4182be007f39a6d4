package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Findings are the result of a [Check].
type Findings = []actions.Finding

// Check is a preflight check. It reports problems that the order of the stages cannot prevent.
type Check func(context.Context) (Findings, error)

// Unsafe is a finding that nothing overrides.
func Unsafe(name, fix, format string, args ...any) Findings {
	return Findings{*actions.Refusal(name, fix, format, args...)}
}

// Overridable is a finding about something that a person may choose to do without.
func (a *App) Overridable(name, fix string, diff []string, format string, args ...any) Findings {
	finding := *actions.Refusal(name, fix+", or accept it with --force --reason TEXT", format, args...)
	finding.Overridable = true
	if a.accepts(name) {
		finding = a.Override.Waive(finding)
	}
	finding.Diff = diff
	return Findings{finding}
}

// Accept limits an override to the findings that the plan showed.
func (a *App) Accept(shown Findings) {
	a.accepted = map[string]bool{}
	for _, finding := range shown {
		a.accepted[finding.Name] = true
	}
}

func (a *App) accepts(finding string) bool {
	return a.Override.Force && (a.accepted == nil || a.accepted[finding])
}

// Note is a finding that stops nothing.
func Note(name, fix, format string, args ...any) Findings {
	return Findings{{Name: name, Fix: fix, Message: fmt.Sprintf(format, args...)}}
}

// RiskFindings has a finding for each risk. Nothing overrides them.
func RiskFindings(risks ...model.Risk) (found Findings) {
	for _, risk := range risks {
		found = append(found, *actions.Refusal(risk.Name, risk.Fix, "%s", risk.Message))
	}
	return found
}

// RunChecks gathers findings. A check that may not read its evidence is one too.
func RunChecks(ctx context.Context, checks []Check) (Findings, error) {
	var found Findings
	for _, check := range checks {
		more, err := check(ctx)
		if apierrors.IsForbidden(err) {
			more = Findings{{Severity: actions.Unknown, Name: "forbidden", Message: err.Error(), Fix: "Ask for that permission, or use another --context"}}
		} else if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

// Recheck repeats checks just before a write that relies on them.
func (a *App) Recheck(ctx context.Context, checks ...Check) error {
	if a.Journal.Undoing {
		return nil
	}
	found, err := RunChecks(ctx, checks)
	if at := slices.IndexFunc(found, actions.Finding.Blocks); at >= 0 {
		return actions.Refuse("%s: %s", found[at].Name, found[at].Message)
	}
	return err
}

// PermissionsFor lists the permissions for some verbs on a kind, in the app's namespace.
func (a *App) PermissionsFor(kind model.Kind, verbs ...string) []kube.Permission {
	permissions := make([]kube.Permission, len(verbs))
	for i, verb := range verbs {
		permissions[i] = kube.Permission{Verb: verb, Kind: kind, Namespace: a.Ref.Namespace}
	}
	return permissions
}

// FindController returns nil if the controller's Deployment is not ours to see.
func (a *App) FindController(ctx context.Context) (*model.Controller, error) {
	var controllers []*model.Controller
	for _, kind := range model.ControllerKinds() {
		found, err := kube.FindAll[*model.Controller](ctx, a.Cluster, model.Ref{}.QueryInNamespace(kind, model.Tag{}))
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		controllers = append(controllers, found...)
	}
	release := &model.Meta{Ref: a.Ref}
	if a.Release != nil {
		release.Labels = a.Release.GetLabels()
	}
	return model.ControllerFor(release, controllers), nil
}

// CheckController finds a controller that is down.
func (a *App) CheckController(ctx context.Context) (Findings, error) {
	switch controller, err := a.FindController(ctx); {
	case err != nil:
		return nil, err
	case controller == nil:
		return Note("unknown-controller", "", "the controller's own Deployment was not found, so it is taken to run with its defaults"), nil
	case controller.Ready.IsKnownZero():
		return Unsafe("controller-down", "Start it first", "the controller %s has no ready pod", controller.Path()), nil
	default:
		return nil, nil
	}
}

// CheckManifest has the API server validate the release, and store nothing.
func (a *App) CheckManifest(ctx context.Context) (Findings, error) {
	var unused []string
	for _, object := range a.File.others {
		if object.GetKind() != model.KindService.Short() || a.Ref.Kind != model.KindRollout {
			unused = append(unused, object.GetKind()+"/"+object.GetName())
		}
	}
	var found Findings
	if len(unused) > 0 {
		found = Note("not-applied", "", "the file's other objects are not applied: %s", strings.Join(unused, ", "))
	}
	if a.Cluster.ReadOnly {
		return found, nil
	}
	err := a.CreateUnchecked(ctx, a.Ref.Kind, a.Release, metav1.DryRunAll)
	switch {
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return nil, a.BadRelease("%w", err)
	case apierrors.IsAlreadyExists(err):
		return found, nil
	default:
		return found, err
	}
}

// CheckExist finds the objects that do not exist.
func (a *App) CheckExist(ctx context.Context, refs []model.Ref) (Findings, error) {
	var found Findings
	for _, ref := range refs {
		object, err := IgnoreNotFound(a.Cluster.Metadata(ctx, ref))
		if err != nil {
			return nil, err
		}
		if object == nil {
			found = append(found, Unsafe("missing-reference", "Create it first", "%s does not exist", ref)...)
		}
	}
	return found, nil
}
