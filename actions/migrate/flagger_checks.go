package migrate

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func (f *flaggerMove) checksIn() []check {
	checks := []check{
		f.checkProvider, f.checkController, f.checkManifest, f.checkNames, f.checkEntry, f.checkRouters, f.checkReferences,
		f.checkAutoscalers, f.checkPrimaryLabels, f.checkQuota(&f.target.Spec.Template.Spec),
		f.checkDelivery(f.canary.Service(""), "put its selector back", true), f.checkDelivery(f.canary.Target(), "put its replicas back", false),
	}
	for _, ref := range f.routersOf(f.provider) {
		checks = append(checks, f.checkDelivery(ref, "put its backends back", false))
	}
	// Once the Canary exists, the objects are Flagger's to change.
	return []check{func(ctx context.Context) (findings, error) {
		if live, err := f.liveCanary(ctx); err != nil || (live != nil && f.stored != nil) {
			return nil, err
		}
		return runChecks(ctx, checks)
	}}
}

// checkNames finds objects that Flagger would take for its own, unexamined.
func (f *flaggerMove) checkNames(ctx context.Context) (findings, error) {
	var found findings
	for _, ref := range []model.Ref{f.ref, f.canary.Primary(), f.canary.Service(flagger.PrimarySuffix), f.canary.Service(flagger.CanarySuffix)} {
		object, err := f.get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if object != nil && !f.made(ref.Kind, ref.Name) {
			found = append(found, unsafe("name-taken", "Delete or rename it", "%s exists, and Flagger would take it for its own", ref)...)
		}
	}
	if f.canary.Spec.Suspend {
		found = append(found, unsafe("suspended", "Remove spec.suspend", "Flagger never takes over a suspended Canary")...)
	}
	return found, nil
}

// checkEntry compares the app's Service with what Flagger replaces its selector and ports by.
func (f *flaggerMove) checkEntry(ctx context.Context) (findings, error) {
	adoption, err := f.adopt(ctx)
	if err != nil {
		return nil, err
	}
	entry, err := f.service(ctx, f.journal.Service)
	if err != nil {
		return nil, err
	}
	if entry == nil {
		return unsafe("no-service", "Set spec.service.name to the app's Service; if it has none, kubectl apply is safe",
			"there is no Service %s to switch", f.canary.Service("").Path()), nil
	}
	if selector := model.Labels(entry.Spec.Selector); !adoption.Selector().Selects(selector) && !selector.Selects(f.target.Spec.Template.Labels) {
		return unsafe("foreign-service", "Set spec.service.name to the app's own Service",
			"Service %s does not select the pods of Deployment %s, and Flagger would repoint it", entry.Name, f.target.Name), nil
	}
	var found findings
	kept := adoption.Ports()
	for _, port := range entry.Spec.Ports {
		found = append(found, f.checkPort(port, kept)...)
	}
	return found, nil
}

