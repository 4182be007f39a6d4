package inspect_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/inspect"
	"github.com/signalbox-console/signalbox/model"
)

// server answers without a socket.
type server func(*http.Request) *http.Response

func (s server) RoundTrip(r *http.Request) (*http.Response, error) { return s(r), nil }

func (s server) inspector(t *testing.T) *inspect.Inspector {
	t.Helper()
	config := &rest.Config{Host: "http://cluster.invalid", WrapTransport: func(http.RoundTripper) http.RoundTripper { return s }}
	cluster, err := kube.New(config, kube.Identity{ReadOnly: true}, feed.Resources())
	if err != nil {
		t.Fatal(err)
	}
	return inspect.New(cluster)
}

// serving answers each path that ends in a key with that YAML.
func serving(t *testing.T, documents map[string]string) *inspect.Inspector {
	t.Helper()
	return server(func(r *http.Request) *http.Response {
		w := httptest.NewRecorder()
		w.Header().Set("Content-Type", "application/json")
		if strings.HasSuffix(r.URL.Path, "/configmaps") {
			_, _ = w.WriteString(`{"kind": "ConfigMapList", "apiVersion": "v1", "items": [{}]}`)
			return w.Result()
		}
		for suffix, document := range documents {
			if strings.HasSuffix(r.URL.Path, suffix) {
				body, err := yaml.YAMLToJSON([]byte(document))
				if err != nil {
					t.Error(err)
				}
				_, _ = w.Write(body)
				return w.Result()
			}
		}
		w.WriteHeader(http.StatusNotFound)
		return w.Result()
	}).inspector(t)
}

func ref(kind model.Kind, name string) model.Ref {
	return model.Ref{Kind: kind, Namespace: "shop", Name: name}
}

func TestYAMLMasksUntilRevealed(t *testing.T) {
	for name, body := range map[string]string{
		"env":              `spec: {template: {spec: {initContainers: [{env: [{name: kept, value: hunter2}]}]}}}`,
		"last applied":     `metadata: {name: kept, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}`,
		"another copy":     `metadata: {name: kept, annotations: {example.com/saved: '{"env": [{"value": "hunter2"}]}'}}`,
		"webhook metadata": `spec: {analysis: {webhooks: [{name: kept, metadata: {cmd: "hey -H hunter2"}}]}}`,
		"argument":         `spec: {steps: [{analysis: {args: [{name: kept, value: hunter2}]}}]}`,
		"resolved query":   `status: {metricResults: [{name: kept, metadata: {ResolvedPrometheusQuery: hunter2}}]}`,
		"web header":       `spec: {metrics: [{provider: {web: {url: kept, headers: [{key: Authorization, value: hunter2}]}}}]}`,
		"probe header":     `spec: {httpGet: {httpHeaders: [{name: kept, value: hunter2}]}}`,
		"URL credentials":  `spec: {url: "https://ana:p@hunter2@kept.example/"}`,
		"URL path":         `spec: {webhooks: [{url: "https://kept.example/services/hunter2"}]}`,
		"URL query":        `status: {message: 'Post "https://kept.example/?key=hunter2": refused'}`,
		"flag":             `spec: {args: [kept, --db-password=hunter2]}`,
	} {
		t.Run(name, func(t *testing.T) {
			i := serving(t, map[string]string{"/cart": "kind: Deployment\n" + body})
			for _, reveal := range []bool{false, true} {
				text, err := i.YAML(t.Context(), ref(model.KindDeployment, "cart"), reveal)
				if err != nil || strings.Contains(text, "hunter2") != reveal || !strings.Contains(text, "kept") {
					t.Errorf("with reveal %t: %v\n%s", reveal, err, text)
				}
			}
		})
	}
}

