// Package install prints the manifests that run the gate server and the exporter in a cluster.
package install

import (
	"embed"
	"fmt"
	"io"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/signalbox-console/signalbox/actions"
)

// DefaultNamespace is where both servers go unless another is named.
const DefaultNamespace = "signalbox"

//go:embed *.yaml
var files embed.FS

// Server is what both installs have.
type Server struct{ Namespace, Image string }

func (s Server) validate() error {
	if s.Image == "" || strings.ContainsAny(s.Image, " \t\r\n") {
		return actions.BadInput("%q cannot be the name of an image", s.Image)
	}
	return checkNamespaces(s.Namespace)
}

func checkNamespaces(names ...string) error {
	for _, name := range names {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return actions.BadInput("%q cannot be the name of a namespace", name)
		}
	}
	return nil
}

// deployment fills in common.yaml.
type deployment struct {
	Server
	Name, Container string
	Args            []string
	// Memory and MemoryLimit are quantities.
	Memory, MemoryLimit string
	ScrapeAnnotations   bool
}

// Gate is the gate server's install.
type Gate struct {
	Server
	// Callers are the namespaces that a NetworkPolicy lets in. With none, there is no policy.
	Callers []string
}

// Print writes the YAML that installs the server, and as comments the hooks that call it.
func (g Gate) Print(out io.Writer) error {
	if err := g.validate(); err != nil {
		return err
	}
	if err := checkNamespaces(g.Callers...); err != nil {
		return err
	}
	return render(out, "gate.yaml", struct {
		deployment
		Callers []string
	}{deployment{
		Server: g.Server, Name: "signalbox-gate", Container: "gate", Args: []string{"gate", "serve", "--listen=:8080", "--linger=5s"},
		Memory: "64Mi", MemoryLimit: "256Mi", ScrapeAnnotations: true,
	}, g.Callers})
}

// render uses [[ and ]], which leaves {{ and }} to the templates of Prometheus's alerts.
func render[Data any](out io.Writer, name string, data Data) error {
	templates := template.New("").Delims("[[", "]]").Funcs(template.FuncMap{"list": flowList, "indent": indent})
	if err := template.Must(templates.ParseFS(files, "*.yaml")).ExecuteTemplate(out, name, data); err != nil {
		return fmt.Errorf("print the manifests: %w", err)
	}
	return nil
}

func flowList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = fmt.Sprintf("%q", item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func indent(spaces int, text string) string {
	margin := strings.Repeat(" ", spaces)
	return margin + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+margin)
}
