package generate

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/projection"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func (a liveApp) canary(ctx context.Context) (encoded []byte, routed bool, err error) {
	if a.service == nil {
		return nil, false, actions.Refuse("no Service selects Deployment %s, and a Canary is made from one", a.Ref.Path())
	}
	// Flagger takes only the object that is named as the Service is.
	routers, err := a.routers(ctx, func(name string) bool { return name == a.service.Name },
		router.KindVirtualService, router.KindHTTPRoute, router.KindTraefikService, router.KindLegacyTraefikService)
	if err != nil {
		return nil, false, err
	}
	manifest := projection.Manifest{
		TargetRef: flagger.LocalRef{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: model.KindDeployment.Short(), Name: a.deployment.Name},
		Analysis:  projection.ManifestAnalysis{Interval: "1m", Threshold: 5, StepWeights: []int{20, 40, 60}},
	}
	if !a.scaler.IsZero() {
		api := map[model.Kind]string{kube.KindAutoscaler: "autoscaling/v2", model.KindScaledObject: "keda.sh/v1alpha1"}[a.scaler.Kind]
		manifest.AutoscalerRef.LocalRef = flagger.LocalRef{APIVersion: api, Kind: a.scaler.Kind.Short(), Name: a.scaler.Name}
	}
	var routes *unstructured.Unstructured
	if len(routers) > 0 {
		routes = &routers[0]
	}
	if err := a.chooseProvider(ctx, &manifest, routes); err != nil {
		return nil, false, err
	}
	projected, err := a.closestProjection(ctx, manifest, routes)
	if err != nil {
		return nil, false, err
	}
	if manifest.Provider == flagger.ProviderIstio {
		rules, err := a.List(ctx, router.KindDestinationRule)
		if err != nil {
			return nil, false, err
		}
		if err := projected.ImportTrafficPolicy(rules, routes); err != nil {
			return nil, false, err
		}
	}
	encoded, err = encode(flagger.GroupVersion().WithKind(model.KindCanary.Short()), a.Ref, projected.Manifest)
	return encoded, manifest.Provider != flagger.ProviderKubernetes, err
}

// chooseProvider goes by routes, which may be nil.
func (a liveApp) chooseProvider(ctx context.Context, manifest *projection.Manifest, routes *unstructured.Unstructured) error {
	if routes != nil {
		manifest.Provider = map[model.Kind]string{
			router.KindVirtualService: flagger.ProviderIstio,
			router.KindHTTPRoute:      flagger.ProviderGateway + ":v1",
			router.KindTraefikService: flagger.ProviderTraefik,
		}[model.Kind(routes.GetKind())]
		return nil
	}
	ingresses, err := a.ingresses(ctx)
	if len(ingresses) > 0 {
		manifest.Provider = flagger.ProviderNginx
		manifest.IngressRef = flagger.LocalRef{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: router.KindIngress.Short(), Name: ingresses[0]}
		return err
	}
	manifest.Provider, manifest.Analysis.StepWeights, manifest.Analysis.Iterations = flagger.ProviderKubernetes, nil, 3
	return err
}

// closestProjection tries each port of the Service as the Canary's own, and keeps the one
// with which Flagger changes least.
func (a liveApp) closestProjection(ctx context.Context, manifest projection.Manifest, routes *unstructured.Unstructured) (*projection.Projection, error) {
	release := *a.App
	release.Ref.Kind = model.KindCanary
	controller, err := release.FindController(ctx)
	if err != nil {
		return nil, err
	}
	var closest *projection.Projection
	least := 0
	for _, port := range a.service.Spec.Ports {
		manifest.Service.ServiceSpec = a.serviceSpec(port)
		projected, err := projection.New(release.Ref, manifest, a.deployment, a.service, controller)
		if err != nil {
			return nil, actions.Refuse("no-selector-label: %w; try --kind rollout", err)
		}
		differences := projected.ComparePorts()
		if routes != nil {
			if err := projected.ImportRouter(routes); err != nil {
				return nil, err
			}
			more, err := projected.CompareRouter(routes)
			if err != nil {
				return nil, err
			}
			differences = append(differences, more...)
		}
		if cost := costOf(differences); closest == nil || cost < least {
			closest, least = projected, cost
		}
	}
	return closest, nil
}

func costOf(differences []projection.Difference) (cost int) {
	for _, difference := range differences {
		cost += map[projection.Impact]int{projection.Loss: 1, projection.Outage: 100}[difference.Impact]
	}
	return cost
}

func (a liveApp) serviceSpec(port corev1.ServicePort) flagger.ServiceSpec {
	live := a.service.Spec
	return flagger.ServiceSpec{
		Name: a.service.Name, Port: port.Port, PortName: cmp.Or(port.Name, "http"), TargetPort: port.TargetPort,
		AppProtocol: ptr.Deref(port.AppProtocol, ""), PortDiscovery: len(live.Ports) > 1,
		Headless: live.ClusterIP == corev1.ClusterIPNone, TrafficDistribution: ptr.Deref(live.TrafficDistribution, ""),
	}
}
