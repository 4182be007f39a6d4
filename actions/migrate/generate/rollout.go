package generate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/argo/rolloutspec"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func (a liveApp) rollout(ctx context.Context) (encoded []byte, routed bool, err error) {
	canary := &rolloutspec.Canary{Steps: []rolloutspec.Step{
		{SetWeight: new(20)}, {Pause: &argo.Pause{}},
		{SetWeight: new(60)}, {Pause: &argo.Pause{Duration: new(intstr.FromString("1m"))}},
	}}
	routing, err := a.routing(ctx)
	if err != nil {
		return nil, false, err
	}
	canary.TrafficRouting = routing
	if routing != nil && (routing.Istio == nil || routing.Istio.DestinationRule == nil) {
		canary.StableService, canary.CanaryService = a.service.Name, canaryServiceName(a.service.Name)
	}
	spec := a.deployment.Spec
	manifest := rolloutspec.Spec{
		Selector: spec.Selector, MinReadySeconds: int(spec.MinReadySeconds),
		WorkloadRef: &argo.WorkloadRef{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: model.KindDeployment.Short(), Name: a.deployment.Name},
	}
	manifest.Strategy.Canary = canary
	const defaultDeadline = 600
	if deadline := ptr.Deref(spec.ProgressDeadlineSeconds, defaultDeadline); deadline != defaultDeadline {
		manifest.ProgressDeadlineSeconds = new(int(deadline))
	}
	// An autoscaler owns the count, and migrate starts the Rollout at the live one.
	if a.scaler.IsZero() {
		manifest.Replicas = new(max(1, app.ReplicasOf(a.deployment)))
	}
	encoded, err = encode(argo.GroupVersion().WithKind(model.KindRollout.Short()), a.Ref, manifest)
	return encoded, routing != nil, err
}

// canaryServiceName shortens a long name, with a digest that keeps it apart from others that start alike.
func canaryServiceName(stable string) string {
	const suffix = "-canary"
	if len(stable+suffix) <= validation.DNS1035LabelMaxLength {
		return stable + suffix
	}
	tail := fmt.Sprintf("-%.3x%s", sha256.Sum256([]byte(stable)), suffix)
	return stable[:validation.DNS1035LabelMaxLength-len(tail)] + tail
}

// routing is nil if no router that the controller can drive leads to the app.
func (a liveApp) routing(ctx context.Context) (*rolloutspec.Routing, error) {
	if a.service == nil {
		return nil, nil
	}
	routers, err := a.routers(ctx, func(string) bool { return true }, router.KindVirtualService, router.KindTraefikService, router.KindLegacyTraefikService)
	switch {
	case err != nil:
		return nil, err
	case len(routers) > 0 && routers[0].GetKind() == router.KindVirtualService.Short():
		istio, err := a.istioRouting(ctx, routers)
		return &rolloutspec.Routing{Istio: istio}, err
	case len(routers) > 0:
		return &rolloutspec.Routing{Traefik: &argo.TraefikRouting{Name: routers[0].GetName()}}, nil
	}
	ingresses, err := a.ingresses(ctx)
	if err != nil || len(ingresses) == 0 {
		return nil, err
	}
	nginx := argo.NginxRouting{StableIngresses: ingresses}
	if len(ingresses) == 1 {
		nginx = argo.NginxRouting{StableIngress: ingresses[0]}
	}
	return &rolloutspec.Routing{Nginx: &rolloutspec.Nginx{NginxRouting: nginx}}, nil
}

// istioRouting splits by subset if the routes lead to one already, and otherwise by host.
func (a liveApp) istioRouting(ctx context.Context, objects []unstructured.Unstructured) (*argo.IstioRouting, error) {
	istio := &argo.IstioRouting{}
	subset := ""
	for _, object := range objects {
		lists := router.WeightedLists(&object)
		istio.VirtualServices = append(istio.VirtualServices, a.virtualService(object.GetName(), lists))
		for _, list := range lists {
			if subset == "" && a.leadsHere(list) && list.Backends[0].Service == a.service.Name {
				subset = list.Backends[0].Subset
			}
		}
	}
	if len(objects) == 1 {
		istio.VirtualService, istio.VirtualServices = &istio.VirtualServices[0], nil
	}
	if subset == "" {
		return istio, nil
	}
	rules, err := a.List(ctx, router.KindDestinationRule)
	for _, rule := range rules {
		if _, has := router.Subsets(&rule)[subset]; has && router.HostOf(&rule) == a.service.Name {
			istio.DestinationRule = &argo.IstioDestinationRule{Name: rule.GetName(), StableSubsetName: subset, CanarySubsetName: "canary"}
			if subset == "canary" {
				istio.DestinationRule.CanarySubsetName = "next"
			}
		}
	}
	return istio, err
}

// virtualService lists the routes to the app wherever there are several of a protocol.
func (a liveApp) virtualService(name string, lists []router.WeightedList) argo.IstioVirtualService {
	service := argo.IstioVirtualService{Name: name}
	for i, list := range lists {
		sameProtocol := func(other router.WeightedList) bool { return other.Protocol == list.Protocol }
		several := slices.ContainsFunc(lists[:i], sameProtocol) || slices.ContainsFunc(lists[i+1:], sameProtocol)
		switch {
		case !several || !a.leadsHere(list):
		case list.Protocol == "tcp":
			service.TCPRoutes = append(service.TCPRoutes, rolloutspec.PortRouteOf(list))
		case list.Protocol == "tls":
			service.TLSRoutes = append(service.TLSRoutes, rolloutspec.PortRouteOf(list))
		case list.Name != "":
			service.Routes = append(service.Routes, list.Name)
		}
	}
	return service
}
