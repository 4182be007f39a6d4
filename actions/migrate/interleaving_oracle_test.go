package migrate_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// answers is the ready pods behind each Service that gets traffic. It is read from
// routers, Services and pods, and shares no code with the engine.
type answers struct {
	pods map[string][]corev1.Pod
	// selector is that of the app's Service.
	selector map[string]string
}

func (s *interleaving) look() answers {
	settle()
	pods := slices.DeleteFunc(s.pods(), func(pod corev1.Pod) bool { return !isReady(pod) })
	seen := answers{pods: map[string][]corev1.Pod{}}
	for name, subset := range s.routed() {
		seen.pods[name] = nil
		service, err := s.admin.Typed.CoreV1().Services(namespace).Get(s.Context(), name, metav1.GetOptions{})
		if err != nil {
			continue
		}
		if name == app {
			seen.selector = service.Spec.Selector
		}
		for _, pod := range pods {
			if labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) && subset.AsSelector().Matches(labels.Set(pod.Labels)) {
				seen.pods[name] = append(seen.pods[name], pod)
			}
		}
	}
	return seen
}

func (a answers) empty() (services []string) {
	for name, pods := range a.pods {
		if !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !isNeighbours(pod) }) {
			services = append(services, name)
		}
	}
	return services
}

func (a answers) include(wanted func(corev1.Pod) bool) bool {
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(a.pods))...), wanted)
}

func (a answers) servedBy(workload model.Ref) bool {
	hash := map[model.Kind]string{model.KindDeployment: "pod-template-hash", model.KindRollout: "rollouts-pod-template-hash"}[workload.Kind]
	return slices.ContainsFunc(a.pods[app], func(pod corev1.Pod) bool {
		return metav1.GetControllerOf(&pod).Name == workload.Name+"-"+pod.Labels[hash]
	})
}

// harmDone says what is wrong with a write, or is "".
func (s *interleaving) harmDone(path string, before, after answers) string {
	isUnreleased := func(pod corev1.Pod) bool { return pod.Spec.Containers[0].Image == unreleased }
	// A run that stops or goes back must give the Service its owner's selector again, whatever that leads to by now.
	// The controller does so itself when an undo takes the Rollout's strategy away.
	setsSelector := strings.HasSuffix(path, "/services/"+app) || (strings.HasSuffix(path, "/rollouts/"+app) && s.undoing())
	putBack := setsSelector && maps.Equal(after.selector, s.selector) && (s.manifest != nil || s.serving.Kind == model.KindRollout)
	switched := before.servedBy(s.serving) && !after.servedBy(s.serving)
	switch {
	case strings.Contains(path, neighbour):
		return "touched another app"
	case len(before.empty()) > 0:
		return ""
	case len(after.empty()) > 0:
		return fmt.Sprintf("left %v without ready pods", after.empty())
	case !putBack && !before.include(isNeighbours) && after.include(isNeighbours):
		return "sent requests to another app"
	case !putBack && !before.include(isUnreleased) && after.include(isUnreleased) && s.manifest == nil:
		return "sent requests to an image that was never released"
	case switched && len(after.pods[app]) < s.size:
		return fmt.Sprintf("moved the traffic of %d pods to %d", s.size, len(after.pods[app]))
	default:
		return ""
	}
}

// leaseHolder is "" if there is no Lease.
func (s *interleaving) leaseHolder() string {
	lease, err := s.admin.Typed.CoordinationV1().Leases(namespace).Get(s.Context(), app+".migration", metav1.GetOptions{})
	s.ok(ignoreGone(err))
	if err != nil {
		return ""
	}
	return *lease.Spec.HolderIdentity
}

// routed maps each Service that gets traffic to the labels that narrow it.
func (s *interleaving) routed() map[string]labels.Set {
	type backend struct {
		Name        string
		Weight      *int
		Destination struct{ Subset string }
	}
	var spec struct {
		Weighted struct{ Services []backend }
		HTTP     []struct{ Route []backend }
		Subsets  []struct {
			Name   string
			Labels labels.Set
		}
	}
	istio := schema.GroupVersion{Group: "networking.istio.io", Version: "v1"}
	for _, resource := range []schema.GroupVersionResource{traefikServices(), istio.WithResource("virtualservices"), istio.WithResource("destinationrules")} {
		object, err := s.admin.Dynamic.Resource(resource).Namespace(namespace).Get(s.Context(), app, metav1.GetOptions{})
		s.ok(ignoreGone(err))
		if err == nil {
			encoded, err := json.Marshal(object.Object["spec"])
			s.ok(errors.Join(err, json.Unmarshal(encoded, &spec)))
		}
	}
	routed := map[string]labels.Set{app: nil}
	for _, b := range spec.Weighted.Services {
		if b.Weight == nil || *b.Weight > 0 {
			routed[b.Name] = nil
		}
	}
	for _, route := range spec.HTTP {
		for _, subset := range spec.Subsets {
			if slices.ContainsFunc(route.Route, func(b backend) bool { return b.Destination.Subset == subset.Name && ptr.Deref(b.Weight, 0) > 0 }) {
				routed[app] = subset.Labels
			}
		}
	}
	return routed
}
