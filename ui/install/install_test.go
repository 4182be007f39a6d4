package install_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/ui/install"
)

type printer interface{ Print(io.Writer) error }

func server() install.Server { return install.Server{Namespace: "123", Image: "signalbox:1"} }

func exporter(edit func(*install.Exporter)) install.Exporter {
	e := install.Exporter{Server: server(), MaxWait: time.Hour}
	edit(&e)
	return e
}

type document struct {
	metav1.PartialObjectMetadata
	Rules []rbacv1.PolicyRule
}

func printed(t *testing.T, p printer) (text string, documents []document) {
	t.Helper()
	var out strings.Builder
	if err := p.Print(&out); err != nil {
		t.Fatal(err)
	}
	for part := range strings.SplitSeq(out.String(), "\n---\n") {
		var d document
		if err := yaml.Unmarshal([]byte(part), &d); err != nil {
			t.Fatalf("%v in:\n%s", err, part)
		}
		documents = append(documents, d)
	}
	return out.String(), documents
}

func TestEachInstallHasItsObjectsAndNoFixedUser(t *testing.T) {
	const common = "Namespace ServiceAccount ClusterRole ClusterRoleBinding Deployment PodDisruptionBudget "
	for _, c := range []struct {
		install     printer
		kinds, text string
	}{
		{install.Gate{Server: server()}, "Service", "http://signalbox-gate.123/v1/ready"},
		{install.Gate{Server: server(), Callers: []string{"flagger", "on"}}, "Service NetworkPolicy", `values: ["flagger", "on"]`},
		{exporter(func(*install.Exporter) {}), "ConfigMap", `prometheus.io/scrape: "true"`},
		{exporter(func(e *install.Exporter) { e.Context = "arn:aws:eks/live" }), "ConfigMap", "'signalbox --context arn:aws:eks/live -n {{"},
		{exporter(func(e *install.Exporter) {
			e.PrometheusOperator, e.OperatorLabels = true, map[string]string{"release": "1"}
		}), "PodMonitor PrometheusRule", `"release": "1"`},
	} {
		text, documents := printed(t, c.install)
		var kinds []string
		for _, d := range documents {
			kinds = append(kinds, d.Kind)
		}
		if strings.Join(kinds, " ") != common+c.kinds || !strings.Contains(text, c.text) || strings.Contains(text, "runAsUser") {
			t.Errorf("want %s and %q, and no runAsUser:\n%s", c.kinds, c.text, text)
		}
	}
}

func TestTheExportersRoleOnlyWatchesAndReachesOnlyItsPrometheus(t *testing.T) {
	for address, want := range map[string][]string{
		"":                        {"", "prometheus:9090", "prometheus-operated:9090", "prometheus-server:80", "flagger-prometheus:9090"},
		"monitoring/thanos:web/p": {"monitoring", "thanos:web"},
		"http://thanos:9090":      nil,
		"off":                     nil,
	} {
		_, documents := printed(t, exporter(func(e *install.Exporter) { e.Prometheus = address }))
		var proxied []string
		for _, d := range documents {
			for _, rule := range d.Rules {
				switch {
				case slices.Equal(rule.Resources, []string{"services/proxy"}) && len(rule.ResourceNames) > 0:
					proxied = append([]string{d.Namespace}, rule.ResourceNames...)
				case !slices.Equal(rule.Verbs, []string{"list", "watch"}), slices.Contains(rule.Resources, "secrets"):
					t.Errorf("the role has %v", rule)
				}
			}
		}
		if diff := cmp.Diff(want, proxied); diff != "" {
			t.Errorf("with --prometheus=%s (-want +got):\n%s", address, diff)
		}
	}
}

func TestManifestsRefuseWhatWouldNotBeOneValue(t *testing.T) {
	for _, p := range []printer{
		install.Gate{Server: install.Server{Namespace: "a\nb: c", Image: "signalbox"}},
		install.Gate{Server: install.Server{Namespace: "gates", Image: "a b"}},
		install.Gate{Server: install.Server{Namespace: "gates"}},
		install.Gate{Server: server(), Callers: []string{"a]"}},
		exporter(func(e *install.Exporter) { e.Namespace = "" }),
		exporter(func(e *install.Exporter) { e.MaxWait = 0 }),
		exporter(func(e *install.Exporter) { e.Context = "a' b" }),
		exporter(func(e *install.Exporter) { e.Prometheus = "http://me:hunter2@thanos" }),
		exporter(func(e *install.Exporter) { e.Prometheus = "https://thanos" }),
		exporter(func(e *install.Exporter) { e.OperatorLabels = map[string]string{"a": "b"} }),
		exporter(func(e *install.Exporter) { e.PrometheusOperator, e.OperatorLabels = true, map[string]string{"a": `"`} }),
	} {
		var out strings.Builder
		if err := p.Print(&out); !errors.Is(err, actions.ErrBadInput) || out.Len() > 0 || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v after %q", p, err, out.String())
		}
	}
}
