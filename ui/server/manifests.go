package server

import (
	_ "embed"
	"fmt"
	"io"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/signalbox-console/signalbox/actions"
)

//go:embed manifests.yaml
var manifests string

// Install says where the gate server goes.
type Install struct{ Namespace, Image string }

// Print writes the YAML that installs the server, and as comments the hooks that call it.
func (i Install) Print(out io.Writer) error {
	if len(validation.IsDNS1123Label(i.Namespace)) > 0 {
		return actions.BadInput("%q cannot be the name of a namespace", i.Namespace)
	}
	if i.Image == "" || strings.ContainsAny(i.Image, " \t\r\n") {
		return actions.BadInput("%q cannot be the name of an image", i.Image)
	}
	if err := template.Must(template.New("manifests").Parse(manifests)).Execute(out, i); err != nil {
		return fmt.Errorf("print the manifests: %w", err)
	}
	return nil
}
