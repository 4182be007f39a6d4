package projection_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/projection"
	"github.com/signalbox-console/signalbox/model"
)

// scenario is an app and its Canary, in YAML. What is left out is a plain app on port 80.
type scenario struct {
	// service is the Canary's spec.service, without braces, and rest its other fields.
	service, rest string
	// entry is the spec of the app's Service, and containerPorts its pods'.
	entry, containerPorts string
	version               string
}

func parseYAML[T any](t *testing.T, format string, args ...any) *T {
	t.Helper()
	var parsed T
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), &parsed); err != nil {
		t.Fatal(err)
	}
	return &parsed
}

func (c scenario) project(t *testing.T) *projection.Projection {
	t.Helper()
	if !strings.HasPrefix(c.service, "port:") {
		c.service = "port: 80, targetPort: 8080, " + c.service
	}
	manifest := parseYAML[projection.Manifest](t, `{targetRef: {name: cart}, service: {%s}, %s}`, c.service, c.rest)
	entry := parseYAML[corev1.Service](t, `{metadata: {name: cart}, spec: %s}`, cmp.Or(c.entry, `{ports: [{name: http, port: 80, targetPort: 8080}]}`))
	target := parseYAML[appsv1.Deployment](t, `{metadata: {name: cart}, spec: {replicas: 3, selector: {matchLabels: {app: cart}},
		template: {spec: {containers: [{name: app, ports: [%s]}]}}}}`, c.containerPorts)
	controller := &model.Controller{Version: cmp.Or(c.version, "1.44.0"), SelectorLabels: []string{"app"}}
	p, err := projection.New(model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"}, *manifest, target, entry, controller)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func liveObject(t *testing.T, kind, metadata, spec string) *unstructured.Unstructured {
	t.Helper()
	return parseYAML[unstructured.Unstructured](t, `{apiVersion: example/v1, kind: %s, metadata: {name: cart, %s}, spec: %s}`, kind, metadata, spec)
}

// wantDifferences checks that there is one for each text, which starts with its impact and name, and is otherwise a part of it.
func wantDifferences(t *testing.T, found []projection.Difference, want ...string) {
	t.Helper()
	var got []string
	for _, d := range found {
		impact := map[projection.Impact]string{projection.Notice: "notice", projection.Loss: "loss", projection.Outage: "outage"}[d.Impact]
		got = append(got, fmt.Sprintf("%s %s: %s %s %s", impact, d.Name, d.Message, strings.Join(d.Diff, " "), d.Fix))
	}
	matches := slices.EqualFunc(got, want, func(got, want string) bool {
		head, part, _ := strings.Cut(want, ": ")
		return strings.HasPrefix(got, head+":") && strings.Contains(got, part) && !strings.Contains(got, "hunter2")
	})
	if !matches {
		t.Errorf("got %q, want %q", got, want)
	}
}

const (
	toCart      = `route: [{destination: {host: cart}}]`
	cartBackend = `backendRefs: [{name: cart, port: 80}]`
	onEdge      = `gatewayRefs: [{name: edge}], `
	twoPorts    = `{ports: [{name: admin, port: 9000}, {name: http, port: 8080}]}`
	bothPorts   = `{name: admin, containerPort: 9000}, {name: http, containerPort: 8080}`
)

func TestWhatFlaggerWouldChangeInARouter(t *testing.T) {
	const everyFilter = `{parentRefs: [{kind: Gateway, name: edge}], rules: [{` + cartBackend + `, timeouts: {backendRequest: 2s},
		matches: [{path: {type: PathPrefix, value: /}, method: GET, headers: [{type: Exact, name: X-Site, value: hunter2}]}],
		filters: [{type: RequestMirror, requestMirror: {backendRef: {kind: Service, name: shadow, port: 80}}}]}]}`
	const everyOption = onEdge + `backendTimeout: 2s, mirror: [{backendRef: {name: shadow, port: 80}}],
		match: [{uri: {prefix: /}, method: {exact: GET}, headers: {x-site: {exact: hunter2}}}]`
	for name, c := range map[string]struct {
		scenario
		kind, metadata, spec string
		want                 []string
		// kept is set if a Canary can express it all, so that nothing differs after ImportRouter.
		kept bool
	}{
		"a plain VirtualService": {kind: "VirtualService", spec: `{hosts: [cart.shop.svc.cluster.local], http: [{name: all, ` + toCart + `}]}`, kept: true},
		"a gateway, a host and a timeout": {
			scenario: scenario{service: `timeout: 5s`}, kind: "VirtualService", kept: true,
			spec: `{hosts: [shop.example], gateways: [public], http: [{timeout: 3s, ` + toCart + `}]}`,
			want: []string{"loss lost-routes: - gateways: public - hosts: shop.example - http[0].timeout: 3s + gateways: mesh + hosts: cart + http[0].timeout: 5s"},
		},
		"a match that the Canary adds": {
			scenario: scenario{service: `match: [{uri: {prefix: /api}}]`}, kind: "VirtualService", spec: `{hosts: [cart], http: [{` + toCart + `}]}`,
			want: []string{"loss lost-routes: + http[0].match[0].uri.prefix: /api Set spec.service.match as"}, kept: true,
		},
		"two routes alike": {
			scenario: scenario{service: `timeout: 1m, match: [{uri: {exact: /b}}, {uri: {prefix: /a}}]`}, kind: "VirtualService", kept: true,
			spec: `{hosts: [cart], http: [{match: [{uri: {prefix: /a}}], timeout: 60s, ` + toCart + `}, {match: [{uri: {exact: /b}}], timeout: 60s, ` + toCart + `}]}`,
		},
		"two routes that differ": {
			scenario: scenario{service: `timeout: 30s`}, kind: "VirtualService",
			spec: `{hosts: [cart], http: [{match: [{uri: {prefix: /api}}], timeout: 30s, ` + toCart + `}, {` + toCart + `}]}`,
			want: []string{"loss lost-routes: This Canary cannot keep them all"},
		},
		"headers, whose values stay hidden": {
			kind: "VirtualService", spec: `{hosts: [cart], http: [{headers: {request: {set: {name: hunter2}}}, ` + toCart + `}]}`,
			want: []string{"loss lost-routes: - http[0].headers.request.set.name: …"}, kept: true,
		},
		"a field that Flagger cannot write": {
			kind: "VirtualService", spec: `{hosts: [cart], http: [{fault: {abort: {httpStatus: 503}}, ` + toCart + `}]}`,
			want: []string{"loss lost-routes: - http[0].fault"},
		},
		"a namesake in another namespace": {
			kind: "VirtualService", spec: `{hosts: [cart], http: [{route: [{destination: {host: cart.other.svc.cluster.local}}]}]}`,
			want: []string{"outage lost-backends: cart.other"},
		},
		"matches, a timeout and a mirror that Flagger writes": {scenario: scenario{service: everyOption}, kind: "HTTPRoute", spec: everyFilter, kept: true},
		"the same under an older Flagger": {
			scenario: scenario{service: everyOption, version: "1.43.0"}, kind: "HTTPRoute", spec: everyFilter,
			want: []string{"loss lost-routes: - rules[0].timeouts.backendRequest: 2s"},
		},
		"a rewrite with no type, which replaces the whole path": {
			scenario: scenario{service: onEdge + `rewrite: {uri: /v2}`}, kind: "HTTPRoute", kept: true,
			spec: `{parentRefs: [{name: edge}], rules: [{` + cartBackend + `,
				filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /v2}}}]}]}`,
			want: []string{"loss lost-routes: + rules[0].filters[0].urlRewrite.path.replaceFullPath: /v2"},
		},
		"an HTTPRoute to the second port": {
			scenario: scenario{service: `port: 9000, portName: admin, portDiscovery: true, ` + onEdge, entry: twoPorts, containerPorts: bothPorts},
			kind:     "HTTPRoute", spec: `{parentRefs: [{name: edge}], rules: [{backendRefs: [{name: cart, port: 8080}]}]}`,
			want: []string{"outage port-mismatch: Set spec.service.port: 8080"},
		},
		"a TraefikService to the second port": {
			scenario: scenario{service: `port: 9000, portName: admin, portDiscovery: true`, entry: twoPorts, containerPorts: bothPorts},
			kind:     "TraefikService", spec: `{weighted: {services: [{name: cart, port: 8080}]}}`,
			want: []string{"outage port-mismatch: Set spec.service.port: 8080"},
		},
		"a TraefikService that names its port": {
			kind: "TraefikService", spec: `{weighted: {services: [{name: cart, port: http}]}}`, want: []string{"outage invalid-spec: as a number"},
		},
		"a label that a router selects by": {
			kind: "TraefikService", metadata: `labels: {traffic-type: external, helm.sh/chart: shop}`, spec: `{weighted: {services: [{name: cart, port: 80}]}}`,
			want: []string{"loss lost-labels: - traffic-type List them"}, kept: true,
		},
		"a label that names the app": {
			kind: "TraefikService", metadata: `labels: {app: cart}`, spec: `{weighted: {services: [{name: cart, port: 80}]}}`,
			want: []string{"notice lost-labels: - app"}, kept: true,
		},
		"an HTTPRoute's annotation": {
			scenario: scenario{service: onEdge}, kind: "HTTPRoute", metadata: `annotations: {dns: hunter2}`,
			spec: `{parentRefs: [{name: edge}], rules: [{` + cartBackend + `}]}`, kept: true,
		},
		"the same before annotations were merged": {
			scenario: scenario{service: onEdge, version: "1.39.0"}, kind: "HTTPRoute", metadata: `annotations: {dns: hunter2}`,
			spec: `{parentRefs: [{name: edge}], rules: [{` + cartBackend + `}]}`, want: []string{"loss lost-annotations: - dns"}, kept: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, object := c.project(t), liveObject(t, c.kind, c.metadata, c.spec)
			compare := func(want ...string) {
				t.Helper()
				found, err := p.CompareRouter(object)
				if err != nil {
					t.Fatal(err)
				}
				wantDifferences(t, found, want...)
			}
			compare(c.want...)
			if c.kept {
				if err := p.ImportRouter(object); err != nil {
					t.Fatal(err)
				}
				compare()
			}
		})
	}
}

