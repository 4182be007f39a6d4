package e2e_test

import (
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func TestMigrateRefusesBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	cases := []struct {
		app     sample.App
		prepare [][]string
		want    []string
	}{
		{
			app:  sample.App{Name: "ports", PortName: "web", ServiceType: "NodePort"},
			want: []string{"port-mismatch", "nodePort", "spec.service.portName: web"},
		},
		{
			app: sample.App{Name: "backends"},
			prepare: [][]string{{
				"patch", "traefikservices.traefik.io/backends", "--type=json",
				"-p", `[{"op":"add","path":"/spec/weighted/services/-","value":{"name":"ports","port":80}}]`,
			}},
			want: []string{"traefik-two-backends"},
		},
		{
			app: sample.App{Name: "configs"},
			prepare: [][]string{
				{"create", "configmap", "settings", "--from-literal=a=b"},
				{"set", "env", "deploy/configs", "--from=configmap/settings"},
				{"delete", "configmap", "settings"},
			},
			want: []string{"missing-reference", "settings"},
		},
		{
			app:     sample.App{Name: "taken"},
			prepare: [][]string{{"create", "service", "clusterip", "taken-primary", "--tcp=80"}},
			want:    []string{"name-taken", "taken-primary"},
		},
		{
			app:     sample.App{Name: "shared"},
			prepare: [][]string{{"expose", "deploy/shared", "--name=metrics", "--port=9090"}},
			want:    []string{"Service metrics"},
		},
		{
			app:     sample.App{Name: "scaled"},
			prepare: [][]string{{"autoscale", "deploy/scaled", "--max=4"}},
			want:    []string{"autoscaler"},
		},
	}
	for _, c := range cases {
		s.Apply(c.app.YAML())
		for _, command := range c.prepare {
			s.Kubectl(command...)
		}
		manifest := s.File("canary.yaml", sample.Canary{Name: c.app.Name, Provider: "traefik"}.YAML())
		wantText(t, s.Expect(1, "migrate", "-f", manifest, "--yes"), c.want...)
	}
	wantNoWrites(t, s)
}

func TestBadInputWritesNothing(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	good := sample.Canary{Name: "cart", Provider: "traefik"}.YAML()
	migrate := func(manifest string, flags ...string) []string {
		return append([]string{"migrate", "-f", s.File("canary.yaml", manifest)}, flags...)
	}

	wantText(t, s.Expect(2, "get", "nothing"), "no release nothing", "signalbox get -A")
	wantText(t, s.Expect(2, "approve", "nothing", "--yes"), "no release nothing")
	wantText(t, s.Expect(2, migrate("kind: [Canary\n", "--yes")...), "canary.yaml:")
	wantText(t, s.Expect(2, migrate(strings.Replace(good, "maxWeight", "maxWieght", 1), "--yes")...), "maxWieght")
	wantText(t, s.Expect(2, migrate(strings.ReplaceAll(good, "cart", "basket"), "--yes")...), "no Deployment")
	wantText(t, s.Expect(2, migrate(good)...), "--yes")
	wantText(t, s.Expect(0, migrate(good, "--dry-run")...), "Switch Service cart", "nothing was written")
	wantText(t, s.Expect(1, migrate(good, "--yes", "--readonly")...), "--readonly")
	wantNoWrites(t, s)

	stranger := s.KubeconfigFor("stranger")
	wantText(t, s.Expect(3, "check", "--kubeconfig", stranger), "no permission", "canaries.flagger.app")
}

func TestAClusterThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	s := suite.NewPrivate(t, lab.Options{NoFlagger: true, NoMetrics: true}, lab.Stack{})
	wantText(t, s.Expect(3, "get"), "canaries.flagger.app", "not installed")

	s.Cluster.StopAPIServer()
	wantText(t, s.Expect(3, "get"), "cannot reach the cluster", "--context")
}
