package e2e_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/node"
)

// Argo Rollouts dates its Progressing condition anew when the deadline passes, and when it scales the canary.
func TestARolloutStaysStalledAtItsDeadlineAndWhenScaledConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	s := idleRollout(t)
	s.Kubectl("patch", "rollout/cart", "--type=merge", "-p", `{"spec": {"progressDeadlineSeconds": 20}}`)
	s.SetRolloutImage("cart", "cart:"+node.NeverReady)
	wantStalled := func(when string) {
		if hazard, found := s.Get("cart").Hazard("stalled"); !found {
			t.Errorf("%s, it is not stalled", when)
		} else {
			t.Log(hazard.Cause)
		}
	}
	s.AwaitRollout("cart", "Degraded")
	wantStalled("at the deadline")
	s.Kubectl("scale", "rollout/cart", "--replicas=6")
	s.AwaitRollout("cart", "Progressing")
	wantStalled("once scaled")
}
