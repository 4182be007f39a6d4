package install

import (
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/prometheus"
)

// Exporter is the exporter's install, with its alert rules.
type Exporter struct {
	Server
	// Prometheus is the exporter's --prometheus.
	Prometheus string
	// Context, if set, goes into each alert's command.
	Context string
	MaxWait time.Duration
	// PrometheusOperator prints a PodMonitor and a PrometheusRule, in place of annotations and a ConfigMap.
	PrometheusOperator bool
	OperatorLabels     map[string]string
	RulesOnly          bool
}

// plainWord needs no quoting in a shell, in YAML or in an alert's template.
var plainWord = regexp.MustCompile(`^[\w@:./-]*$`)

func (e Exporter) validate() error {
	address, _ := url.Parse(e.Prometheus)
	switch invalid := validation.ValidateLabels(e.OperatorLabels, field.NewPath("--operator-label")); {
	case e.MaxWait < time.Second:
		return actions.BadInput("--max-wait must be at least 1s")
	case !plainWord.MatchString(e.Context):
		return actions.BadInput("context %q cannot go into an alert's command: it may have only letters, digits and _@:./-", e.Context)
	case len(e.OperatorLabels) > 0 && !e.PrometheusOperator:
		return actions.BadInput("--operator-label needs --operator")
	case len(invalid) > 0:
		return actions.BadInput("%w", invalid[0])
	case address != nil && (address.User != nil || address.RawQuery != ""):
		return actions.BadInput("--prometheus may hold credentials, which anyone could read in the Deployment; mount a config file instead")
	case address != nil && address.Scheme == "https":
		return actions.BadInput("the image has no CA bundle for an https --prometheus; mount a config file with its address and a caFile instead")
	}
	return e.Server.validate()
}

// Print writes the YAML.
func (e Exporter) Print(out io.Writer) error {
	if err := e.validate(); err != nil {
		return err
	}
	if e.RulesOnly {
		return render(out, "alerts.yaml", e)
	}
	var alerts strings.Builder
	if err := render(&alerts, "alerts.yaml", e); err != nil {
		return err
	}
	args := []string{"export", "--listen=:8080"}
	if e.Prometheus != "" {
		args = append(args, "--prometheus="+e.Prometheus)
	}
	named, _ := prometheus.ParseAddress(e.Prometheus)
	return render(out, "exporter.yaml", struct {
		deployment
		Watched map[string][]string
		// These two decide which Services the exporter may query through the API server.
		DiscoversPrometheus bool
		PrometheusService   prometheus.Address
		Alerts              string

		PrometheusOperator bool
		OperatorLabels     map[string]string
	}{deployment{
		Server: e.Server, Name: "signalbox-export", Container: "export", Args: args,
		Memory: "128Mi", MemoryLimit: "1Gi", ScrapeAnnotations: !e.PrometheusOperator,
	}, watched(), e.Prometheus == "", named, alerts.String(), e.PrometheusOperator, e.OperatorLabels})
}

// watched lists the resources of each API group that a feed may watch.
func watched() map[string][]string {
	groups := map[string][]string{}
	for _, resource := range feed.WatchedResources() {
		if !slices.Contains(groups[resource.Group], resource.Plural) {
			groups[resource.Group] = append(groups[resource.Group], resource.Plural)
		}
	}
	return groups
}
