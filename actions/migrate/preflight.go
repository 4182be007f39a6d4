package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

type findings = []actions.Finding

func unsafe(name, fix, format string, args ...any) findings {
	return findings{{Gravity: actions.Unsafe, Name: name, Message: fmt.Sprintf(format, args...), Fix: fix}}
}

func note(name, format string, args ...any) findings {
	return findings{{Name: name, Message: fmt.Sprintf(format, args...)}}
}

// preflight finds everything that the safe order alone would not make safe.
func (m *migration) preflight(ctx context.Context, s *survey) (findings, error) {
	if s.adoption == nil {
		return unsafe("no-selector-label", "Add the label to Flagger's -selector-labels", "%s", s.unfit), nil
	}
	checks := []func(context.Context, *survey) (findings, error){m.checkAccess}
	var found findings
	// Once the Canary exists, the objects are Flagger's to change.
	if s.canary == nil || !isResumed(s) {
		found = slices.Concat(m.checkController(s), m.checkNames(s), m.checkApp(s), checkPorts(s), m.checkManifest())
		checks = append(checks, m.checkAutoscalers, m.checkOtherServices, m.checkTraefik, m.validate)
	}
	for _, check := range checks {
		more, err := check(ctx, s)
		if apierrors.IsForbidden(err) {
			more = findings{{Gravity: actions.Blind, Name: "forbidden", Message: err.Error()}}
		} else if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	for i, finding := range found {
		if m.override.Given() && isLoss(finding) {
			found[i] = m.override.Waive(finding)
		}
	}
	return found, nil
}

// isLoss reports whether a finding is about something that a person may choose to lose.
func isLoss(finding actions.Finding) bool {
	return slices.Contains([]string{"orphaned-service", "traefik-lost-options"}, finding.Name)
}

func isResumed(s *survey) bool { return s.primary != nil && isOurs(s.primary) }

func (m *migration) checkAccess(ctx context.Context, _ *survey) (findings, error) {
	var permissions []kube.Permission
	for _, kind := range []model.Kind{model.KindDeployment, model.KindService} {
		for _, verb := range []string{"create", "patch"} {
			permissions = append(permissions, kube.Permission{Verb: verb, Kind: kind, Namespace: m.canary.Namespace})
		}
	}
	permissions = append(permissions,
		kube.Permission{Verb: "create", Kind: model.KindCanary, Namespace: m.canary.Namespace},
		kube.Permission{Verb: "list", Kind: model.KindEndpointSlice, Namespace: m.canary.Namespace},
	)
	return actions.CheckAccess(ctx, m.cluster, permissions...)
}

func (m *migration) checkController(s *survey) findings {
	switch provider := m.canary.Provider(s.controller); {
	case provider == "":
		return findings{{
			Gravity: actions.Blind, Name: "unknown-provider", Fix: "Set spec.provider in the Canary",
			Message: "the Canary names no provider, and Flagger's own Deployment cannot be read",
		}}
	case provider != flagger.ProviderTraefik:
		return unsafe("unsupported-router", "", "only provider traefik can be migrated, not %s", provider)
	case s.controller == nil:
		return note("unknown-controller", "Flagger's own Deployment was not found, so its default -selector-labels are assumed")
	case s.controller.Ready.IsZero():
		return unsafe("controller-down", "Start Flagger first", "Flagger (%s) has no ready pod", s.controller.Path())
	default:
		return nil
	}
}

func (m *migration) checkNames(s *survey) findings {
	const fix = "Delete or rename it"
	switch {
	case s.canary != nil:
		return unsafe("name-taken", "Watch it with `signalbox "+m.canary.Name+"`", "Canary %s exists already", m.canary.Path())
	case s.primary != nil && !isOurs(s.primary):
		return unsafe("name-taken", fix, "Deployment %s exists, and Flagger would send it the traffic unexamined", s.primary.Name)
	case s.primaryService != nil && !isOurs(s.primaryService):
		return unsafe("name-taken", fix, "Service %s exists, and Flagger would overwrite it", s.primaryService.Name)
	default:
		return nil
	}
}

func (m *migration) checkApp(s *survey) findings {
	var found findings
	if configs := s.adoption.Configs(); len(configs) > 0 {
		found = unsafe("tracked-configs", "", "the pods use %s, which Flagger tracks and signalbox cannot copy", strings.Join(configs, ", "))
	}
	switch {
	case s.entry == nil:
		return append(found, unsafe("no-service", "Set spec.service.name to the app's Service; if it has none, kubectl apply is safe",
			"there is no Service %s to switch", m.canary.Service("").Path())...)
	case !s.switched() && !model.Labels(s.entry.Spec.Selector).Selects(s.target.Spec.Template.Labels):
		return append(found, unsafe("foreign-service", "Set spec.service.name to the app's own Service",
			"Service %s does not select the pods of Deployment %s, and Flagger would repoint it", s.entry.Name, s.target.Name)...)
	default:
		return found
	}
}

func (m *migration) checkManifest() findings {
	var found findings
	if m.canary.Spec.Suspend {
		found = unsafe("suspended", "Remove spec.suspend", "Flagger never takes over a suspended Canary")
	}
	if len(m.wanted.others) > 0 {
		found = append(found, note("not-applied", "only the Canary is applied, not %s", strings.Join(m.wanted.others, ", "))...)
	}
	return found
}

// checkPorts compares the Service's ports with the list that Flagger replaces them by.
func checkPorts(s *survey) findings {
	if s.entry == nil {
		return nil
	}
	var found findings
	kept := s.adoption.Ports()
	for _, port := range s.entry.Spec.Ports {
		at := slices.IndexFunc(kept, func(p corev1.ServicePort) bool { return p.Port == port.Port })
		switch {
		case at < 0 || (port.Protocol != "" && port.Protocol != corev1.ProtocolTCP):
			found = append(found, unsafe("port-mismatch", "List it as spec.service.port, or as a container port with portDiscovery: true",
				"Flagger would drop port %d of Service %s", port.Port, s.entry.Name)...)
		case port.Name != kept[at].Name:
			found = append(found, renamedPort(s.entry.Name, port, kept[at].Name)...)
		case podPort(s, port) != podPort(s, kept[at]):
			found = append(found, unsafe("port-mismatch", "Set spec.service.targetPort: "+port.TargetPort.String(),
				"Flagger would send port %d of Service %s to %s instead of %s",
				port.Port, s.entry.Name, kept[at].TargetPort.String(), port.TargetPort.String())...)
		}
	}
	return found
}

func renamedPort(service string, port corev1.ServicePort, name string) findings {
	harm := "which empties it for a moment"
	if port.NodePort != 0 {
		harm += fmt.Sprintf(" and loses nodePort %d", port.NodePort)
	}
	fix := "Set spec.service.portName: " + port.Name
	if port.Name == "" {
		fix = fmt.Sprintf("Name the port %q in the Service first, at a quiet time", name)
	}
	return unsafe("port-mismatch", fix, "Flagger would rename port %d of Service %s from %q to %q, %s", port.Port, service, port.Name, name, harm)
}

// podPort resolves a Service port to the pods' port number.
func podPort(s *survey, port corev1.ServicePort) int32 {
	switch {
	case port.TargetPort == intstr.IntOrString{}:
		return port.Port
	case port.TargetPort.Type == intstr.Int:
		return port.TargetPort.IntVal
	}
	for _, container := range s.target.Spec.Template.Spec.Containers {
		for _, declared := range container.Ports {
			if declared.Name == port.TargetPort.StrVal {
				return declared.ContainerPort
			}
		}
	}
	return 0
}

func (m *migration) checkAutoscalers(ctx context.Context, s *survey) (findings, error) {
	if ref := m.canary.Spec.AutoscalerRef; ref.Name != "" {
		return unsafe("autoscaler", "", "the Canary names %s %s, and signalbox cannot migrate an autoscaled app", ref.Kind, ref.Name), nil
	}
	scalers, err := m.cluster.Typed.AutoscalingV2().HorizontalPodAutoscalers(s.target.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("look for autoscalers: %w", err)
	}
	for _, scaler := range scalers.Items {
		if ref := scaler.Spec.ScaleTargetRef; ref.Kind == "Deployment" && ref.Name == s.target.Name {
			return unsafe("autoscaler", "", "HorizontalPodAutoscaler %s scales it, and signalbox cannot migrate an autoscaled app", scaler.Name), nil
		}
	}
	return nil, nil
}

func (m *migration) checkOtherServices(ctx context.Context, s *survey) (findings, error) {
	services, err := kube.FindAll[*model.Service](ctx, m.cluster, m.canary.Beside(model.KindService, model.Tag{}))
	if err != nil {
		return nil, err
	}
	var found findings
	primaryLabels := s.adoption.Primary().Spec.Template.Labels
	for _, service := range services {
		own := service.Ref == m.canary.Service("") || service.Ref == m.canary.Service(flagger.CanarySuffix)
		if !own && service.Selector.Selects(s.target.Spec.Template.Labels) && !service.Selector.Selects(primaryLabels) {
			found = append(found, unsafe("orphaned-service", "Have it select a label other than "+s.adoption.Label,
				"Service %s selects only the old pods, and would go empty", service.Name)...)
		}
	}
	return found, nil
}

// validate has the API server check the Canary, and store nothing.
func (m *migration) validate(ctx context.Context, s *survey) (findings, error) {
	if m.cluster.ReadOnly || s.canary != nil {
		return nil, nil
	}
	err := m.createCanary(ctx, metav1.DryRunAll)
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return nil, actions.BadInput("%s: %w", m.wanted.Where(), err)
	}
	return nil, err
}
