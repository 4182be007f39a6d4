package scenario

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

// Argo is a version of Argo Rollouts behind Traefik 2.11.
func Argo(version program.ID) lab.Stack { return lab.Stack{Argo: version, Traefik: program.Traefik2} }

// EachArgo runs test in parallel for each version of Argo Rollouts. Clear stack.Traefik if it sends no requests.
func EachArgo(t *testing.T, test func(t *testing.T, stack lab.Stack)) {
	t.Helper()
	for _, version := range []program.ID{program.Argo14, program.Argo19} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			test(t, Argo(version))
		})
	}
}

// RolloutStatus is the part of a Rollout's status that tests look at.
type RolloutStatus struct {
	ObservedGeneration string `json:"observedGeneration"`
	Phase              string `json:"phase"`
	Message            string `json:"message"`
	StableRS           string `json:"stableRS"`
	CurrentPodHash     string `json:"currentPodHash"`
	CurrentStepIndex   int    `json:"currentStepIndex"`
	AvailableReplicas  int    `json:"availableReplicas"`
	Abort              bool   `json:"abort"`
	PauseConditions    []struct {
		Reason string `json:"reason"`
	} `json:"pauseConditions"`
}

type rollout struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		WorkloadRef struct {
			Name string `json:"name"`
		} `json:"workloadRef"`
		Strategy struct {
			Canary struct {
				Steps []struct{} `json:"steps"`
			} `json:"canary"`
		} `json:"strategy"`
	} `json:"spec"`
	Status RolloutStatus `json:"status"`
}

func rollouts() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"}
}

func (s *Scenario) rollout(name string) (r rollout) {
	s.t.Helper()
	s.must(s.Lab.Read(s.t.Context(), rollouts(), name, &r))
	return r
}

// Rollout returns a Rollout's status.
func (s *Scenario) Rollout(name string) RolloutStatus {
	s.t.Helper()
	return s.rollout(name).Status
}

// DeployBeforeRollout runs r's app as a plain Deployment, behind the Services and router objects
// that r needs. It does not create r.
func (s *Scenario) DeployBeforeRollout(r sample.Rollout) {
	s.t.Helper()
	s.Deploy(r.App())
	s.Apply(s.routing(r))
	s.awaitRouted(r.Name)
}

// DeployRollout applies r with all that it needs, and waits until it is Healthy and answers
// through Traefik. A Deployment that it refers to ends with no pods.
func (s *Scenario) DeployRollout(r sample.Rollout) {
	s.t.Helper()
	if r.WorkloadRef {
		s.Apply(r.App().YAML())
		s.Scale(r.Name, 0)
	}
	s.Apply(s.routing(r), r.YAML())
	s.AwaitRollout(r.Name, "Healthy")
	s.awaitRouted(r.Name)
}

func (s *Scenario) routing(r sample.Rollout) string {
	r.TraefikGroup = cmp.Or(r.TraefikGroup, lab.LegacyTraefikGroup) // which 1.9 still writes
	return r.Routing()
}

func (s *Scenario) awaitRouted(app string) {
	s.t.Helper()
	if s.stack.Traefik != "" {
		s.AwaitAnswer(app)
	}
}

// SetRolloutImage changes the image of a Rollout, or of the Deployment that it refers to, and
// waits until the controller has seen the new template.
func (s *Scenario) SetRolloutImage(name, image string) {
	s.t.Helper()
	before := s.rollout(name)
	if deployment := before.Spec.WorkloadRef.Name; deployment != "" {
		s.SetImage(deployment, image)
	} else {
		s.patchRollout(name, types.JSONPatchType, fmt.Sprintf(`[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": %q}]`, image))
	}
	s.awaitRollout(name, "to notice "+image, func(now RolloutStatus) bool { return now.CurrentPodHash != before.Status.CurrentPodHash })
}

