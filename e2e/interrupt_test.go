package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// outage is how long the API server is out of reach.
const outage = 10 * time.Second

// interruption runs a migrate or an eject, disturbs it, and returns once it has ended.
type interruption func(t *testing.T, s *scenario.Scenario, app string, args []string) scenario.Result

func killAt(stage string) interruption {
	return func(_ *testing.T, s *scenario.Scenario, _ string, args []string) scenario.Result {
		return s.SignalAt(stage, os.Kill, args...).Wait()
	}
}

// cutOffAt cuts the connection to the API server for a while. The run must continue by itself.
func cutOffAt(stage string) interruption {
	return func(t *testing.T, s *scenario.Scenario, _ string, args []string) scenario.Result {
		relay := startRelay(t, s)
		result := s.StartAndCallAt(stage, func(*scenario.Process) {
			relay.Cut()
			time.AfterFunc(outage, relay.Restore)
		}, append(slices.Clone(args), "--server", relay.URL)...).Wait()
		if result.ExitCode != 0 {
			t.Errorf("it stopped: %s", result)
		}
		return result
	}
}

// failNewPodsBefore fails the pods that a run has brought up and seen ready, at the very start of
// a stage of its journal. The run must stop. If recovers is set, they then become ready again.
func failNewPodsBefore(stage int, recovers bool) interruption {
	return func(t *testing.T, s *scenario.Scenario, app string, args []string) scenario.Result {
		old, release := podNames(s, app), blockBefore(t, s, app, stage)
		run := s.Start(args...)
		run.WaitFor("blocked by the test")

		fresh := slices.DeleteFunc(podNames(s, app), func(name string) bool { return slices.Contains(old, name) })
		setReady := func(ready bool) {
			s.Kubectl(slices.Concat([]string{"annotate", "--overwrite"}, fresh, []string{fmt.Sprintf("%s=%t", node.UnreadyAnnotation, !ready)})...)
			s.Kubectl(append([]string{"wait", "--timeout=1m", fmt.Sprintf("--for=condition=Ready=%t", ready)}, fresh...)...)
		}
		setReady(false)
		release()

		result := run.Wait()
		wantStopped(t, result, "traffic was not switched", "0 of 2 pods ready")
		if recovers {
			setReady(true)
		}
		return result
	}
}

func podNames(s *scenario.Scenario, app string) (names []string) {
	for _, pod := range slices.Concat(s.Pods(app), s.Pods(app+"-primary")) {
		names = append(names, "pod/"+pod.Name)
	}
	return names
}

// blockBefore has the API server reject the journal's update for a stage, which keeps a run at the
// very start of that stage until release is called.
func blockBefore(t *testing.T, s *scenario.Scenario, app string, stage int) (release func()) {
	name, note := s.Namespace+"-"+app, fmt.Sprintf(`"stage":%d,`, stage)
	s.Apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps], resourceNames: [%[3]s.migration]}]
  validations:
    - expression: |
        !object.data['journal.json'].contains('%[4]s')
      reason: Forbidden
      message: blocked by the test
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, name, s.Namespace, app, note))
	s.Eventually("the policy to take effect", func() error {
		journal := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: app + ".migration"}, Data: map[string]string{"journal.json": note}}
		_, err := s.Client.CoreV1().ConfigMaps(s.Namespace).Create(t.Context(), journal, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil {
			return errors.New("the note is still accepted")
		}
		return nil
	})
	return func() {
		s.Kubectl("delete", "validatingadmissionpolicybinding/"+name, "validatingadmissionpolicy/"+name)
	}
}
