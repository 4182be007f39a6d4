package scenario

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

// Adopt applies canary as a user without signalbox would, and waits until Flagger has taken over
// its Deployment, the original pods are gone, and Traefik, if it served them, has caught up.
func (s *Scenario) Adopt(canary sample.Canary) {
	s.t.Helper()
	_, unrouted := s.Lab.Get(s.t.Context(), sample.Host(canary.Name))
	s.Apply(canary.YAML())
	s.AwaitPhase(canary.Name, "Initialized")
	s.AwaitPodsGone(canary.Name)
	if unrouted == nil {
		s.AwaitAnswer(canary.Name)
	}
}

// Canary returns a Canary's status.
func (s *Scenario) Canary(name string) lab.CanaryStatus {
	s.t.Helper()
	status, err := s.Lab.Canary(s.t.Context(), name)
	s.must(err)
	return status
}

// AwaitPhase waits until a Canary is in phase.
func (s *Scenario) AwaitPhase(canary, phase string) {
	s.t.Helper()
	s.must(s.Lab.AwaitPhase(s.t.Context(), canary, phase))
}

// Weights returns the weight of each backend of a TraefikService.
func (s *Scenario) Weights(name string) map[string]int {
	s.t.Helper()
	var service struct {
		Spec struct {
			Weighted struct {
				Services []struct {
					Name   string `json:"name"`
					Weight int    `json:"weight"`
				} `json:"services"`
			} `json:"weighted"`
		} `json:"spec"`
	}
	resource := schema.GroupVersionResource{Group: s.stack.TraefikGroup(), Version: "v1alpha1", Resource: "traefikservices"}
	s.must(s.Lab.Read(s.t.Context(), resource, name, &service))
	weights := map[string]int{}
	for _, backend := range service.Spec.Weighted.Services {
		weights[backend.Name] = backend.Weight
	}
	return weights
}

// AwaitWeight waits until a Canary's TraefikService gives its canary backend weight.
func (s *Scenario) AwaitWeight(canary string, weight int) {
	s.t.Helper()
	s.Eventually(fmt.Sprintf("%s to reach weight %d", canary, weight), func() error {
		if weights := s.Weights(canary); weights[canary+"-canary"] != weight {
			return fmt.Errorf("the TraefikService has %v", weights)
		}
		return nil
	})
}

// DeployLoadtester runs Flagger's real loadtester in the namespace, and waits until it is available.
func (s *Scenario) DeployLoadtester(replicas int) {
	s.t.Helper()
	s.Apply(sample.Loadtester{Replicas: replicas}.YAML())
	s.AwaitAvailable(sample.LoadtesterName)
}

// Gate returns a hook of a type such as confirm-rollout, answered by the namespace's loadtester.
func (s *Scenario) Gate(hookType string) sample.Webhook { return sample.Gate(s.Namespace, hookType) }

// OpenGate opens a Canary's gate on every loadtester pod.
func (s *Scenario) OpenGate(canary string) {
	s.t.Helper()
	for _, result := range s.callLoadtesters("gate/open", canary) {
		s.must(result.Error())
	}
}

// OpenRollbackGate asks every loadtester pod to have a Canary rolled back.
func (s *Scenario) OpenRollbackGate(canary string) {
	s.t.Helper()
	for _, result := range s.callLoadtesters("rollback/open", canary) {
		s.must(result.Error())
	}
}

// CloseGate closes a Canary's gate on every loadtester pod.
func (s *Scenario) CloseGate(canary string) {
	s.t.Helper()
	for _, result := range s.callLoadtesters("gate/close", canary) {
		s.must(result.Error())
	}
}

// OpenGates counts the loadtester pods on which a Canary's gate is open.
func (s *Scenario) OpenGates(canary string) int {
	s.t.Helper()
	open := 0
	for _, result := range s.callLoadtesters("gate/check", canary) {
		if err := result.Error(); !apierrors.IsForbidden(err) {
			s.must(err)
			open++
		}
	}
	return open
}

func (s *Scenario) callLoadtesters(path, canary string) []rest.Result {
	s.t.Helper()
	var results []rest.Result
	for _, pod := range s.Pods(sample.LoadtesterName) {
		results = append(results, s.Client.CoreV1().RESTClient().Post().
			Namespace(s.Namespace).Resource("pods").Name(pod.Name+":8080").SubResource("proxy").Suffix(path).
			Body(fmt.Appendf(nil, `{"name": %q, "namespace": %q}`, canary, s.Namespace)).Do(s.t.Context()))
	}
	if len(results) == 0 {
		s.t.Fatal("no loadtester runs in the namespace: call DeployLoadtester first")
	}
	return results
}
