package prometheus_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// add has a Service whose first port is not the API's.
func (c *cluster) add(path, labelled string, s *server) *cluster {
	set, _ := labels.ConvertSelectorToLabelsMap(labelled)
	c.services = append(c.services, &model.Service{
		Meta:  model.Meta{Ref: address(path + ":80").Service, Labels: model.Labels(set)},
		Ports: []model.ServicePort{{Name: "grpc", Port: 10901}, {Name: "web", Port: 80}},
	})
	if c.servers == nil {
		c.servers = map[string]http.Handler{}
	}
	if s != nil {
		c.servers[path+":80"] = s
	}
	return c
}

func TestDiscovery(t *testing.T) {
	const operator, notFound = "operated-prometheus=true", "no Prometheus was found; name one with --prometheus"
	counting := func(requests float64, delay time.Duration) *server {
		return &server{series: []series{steady("requests service=cart code=200", requests)}, delay: delay}
	}
	with := func(path, labelled string, s *server) *cluster { return new(cluster).add(path, labelled, s) }
	flagged := prometheus.Hints{Addresses: []prometheus.Address{address("flagger/metrics:80")}}
	for name, tc := range map[string]struct {
		cluster *cluster
		hints   prometheus.Hints
		want    string
	}{
		"the operator's":        {cluster: with("mon/a", operator, counting(1, 0)), want: "0/1"},
		"the chart's":           {cluster: with("mon/a", "app.kubernetes.io/name=prometheus", counting(1, 0)), want: "0/1"},
		"Flagger's":             {cluster: with("mon/a", "app=flagger-prometheus", counting(1, 0)), want: "0/1"},
		"an Alertmanager":       {cluster: with("mon/a", "app=prometheus,component=alertmanager", counting(1, 0)), want: notFound},
		"Thanos must be named":  {cluster: with("mon/a", "app.kubernetes.io/name=thanos-query", counting(1, 0)), want: notFound},
		"the controller's flag": {with("flagger/metrics", "", counting(1, 0)), flagged, "0/1"},
		"a flag that is stale":  {with("mon/a", operator, counting(1, time.Millisecond)), flagged, "0/1"},
		"the controller's, before a tenant's that answers sooner": {
			with("tenant/a", "app=prometheus", counting(2, 0)).add("flagger/metrics", "", counting(1, time.Millisecond)), flagged, "0/1",
		},
		"only one namespace may be read": {
			(&cluster{namespaced: true}).add("mon/a", operator, counting(2, 0)).add("shop/a", operator, counting(1, 0)), prometheus.Hints{Namespace: "shop"}, "0/1",
		},
		"the one that has the metric": {cluster: with("mon/a", operator, serverWith()).add("mon/b", operator, counting(1, time.Millisecond)), want: "0/1"},
		"one hangs":                   {cluster: with("mon/a", operator, counting(2, time.Hour)).add("mon/b", operator, counting(1, 0)), want: "0/1"},
		"none has the metric":         {cluster: with("mon/a", operator, nil).add("mon/b", operator, serverWith()), want: "Prometheus at mon/b:80 has no metric requests"},
		"the only one hangs":          {cluster: with("mon/a", operator, counting(1, time.Hour)), want: "Prometheus at mon/a:80 did not answer in time"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			equal(t, name, latest(ctx, prometheus.New(tc.cluster, prometheus.Settings{}), tc.hints, wantOf("requests", "cart")), tc.want)
		})
	}
}

func TestAPrometheusThatComesLaterIsFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := new(cluster), serverWith(steady("requests service=cart code=200", 1))
		client := prometheus.New(c, prometheus.Settings{})
		read := func() string { return latest(t.Context(), client, prometheus.Hints{}, wantOf("requests", "cart")) }
		contains(t, read(), "no Prometheus")
		c.add("mon/a", "app=prometheus", s)
		contains(t, read(), "no Prometheus")
		time.Sleep(2 * time.Minute)
		equal(t, "once it is looked for again", read(), "0/1")

		delete(c.servers, "mon/a:80")
		contains(t, read(), "mon/a:80", "no endpoints")
		c.add("mon/b", "app=prometheus", s)
		time.Sleep(10 * time.Second)
		equal(t, "once it has moved", read(), "0/1")
	})
}
