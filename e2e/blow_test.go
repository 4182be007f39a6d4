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

// blow runs a migrate or an eject, strikes it, and returns once it has ended.
type blow func(t *testing.T, s *scenario.Scenario, app string, args []string) scenario.Result

func killAt(stage string) blow {
	return func(_ *testing.T, s *scenario.Scenario, _ string, args []string) scenario.Result {
		return s.SignalAt(stage, os.Kill, args...).Wait()
	}
}

// A run that is cut off goes on by itself.
func cutOffAt(stage string) blow {
	return func(t *testing.T, s *scenario.Scenario, _ string, args []string) scenario.Result {
		relay := startRelay(t, s)
		result := s.StrikeAt(stage, func(*scenario.Process) {
			relay.Cut()
			time.AfterFunc(outage, relay.Mend)
		}, append(slices.Clone(args), "--server", relay.URL)...).Wait()
		if result.ExitCode != 0 {
			t.Errorf("it stopped: %s", result)
		}
		return result
	}
}

// failNewPodsBefore fails the pods that a run has brought up and seen ready, at the very start of a
// stage of its journal. The run must stop. With heal, they then recover.
func failNewPodsBefore(stage int, heal bool) blow {
	return func(t *testing.T, s *scenario.Scenario, app string, args []string) scenario.Result {
		old, release := podNames(s, app), holdBefore(t, s, app, stage)
		run := s.Start(args...)
		run.WaitFor("held by the test")

		fresh := slices.DeleteFunc(podNames(s, app), func(name string) bool { return slices.Contains(old, name) })
		setReady := func(ready bool) {
			s.Kubectl(slices.Concat([]string{"annotate", "--overwrite"}, fresh, []string{fmt.Sprintf("%s=%t", node.UnreadyAnnotation, !ready)})...)
			s.Kubectl(append([]string{"wait", "--timeout=1m", fmt.Sprintf("--for=condition=Ready=%t", ready)}, fresh...)...)
		}
		setReady(false)
		release()

		result := run.Wait()
		wantStopped(t, result, "traffic was not switched", "0 of 2 pods ready")
		if heal {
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

// holdBefore has the API server refuse the journal's note of a stage, which keeps a run at the very
// start of that stage until the result is called.
func holdBefore(t *testing.T, s *scenario.Scenario, app string, stage int) (release func()) {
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
      message: held by the test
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
