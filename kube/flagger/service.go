package flagger

import "k8s.io/apimachinery/pkg/util/intstr"

// ServiceSpec describes the Services that Flagger writes.
type ServiceSpec struct {
	Name          string             `json:"name"`
	Port          int32              `json:"port"`
	PortName      string             `json:"portName"`
	TargetPort    intstr.IntOrString `json:"targetPort"`
	AppProtocol   string             `json:"appProtocol"`
	PortDiscovery bool               `json:"portDiscovery"`
	Headless      bool               `json:"headless"`
}
