package flagger_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/flagger"
)

func TestLeftFailedSince(t *testing.T) {
	canary := func(phase string, second int, spec, config string) *flagger.Canary {
		var loose unstructured.Unstructured
		manifest := fmt.Appendf(nil, `{spec: {targetRef: {name: cart}}, status: {phase: %s,
			lastTransitionTime: "2026-03-02T14:00:%dZ", lastAppliedSpec: %s, trackedConfigs: {secret/key: %s}}}`, phase, second, spec, config)
		if err := yaml.Unmarshal(manifest, &loose.Object); err != nil {
			t.Fatal(err)
		}
		return flagger.Resources()[0].Decode(&loose).(*flagger.Canary)
	}
	failed := canary("Failed", 20, "old", "old")
	for name, tc := range map[string]struct {
		earlier, later *flagger.Canary
		want           bool
	}{
		"a tick":                     {failed, canary("Failed", 30, "old", "old"), true},
		"a tick on a slower clock":   {failed, canary("Failed", 10, "old", "old"), true},
		"no tick":                    {failed, failed, false},
		"a tick with a new template": {failed, canary("Failed", 30, "new", "old"), false},
		"a tick with a new Secret":   {failed, canary("Failed", 30, "old", "new"), false},
		"a tick that queued it":      {failed, canary("Waiting", 30, "old", "old"), false},
		"our own write":              {canary("Waiting", 10, "old", "old"), failed, false},
	} {
		if got := tc.later.LeftFailedSince(tc.earlier); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
