package demo

import (
	"net/http"

	"k8s.io/utils/ptr"
)

// OpenGates returns, for each loadtester pod by name, whether it holds a Canary's gate open.
func (c *Cluster) OpenGates(namespace, name string) map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	flags := map[string]bool{}
	for _, pod := range c.pods.where(isLoadtester) {
		status, _ := c.loadtesters.answer(pod, "/gate/check", namespace, name)
		flags[pod.Name] = status == http.StatusOK
	}
	return flags
}

// RolloutPhase returns a Rollout's phase and currentStepIndex. The phase is empty if there is no such Rollout.
func (c *Cluster) RolloutPhase(namespace, name string) (phase string, index int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := c.rolloutStatus(namespace, name)
	return status.Phase, int(ptr.Deref(status.CurrentStepIndex, 0))
}
