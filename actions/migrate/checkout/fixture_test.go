package checkout

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

type files map[string]string

const deployment = `# The cart.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop

spec:
  replicas: 2   # at least two
  selector:
    matchLabels: { app: cart }

  template:
    spec:
      containers:
        - name: cart
          image: cart:1 # {"$imagepolicy": "shop:cart"}
          env:
          - {name: TOKEN, value: "hunter2-${stage}"}
`

const service = "apiVersion: v1\nkind: Service\nmetadata: {name: cart, namespace: shop}\nspec:\n    type:   'ClusterIP'\n"

var (
	rollout = strings.NewReplacer("apps/v1", "argoproj.io/v1alpha1", "Deployment", "Rollout", "cart:1", "cart:2").Replace(deployment)

	cart        = model.Ref{Kind: model.KindDeployment, Namespace: "shop", Name: "cart"}
	cartRollout = model.Ref{Kind: model.KindRollout, Namespace: "shop", Name: "cart"}
	cartCanary  = model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"}
	cartService = model.Ref{Kind: model.KindService, Namespace: "shop", Name: "cart"}

	replicas = []string{"spec", "replicas"}
	note     = []string{"metadata", "annotations", "example.com/note"}

	copyTemplate = Change{Op: CopyTemplate, Object: cart, From: cartRollout}
)

func set(ref model.Ref, path []string, value string) Change {
	return Change{Op: Set, Object: ref, Path: path, Value: []byte(value)}
}

func unset(ref model.Ref, path []string) Change { return Change{Op: Unset, Object: ref, Path: path} }

func remove(ref model.Ref) Change { return Change{Op: Delete, Object: ref} }

func addCanary(name string) Change {
	return Change{Op: Add, Object: model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: name},
		Value: []byte(`{"apiVersion":"flagger.app/v1beta1","kind":"Canary","metadata":{"name":"` + name + `","namespace":"shop"},"spec":{"token":"hunter2","a":["on"]}}`)}
}

func canaryFile(namespace string) string {
	return "apiVersion: flagger.app/v1beta1\nkind: Canary\nmetadata:\n  name: cart\n" + namespace + "spec:\n  token: hunter2\n  a:\n  - \"on\"\n"
}

func swap(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type repo struct {
	*testing.T
	top string
}

func newRepo(t *testing.T, initial files) repo {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	r := repo{t, t.TempDir()}
	r.git("init")
	r.write(initial)
	r.commit()
	return r
}

func (r repo) git(args ...string) {
	r.Helper()
	_, err := git(r.Context(), r.top, append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"}, args...)...)
	must(r.T, err)
}

func (r repo) commit() {
	r.git("add", "-A")
	r.git("commit", "--allow-empty", "-m", "Save")
}

func (r repo) write(all files) {
	for name, text := range all {
		must(r.T, save(filepath.Join(r.top, name), content{text, true}, 0o644))
	}
}

func (r repo) files() files {
	all := files{}
	must(r.T, fs.WalkDir(os.DirFS(r.top), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(r.top, name))
		all[name] = string(data)
		return err
	}))
	return all
}

func (r repo) open() *Checkout {
	r.Helper()
	c, err := Open(r.Context(), r.top, "app", true)
	must(r.T, err)
	return c
}

func (r repo) plan(beside model.Ref, changes ...Change) *Edits {
	r.Helper()
	edits, err := r.open().Plan(r.Context(), beside, changes)
	must(r.T, err)
	return edits
}
