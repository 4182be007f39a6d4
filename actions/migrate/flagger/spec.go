package flagger

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// checkNames finds objects that Flagger would take for its own, unexamined.
func (m *Migration) checkNames(ctx context.Context) (app.Findings, error) {
	var found app.Findings
	for _, ref := range []model.Ref{m.Ref, m.canary.Primary(), m.canary.Service(flagger.PrimarySuffix), m.canary.Service(flagger.CanarySuffix)} {
		object, err := m.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if object != nil && !m.Made(ref.Kind, ref.Name) {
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
	adoption, err := m.adopt(ctx)
	if err != nil {
		return nil, err
	}
	entry, err := m.Service(ctx, m.Journal.Service)
	if err != nil {
		return nil, err
	}
	if entry == nil {
		return app.Unsafe("no-service", "Set spec.service.name to the app's Service; if it has none, kubectl apply is safe",
			"there is no Service %s to switch", m.canary.Service("").Path()), nil
	}
	if selector := model.Labels(entry.Spec.Selector); !adoption.Selector().Selects(selector) && !selector.Selects(m.target.Spec.Template.Labels) {
		return app.Unsafe("foreign-service", "Set spec.service.name to the app's own Service",
			"Service %s does not select the pods of Deployment %s, and Flagger would repoint it", entry.Name, m.target.Name), nil
	}
	var found app.Findings
	kept := adoption.Ports()
	for _, port := range entry.Spec.Ports {
		found = append(found, m.checkPort(port, kept)...)
	}
	return found, nil
}

func (m *Migration) checkPort(port corev1.ServicePort, kept []corev1.ServicePort) app.Findings {
	service := m.canary.Service("")
	at := slices.IndexFunc(kept, func(p corev1.ServicePort) bool { return p.Port == port.Port })
	if at < 0 || (port.Protocol != "" && port.Protocol != corev1.ProtocolTCP) {
		risk := flagger.DroppedPort(service, int(port.Port))
		return m.Loss(risk.Name, risk.Fix, []string{"- " + describePort(port)}, "%s", risk.Message)
	}
	var found app.Findings
	switch next := kept[at]; {
	case port.Name != next.Name:
		found = app.Risky(flagger.RenamedPort(service, model.ServicePort{Name: port.Name, Port: int(port.Port), NodePort: int(port.NodePort)}, next.Name))
	case m.podPort(port) != m.podPort(next):
		found = app.Unsafe("port-mismatch", "Set spec.service.targetPort: "+port.TargetPort.String(),
			"Flagger would send port %d of Service %s to %s instead of %s", port.Port, service.Name, &next.TargetPort, &port.TargetPort)
	case port.AppProtocol != nil && (next.AppProtocol == nil || *next.AppProtocol != *port.AppProtocol):
		found = m.Loss("port-mismatch", "Set spec.service.appProtocol: "+*port.AppProtocol, nil,
			"Flagger would drop the appProtocol of port %d of Service %s", port.Port, service.Name)
	default:
		return nil
	}
	found[0].Diff = []string{"- " + describePort(port), "+ " + describePort(kept[at])}
	return found
}

func describePort(port corev1.ServicePort) string {
	text := fmt.Sprintf("name: %s, port: %d, targetPort: %s", port.Name, port.Port, &port.TargetPort)
	if port.NodePort != 0 {
		text += fmt.Sprintf(", nodePort: %d", port.NodePort)
	}
	if port.AppProtocol != nil {
		text += ", appProtocol: " + *port.AppProtocol
	}
	return text
}

// podPort resolves a Service port to the pods' port number.
func (m *Migration) podPort(port corev1.ServicePort) int32 {
	switch {
	case port.TargetPort == intstr.IntOrString{}:
		return port.Port
	case port.TargetPort.Type == intstr.Int:
		return port.TargetPort.IntVal
	}
	for _, container := range m.target.Spec.Template.Spec.Containers {
		for _, declared := range container.Ports {
			if declared.Name == port.TargetPort.StrVal {
				return declared.ContainerPort
			}
		}
	}
	return 0
}

// checkReferences finds what the Canary or the pods name, and is not there. Flagger
// before 1.33 finds out only after it has scaled the app down.
func (m *Migration) checkReferences(ctx context.Context) (app.Findings, error) {
	adoption, err := m.adopt(ctx)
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
		needed = append(needed, m.At(model.Kind(scaler.Kind), scaler.Name))
	}
	if m.provider == flagger.ProviderNginx {
		if m.canary.Spec.IngressRef.Name == "" {
			return app.Unsafe("missing-reference", "Set spec.ingressRef", "provider nginx needs the app's Ingress"), nil
		}
		needed = append(needed, m.At(router.KindIngress, m.canary.Spec.IngressRef.Name))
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