func TestWhatFlaggerWouldChangeInThePorts(t *testing.T) {
	const discovery, metrics = `portDiscovery: true`, `{name: metrics, containerPort: 9090}`
	withSecond := func(port string) string { return `{ports: [{name: http, port: 80, targetPort: 8080}, ` + port + `]}` }
	for want, c := range map[string]scenario{
		"notice port-mismatch: + name: metrics":                   {service: discovery, containerPorts: metrics},
		"loss port-mismatch: open more ports to the outside":      {service: discovery, containerPorts: metrics, entry: `{type: NodePort, ports: [{name: http, port: 80, targetPort: 8080}]}`},
		`outage port-mismatch: Name container port 9090 "stats"`:  {service: discovery, containerPorts: metrics, entry: withSecond(`{name: stats, port: 9090}`)},
		"loss port-mismatch: Move it to a Service of its own":     {entry: withSecond(`{name: metrics, port: 81, targetPort: 9090}`)},
		"loss port-mismatch: drop UDP port 80":                    {entry: withSecond(`{name: quic, port: 80, protocol: UDP}`)},
		"loss port-mismatch: Remove spec.service.appProtocol":     {service: `appProtocol: grpc`},
		"outage port-mismatch: Set spec.service.targetPort: 8080": {service: `port: 80`},
	} {
		wantDifferences(t, c.project(t).ComparePorts(), want)
	}
}

