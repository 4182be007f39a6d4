package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// maxChecks bounds the metrics of one Canary that are run.
const maxChecks = 10

type templateSpec struct {
	Provider struct {
		Type      string    `json:"type"`
		Address   string    `json:"address"`
		SecretRef *struct{} `json:"secretRef"`
	} `json:"provider"`
	Query string `json:"query"`
}

// CanaryChecks runs the queries of a Canary's analysis, where Flagger would.
func CanaryChecks(ctx context.Context, c *kube.Cluster, r *model.Release) ([]model.Check, error) {
	object, spec, err := get[flagger.MetricsSpec](ctx, c, r.Ref)
	if err != nil {
		return nil, err
	}
	canary, is := c.Resource(r.Kind).Decode(object).(*flagger.Canary)
	if !is {
		return nil, errors.New(r.String() + " is malformed")
	}
	metrics := spec.Analysis.Metrics[:min(len(spec.Analysis.Metrics), maxChecks)]
	checks := make([]model.Check, len(metrics))
	var running sync.WaitGroup
	for i, metric := range metrics {
		running.Go(func() {
			check := model.Check{Name: metric.Name, Limit: metric.Limit()}
			server, query, err := locate(ctx, c, r, spec, metric)
			if err == nil {
				query, err = canary.RenderQuery(query, metric)
			}
			if err == nil {
				check.Value, check.Why = server.Value(ctx, query)
			} else {
				check.Why = "not run: " + err.Error()
			}
			checks[i] = check
		})
	}
	running.Wait()
	return checks, nil
}

// locate finds a metric's query, and the server that Flagger sends it to.
func locate(ctx context.Context, c *kube.Cluster, r *model.Release, spec flagger.MetricsSpec, metric flagger.Metric) (*prometheus.Server, string, error) {
	address, query, err := spec.MetricsServer, metric.Query, error(nil)
	switch {
	case metric.Template.Name != "":
		address, query, err = readTemplate(ctx, c, r, metric)
	case query == "":
		query, err = flagger.BuiltInQuery(metric.Name, r.Provider)
	}
	if err != nil {
		return nil, "", err
	}
	// A server that the user has named stands in only for the controller's own, and never for a tenant's.
	if address == "" && (r.Controller == nil || (c.Prometheus.IsNamed() && metric.Query == "")) {
		server, err := c.Prometheus.Server(ctx, Hints(r))
		return server, query, err
	}
	if address == "" {
		address = r.Controller.MetricsServer
	}
	inCluster, valid := flagger.MetricsAddress(address, r.Controller)
	if !valid {
		return nil, "", errors.New("its server is not a Service of this cluster")
	}
	return c.Prometheus.At(inCluster), query, nil
}

func readTemplate(ctx context.Context, c *kube.Cluster, r *model.Release, metric flagger.Metric) (address, query string, err error) {
	ref := model.Ref{Kind: flagger.KindMetricTemplate, Namespace: cmp.Or(metric.Template.Namespace, r.Namespace), Name: metric.Template.Name}
	_, spec, err := get[templateSpec](ctx, c, ref)
	switch provider := spec.Provider; {
	case err != nil:
		return "", "", err
	case provider.Type != "prometheus":
		return "", "", fmt.Errorf("%s asks %s", ref, provider.Type)
	case provider.SecretRef != nil:
		return "", "", fmt.Errorf("%s needs a Secret, which signalbox does not read", ref)
	case provider.Address == "":
		return "", "", fmt.Errorf("%s has no address", ref)
	default:
		return provider.Address, spec.Query, nil
	}
}

func get[Spec any](ctx context.Context, c *kube.Cluster, ref model.Ref) (object *unstructured.Unstructured, spec Spec, err error) {
	resource, err := c.Locate(ctx, ref.Kind)
	if err == nil {
		object, err = c.Dynamic.Resource(resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	}
	if err != nil {
		return nil, spec, fmt.Errorf("read %s: %s", ref, kube.ErrorMessage(err))
	}
	var document decode.Document[Spec, decode.NoStatus]
	err = decode.Into(object, &document)
	return object, document.Spec, err
}
