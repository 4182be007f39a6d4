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

func under(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+"/") })
}

func layer(dir string) int {
	return slices.IndexFunc([]string{"model", "kube", "actions", "ui", "."}, func(root string) bool { return under(dir, root) })
}

func isScreen(dir string) bool { return under(dir, "ui") && !under(dir, "ui/cli", "ui/server", "ui/report") }

// forbidden says why the package in dir may not have an import, or is "" if it may.
func forbidden(dir, imported string) string {
	target, own := strings.CutPrefix(imported, module)
	host, _, _ := strings.Cut(imported, "/")
	standard := !strings.Contains(host, ".")
	switch {
	case layer(dir) < 0:
		return "the package belongs to no layer"
	case under(imported, "testing"):
		return "only tests import testing"
	case own && layer(target) > layer(dir):
		return "imports run from ui to actions to kube to model"
	case dir == "." && !standard && target != "ui/cli":
		return "main only wires"
	case under(dir, "model") && !own && (!standard || under(imported, "os", "io", "net", "log", "syscall")):
		return "model has only the standard library, and no I/O"
	case !under(dir, "ui") && under(imported, "github.com/charmbracelet", "github.com/muesli", "github.com/spf13/cobra"):
		return "only ui knows of terminals"
	case imported == "k8s.io/apimachinery/pkg/labels":
		// The filter takes kubectl's selectors, and this package only parses them.
		return ""
	case isScreen(dir) && (under(imported, "k8s.io", "sigs.k8s.io") || (own && under(target, "kube", "ui/cli", "ui/report"))):
		return "screens never touch a cluster"
	default:
		return ""
	}
}

func TestImportsRunOneWay(t *testing.T) {
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "e2e" || name == "vendor" || (name != "." && name[0] == '.')):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if why := forbidden(path.Dir(name), imported); why != "" {
				t.Errorf("%s imports %s: %s", name, imported, why)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachImportRuleForbidsSomething(t *testing.T) {
	for _, c := range [][2]string{
		{"util", "fmt"}, {"kube", "testing"}, {"kube/offline/dump", module + "actions"}, {".", module + "kube"}, {"model", "os"},
		{"model", "k8s.io/api/core/v1"}, {"actions", "github.com/charmbracelet/bubbletea"}, {"ui", module + "kube"}, {"ui", "k8s.io/client-go/rest"},
	} {
		if forbidden(c[0], c[1]) == "" {
			t.Errorf("%s may import %s", c[0], c[1])
		}
	}
}
