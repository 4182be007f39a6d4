package sample

import (
	"cmp"
	"strings"
)

// Strategy is how a Rollout shifts traffic.
type Strategy string

// The kinds of Strategy. All but BlueGreen are canaries.
const (
	NoRouter     Strategy = "" // by pod count, behind the Service NAME
	Traefik      Strategy = "traefik"
	IstioHost    Strategy = "istio-host"
	IstioSubsets Strategy = "istio-subsets" // stable and canary, of the Service NAME
	Nginx        Strategy = "nginx"
	BlueGreen    Strategy = "blue-green" // waits to be promoted
)

// Rollout is an Argo Rollout with the pods of the App of the same name. Its stable or active
// Service is NAME; a second one is NAME-canary or NAME-preview. Router objects are named NAME.
type Rollout struct {
	Name         string
	Strategy     Strategy
	Image        string // NAME:1
	PreStop      int    // seconds of preStop sleep
	Replicas     *int   // 2
	OmitReplicas bool
	Paused       bool
	WorkloadRef  bool // take the template from the Deployment NAME

	Steps   string // a YAML list; [{setWeight: 50}, {pause: {}}]
	Options string // more YAML fields of the strategy

	TraefikGroup string // traefik.io
}

// YAML renders the Rollout alone.
func (r Rollout) YAML() string { return render("rollout.yaml", r) }

// Routing renders the Services and router objects that the Rollout needs, with all traffic on
// the Service NAME. Without Traefik as its Strategy, Traefik still leads to that Service.
func (r Rollout) Routing() string { return render("rollout.routing.yaml", r) }

// App is the plain Deployment whose place the Rollout takes. Routing supplies its route.
func (r Rollout) App() App {
	app := App{Name: r.Name, Image: r.Image, PreStop: r.PreStop, Route: NoRoute}
	if r.Replicas != nil {
		app.Replicas = *r.Replicas
	}
	return app
}

// Services names the Rollout's Services.
func (r Rollout) Services() []string {
	switch r.Strategy {
	case NoRouter, IstioSubsets:
		return []string{r.Name}
	case BlueGreen:
		return []string{r.Name, r.Name + "-preview"}
	default:
		return []string{r.Name, r.Name + "-canary"}
	}
}

// IndentedSteps is Steps as the template needs it.
func (r Rollout) IndentedSteps() string {
	return indent(cmp.Or(r.Steps, "[{setWeight: 50}, {pause: {}}]"), 8)
}

// IndentedOptions is Options as the template needs it.
func (r Rollout) IndentedOptions() string { return indent(r.Options, 6) }

func indent(text string, depth int) string {
	return strings.ReplaceAll("\n"+strings.Trim(text, "\n"), "\n", "\n"+strings.Repeat(" ", depth))
}
