package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/signalbox-console/signalbox/"

// mayImport lists every package, and those of this module that it may import besides model.
// A name that ends in "/..." covers the packages beneath it too.
var mayImport = map[string][]string{
	".":     {"ui/cli"},
	"model": {},

	"kube":                    {"kube/decode", "kube/prometheus"},
	"kube/prometheus":         {"kube/decode"},
	"kube/decode":             {},
	"kube/router":             {"kube/decode", "kube/prometheus"},
	"kube/journal":            {"kube/decode"},
	"kube/argo":               {"kube/decode", "kube/router"},
	"kube/argo/rolloutspec":   {"kube/decode", "kube/router", "kube/argo"},
	"kube/flagger":            {"kube/decode", "kube/router", "kube/prometheus"},
	"kube/flagger/projection": {"kube/decode", "kube/router", "kube/flagger"},
	"kube/flagger/loadtester": {"kube", "kube/flagger"},
	"kube/metrics":            {"kube", "kube/decode", "kube/flagger", "kube/prometheus", "kube/router"},
	"kube/inspect":            {"kube", "kube/decode", "kube/argo", "kube/flagger", "kube/journal"},
	"kube/feed":               {"kube", "kube/decode", "kube/router", "kube/argo", "kube/flagger", "kube/flagger/loadtester", "kube/journal", "kube/metrics", "kube/delivery"},
	"kube/delivery":           {"kube", "kube/decode"},
	"kube/offline/manifest":   {},
	"kube/offline/dump":       {"kube/decode", "kube/feed", "kube/offline/manifest"},
	"kube/offline/recording":  {"kube/decode"},
	// The demo shares no code with what it is used to test.
	"kube/demo":           {"kube/demo/apiserver"},
	"kube/demo/apiserver": {},

	"actions":                  {"kube", "kube/feed"},
	"actions/gate":             {"actions", "kube", "kube/decode", "kube/flagger", "kube/flagger/loadtester", "kube/inspect"},
	"actions/trace":            {"actions"},
	"actions/verb":             {"actions", "actions/gate", "kube", "kube/decode", "kube/delivery", "kube/feed", "kube/router", "kube/argo", "kube/flagger"},
	"actions/migrate":          {"actions", "actions/migrate/app", "actions/migrate/argo", "actions/migrate/flagger", "actions/migrate/gitops", "kube", "kube/decode", "kube/journal"},
	"actions/migrate/app":      {"actions", "kube", "kube/decode", "kube/feed", "kube/router", "kube/journal", "kube/offline/manifest"},
	"actions/migrate/argo":     {"actions", "actions/migrate/app", "actions/migrate/checkout", "actions/migrate/gitops", "kube", "kube/decode", "kube/router", "kube/journal", "kube/argo/..."},
	"actions/migrate/flagger":  {"actions", "actions/migrate/app", "actions/migrate/checkout", "actions/migrate/gitops", "kube", "kube/decode", "kube/router", "kube/journal", "kube/flagger/..."},
	"actions/migrate/gitops":   {"actions", "actions/migrate/app", "actions/migrate/checkout", "kube", "kube/decode", "kube/delivery", "kube/feed", "kube/journal"},
	"actions/migrate/generate": {"actions", "actions/migrate", "actions/migrate/app", "kube", "kube/decode", "kube/feed", "kube/router", "kube/argo/...", "kube/flagger/..."},
	"actions/migrate/checkout": {},

	"ui":         {"ui/text", "actions", "actions/verb"},
	"ui/text":    {},
	"ui/report":  {"actions", "actions/trace", "kube/offline/recording"},
	"ui/export":  {"kube/feed", "kube/prometheus"},
	"ui/install": {"actions", "kube/feed", "kube/prometheus"},
	"ui/server":  {"actions", "kube", "kube/feed", "kube/flagger"},
	"ui/cli":     {"ui/...", "actions/...", "kube", "kube/feed", "kube/inspect", "kube/prometheus", "kube/offline/...", "kube/demo"},
}

func under(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+"/") })
}

func isListed(dir, target string) bool {
	return (target == "model" && dir != ".") || slices.ContainsFunc(mayImport[dir], func(allowed string) bool {
		root, isTree := strings.CutSuffix(allowed, "/...")
		return target == allowed || (isTree && under(target, root))
	})
}

// forbidden says why the package in dir may not have an import, or is "" if it may.
func forbidden(dir, imported string) string {
	target, own := strings.CutPrefix(imported, module)
	host, _, _ := strings.Cut(imported, "/")
	standard := !strings.Contains(host, ".")
	switch {
	case mayImport[dir] == nil:
		return "the package is not in mayImport"
	case own && !isListed(dir, target):
		return "mayImport does not allow it"
	case own:
		return ""
	case under(imported, "testing"):
		return "only tests import testing"
	case dir == "." && !standard:
		return "main only wires"
	case dir == "model" && (!standard || under(imported, "os", "io", "net", "log", "syscall")):
		return "model has only the standard library, and no I/O"
	case !under(dir, "ui") && under(imported, "github.com/charmbracelet", "github.com/muesli", "github.com/spf13/cobra"):
		return "only ui knows of terminals"
	case imported == "k8s.io/apimachinery/pkg/labels":
		// The filter takes kubectl's selectors, and this package only parses them.
		return ""
	case (dir == "ui" || dir == "ui/text") && under(imported, "k8s.io", "sigs.k8s.io"):
		return "screens never touch a cluster"
	default:
		return ""
	}
}

func TestEachPackageSaysItsJobAndKeepsToItsImports(t *testing.T) {
	documented := map[string]bool{}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "e2e" || name == "vendor" || (name != "." && name[0] == '.')):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly|parser.ParseComments)
		if err != nil {
			return err
		}
		dir := path.Dir(name)
		documented[dir] = documented[dir] || file.Doc != nil
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if why := forbidden(dir, imported); why != "" {
				t.Errorf("%s imports %s: %s", name, imported, why)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for dir := range mayImport {
		if !documented[dir] {
			t.Errorf("package %s does not exist, or has no doc comment", dir)
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	layer := func(dir string) int {
		return slices.IndexFunc([]string{"model", "kube", "actions", "ui", "."}, func(root string) bool { return under(dir, root) })
	}
	for dir, targets := range mayImport {
		for _, target := range targets {
			if layer(dir) < 0 || layer(target) > layer(dir) {
				t.Errorf("%s may import %s, but imports run from ui to actions to kube to model", dir, target)
			}
		}
	}
}

func TestEachImportRuleForbidsSomething(t *testing.T) {
	for _, c := range [][2]string{
		{"util", "fmt"}, {"kube", "testing"}, {"kube/offline/dump", module + "actions"}, {".", module + "kube"}, {"model", "os"},
		{"model", "k8s.io/api/core/v1"}, {"actions", "github.com/charmbracelet/bubbletea"}, {"ui", module + "kube"}, {"ui", "k8s.io/client-go/rest"},
		{"kube", module + "kube/flagger"}, {"actions/migrate/argo", module + "kube/flagger"}, {"ui/server", module + "actions/verb"},
	} {
		if forbidden(c[0], c[1]) == "" {
			t.Errorf("%s may import %s", c[0], c[1])
		}
	}
}
