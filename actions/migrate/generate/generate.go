// Package generate writes the manifest of a release for a Deployment that is serving.
package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Candidates lists the Deployments that have pods and that no release manages.
func Candidates(ctx context.Context, cluster *kube.Cluster, namespace string) ([]*model.Workload, error) {
	all := func(kind model.Kind) model.Query { return model.Ref{Namespace: namespace}.Beside(kind, model.Tag{}) }
	deployments, err := kube.FindAll[*model.Workload](ctx, cluster, all(model.KindDeployment))
	if err != nil {
		return nil, err
	}
	snapshot, err := cluster.Read(ctx, kube.Selection{Ref: model.Ref{Namespace: namespace}})
	if err != nil {
		return nil, err
	}
	if snapshot.Unlisted {
		return nil, actions.CannotTell("%s", snapshot.WhyUnlisted)
	}
	managed := map[model.Ref]bool{}
	for _, release := range snapshot.Releases {
		if release.Kind.IsControlled() {
			managed[release.Stable.Workload], managed[release.Canary.Workload] = true, true
		}
		if controller := release.Controller; controller != nil {
			managed[controller.Sibling(model.KindDeployment, controller.Name)] = true
		}
	}
	deployments = slices.DeleteFunc(deployments, func(d *model.Workload) bool {
		return managed[d.Ref] || !d.Owner.IsZero() || !d.Desired.IsPositive()
	})
	slices.SortFunc(deployments, func(a, b *model.Workload) int { return a.Compare(b.Ref) })
	return deployments, nil
}

// liveApp is what a manifest is generated from.
type liveApp struct {
	deployment *appsv1.Deployment
	// service, route and scaler are each nil or zero if the app has none.
	service *corev1.Service
	route   *unstructured.Unstructured
	scaler  model.Ref
}

// Manifest writes a Canary or a Rollout that keeps what a Deployment's live Service and
// route have. Its steps are a starting point, with no analysis.
func Manifest(ctx context.Context, cluster *kube.Cluster, deployment model.Ref, kind model.Kind) ([]byte, error) {
	m := &app.App{Cluster: cluster, Ref: deployment}
	live, err := readApp(ctx, m, kind)
	if err != nil {
		return nil, err
	}
	api, spec := argo.GroupVersion(), live.rolloutSpec
	if kind == model.KindCanary {
		api, spec = flagger.GroupVersion(), live.canarySpec
	}
	encoded, err := yaml.Marshal(fields{
		"apiVersion": api.String(), "kind": kind.Short(), "metadata": fields{"name": deployment.Name, "namespace": deployment.Namespace}, "spec": spec(),
	})
	if err != nil {
		return nil, fmt.Errorf("encode the manifest: %w", err)
	}
	return append([]byte("# The steps are a starting point, and nothing is analysed yet.\n"), encoded...), nil
}

// DefaultKind is the kind of release that a cluster has a controller's CRD for.
func DefaultKind(ctx context.Context, cluster *kube.Cluster) (model.Kind, error) {
	_, err := cluster.Locate(ctx, model.KindCanary)
	if errors.Is(err, kube.ErrNotInstalled) {
		return model.KindRollout, nil
	}
	return model.KindCanary, err
}

func readApp(ctx context.Context, m *app.App, kind model.Kind) (live liveApp, err error) {
	if live.deployment, err = m.Deployment(ctx, m.Ref.Name); err != nil {
		return live, err
	}
	if live.deployment == nil {
		return live, actions.BadInput("there is no Deployment %s", m.Ref.Path())
	}
	scalers, err := m.ScalersOf(ctx, m.At(model.KindDeployment, m.Ref.Name))
	if err != nil {
		return live, err
	}
	services, err := m.Services(ctx)
	if err != nil {
		return live, err
	}
	name := ""
	for _, service := range services {
		if service.Selector.Selects(live.deployment.Spec.Template.Labels) && len(service.Ports) > 0 && (name == "" || service.Name == m.Ref.Name) {
			name = service.Name
		}
	}
	if live.scaler = cmp.Or(scalers...); name == "" && kind == model.KindCanary {
		return live, actions.Refuse("no Service selects Deployment %s, and a Canary is made from one", m.Ref.Path())
	}
	if live.service, err = m.Service(ctx, name); err != nil || live.service == nil {
		return live, err
	}
	live.route, err = findRoute(ctx, m, name, kind)
	return live, err
}

