package generate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// liveApp is what a manifest is generated from.
type liveApp struct {
	*app.App
	deployment *appsv1.Deployment
	// service is nil, and scaler zero, if the app has none.
	service *corev1.Service
	scaler  model.Ref
}

func readApp(ctx context.Context, cluster *kube.Cluster, deployment model.Ref) (live liveApp, err error) {
	live.App = &app.App{Cluster: cluster, Ref: deployment}
	if live.deployment, err = live.Deployment(ctx, deployment.Name); err != nil {
		return live, err
	}
	if live.deployment == nil {
		return live, actions.BadInput("there is no Deployment %s", deployment.Path())
	}
	scalers, err := live.ScalersOf(ctx, live.RefTo(model.KindDeployment, deployment.Name))
	if err != nil {
		return live, err
	}
	live.scaler = cmp.Or(scalers...)
	name, err := live.entryService(ctx)
	if err != nil {
		return live, err
	}
	live.service, err = live.Service(ctx, name)
	return live, err
}

// entryService names the Service by which requests come, of those that select the app's pods.
// A chart often has more, for metrics or for peers to find each other.
func (a liveApp) entryService(ctx context.Context) (string, error) {
	services, err := a.Services(ctx)
	if err != nil {
		return "", err
	}
	var routes []unstructured.Unstructured
	for _, kind := range []model.Kind{
		router.KindVirtualService, router.KindHTTPRoute, router.KindTraefikService, router.KindLegacyTraefikService, router.KindIngress,
	} {
		objects, err := a.List(ctx, kind)
		// A user's RBAC role may not cover routers that the cluster does not use.
		if err != nil && !apierrors.IsForbidden(err) {
			return "", err
		}
		routes = append(routes, objects...)
	}
	name, best := "", -1
	for _, service := range services {
		if !service.Selector.Selects(a.deployment.Spec.Template.Labels) || len(service.Ports) == 0 {
			continue
		}
		rank := 0
		if slices.ContainsFunc(routes, func(route unstructured.Unstructured) bool { return router.Mentions(&route, service.Name) }) {
			rank += 4
		}
		if service.Name == a.deployment.Name {
			rank += 2
		}
		if !service.Headless && !strings.HasSuffix(service.Name, "-metrics") {
			rank++
		}
		if rank > best {
			name, best = service.Name, rank
		}
	}
	return name, nil
}

// routers lists the objects that lead to the app's Service, of the first kind that has any.
func (a liveApp) routers(ctx context.Context, drivable func(name string) bool, kinds ...model.Kind) ([]unstructured.Unstructured, error) {
	for _, kind := range kinds {
		objects, err := a.List(ctx, kind)
		objects = slices.DeleteFunc(objects, func(object unstructured.Unstructured) bool {
			return !drivable(object.GetName()) || !slices.ContainsFunc(router.WeightedLists(&object), a.leadsHere)
		})
		if err != nil || len(objects) > 0 {
			return objects, err
		}
	}
	return nil, nil
}

func (a liveApp) leadsHere(list router.WeightedList) bool {
	return slices.ContainsFunc(list.Backends, func(side router.BackendName) bool { return side.Service == a.service.Name })
}

// ingresses names those of nginx with a rule that leads to the app's Service. Neither
// controller splits a default backend.
func (a liveApp) ingresses(ctx context.Context) ([]string, error) {
	objects, err := a.List(ctx, router.KindIngress)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, object := range objects {
		var ingress networkingv1.Ingress
		if err := decode.Into(&object, &ingress); err != nil {
			return nil, fmt.Errorf("read Ingress %s: %w", object.GetName(), err)
		}
		class := ptr.Deref(ingress.Spec.IngressClassName, ingress.Annotations["kubernetes.io/ingress.class"])
		if class == "nginx" && slices.ContainsFunc(ingress.Spec.Rules, a.ruleLeadsHere) {
			names = append(names, ingress.Name)
		}
	}
	return names, nil
}

func (a liveApp) ruleLeadsHere(rule networkingv1.IngressRule) bool {
	return rule.HTTP != nil && slices.ContainsFunc(rule.HTTP.Paths, func(path networkingv1.HTTPIngressPath) bool {
		return path.Backend.Service != nil && path.Backend.Service.Name == a.service.Name
	})
}