func (f *flaggerMove) checkPort(port corev1.ServicePort, kept []corev1.ServicePort) findings {
	service := f.canary.Service("")
	at := slices.IndexFunc(kept, func(p corev1.ServicePort) bool { return p.Port == port.Port })
	if at < 0 || (port.Protocol != "" && port.Protocol != corev1.ProtocolTCP) {
		risk := flagger.DroppedPort(service, int(port.Port))
		return f.loss(risk.Name, risk.Fix, []string{"- " + describePort(port)}, "%s", risk.Message)
	}
	var found findings
	switch next := kept[at]; {
	case port.Name != next.Name:
		found = risky(flagger.RenamedPort(service, model.ServicePort{Name: port.Name, Port: int(port.Port), NodePort: int(port.NodePort)}, next.Name))
	case f.podPort(port) != f.podPort(next):
		found = unsafe("port-mismatch", "Set spec.service.targetPort: "+port.TargetPort.String(),
			"Flagger would send port %d of Service %s to %s instead of %s", port.Port, service.Name, &next.TargetPort, &port.TargetPort)
	case port.AppProtocol != nil && (next.AppProtocol == nil || *next.AppProtocol != *port.AppProtocol):
		found = f.loss("port-mismatch", "Set spec.service.appProtocol: "+*port.AppProtocol, nil,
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
func (f *flaggerMove) podPort(port corev1.ServicePort) int32 {
	switch {
	case port.TargetPort == intstr.IntOrString{}:
		return port.Port
	case port.TargetPort.Type == intstr.Int:
		return port.TargetPort.IntVal
	}
	for _, container := range f.target.Spec.Template.Spec.Containers {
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
func (f *flaggerMove) checkReferences(ctx context.Context) (findings, error) {
	adoption, err := f.adopt(ctx)
	if err != nil {
		return nil, err
	}
	var needed []model.Ref
	for _, config := range adoption.Configs() {
		if !config.Optional {
			needed = append(needed, f.configRef(config, ""))
		}
	}
	if scaler := f.canary.Spec.AutoscalerRef; scaler.Name != "" {
		needed = append(needed, f.at(model.Kind(scaler.Kind), scaler.Name))
	}
	if f.provider == flagger.ProviderNginx {
		if f.canary.Spec.IngressRef.Name == "" {
			return unsafe("missing-reference", "Set spec.ingressRef", "provider nginx needs the app's Ingress"), nil
		}
		needed = append(needed, f.at(router.KindIngress, f.canary.Spec.IngressRef.Name))
	}
	return f.checkExist(ctx, needed)
}

func (m *migration) checkExist(ctx context.Context, refs []model.Ref) (findings, error) {
	var found findings
	for _, ref := range refs {
		object, err := optional(m.cluster.Metadata(ctx, ref))
		if err != nil {
			return nil, err
		}
		if object == nil {
			found = append(found, unsafe("missing-reference", "Create it first", "%s does not exist", ref)...)
		}
	}
	return found, nil
}

func (f *flaggerMove) checkAutoscalers(ctx context.Context) (findings, error) {
	scalers, err := f.scalersOf(ctx, f.canary.Target())
	var found findings
	for _, scaler := range scalers {
		if named := f.canary.Spec.AutoscalerRef; named.Kind != scaler.Kind.Short() || named.Name != scaler.Name {
			found = append(found, unsafe("autoscaler", fmt.Sprintf("Set spec.autoscalerRef to kind %s, name %s", scaler.Kind, scaler.Name),
				"%s scales the app, and Flagger would not give the primary one", scaler)...)
		}
	}
	return found, err
}

// checkPrimaryLabels finds what the one relabelled label cuts off.
func (f *flaggerMove) checkPrimaryLabels(ctx context.Context) (findings, error) {
	adoption, err := f.adopt(ctx)
	if err != nil {
		return nil, err
	}
	change := relabelling{f.target.Spec.Template.Labels, adoption.Primary(1, nil).Spec.Template.Labels}
	found, err := f.checkNeighbours(change, f.journal.Service, f.canaryService)(ctx)
	if err != nil {
		return nil, err
	}
	rules, err := f.list(ctx, router.KindDestinationRule)
	for _, rule := range rules {
		for name, labels := range router.Subsets(&rule) {
			if router.HostOf(&rule) == f.journal.Service && change.losesLabels(labels) {
				found = append(found, unsafe("orphaned-subset", change.fix(),
					"subset %s of DestinationRule %s would go empty at the switch", name, rule.GetName())...)
			}
		}
	}
	return found, err
}

func (f *flaggerMove) configRef(config flagger.Config, suffix string) model.Ref {
	if config.Kind == flagger.Secret {
		return f.at(kube.KindSecret, *config.Name+suffix)
	}
	return f.at(kube.KindConfigMap, *config.Name+suffix)
}

func objectOf(ref model.Ref) journal.Object { return journal.Object{Kind: ref.Kind, Name: ref.Name} }
