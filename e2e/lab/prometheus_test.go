package lab_test

import (
	"fmt"
	"maps"
	"strconv"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

func TestPrometheusCountsRequestsByStatus(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		traefik program.ID
		route   sample.Route
		service string // Traefik's label, after the namespace
	}{
		{program.Traefik2, sample.TraefikService, "-cart-80@kubernetescrd"},
		{program.Traefik3, sample.HTTPRoute, "-cart-http-80@kubernetesgateway"},
	} {
		t.Run(string(test.traefik), func(t *testing.T) {
			t.Parallel()
			s := suite.New(t, lab.Stack{Traefik: test.traefik, Prometheus: true})
			s.Deploy(sample.App{Name: "cart", Replicas: 1, Route: test.route})
			s.FailRequests("cart:1", 10)
			traffic := s.Load("cart")
			s.AwaitRequests(traffic, 2*load.Rate)
			report := traffic.Stop()
			// The node may see the annotation a few requests late.
			if report.Failed < report.Total/12 || report.Failed > report.Total/10+1 || report.Reached["cart:1"] != report.Total {
				t.Errorf("%s; reached %v; want a tenth to fail, and all to reach cart:1", report, report.Reached)
			}

			service := s.Namespace + test.service
			want := map[string]string{
				service + " 200": strconv.Itoa(report.Images["cart:1"] + 1), // Deploy waited for one answer
				service + " 500": strconv.Itoa(report.Failed),
			}
			s.Eventually("Prometheus to agree with the load", func() error {
				samples, err := s.Lab.QueryPrometheus(t.Context(), "sum by (service, code) (traefik_service_requests_total)")
				got := map[string]string{}
				for _, series := range samples {
					got[series.Labels["service"]+" "+series.Labels["code"]] = series.Value
				}
				if err == nil && !maps.Equal(got, want) {
					return fmt.Errorf("got %v, want %v", got, want)
				}
				return err
			})
		})
	}
}
