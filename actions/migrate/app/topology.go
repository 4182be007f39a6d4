package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Topology reads the namespace's pods, Services and subsets, and the release's routes.
func (a *App) Topology(ctx context.Context) (t model.Topology, err error) {
	var (
		deployments []appsv1.Deployment
		sets        []*model.Workload
		pods        []corev1.Pod
		rules       []unstructured.Unstructured
		routers     = make([]*unstructured.Unstructured, len(a.Routers))
		reads       errgroup.Group
	)
	reads.Go(func() (err error) { t.Services, err = a.Services(ctx); return err })
	reads.Go(func() (err error) { deployments, err = a.Deployments(ctx); return err })
	reads.Go(func() (err error) { pods, err = a.pods(ctx); return err })
	reads.Go(func() (err error) {
		// A user's RBAC role may not cover routers that the cluster does not use.
		if rules, err = a.List(ctx, router.KindDestinationRule); apierrors.IsForbidden(err) {
			return nil
		}
		return err
	})
	for i, ref := range a.Routers {
		reads.Go(func() (err error) { routers[i], err = a.Get(ctx, ref); return err })
	}
	if err := reads.Wait(); err != nil {
		return t, err
	}
	// After the pods, so that a pod whose ReplicaSet is not listed has really lost it.
	if sets, err = kube.FindAll[*model.Workload](ctx, a.Cluster, a.Ref.QueryInNamespace(model.KindReplicaSet, model.Tag{})); err != nil {
		return t, err
	}
	t.Pods = podClasses(pods, sets)
	// A Deployment that is scaled to 0 may scale up at any time.
	for _, d := range deployments {
		t.Pods = append(t.Pods, PodsOf(a.RefTo(model.KindDeployment, d.Name), &d.Spec.Template, 0))
	}
	for i := range rules {
		t.Subsets = append(t.Subsets, a.subsetsOf(&rules[i])...)
	}
	for i, object := range routers {
		if object != nil && err == nil {
			t, err = a.withObject(t, a.Routers[i], object)
		}
	}
	return t, err
}

func podClasses(pods []corev1.Pod, sets []*model.Workload) (classes []model.PodClass) {
	owners := map[model.Ref]model.Ref{}
	for _, set := range sets {
		owners[set.Ref] = set.Owner
	}
	for i := range pods {
		pod, _ := decode.Pod(decode.Meta(model.KindPod, &pods[i]), &pods[i]).(*model.Pod)
		top, listed := owners[pod.Owner]
		// The garbage collector is about to take it.
		if pod.Owner.Kind == model.KindReplicaSet && !listed {
			continue
		}
		class := PodsOf(cmp.Or(top, pod.Owner, pod.Ref), &corev1.PodTemplateSpec{ObjectMeta: pods[i].ObjectMeta, Spec: pods[i].Spec}, 0)
		if pod.Ready {
			class.Ready = 1
		}
		classes = append(classes, class)
	}
	return classes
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
	trimmed, _ := feed.Resource(model.KindService).Decode(service).(*model.Service)
	return trimmed
}

func (a *App) subsetsOf(rule *unstructured.Unstructured) (subsets []model.ServiceSubset) {
	for name, labels := range router.Subsets(rule) {
		subsets = append(subsets, model.ServiceSubset{
			Rule: a.RefTo(router.KindDestinationRule, rule.GetName()), Service: a.RefTo(model.KindService, router.HostOf(rule)), Name: name, Labels: labels,
		})
	}
	return subsets
}

// affectsTopology reports whether [App.withObject] handles the object. Packages flagger and argo predict the effect of a Canary or Rollout.
func (a *App) affectsTopology(ref model.Ref) bool {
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
	default:
		return withRouter(t, ref, object)
	}
}

func withRouter(t model.Topology, ref model.Ref, object *unstructured.Unstructured) (model.Topology, error) {
	targets, err := router.Targets(object)
	if err != nil {
		return t, fmt.Errorf("read %s: %w", ref, err)
	}
	t = t.Without(ref)
	for _, target := range targets {
		if target.Weight > 0 && !target.Mirror && target.WhyExternal == "" && target.Service.Namespace == ref.Namespace {
			route := model.RouteTarget{Route: ref, Service: target.Service, Port: target.Port}
			if target.Subset != nil {
				route.Subset = target.Subset.Name
			}
			t.Routes = append(t.Routes, route)
		}
	}
	return t, nil
}
