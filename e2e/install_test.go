package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

func TestKubectlRunsAndCompletesThePlugin(t *testing.T) {
	t.Parallel()
	l, dir := suite.Lab(t), t.TempDir()
	binary, err := l.Signalbox()
	if err != nil {
		t.Fatal(err)
	}
	kubectl, err := l.Programs.Path(program.Kubectl)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"kubectl-signalbox", "kubectl_complete-signalbox"} {
		if err := os.Symlink(binary, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]string{
		"signalbox get --help": "kubectl signalbox get -A",
		"signalbox check -n pay -f ../kube/offline/dump/testdata/cluster.yaml": "Releases: 1.",
		"__complete signalbox get -o w":                                        "wide",
	} {
		cmd := exec.CommandContext(t.Context(), kubectl, strings.Fields(command)...)
		cmd.Env = []string{"HOME=" + dir, "PATH=" + dir}
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("kubectl %s: want %q, got %v and:\n%s", command, want, err, out)
		}
	}
}
