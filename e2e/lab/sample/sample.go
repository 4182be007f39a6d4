// Package sample renders the manifests that the lab's scenarios start from. None names a
// namespace, and the zero value of every optional field gives the usual case.
package sample

import (
	"embed"
	"fmt"
	"strings"
	"text/template"
)

//go:embed *.yaml
var templates embed.FS

// Route is how Traefik reaches an App.
type Route string

// The kinds of Route.
const (
	TraefikService Route = ""          // IngressRoute to TraefikService to Service
	HTTPRoute      Route = "httproute" // HTTPRoute on the Gateway to Service
	NoRoute        Route = "none"
)

// App is a Deployment, a Service from port 80 to 8080, and a route for its Host. All are named Name.
type App struct {
	Name         string
	Image        string // NAME:1
	Replicas     int    // 2
	PreStop      int    // seconds of preStop sleep
	PortName     string // http
	ServiceType  string // ClusterIP
	Route        Route
	TraefikGroup string // traefik.io
}

// Host returns the Host header that Traefik routes to the app named name.
func Host(name string) string { return name + ".lab" }

// YAML renders the app.
func (a App) YAML() string { return render("app.yaml", a) }

// Canary is a Flagger Canary for the App of the same name. It checks no metrics, and unless told
// otherwise it steps through 20, 40 and 60.
type Canary struct {
	Name     string
	Provider string // the controller's default
	PortName string // Flagger's default, http
	Gateway  bool   // attach to the Gateway, for the provider gatewayapi:v1

	Interval    int   // seconds; 10, which is Flagger's fastest
	StepWeight  int   // 20
	MaxWeight   int   // 50
	StepWeights []int // replaces StepWeight and MaxWeight
	Iterations  int   // blue/green; replaces the weights
	Threshold   int   // 5
	Webhooks    []Webhook

	ProgressDeadline int // seconds; Flagger's default
	SkipAnalysis     bool
	RevertOnDeletion bool
}

// YAML renders the Canary.
func (c Canary) YAML() string { return render("canary.yaml", c) }

// Webhook is one of a Canary's hooks.
type Webhook struct{ Name, Type, URL string }

// LoadtesterName names the Loadtester's Deployment and Service, and is its pods' app label.
const LoadtesterName = "flagger-loadtester"

// Gate returns a hook of a type such as confirm-rollout or rollback, answered by the Loadtester in namespace.
func Gate(namespace, hookType string) Webhook {
	path := "gate"
	if hookType == "rollback" {
		path = "rollback"
	}
	return Webhook{Name: hookType, Type: hookType, URL: fmt.Sprintf("http://%s.%s/%s/check", LoadtesterName, namespace, path)}
}

// Loadtester is Flagger's loadtester, with a Service from port 80 to 8080.
type Loadtester struct {
	Replicas int // 1
}

// YAML renders the loadtester.
func (l Loadtester) YAML() string { return render("loadtester.yaml", l) }

// PrometheusName names Prometheus's Deployment and Service, and is their app.kubernetes.io/name label.
const PrometheusName = "prometheus"

// Prometheus is a pod that stands for a running Prometheus, with a Service on port 9090.
type Prometheus struct {
	Address string // where the process listens
}

// YAML renders the Deployment and the Service.
func (p Prometheus) YAML() string { return render("prometheus.yaml", p) }

// Gateway is a Gateway named traefik, with a GatewayClass of its own.
type Gateway struct {
	Namespace string // names the class
	Port      int    // Traefik's entry point
}

// YAML renders the Gateway.
func (g Gateway) YAML() string { return render("gateway.yaml", g) }

// render panics on error: the templates are embedded and their data is typed, so only a bug can fail.
func render(file string, data any) string {
	var out strings.Builder
	parsed := template.Must(template.New(file).Funcs(template.FuncMap{"host": Host}).ParseFS(templates, file))
	if err := parsed.Execute(&out, data); err != nil {
		panic(err)
	}
	return out.String()
}
