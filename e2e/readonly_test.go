package e2e_test

import (
	"bytes"
	"os"
	"regexp"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

// writingKeys come from the page that is generated from the console's key table.
func writingKeys(t *testing.T) (keys []string) {
	t.Helper()
	page, err := os.ReadFile("../docs/keys.md")
	// The keys of a plan are left out, since read-only mode never shows one.
	page, _, _ = bytes.Cut(page, []byte("## Reading a plan"))
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)`.*\\*writes\\*").FindAllSubmatch(page, -1) {
		keys = append(keys, string(row[1]))
	}
	if len(keys) == 0 {
		t.Fatalf("no key is listed as one that writes (%v)", err)
	}
	return keys
}

func TestReadOnlyWritesNothing(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger144, Argo: program.Argo19})
	s.DeployRollout(sample.Rollout{Name: "search"})
	s.SetRolloutImage("search", "search:2")
	s.Deploy(sample.App{Name: "plain"})
	gatedCanary(s, sample.Canary{}, "confirm-rollout", "rollback")
	s.AwaitPhase("cart", "Waiting")
	s.AwaitRolloutStep("search", "Paused", 1)

	// Each of these would write, so it is read-only mode that refuses them.
	for _, command := range [][]string{
		{"approve", "cart"}, {"abort", "cart"}, {"pause", "cart"},
		{"approve", "search"}, {"abort", "search"}, {"pause", "search"}, {"undo", "search"}, {"restart", "search"}, {"promote", "search", "--full"},
		{"migrate", "-f", s.File("canary.yaml", sample.Canary{Name: "plain", Provider: "traefik"}.YAML())},
	} {
		wantText(t, s.Expect(1, append(command, "--readonly", "--yes", "--force", "--reason", "a test")...), "--readonly forbids")
	}
	s.Kubectl("patch", "canary/cart", "--type=merge", "-p", `{"spec":{"suspend":true}}`)
	wantText(t, s.Expect(1, "resume", "cart", "--readonly", "--yes"), "--readonly forbids")
	s.Kubectl("patch", "canary/cart", "--type=merge", "-p", `{"spec":{"suspend":null}}`)
	s.Expect(0, "check", "--readonly")
	s.Expect(0, "get", "--readonly")

	for _, release := range []string{"cart", "search"} {
		console := s.Terminal(100, 30, "--readonly", release)
		console.WaitFor("waits")
		for _, key := range writingKeys(t) {
			console.Press(key)
			console.WaitFor("Read-only: ")
			console.Press("j")
			console.WaitForGone("Read-only: ")
		}
		// Then every printable key, each followed by what would agree to a plan.
		for key := '!'; key <= '~'; key++ {
			if key != 'q' && key != 'Q' {
				console.Press(string(key), "right", "enter")
			}
		}
		console.Press("ctrl+c")
		console.Wait()
	}

	s.PatchRolloutStatus("search", `{"abort": true}`)
	s.AwaitRollout("search", "Degraded")
	wantText(t, s.Expect(1, "retry", "search", "--readonly", "--yes"), "--readonly forbids")
	wantNoWrites(t, s)

	// The control: the same audit log does show a write.
	s.Expect(0, "retry", "search", "--yes")
	for _, request := range s.Audit(s.Lab.Operator) {
		if request.Verb == "patch" {
			return
		}
	}
	t.Error("the audit log missed a write")
}
