package decode_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

func decoded[T model.Object](t *testing.T, kind model.Kind, manifest string) T {
	t.Helper()
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(manifest), &object.Object); err != nil {
		t.Fatal(err)
	}
	resources := slices.Concat(decode.Builtins(), decode.Controllers())
	at := slices.IndexFunc(resources, func(r decode.Resource) bool { return r.Kind == kind })
	got := resources[at].Decode(&object)
	typed, is := got.(T)
	if !is {
		t.Fatalf("decoded %#v", got)
	}
	return typed
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

const richTemplate = `
spec:
  template:
    metadata: {labels: {app: cart, tier: web}, annotations: {note: "<a & b>"}}
    spec:
      serviceAccountName: cart
      terminationGracePeriodSeconds: 30
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      nodeSelector: {disk: ssd}
      tolerations: [{key: spot, operator: Exists, effect: NoSchedule}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, podAffinityTerm: {topologyKey: host, labelSelector: {matchLabels: {app: cart}}}}
      volumes:
      - {name: config, configMap: {name: cart, defaultMode: 420}}
      - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
      - {name: data, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce]}}}}
      initContainers: [{name: proxy, image: "proxy:2", restartPolicy: Always}]
      containers:
      - name: cart
        image: cart:1.9.0
        args: [--port, "8080"]
        ports: [{name: http, containerPort: 8080, protocol: TCP}]
        env: [{name: MODE, value: live}, {name: KEY, valueFrom: {secretKeyRef: {name: cart, key: key}}}]
        resources: {requests: {cpu: 500m, memory: 128Mi}}
        volumeMounts: [{name: config, mountPath: /etc/cart}]
        readinessProbe: {httpGet: {path: /readyz, port: http}}
        lifecycle: {preStop: {sleep: {seconds: 5}}}
`

// Approvals and scripts hold revisions. If an upgrade of k8s.io/api breaks this
// test, change the encoding and keep the digest.
func TestTemplateDigestNeverChanges(t *testing.T) {
	const pinned = "196f2dc902f0e080df78211108ecd994d1b24d3fe98ab25c17034e04a4bfb53e"
	digest := func(kind model.Kind, old, replacement string) string {
		return decoded[*model.Workload](t, kind, strings.Replace(richTemplate, old, replacement, 1)).Template.Digest
	}
	equal(t, "as written", digest(model.KindDeployment, "", ""), pinned)
	equal(t, "scaled", digest(model.KindDeployment, "spec:", "spec:\n  replicas: 9"), pinned)
	equal(t, "respelt", digest(model.KindDeployment, "500m", "0.5"), pinned)
	equal(t, "scaled to zero by Flagger", digest(model.KindDaemonSet, "disk: ssd", `disk: ssd, flagger.app/scale-to-zero: "true"`), pinned)
	for _, part := range []string{"1.9.0", "live", "a & b", "/readyz"} {
		if digest(model.KindDeployment, part, "other") == pinned {
			t.Errorf("the digest ignores %q", part)
		}
	}
}

func TestWriters(t *testing.T) {
	w := decoded[*model.Workload](t, model.KindDeployment, `
metadata:
  managedFields:
  - {manager: flux, time: "2026-03-02T14:02:00Z", fieldsV1: {"f:spec": {"f:replicas": {}}}}
  - {manager: helm, time: "2026-03-02T14:01:00Z", fieldsV1: {"f:spec": {"f:replicas": {}}}}
  - {manager: labeller, time: "2026-03-02T14:03:00Z", fieldsV1: {"f:metadata": {"f:labels": {"f:replicas": {}}}}}
  - {manager: kcm, time: "2026-03-02T14:04:00Z", subresource: status, fieldsV1: {"f:status": {"f:replicas": {}}}}
  - {manager: bare}`)
	equal(t, "writers", w.ScaledBy, model.Writers{"flux", "helm"})
	equal(t, "changed", w.Changed.UTC().Format("15:04"), "14:03")
}

func TestEmptyStatusIsZeroOnlyOnAStoredObject(t *testing.T) {
	equal(t, "manifest", decoded[*model.Workload](t, model.KindDeployment, `{spec: {}}`).Ready, model.Count{})
	equal(t, "stored", decoded[*model.Workload](t, model.KindDeployment, `{metadata: {uid: a}}`).Ready, model.Known(0))
}

func TestMalformedNamesTheField(t *testing.T) {
	broken := decoded[*model.Malformed](t, model.KindDeployment, `{metadata: {name: cart}, spec: {replicas: two}}`)
	equal(t, "problem", broken.Name+": "+broken.Problem, "cart: spec.replicas cannot be a string")
}

func TestAQuantityWithAHugeExponentIsMalformed(t *testing.T) {
	const template = `{metadata: {labels: {commit: "123e4567"}}, spec: {template: {spec: {containers: [{resources: {limits: {cpu: %q}}}]}}}}`
	decoded[*model.Workload](t, model.KindDeployment, fmt.Sprintf(template, "1e-3"))
	broken := decoded[*model.Malformed](t, model.KindDeployment, fmt.Sprintf(template, "1e-999999999"))
	equal(t, "problem", broken.Problem, "a resource quantity has an exponent of more than three digits")
}

func TestEndpoints(t *testing.T) {
	slice := decoded[*model.EndpointSlice](t, model.KindEndpointSlice, `
endpoints:
- {targetRef: {kind: Pod, name: a}, conditions: {ready: false}}
- {addresses: [192.0.2.1]}
- {}`)
	equal(t, "endpoints", slice.Endpoints, []model.Endpoint{{Name: "a", IsPod: true}, {Name: "192.0.2.1", Ready: true}})
}

