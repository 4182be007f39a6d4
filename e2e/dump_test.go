package e2e_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

func TestArgosExamplesLoadWithNoHazard(t *testing.T) {
	t.Parallel()
	l := suite.Lab(t)
	binary, err := l.Signalbox()
	if err != nil {
		t.Fatal(err)
	}
	crds, err := l.Programs.Path(program.ArgoCRDs)
	if err != nil {
		t.Fatal(err)
	}
	examples, home := filepath.Join(filepath.Dir(crds), "..", "..", "examples"), t.TempDir()

	withReleases := 0
	err = fs.WalkDir(os.DirFS(examples), ".", func(name string, _ fs.DirEntry, err error) error {
		if name == "helm-blue-green" {
			return fs.SkipDir
		}
		if err != nil || (path.Ext(name) != ".yaml" && path.Ext(name) != ".yml") {
			return err
		}
		want := "Critical hazards: 0. Warnings: 0."
		if name == "traffic-management/rollout-linkerd.yaml" {
			// It has a value {{args.linkerd-enabled}} with no quotes, which is no string in YAML.
			want = "rollout-linkerd.yaml:101: "
		}
		cmd := exec.CommandContext(t.Context(), binary, "check", "-f", filepath.Join(examples, name))
		cmd.Env = []string{"HOME=" + home}
		// A manifest cannot be judged, so the status is not 0.
		out, err := cmd.CombinedOutput()
		if !strings.Contains(string(out), want) {
			t.Errorf("%s: want %q, got %v and:\n%s", name, want, err, out)
		}
		if strings.Contains(string(out), "unknown in Rollout") {
			withReleases++
		}
		return nil
	})
	t.Logf("%d examples have a Rollout", withReleases)
	if err != nil || withReleases == 0 {
		t.Errorf("the examples were not read: %v", err)
	}
}
