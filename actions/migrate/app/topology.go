package app

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Topology reads the namespace's pods, Services and subsets, and the release's routes.
func (a *App) Topology(ctx context.Context) (t model.Topology, err error) {
	if t.Services, err = a.Services(ctx); err != nil {
		return t, err
	}
	if t.Pods, err = a.podClasses(ctx); err != nil {
		return t, err
	}
	// Roles leave out the routers that are not in use.
	rules, err := a.List(ctx, router.KindDestinationRule)
	if err != nil && !apierrors.IsForbidden(err) {
		return t, err
	}
	for i := range rules {
		t.Subsets = append(t.Subsets, a.subsetsOf(&rules[i])...)
	}
	for _, ref := range a.Routers {
		object, err := a.Get(ctx, ref)
		if err == nil && object != nil {
			t, err = a.withObject(t, ref, object)
		}
		if err != nil {
			return t, err
		}
	}
	return t, nil
}

// podClasses has each Deployment's template too, since one that is scaled to 0 may scale up at any time.
func (a *App) podClasses(ctx context.Context) ([]model.PodClass, error) {
	deployments, err := a.Deployments(ctx)
	if err != nil {
		return nil, err
	}
	sets, err := kube.FindAll[*model.Workload](ctx, a.Cluster, a.Ref.Beside(model.KindReplicaSet, model.Tag{}))
	if err != nil {
		return nil, err
	}
	pods, err := a.pods(ctx)
	if err != nil {
		return nil, err
	}
	var classes []model.PodClass
	for _, d := range deployments {
		classes = append(classes, PodsOf(a.At(model.KindDeployment, d.Name), &d.Spec.Template, 0))
	}
	owners := map[model.Ref]model.Ref{}
	for _, set := range sets {
		owners[set.Ref] = set.Owner
	}
	for i := range pods {
		pod, _ := decode.Pod(decode.Meta(model.KindPod, &pods[i]), &pods[i]).(*model.Pod)
		workload := pod.Ref
		if owner, exists := owners[pod.Owner]; !owner.IsZero() {
			workload = owner
		} else if pod.Owner.Kind == model.KindReplicaSet && !exists {
			// The garbage collector is about to take it.
			continue
		} else if !pod.Owner.IsZero() {
			workload = pod.Owner
		}
		class := PodsOf(workload, &corev1.PodTemplateSpec{ObjectMeta: pods[i].ObjectMeta, Spec: pods[i].Spec}, 0)
		if pod.Ready {
			class.Ready = 1
		}
		classes = append(classes, class)
	}
	return classes, nil
}

// PodsOf is what the pods of a template look like to a Service.
func PodsOf(workload model.Ref, template *corev1.PodTemplateSpec, ready int) model.PodClass {
	class := model.PodClass{Workload: workload, Labels: model.Labels{}, Ports: map[string]int{}, Ready: ready}
	maps.Copy(class.Labels, template.Labels)
	for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		for _, port := range container.Ports {
			class.Ports[port.Name] = int(port.ContainerPort)
		}
	}
	return class
}

// ServiceOf is a Service as a [model.Topology] has it.
func ServiceOf(service *corev1.Service) *model.Service {
	trimmed, _ := kube.Resource(model.KindService).Decode(service).(*model.Service)
	return trimmed
}

func (a *App) subsetsOf(rule *unstructured.Unstructured) (subsets []model.ServiceSubset) {
	for name, labels := range router.Subsets(rule) {
		subsets = append(subsets, model.ServiceSubset{
			Rule: a.At(router.KindDestinationRule, rule.GetName()), Service: a.At(model.KindService, router.HostOf(rule)), Name: name, Labels: labels,
		})
	}
	return subsets
}

// decidesAnswers reports whether [App.withObject] knows the object. What a release does is its controller's to project.
func (a *App) decidesAnswers(ref model.Ref) bool {
	return slices.Contains([]model.Kind{model.KindService, model.KindDeployment, router.KindDestinationRule}, ref.Kind) ||
		slices.Contains(a.Routers, ref)
}

// withObject is the topology once an object has been created or replaced.
func (a *App) withObject(t model.Topology, ref model.Ref, object *unstructured.Unstructured) (model.Topology, error) {
	switch ref.Kind {
	case model.KindService:
		var service corev1.Service
		err := decode.Into(object, &service)
		return t.WithService(ServiceOf(&service)), err
	case model.KindDeployment:
		var d appsv1.Deployment
		err := decode.Into(object, &d)
		if ReplicasOf(&d) == 0 {
			t = t.ScaledToZero(ref)
		}
		return t.WithPods(PodsOf(ref, &d.Spec.Template, 0)), err
	case router.KindDestinationRule:
		t = t.Without(ref)
		t.Subsets = append(t.Subsets, a.subsetsOf(object)...)
		return t, nil
	}
	targets, err := router.Targets(object)
	if err != nil {
		return t, fmt.Errorf("read %s: %w", ref, err)
	}
	t = t.Without(ref)
	for _, target := range targets {
		if target.Weight > 0 && !target.Mirror && target.Service.Namespace == ref.Namespace {
			route := model.RouteTarget{Route: ref, Service: target.Service, Port: target.Port}
			if target.Subset != nil {
				route.Subset = target.Subset.Name
			}
			t.Routes = append(t.Routes, route)
		}
	}
	return t, nil
}