func TestWhyAPodIsNotReady(t *testing.T) {
	container := func(status string) string { return `status: {containerStatuses: [{name: app, ` + status + `}]}` }
	const (
		ready       = `status: {conditions: [{type: Ready, status: "True"}]}`
		initRunning = `status: {initContainerStatuses: [{name: db, state: {running: {}}}]}`
	)
	for _, tc := range []struct{ pod, want string }{
		{ready, ""},
		{`metadata: {deletionTimestamp: "2026-03-02T14:00:00Z"}, ` + ready, "Terminating"},
		{`status: {}`, "Pending"},
		{`status: {reason: Evicted, message: low on memory}`, "Evicted (low on memory)"},
		{`status: {conditions: [{type: PodScheduled, status: "False", message: no nodes}]}`, "Unschedulable (no nodes)"},
		{initRunning, "Init:Running (db has not finished)"},
		{
			`spec: {initContainers: [{name: db, restartPolicy: Always}]}, ` + initRunning,
			"Init:ReadinessProbe (db runs but does not pass its readiness probe)",
		},
		{container(`state: {waiting: {reason: ErrImagePull, message: "https://u:p@r.example/?t=1"}}`), "ErrImagePull (https://r.example/)"},
		{
			container(`state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}`),
			"CrashLoopBackOff (app exited with 137, OOMKilled)",
		},
		{container(`started: false`), "StartupProbe (app has not passed its startup probe)"},
		{container(`started: true`), "ReadinessProbe (app runs but does not pass its readiness probe)"},
		{`spec: {readinessGates: [{conditionType: lb}]}, ` + container(`ready: true`), "ReadinessGate (lb is not true)"},
	} {
		pod := decoded[*model.Pod](t, model.KindPod, "{"+tc.pod+"}")
		equal(t, tc.pod, pod.Why(), tc.want)
		equal(t, "ready", pod.Ready, tc.want == "")
	}
}

func TestRestartsCountSidecarsButNotOtherInitContainers(t *testing.T) {
	pod := decoded[*model.Pod](t, model.KindPod, `
spec: {initContainers: [{name: proxy, restartPolicy: Always}, {name: migrate}]}
status:
  initContainerStatuses: [{name: proxy, restartCount: 4}, {name: migrate, restartCount: 2}]
  containerStatuses: [{name: app, restartCount: 1}]`)
	equal(t, "restarts", pod.Restarts, 5)
}

func TestControllerFlags(t *testing.T) {
	for _, tc := range []struct{ container, want string }{
		{`image: "r.example:5000/flagger"`, `"" istio "" [app name app.kubernetes.io/name]`},
		{`image: "flagger:1.44.0", command: [./flagger, -mesh-provider=traefik, -namespace=, "-selector-labels=a,b"]`, `"1.44.0" traefik "" [a b]`},
		{`image: flagger, args: ["-namespace=$(POD_NAMESPACE)"]`, `"" istio "system" [app name app.kubernetes.io/name]`},
		{`image: "flagger:v1.31.0@sha256:ab", args: [--namespace, shop, -selector-labels=a, -selector-labels=b]`, `"1.31.0" istio "shop" [b]`},
	} {
		c := decoded[*model.Controller](t, model.KindKustomizedController,
			`{metadata: {namespace: system, labels: {app: flagger}}, spec: {template: {spec: {containers: [{`+tc.container+`}]}}}}`)
		equal(t, tc.container, fmt.Sprintf("%q %s %q %v", c.Version, c.Provider, c.Watches, c.SelectorLabels), tc.want)
	}
}

func TestMessageDropsWhatMayBeSecret(t *testing.T) {
	for text, want := range map[string]string{
		`parse "http://ana:ab/cd@gate.example/check"`:                 `parse "http://gate.example/<masked>"`,
		`see http://gate.example:8080/ana@example`:                    `see http://gate.example:8080/<masked>`,
		`POST https://chat.example/services/T0/B0/hunter2: giving up`: `POST https://chat.example/<masked>: giving up`,
		`Post "https://gate.example/hunter2/v1/ready": EOF`:           `Post "https://gate.example/<masked>/v1/ready": EOF`,
		`Post "http://flagger-loadtester.test/gate/check": EOF`:       `Post "http://flagger-loadtester.test/gate/check": EOF`,
		`masked once: https://chat.example/<masked>`:                  `masked once: https://chat.example/<masked>`,
		`check smoke failed command curl -u ana:pw host failed: exit`: `check smoke failed: see the loadtester's log`,
	} {
		equal(t, text, decode.Message(text), want)
	}
}

func FuzzMessage(f *testing.F) {
	for _, seed := range []string{"", "p@ss", "it's", "a/b?c#d", `"`, strings.Repeat("世", 400)} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, secret, text string) {
		// Go's HTTP client quotes a URL, and leaves apostrophes in it as written.
		escaped := strings.ReplaceAll(url.QueryEscape(secret), "%27", "'")
		quoted := fmt.Sprintf(`Post "http://ana:%s@gate.example/gate/check?token=%s": EOF`, escaped, escaped)
		equal(t, "message", decode.Message(quoted), `Post "http://gate.example/gate/check": EOF`)
		if got := decode.Message(text); len(got) > 512+len("…") {
			t.Errorf("kept %d bytes", len(got))
		}
	})
}