// AwaitRollout waits until a Rollout is in phase: Healthy, Progressing, Paused or Degraded.
func (s *Scenario) AwaitRollout(name, phase string) {
	s.t.Helper()
	s.awaitRollout(name, "to be "+phase, func(now RolloutStatus) bool { return now.Phase == phase })
}

// AwaitRolloutStep waits until a Rollout is in phase at a currentStepIndex, which counts from 0.
func (s *Scenario) AwaitRolloutStep(name, phase string, index int) {
	s.t.Helper()
	s.awaitRollout(name, fmt.Sprintf("to be %s at index %d", phase, index), func(now RolloutStatus) bool {
		return now.Phase == phase && now.CurrentStepIndex == index
	})
}

func (s *Scenario) awaitRollout(name, what string, reached func(RolloutStatus) bool) {
	s.t.Helper()
	version, changed := "", time.Now()
	s.Eventually("Rollout "+name+" "+what, func() error {
		r := s.rollout(name)
		if r.Status.ObservedGeneration == strconv.FormatInt(r.Metadata.Generation, 10) && reached(r.Status) {
			return nil
		}
		if r.Metadata.ResourceVersion != version {
			version, changed = r.Metadata.ResourceVersion, time.Now()
		} else if time.Since(changed) > stuckAfter {
			s.nudgeRollout(name)
		}
		return fmt.Errorf("at generation %d its status is %+v", r.Metadata.Generation, r.Status)
	})
}

// PromoteRollout does what `kubectl argo rollouts promote` does: it ends a pause, and with none it skips the step.
func (s *Scenario) PromoteRollout(name string) {
	s.t.Helper()
	r := s.rollout(name)
	if steps := len(r.Spec.Strategy.Canary.Steps); len(r.Status.PauseConditions) == 0 && steps > 0 {
		s.PatchRolloutStatus(name, fmt.Sprintf(`{"currentStepIndex": %d}`, min(steps, r.Status.CurrentStepIndex+1)))
	} else {
		s.PatchRolloutStatus(name, `{"pauseConditions": null}`)
	}
	s.patchRollout(name, types.MergePatchType, `{"spec": {"paused": null}}`)
}

// PatchRolloutStatus merges JSON such as {"abort": true} into a Rollout's status, and nudges a
// controller that does not answer.
func (s *Scenario) PatchRolloutStatus(name, status string) {
	s.t.Helper()
	version := s.patchRollout(name, types.MergePatchType, `{"status": `+status+`}`, "status")
	for nudge := 0; nudge < 3 && !s.rolloutChanges(name, version); nudge++ {
		version = s.nudgeRollout(name)
	}
}

// stuckAfter is how long a Rollout that a test waits for may go unchanged before it is nudged.
const stuckAfter = 15 * time.Second

// nudgeRollout works around a bug in Argo Rollouts. After a write it puts the reply in its cache,
// even over a newer object, and stays stale until the Rollout next changes.
func (s *Scenario) nudgeRollout(name string) (version string) {
	s.t.Helper()
	return s.patchRollout(name, types.MergePatchType, fmt.Sprintf(`{"status": {"message": "nudged at %s"}}`, time.Now().Format(time.StampMilli)), "status")
}

func (s *Scenario) rolloutChanges(name, version string) bool {
	s.t.Helper()
	return wait.PollUntilContextTimeout(s.t.Context(), 100*time.Millisecond, 3*time.Second, true, func(context.Context) (bool, error) {
		return s.rollout(name).Metadata.ResourceVersion != version, nil
	}) == nil
}

func (s *Scenario) patchRollout(name string, kind types.PatchType, patch string, subresource ...string) (version string) {
	s.t.Helper()
	patched, err := s.Cluster.Dynamic.Resource(rollouts()).Namespace(s.Namespace).Patch(s.t.Context(), name, kind, []byte(patch), metav1.PatchOptions{}, subresource...)
	s.must(err)
	return patched.GetResourceVersion()
}
