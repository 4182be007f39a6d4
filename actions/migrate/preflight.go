package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

type findings = []actions.Finding

// check finds what the safe order alone would not make safe.
type check func(context.Context) (findings, error)

// unsafe is a finding that nothing overrides.
func unsafe(name, fix, format string, args ...any) findings {
	return findings{*actions.Refusal(name, fix, format, args...)}
}

// loss is a finding about something that a person may choose to do without.
func (m *migration) loss(name, fix string, diff []string, format string, args ...any) findings {
	finding := *actions.Refusal(name, fix+", or accept it with --force --reason TEXT", format, args...)
	if finding.Overridable = true; m.Override.Given() {
		finding = m.Override.Waive(finding)
	}
	finding.Diff = diff
	return findings{finding}
}

func note(name, fix, format string, args ...any) findings {
	return findings{{Name: name, Fix: fix, Message: fmt.Sprintf(format, args...)}}
}

func risky(risk model.Risk) findings { return unsafe(risk.Name, risk.Fix, "%s", risk.Message) }

// preflight runs the checks of the direction asked for. An undo has none but access:
// it goes back to what was there, and its guards still hold.
func (m *migration) preflight(ctx context.Context, c controller) (findings, error) {
	checks := []check{func(ctx context.Context) (findings, error) {
		permissions := slices.Concat(c.permissions(), m.Override.Permissions(m.ref),
			m.may(kube.KindConfigMap, "create", "update", "delete"), m.may(journal.KindLease, "get", "create", "update", "delete"),
			m.may(model.KindEndpointSlice, "list"), m.may(model.KindPod, "list"), m.may(model.KindReplicaSet, "list"))
		return actions.CheckAccess(ctx, m.cluster, permissions...)
	}}
	switch {
	case m.journal.Undoing:
	case m.journal.Inward():
		checks = append(checks, c.checksIn()...)
	default:
		checks = append(checks, c.checksOut()...)
	}
	return runChecks(ctx, checks)
}

func runChecks(ctx context.Context, checks []check) (findings, error) {
	var found findings
	for _, check := range checks {
		more, err := check(ctx)
		if apierrors.IsForbidden(err) {
			more = findings{{Severity: actions.Unknown, Name: "forbidden", Message: err.Error()}}
		} else if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

// recheck repeats checks just before a write that relies on them.
func (m *migration) recheck(ctx context.Context, checks ...check) error {
	if m.journal.Undoing {
		return nil
	}
	found, err := runChecks(ctx, checks)
	if at := slices.IndexFunc(found, actions.Finding.Blocks); at >= 0 {
		return actions.Refuse("%s: %s", found[at].Name, found[at].Message)
	}
	return err
}

func (m *migration) may(kind model.Kind, verbs ...string) []kube.Permission {
	permissions := make([]kube.Permission, len(verbs))
	for i, verb := range verbs {
		permissions[i] = kube.Permission{Verb: verb, Kind: kind, Namespace: m.ref.Namespace}
	}
	return permissions
}

// findController returns nil if the controller's Deployment is not ours to see.
func (m *migration) findController(ctx context.Context) (*model.Controller, error) {
	var controllers []*model.Controller
	for _, kind := range model.ControllerKinds() {
		found, err := kube.FindAll[*model.Controller](ctx, m.cluster, model.Ref{}.Beside(kind, model.Tag{}))
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		controllers = append(controllers, found...)
	}
	return model.ControllerFor(m.ref, controllers), nil
}

func (m *migration) checkController(ctx context.Context) (findings, error) {
	switch controller, err := m.findController(ctx); {
	case err != nil:
		return nil, err
	case controller == nil:
		return note("unknown-controller", "", "the controller's own Deployment was not found, so it is taken to run with its defaults"), nil
	case controller.Ready.IsZero():
		return unsafe("controller-down", "Start it first", "the controller %s has no ready pod", controller.Path()), nil
	default:
		return nil, nil
	}
}

// checkManifest has the API server validate the release, and store nothing.
func (m *migration) checkManifest(ctx context.Context) (findings, error) {
	var unused []string
	for _, object := range m.file.others {
		if object.GetKind() != model.KindService.Short() || m.ref.Kind != model.KindRollout {
			unused = append(unused, object.GetKind()+"/"+object.GetName())
		}
	}
	var found findings
	if len(unused) > 0 {
		found = note("not-applied", "", "the file's other objects are not applied: %s", strings.Join(unused, ", "))
	}
	if m.cluster.ReadOnly {
		return found, nil
	}
	err := m.submit(ctx, m.ref.Kind, m.release, metav1.DryRunAll)
	switch {
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return nil, m.badRelease("%w", err)
	case apierrors.IsAlreadyExists(err):
		return found, nil
	default:
		return found, err
	}
}

// checkDelivery finds a tool that would put back a field that is about to change. It
// refuses only where that takes the app down and the opt-out can be seen to be missing.
func (m *migration) checkDelivery(ref model.Ref, reversal string, fatal bool) check {
	return func(ctx context.Context) (findings, error) {
		object, err := m.get(ctx, ref)
		if err != nil || object == nil {
			return nil, err
		}
		tool := decode.DeliveredBy(object)
		if tool == "" {
			return nil, nil
		}
		const message = "%s delivers %s, and would %s"
		fix := "Exempt it first: " + tool.OptOut()
		if fatal && tool == model.FluxKustomize {
			return m.loss("gitops", fix, nil, message, tool, ref, reversal), nil
		}
		return note("gitops", fix, message, tool, ref, reversal), nil
	}
}