func TestYAMLKeepsAllButManagedFields(t *testing.T) {
	const kept = "kind: Service\nmetadata:\n  name: cart\nspec:\n  headers:\n  - value: testers\n  port: 80\n"
	i := serving(t, map[string]string{"/cart": strings.Replace(kept, "metadata:", "metadata:\n  managedFields: [{manager: helm}]", 1)})
	if got, err := i.YAML(t.Context(), ref(model.KindService, "cart"), false); err != nil || got != kept {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestASecretIsNeverRequested(t *testing.T) {
	i := server(func(r *http.Request) *http.Response {
		t.Fatalf("it asked for %s", r.URL)
		return nil
	}).inspector(t)
	if _, err := i.YAML(t.Context(), ref("Secret", "cart"), true); err == nil || !strings.Contains(err.Error(), "never shows a Secret") {
		t.Errorf("got %v", err)
	}
}

func TestDiffShowsOnlyWhatTheAuthorChanged(t *testing.T) {
	deployment := func(suffix, annotations, token, host string) string {
		return fmt.Sprintf(`
kind: Deployment
spec:
  selector: {matchLabels: {app: cart%[1]s}}
  template:
    metadata: {labels: {app: cart%[1]s}, annotations: %[2]s}
    spec:
      containers:
      - name: app
        env: [{name: SAME, value: hunter1}, {name: TOKEN, value: %[3]s}]
        envFrom: [{secretRef: {name: keys%[1]s}}]
      hostname: %[4]s
      volumes: [{name: conf, configMap: {name: conf%[1]s}}]
`, suffix, annotations, token, host)
	}
	diff := func(token, host string, reveal bool) string {
		text, err := serving(t, map[string]string{
			"/cart-primary": deployment("-primary", "{flagger-id: abc}", "hunter2", "cart-primary"),
			"/cart":         deployment("", "null", token, host),
		}).Diff(t.Context(), ref(model.KindDeployment, "cart-primary"), ref(model.KindDeployment, "cart"), reveal)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	if got := diff("hunter2", "cart-primary", false); strings.Contains(got, "\n-") || !strings.HasPrefix(got, "  The pod templates are the same.") {
		t.Errorf("Flagger's own changes show:\n%s", got)
	}
	if got := diff("hunter2", "cart", false); !strings.Contains(got, "-   hostname: cart-primary\n+   hostname: cart\n") {
		t.Errorf("the author's own -primary is hidden:\n%s", got)
	}
	const want = `  spec:
    containers:
    - env:
  ⋮
        value: <masked>
      - name: TOKEN
-       value: <masked>
+       value: <masked> (changed)
      envFrom:
      - secretRef:
  ⋮
`
	if d := cmp.Diff(want, diff("hunter3", "cart-primary", false)); d != "" {
		t.Error(d)
	}
	if got := diff("hunter3", "cart-primary", true); !strings.Contains(got, "hunter2\n+       value: hunter3") {
		t.Errorf("revealed:\n%s", got)
	}
}

func TestDiffLeavesOutWhatArgoAdds(t *testing.T) {
	i := serving(t, map[string]string{
		"/old": `{kind: ReplicaSet, spec: {template: {metadata: {labels: {app: cart, rollouts-pod-template-hash: a}}, spec: {hostname: x}}}}`,
		"/new": `
kind: ReplicaSet
metadata: {annotations: {rollout.argoproj.io/ephemeral-metadata: '{"labels":{"role":"canary"}}'}}
spec:
  template:
    metadata: {labels: {app: cart, role: canary, rollouts-pod-template-hash: b}}
    spec:
      hostname: x
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector: {matchExpressions: [{key: rollouts-pod-template-hash, operator: In, values: [a]}]}`,
	})
	if got, err := i.Diff(t.Context(), ref(model.KindReplicaSet, "old"), ref(model.KindReplicaSet, "new"), false); got != "" || err != nil {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestTheUnreadyContainerComesFirst(t *testing.T) {
	got, err := serving(t, map[string]string{"/cart": `
kind: Pod
apiVersion: v1
spec: {containers: [{name: app}], initContainers: [{name: done}, {name: migrate}]}
status:
  initContainerStatuses: [{name: done, state: {terminated: {exitCode: 0}}}, {name: migrate, state: {waiting: {}}}]
  containerStatuses: [{name: app}]`}).Containers(t.Context(), ref(model.KindPod, "cart"))
	if d := cmp.Diff([]string{"migrate", "app", "done"}, got); d != "" || err != nil {
		t.Error(d, err)
	}
}

func TestALogTruncatesLongLinesAndDropsABrokenOne(t *testing.T) {
	text := "a\r\n" + strings.Repeat("x", 1<<20) + "\nlast"
	cut := strings.Repeat("x", 4096) + "…"
	for end, want := range map[error][]string{io.EOF: {"a", cut, "last"}, io.ErrUnexpectedEOF: {"a", cut}} {
		i := server(func(*http.Request) *http.Response {
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(io.MultiReader(strings.NewReader(text), iotest.ErrReader(end)))}
		}).inspector(t)
		var got []string
		err := i.Logs(t.Context(), ref(model.KindPod, "cart"), "app", false, func(line string) { got = append(got, line) })
		if d := cmp.Diff(want, got); d != "" || (err == nil) != errors.Is(end, io.EOF) {
			t.Error(d, err)
		}
	}
}
