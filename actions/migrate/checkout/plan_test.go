package checkout

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/model"
)

const (
	kfile     = "app/kustomization.yaml"
	dfile     = "app/d.yaml"
	onBase    = "resources:\n- ../base\n"
	patchFile = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: cart\n  namespace: shop\nspec:\n  replicas: 5\n"
)

func withBase(manifests, overlay string) files {
	return files{"base/kustomization.yaml": "resources: [all.yaml]\n", "base/all.yaml": manifests, kfile: overlay}
}

func TestPlanEditsOnlyWhatItMust(t *testing.T) {
	zero, bare := swap(deployment, "replicas: 2", "replicas: 0"), swap(deployment, "  namespace: shop\n", "")
	unscaled := swap(deployment, "  replicas: 2   # at least two\n", "")
	prefixed := model.Ref{Kind: model.KindDeployment, Namespace: "shop", Name: "eu-cart"}
	item := func(doc string) string { return "- " + swap(strings.TrimSpace(doc), "\n", "\n  ") + "\n" }
	const list = "apiVersion: v1\nkind: List\nitems:\n"
	for name, c := range map[string]struct {
		start   files
		beside  model.Ref
		changes []Change
		// want has the files that differ from start, with "" for one that is removed.
		want files
	}{
		"plain": {start: files{"app/sub/all.yml": "---\n" + service + "---\n" + deployment, "app/values.yaml": "a: b\n"},
			changes: []Change{set(cart, replicas, "0"), addCanary("cart"), remove(cartService), set(cartCanary, []string{"spec", "token"}, `"x"`)},
			want:    files{"app/sub/all.yml": "---\n" + zero, "app/sub/cart-canary.yaml": swap(canaryFile("  namespace: shop\n"), "hunter2", "x")}},
		"holds already": {start: files{dfile: deployment},
			changes: []Change{set(cart, replicas, "2"), unset(cart, note), remove(cartCanary), unset(cartRollout, note), {Op: Unset, Object: cart, Path: replicas, OnlyIf: "7"}}},
		"namespace from the delivering tool": {start: files{dfile: bare}, changes: []Change{addCanary("cart")}, want: files{"app/cart-canary.yaml": canaryFile("")}},
		"prefix": {start: files{dfile: bare, kfile: "namespace: shop\nnamePrefix: eu-\nresources:\n  - d.yaml\n\n# End.\n"}, beside: prefixed,
			changes: []Change{set(prefixed, replicas, "0"), addCanary("eu-cart")},
			want: files{dfile: swap(bare, "replicas: 2", "replicas: 0"), "app/cart-canary.yaml": canaryFile(""),
				kfile: "namespace: shop\nnamePrefix: eu-\nresources:\n  - d.yaml\n  - cart-canary.yaml\n\n# End.\n"}},
		"set in the replicas transformer": {start: files{dfile: deployment, kfile: "resources: [d.yaml]\nreplicas:\n- name: cart\n  count: 4\n"},
			changes: []Change{set(cart, replicas, "0")}, want: files{kfile: "resources: [d.yaml]\nreplicas:\n- name: cart\n  count: 0\n"}},
		"unset in the replicas transformer": {start: files{dfile: deployment, kfile: "resources: [d.yaml]\nreplicas:\n- name: cart\n  count: 4\n"},
			changes: []Change{unset(cart, replicas)}, want: files{kfile: "resources: [d.yaml]\n", dfile: unscaled}},
		"set in a patch file": {start: files{dfile: deployment, "app/p.yaml": patchFile, kfile: "resources: [d.yaml]\npatchesStrategicMerge: [p.yaml]\n"},
			changes: []Change{set(cart, replicas, "0")}, want: files{"app/p.yaml": swap(patchFile, "5", "0")}},
		"delete with its patch file": {start: files{dfile: deployment, "app/p.yaml": patchFile, kfile: "resources:\n- d.yaml\npatches:\n- path: p.yaml\n"},
			changes: []Change{remove(cart)}, want: files{dfile: "", "app/p.yaml": "", kfile: "resources: []\n"}},
		"base": {start: withBase(deployment+"---\n"+service, onBase), changes: []Change{remove(cartService), addCanary("cart")},
			want: files{"app/cart-canary.yaml": canaryFile("  namespace: shop\n"), kfile: onBase + "- cart-canary.yaml\npatches:\n- target:\n    kind: Service\n    name: cart\n" +
				"  patch: |-\n    apiVersion: v1\n    kind: Service\n    metadata:\n      name: cart\n    $patch: delete\n"}},
		"one name in two namespaces": {start: files{dfile: swap(deployment, "shop", "test") + "---\n" + deployment, "app/s.yaml": swap(service, "shop", "test")},
			changes: []Change{set(cart, replicas, "0"), remove(cartService)}, want: files{dfile: swap(deployment, "shop", "test") + "---\n" + zero}},
		"one name in two kustomizations": {start: files{"app/a/d.yaml": bare, "app/a/kustomization.yaml": "namespace: shop\nresources: [d.yaml]\n",
			"app/b/d.yaml": bare, "app/b/kustomization.yaml": "namespace: test\nresources: [d.yaml]\n"},
			changes: []Change{set(cart, replicas, "0"), addCanary("cart")},
			want: files{"app/a/d.yaml": swap(bare, "replicas: 2", "replicas: 0"), "app/a/cart-canary.yaml": canaryFile(""),
				"app/a/kustomization.yaml": "namespace: shop\nresources: [d.yaml, cart-canary.yaml]\n"}},
		"list": {start: files{dfile: list + item(service) + item(deployment)},
			changes: []Change{set(cart, replicas, "0"), remove(cartService)}, want: files{dfile: list + item(zero)}},
		"copy a template": {start: files{dfile: rollout + "---\n" + deployment, kfile: "commonLabels: {team: a}\nresources: [d.yaml]\n"},
			changes: []Change{copyTemplate, remove(cartRollout)},
			want:    files{dfile: swap(deployment, "cart:1", "cart:2", "- {name", "  - {name")}},
		"make a Deployment": {start: files{"app/r.yaml": rollout}, beside: cartRollout, changes: []Change{copyTemplate, remove(cartRollout)},
			want: files{"app/r.yaml": "", "app/cart-deployment.yaml": swap(unscaled, "# The cart.\n", "", "\n\n", "\n", "{ app: cart }", "{app: cart}",
				"cart:1", "cart:2", "        - name", "      - name", "          ", "        ")}},
	} {
		t.Run(name, func(t *testing.T) {
			r, want, beside := newRepo(t, c.start), maps.Clone(c.start), cmp.Or(c.beside, cart)
			maps.Copy(want, c.want)
			maps.DeleteFunc(want, func(_, text string) bool { return text == "" })
			edits := r.plan(beside, c.changes...)
			if diff := strings.Join(edits.Diff(), "\n"); strings.Contains(diff, "hunter2") || (diff == "") != (c.want == nil) {
				t.Errorf("diff:\n%s", diff)
			}
			must(t, edits.Write())
			if diff := gocmp.Diff(want, r.files()); diff != "" {
				t.Fatal(diff)
			}
			kept, err := r.open().Revert(t.Context(), edits.Files())
			if diff := gocmp.Diff(c.start, r.files()); diff != "" || kept != nil || err != nil {
				t.Errorf("after Revert: %v, %v\n%s", kept, err, diff)
			}
		})
	}
}