func TestWhatFlaggerWouldFailOn(t *testing.T) {
	for want, c := range map[string]scenario{
		"outage invalid-spec: needs gatewayRefs":          {},
		"outage invalid-spec: cannot express":             {service: onEdge + `match: [{headers: {x-site: {prefix: hunter2}}}]`},
		"outage invalid-spec: exactly one match":          {service: onEdge + `match: [{uri: {exact: /a}}], rewrite: {uri: /, type: ReplacePrefixMatch}`},
		"outage invalid-spec: the path api":               {service: onEdge + `match: [{uri: {prefix: api}}]`},
		"outage invalid-spec: the timeout 1.5s":           {service: onEdge + `timeout: 1.5s`},
		"outage invalid-spec: one name or number":         {service: onEdge + `portDiscovery: true`, containerPorts: `{name: http, containerPort: 9000}`},
		"outage invalid-spec: spec.service.canary.labels": {service: onEdge + `canary: {labels: {team: two words}}`},
		"outage invalid-spec: two cookies":                {service: onEdge, rest: `analysis: {sessionAffinity: {cookieName: a, primaryCookieName: a}}`},
		"outage invalid-name: at most 55 characters":      {service: onEdge + `name: ` + strings.Repeat("a", 56)},
	} {
		wantDifferences(t, c.project(t).Validate(flagger.ProviderGateway), want)
	}
	wantDifferences(t, scenario{service: onEdge + `name: ` + strings.Repeat("a", 55)}.project(t).Validate(flagger.ProviderGateway))
}

func TestWhatThePrimarysScalerWouldLack(t *testing.T) {
	for want, c := range map[string]struct{ kind, metadata, spec, requested string }{
		"loss autoscaler: - advanced.scalingModifiers": {kind: "ScaledObject", spec: `{advanced: {scalingModifiers: {formula: a}}}`},
		"notice autoscaler: query of trigger 1":        {kind: "ScaledObject", spec: `{triggers: [{metadata: {query: 'up{app="cart",key="hunter2"}'}}]}`},
		"loss lost-annotations: - metric-config":       {kind: "HorizontalPodAutoscaler", metadata: `annotations: {metric-config.external.queue: hunter2}`, spec: `{maxReplicas: 4}`},
		"loss autoscaler: down from its 3 pods":        {kind: "HorizontalPodAutoscaler", spec: `{maxReplicas: 4}`, requested: `maxReplicas: 2`},
		"outage invalid-spec: at least 5":              {kind: "HorizontalPodAutoscaler", spec: `{maxReplicas: 4}`, requested: `minReplicas: 5`},
	} {
		found, err := scenario{rest: `autoscalerRef: {primaryScalerReplicas: {` + c.requested + `}}`}.project(t).CompareScaler(liveObject(t, c.kind, c.metadata, c.spec))
		if err != nil {
			t.Fatal(err)
		}
		wantDifferences(t, found, want)
	}
}

func TestAnInitContainerGetsTheCopiesSinceFlagger144(t *testing.T) {
	for version, want := range map[string]string{"1.43.0": "settings", "1.44.0": "settings-primary", "latest": "settings-primary"} {
		p := scenario{version: version}.project(t)
		p.Target.Spec.Template.Spec.InitContainers = *parseYAML[[]corev1.Container](t, `[{envFrom: [{configMapRef: {name: settings}}]}]`)
		primary := p.Primary(1, []string{"configmap/settings"})
		if got := primary.Spec.Template.Spec.InitContainers[0].EnvFrom[0].ConfigMapRef.Name; got != want {
			t.Errorf("under %s it uses %s, want %s", version, got, want)
		}
	}
}
