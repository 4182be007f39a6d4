package projection

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// ComparePorts compares the ports of the app's Service with those that Flagger replaces them by.
func (p *Projection) ComparePorts() []Difference {
	var found []Difference
	next := p.Ports()
	for _, port := range p.Entry.Spec.Ports {
		found = append(found, p.comparePort(port, next)...)
	}
	var added []string
	for _, port := range next[1:] {
		if !slices.ContainsFunc(p.Entry.Spec.Ports, func(live corev1.ServicePort) bool { return live.Port == port.Port }) {
			added = append(added, "+ "+describePort(port))
		}
	}
	const fix = "Remove spec.service.portDiscovery, or those ports from the containers' lists"
	switch kind := p.Entry.Spec.Type; {
	case len(added) == 0:
		return found
	case kind == corev1.ServiceTypeNodePort, kind == corev1.ServiceTypeLoadBalancer:
		return append(found, difference(Loss, "port-mismatch", fix, added, "Flagger would open more ports to the outside on %s Service %s", kind, p.Entry.Name)...)
	default:
		return append(found, difference(Notice, "port-mismatch", fix, added, "Flagger will add ports to Service %s", p.Entry.Name)...)
	}
}

func (p *Projection) comparePort(port corev1.ServicePort, kept []corev1.ServicePort) []Difference {
	service, lines := p.Canary.Service(""), []string{"- " + describePort(port)}
	at := slices.IndexFunc(kept, func(k corev1.ServicePort) bool { return k.Port == port.Port })
	if protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP); protocol != corev1.ProtocolTCP {
		return difference(Loss, "port-mismatch", "Move it to a Service of its own", lines,
			"Flagger would drop %s port %d of Service %s, since it writes only TCP ports", protocol, port.Port, service.Name)
	}
	if at < 0 {
		risk := flagger.DroppedPortRisk(service, int(port.Port))
		if p.podPort(port) != port.Port && slices.ContainsFunc(p.Entry.Spec.Ports, func(live corev1.ServicePort) bool { return live.Port == kept[0].Port }) {
			risk.Fix = "Move it to a Service of its own, since portDiscovery keeps only a port that has its container port's number"
		}
		return []Difference{{Risk: risk, Impact: Loss, Diff: lines}}
	}
	next := kept[at]
	lines = append(lines, "+ "+describePort(next))
	// The Canary describes its own port. Flagger takes the others from the containers.
	fix := func(field, value, discovered string) string {
		switch {
		case at > 0:
			return discovered
		case value == "":
			return "Remove spec.service." + field
		default:
			return fmt.Sprintf("Set spec.service.%s: %s", field, value)
		}
	}
	const move = "Move it to a Service of its own"
	switch protocol := ptr.Deref(port.AppProtocol, ""); {
	case port.Name != next.Name:
		risk := flagger.RenamedPortRisk(service, model.ServicePort{Name: port.Name, Port: int(port.Port), NodePort: int(port.NodePort)}, next.Name)
		if at > 0 {
			risk.Fix = fmt.Sprintf("Name container port %d %q first", port.Port, port.Name)
		}
		return []Difference{{Risk: risk, Impact: Outage, Diff: lines}}
	case p.podPort(port) != p.podPort(next):
		return difference(Outage, "port-mismatch", fix("targetPort", port.TargetPort.String(), move), lines,
			"Flagger would send port %d of Service %s to %s instead of %s", port.Port, service.Name, &next.TargetPort, &port.TargetPort)
	case protocol != ptr.Deref(next.AppProtocol, ""):
		return difference(Loss, "port-mismatch", fix("appProtocol", protocol, move), lines,
			"Flagger would change the appProtocol of port %d of Service %s", port.Port, service.Name)
	default:
		return nil
	}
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

// podPort resolves a Service port to the pods' port number, or to 0 if they have none of its name.
func (p *Projection) podPort(port corev1.ServicePort) int32 {
	switch {
	case port.TargetPort == intstr.IntOrString{}:
		return port.Port
	case port.TargetPort.Type == intstr.Int:
		return port.TargetPort.IntVal
	}
	pod := p.Target.Spec.Template.Spec
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		for _, declared := range container.Ports {
			if declared.Name == port.TargetPort.StrVal {
				return declared.ContainerPort
			}
		}
	}
	return 0
}