func TestReversedChangesGiveTheOriginalBytesBack(t *testing.T) {
	both, serviceType := swap(deployment, "   # at least two", "")+"---\n"+service, []string{"spec", "type"}
	windows := func(text string) string { return "\ufeff" + swap(strings.TrimSpace(text), "\n", "\r\n") }
	for name, start := range map[string]files{
		"plain":     {dfile: both},
		"kustomize": {dfile: both, kfile: "resources:\n    - d.yaml # all\n"},
		"windows":   {dfile: windows(both), kfile: windows("resources:\n- d.yaml\n")},
		"overlay":   withBase(both, onBase),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, start)
			for _, changes := range [][]Change{
				{addCanary("cart"), set(cart, note, `"true"`), set(cart, replicas, "0"), set(cartService, serviceType, `"NodePort"`), set(cartService, note, `"a"`)},
				{unset(cart, replicas)},
				{remove(cartCanary), unset(cart, note), set(cart, replicas, "2"), set(cartService, serviceType, `"ClusterIP"`), unset(cartService, note)},
			} {
				must(t, r.plan(cart, changes...).Write())
				r.commit()
				if again := r.plan(cart, changes...).Diff(); again != nil {
					t.Errorf("planned again: %q", again)
				}
			}
			if diff := gocmp.Diff(start, r.files()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnOverlayTakesATemplateAndGivesBackADeletedObject(t *testing.T) {
	r := newRepo(t, withBase(deployment+"---\n"+rollout+"---\n"+canaryFile("  namespace: shop\n"), onBase))
	edits := r.plan(cart, set(cartRollout, note, `"stays"`), remove(cartCanary), copyTemplate, remove(cartRollout), addCanary("cart"))
	must(t, edits.Write())
	diff, overlay := strings.Join(edits.Diff(), "\n"), r.files()[kfile]
	if len(edits.Files()) != 1 || strings.Contains(diff, "hunter2") || strings.Contains(overlay, "Canary") ||
		!strings.Contains(overlay, "stays") || !strings.Contains(overlay, "cart:2 # {") {
		t.Errorf("%s\n%s", diff, overlay)
	}
}

func TestDiffHasNoContext(t *testing.T) {
	got := newRepo(t, files{dfile: deployment}).plan(cart, addCanary("cart"), set(cart, replicas, "0")).Diff()
	if diff := gocmp.Diff([]string{
		"--- /dev/null", "+++ b/app/cart-canary.yaml", "@@ -0,0 +1,9 @@", "+(Canary cart, 9 lines)",
		"--- a/app/d.yaml", "+++ b/app/d.yaml", "@@ -9 +9 @@", "-  replicas: 2   # at least two", "+  replicas: 0   # at least two",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	committed := func(all files) func(repo) { return func(r repo) { r.write(all); r.commit() } }
	for name, c := range map[string]struct {
		prepare    func(repo)
		path, want string
	}{
		"no git":         {prepare: func(r repo) { r.Setenv("PATH", "") }, want: "git program"},
		"not a checkout": {prepare: func(r repo) { must(r.T, os.RemoveAll(filepath.Join(r.top, ".git"))) }, want: "not a Git checkout"},
		"missing path":   {path: "nope/deeper", want: "no directory nope"},
		"path leaves":    {path: "..", want: "leaves the checkout"},
		"chart":          {prepare: committed(files{"app/Chart.yaml": ""}), want: "Helm chart"},
		"inflation":      {prepare: committed(files{kfile: "helmCharts: [{name: redis}]\n"}), want: "Helm chart redis"},
		"remote":         {prepare: committed(files{kfile: "resources: ['file://me:hunter2@/absent/repo?ref=hunter2']\n"}), want: "remote resource"},
		"unstaged":       {prepare: func(r repo) { r.write(files{dfile: deployment + "\n"}) }, want: "app/d.yaml has uncommitted"},
		"staged":         {prepare: func(r repo) { r.write(files{dfile: deployment + "\n"}); r.git("add", "-A") }, want: "uncommitted"},
		"untracked":      {prepare: func(r repo) { r.write(files{kfile: "resources: [d.yaml]\n"}) }, want: "uncommitted"},
		"ignored":        {prepare: committed(files{".gitignore": "kustomization.yaml", kfile: "resources: [d.yaml]\n"}), want: "uncommitted"},
		"name taken":     {prepare: committed(files{"app/cart-canary.yaml": service}), want: "app/cart-canary.yaml is taken"},
		"not rendered":   {prepare: committed(files{dfile: service}), want: "Deployment/cart of namespace shop is not in the manifests of app"},
		"bad YAML":       {prepare: committed(files{"app/x.yaml": "a: *hunter2\n"}), want: "app/x.yaml is not valid YAML"},
		"bad build":      {prepare: committed(files{kfile: "resources: [x.yaml]\n", "app/x.yaml": "a: hunter2\n"}), want: "cannot build app"},
		"too large":      {prepare: func(r repo) { must(r.T, os.Truncate(filepath.Join(r.top, dfile), maxFileSize+1)) }, want: "16 MiB"},
		"alias": {prepare: committed(files{dfile: swap(deployment, "replicas: 2", "replicas: &n 2\n  minReadySeconds: *n")}),
			want: "spec.replicas of Deployment/cart and nothing else: leave --repo out"},
		"symlink": {prepare: func(r repo) { must(r.T, os.Symlink(r.TempDir(), filepath.Join(r.top, "app/out.yaml"))) }, want: "leaves the checkout"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, files{dfile: deployment})
			if c.prepare != nil {
				c.prepare(r)
			}
			opened, err := Open(t.Context(), r.top, cmp.Or(c.path, "app"), false)
			if err == nil {
				_, err = opened.Plan(t.Context(), cart, []Change{set(cart, replicas, "0"), addCanary("cart")})
			}
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestWithoutRecursionOnlyTheDirectoryIsRead(t *testing.T) {
	r := newRepo(t, files{dfile: deployment, "app/old/d.yaml": deployment})
	c, err := Open(t.Context(), filepath.Join(r.top, "app"), "", false)
	must(t, err)
	edits, err := c.Plan(t.Context(), cart, []Change{remove(cart)})
	must(t, err)
	if got := edits.Files(); !slices.Equal(got, []File{{Path: dfile}}) {
		t.Error(got)
	}
}

func TestWriteAndRevertLeaveOtherPeoplesEdits(t *testing.T) {
	r := newRepo(t, files{dfile: deployment})
	must(t, os.Chmod(filepath.Join(r.top, dfile), 0o600))
	edits := r.plan(cart, addCanary("cart"), set(cart, replicas, "0"))
	r.write(files{dfile: service})
	if err := edits.Write(); err == nil || len(r.files()) != 1 {
		t.Fatalf("wrote over a changed file: %v", err)
	}
	r.write(files{dfile: deployment})
	must(t, edits.Write())
	if info, err := os.Stat(filepath.Join(r.top, dfile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("mode: %v, %v", info, err)
	}
	if committed, err := r.open().Committed(t.Context(), edits.Files()); committed || err != nil {
		t.Errorf("before a commit: %v, %v", committed, err)
	}
	r.commit()
	if committed, err := r.open().Committed(t.Context(), edits.Files()); !committed || err != nil {
		t.Errorf("after a commit: %v, %v", committed, err)
	}
	r.write(files{dfile: service})
	if kept, err := r.open().Revert(t.Context(), edits.Files()); !slices.Equal(kept, []string{dfile}) || err != nil || len(r.files()) != 2 {
		t.Errorf("kept %v, %v", kept, err)
	}
}

func TestMissingNamesTheEditsThatACommitLacks(t *testing.T) {
	r := newRepo(t, files{dfile: deployment})
	edits := r.plan(cart, addCanary("cart"), set(cart, replicas, "0"))
	must(t, edits.Write())
	want := func(commit string, paths ...string) {
		t.Helper()
		if got, err := r.open().Missing(t.Context(), commit, edits.Files()); !slices.Equal(got, paths) || err != nil {
			t.Errorf("%q lacks %v, %v; want %v", commit, got, err, paths)
		}
	}
	r.git("commit", "-am", "Leave the new file out")
	partial, err := git(t.Context(), r.top, "rev-parse", "HEAD")
	must(t, err)
	want("", "app/cart-canary.yaml")
	r.commit()
	want(strings.TrimSpace(partial), "app/cart-canary.yaml")
	want("")
	want("--help")
	want(strings.Repeat("a", 40))
}

func TestARolloutMayNotNameAGeneratedConfigMap(t *testing.T) {
	r := newRepo(t, files{dfile: deployment, kfile: "resources: [d.yaml]\nconfigMapGenerator: [{name: settings, literals: [a=b]}]\n"})
	built, err := r.open().render(nil)
	must(t, err)
	for key := range built.objects {
		if key.kind != "ConfigMap" {
			continue
		}
		manifest := `{"apiVersion":"argoproj.io/v1alpha1","kind":"Rollout","metadata":{"name":"cart"},"spec":{"template":{"spec":{"volumes":[{"configMap":{"name":"` + key.name + `"}}]}}}}`
		_, err = r.open().Plan(t.Context(), cart, []Change{{Op: Add, Object: cartRollout, Value: []byte(manifest)}})
	}
	if err == nil || !strings.Contains(err.Error(), "names ConfigMap settings-") {
		t.Errorf("got %v", err)
	}
}