// findRoute finds a router object that the controller can drive. Flagger takes only
// one that is named as the Service is, or an Ingress.
func findRoute(ctx context.Context, m *app.App, service string, kind model.Kind) (*unstructured.Unstructured, error) {
	kinds := []model.Kind{router.KindVirtualService, router.KindTraefikService, router.KindLegacyTraefikService, router.KindIngress}
	if kind == model.KindCanary {
		kinds = slices.Insert(kinds, 1, router.KindHTTPRoute)
	}
	for _, routeKind := range kinds {
		routes, err := m.List(ctx, routeKind)
		if err != nil {
			return nil, err
		}
		for _, route := range routes {
			class, _, _ := unstructured.NestedString(route.Object, "spec", "ingressClassName")
			drivable := kind == model.KindRollout || route.GetName() == service
			if routeKind == router.KindIngress {
				drivable = cmp.Or(class, route.GetAnnotations()["kubernetes.io/ingress.class"]) == "nginx"
			}
			if drivable && router.Mentions(&route, service) {
				return &route, nil
			}
		}
	}
	return nil, nil
}

// fields is a part of a manifest on its way to being printed.
type fields = map[string]any

func (a liveApp) targetRef() fields {
	return fields{"apiVersion": appsv1.SchemeGroupVersion.String(), "kind": model.KindDeployment, "name": a.deployment.Name}
}

func (a liveApp) routeKind() model.Kind {
	if a.route == nil {
		return ""
	}
	return model.Kind(a.route.GetKind())
}

func (a liveApp) canarySpec() fields {
	port := a.service.Spec.Ports[0]
	service := fields{"name": a.service.Name, "port": port.Port, "portName": cmp.Or(port.Name, "http")}
	if port.TargetPort.String() != "0" {
		service["targetPort"] = port.TargetPort
	}
	if port.AppProtocol != nil {
		service["appProtocol"] = *port.AppProtocol
	}
	if len(a.service.Spec.Ports) > 1 {
		service["portDiscovery"] = true
	}
	spec := fields{
		"targetRef": a.targetRef(), "service": service,
		"analysis": fields{"interval": "1m", "threshold": 5, "stepWeights": []int{20, 40, 60}},
	}
	if !a.scaler.IsZero() {
		api := map[model.Kind]string{kube.KindAutoscaler: "autoscaling/v2", kube.KindScaledObject: "keda.sh/v1alpha1"}[a.scaler.Kind]
		spec["autoscalerRef"] = fields{"apiVersion": api, "kind": a.scaler.Kind, "name": a.scaler.Name}
	}
	carry := func(from fields, name, as string) {
		if value, has := from[name]; has {
			service[as] = value
		}
	}
	var route fields
	if a.route != nil {
		route, _ = a.route.Object["spec"].(fields)
	}
	switch a.routeKind() {
	case router.KindVirtualService:
		spec["provider"] = flagger.ProviderIstio
		carry(route, "hosts", "hosts")
		carry(route, "gateways", "gateways")
		if rules, _ := route["http"].([]any); len(rules) > 0 {
			first, _ := rules[0].(fields)
			for _, name := range []string{"match", "rewrite", "timeout", "retries", "corsPolicy", "headers"} {
				carry(first, name, name)
			}
		}
	case router.KindHTTPRoute:
		spec["provider"] = flagger.ProviderGateway + ":v1"
		carry(route, "hostnames", "hosts")
		carry(route, "parentRefs", "gatewayRefs")
	case router.KindTraefikService:
		spec["provider"] = flagger.ProviderTraefik
	case router.KindIngress:
		spec["provider"] = flagger.ProviderNginx
		spec["ingressRef"] = fields{"apiVersion": a.route.GetAPIVersion(), "kind": a.route.GetKind(), "name": a.route.GetName()}
	default:
		spec["provider"] = flagger.ProviderKubernetes
		spec["analysis"] = fields{"interval": "1m", "threshold": 5, "iterations": 3}
	}
	return spec
}

func (a liveApp) rolloutSpec() fields {
	canary := fields{"steps": []fields{{"setWeight": 20}, {"pause": fields{}}, {"setWeight": 60}, {"pause": fields{"duration": "1m"}}}}
	if a.route != nil {
		name := a.route.GetName()
		canary["stableService"], canary["canaryService"] = a.service.Name, a.service.Name+flagger.CanarySuffix
		canary["trafficRouting"] = map[model.Kind]fields{
			router.KindVirtualService: {"istio": fields{"virtualService": fields{"name": name}}},
			router.KindTraefikService: {"traefik": fields{"weightedTraefikServiceName": name}},
			router.KindIngress:        {"nginx": fields{"stableIngress": name}},
		}[a.routeKind()]
	}
	spec := fields{"selector": a.deployment.Spec.Selector, "workloadRef": a.targetRef(), "strategy": fields{"canary": canary}}
	// An autoscaler owns the count, and migrate starts the Rollout at the live one.
	if a.scaler.IsZero() {
		spec["replicas"] = max(1, app.ReplicasOf(a.deployment))
	}
	return spec
}
