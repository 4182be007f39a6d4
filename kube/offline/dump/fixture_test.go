package dump_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// cluster builds a dump. An object's key is KIND/NAME in shop, or KIND/NAMESPACE/NAME. Its fields are
// YAML in flow style, where @10m stands for the time ten minutes before the dump.
type cluster struct {
	*testing.T
	objects map[string]fields
	// canaryIngress is the controller's name for its copy of Ingress cart.
	canaryIngress string
	// late is applied once Kubernetes has made the pods and slices.
	late []edit
}

type (
	fields = map[string]any
	edit   func(*cluster)
)

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "EndpointSlice": "discovery.k8s.io/v1", "Ingress": "networking.k8s.io/v1",
	"Canary": "flagger.app/v1beta1", "Rollout": "argoproj.io/v1alpha1", "AnalysisRun": "argoproj.io/v1alpha1", "ScaledObject": "keda.sh/v1alpha1",
	"TraefikService": "traefik.io/v1alpha1", "IngressRoute": "traefik.io/v1alpha1", "HTTPProxy": "projectcontour.io/v1",
	"HTTPRoute": "gateway.networking.k8s.io/v1", "Gateway": "gateway.networking.k8s.io/v1", "RouteTable": "gateway.solo.io/v1",
	"VirtualService": "networking.istio.io/v1", "DestinationRule": "networking.istio.io/v1",
	"Kustomization": "kustomize.toolkit.fluxcd.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2", "Application": "argoproj.io/v1alpha1",
	"GitRepository": "source.toolkit.fluxcd.io/v1", "OCIRepository": "source.toolkit.fluxcd.io/v1", "HelmRepository": "source.toolkit.fluxcd.io/v1",
}

func dumpTime() time.Time { return time.Date(2026, time.March, 2, 14, 0, 0, 0, time.UTC) }

var ago = regexp.MustCompile(`@\d+[smh]\b`)

func (c *cluster) parse(text string) (parsed fields) {
	text = ago.ReplaceAllStringFunc(text, func(match string) string {
		age, _ := time.ParseDuration(match[1:])
		return dumpTime().Add(-age).Format(`"` + time.RFC3339 + `"`)
	})
	if err := yaml.Unmarshal([]byte("{"+strings.NewReplacer("\n", " ", "\t", "").Replace(text)+"}"), &parsed); err != nil {
		c.Fatalf("%v in %s", err, text)
	}
	return parsed
}

// merge is a JSON merge patch.
func merge(into, patch fields) {
	for key, value := range patch {
		old, wasMap := into[key].(fields)
		switch nested, isMap := value.(fields); {
		case value == nil:
			delete(into, key)
		case isMap && wasMap:
			merge(old, nested)
		default:
			into[key] = value
		}
	}
}

func put(key, text string) edit {
	return func(c *cluster) {
		parts := strings.Split(key, "/")
		if len(parts) == 2 {
			parts = slices.Insert(parts, 1, "shop")
		}
		c.objects[key] = c.parse(fmt.Sprintf("apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s, uid: %s, generation: 2, creationTimestamp: @48h}",
			cmp.Or(apiVersions[parts[0]], "v1"), parts[0], parts[1], parts[2], key))
		patch(key, text)(c)
	}
}

func patch(key, text string) edit {
	return func(c *cluster) {
		if c.objects[key] == nil {
			c.Fatalf("there is no %s to patch", key)
		}
		merge(c.objects[key], c.parse(text))
	}
}

// drop removes the objects with a key, or of a kind.
func drop(key string) edit {
	return func(c *cluster) {
		maps.DeleteFunc(c.objects, func(other string, _ fields) bool { return strings.HasPrefix(other+"/", key+"/") })
	}
}

func all(edits ...edit) edit {
	return func(c *cluster) {
		for _, e := range edits {
			e(c)
		}
	}
}

func late(edits ...edit) edit { return func(c *cluster) { c.late = append(c.late, edits...) } }

func ownedBy(key string) string {
	kind, name, _ := strings.Cut(key, "/")
	return fmt.Sprintf("ownerReferences: [{kind: %s, name: %s, uid: %s, controller: true}]", kind, name, key)
}

// written gives a field of an object's spec a field manager.
func written(key, field, manager, at string) edit {
	return patch(key, fmt.Sprintf(`metadata: {managedFields: [{manager: %s, operation: Update, time: %s, fieldsV1: {"f:spec": {"f:%s": {}}}}]}`, manager, at, field))
}

func template(podLabels, image string) string {
	return fmt.Sprintf(`template: {metadata: {labels: {%s}}, spec: {containers: [{name: app, image: %q,
		ports: [{name: http, containerPort: 8080}], readinessProbe: {httpGet: {port: http}}}]}}`, podLabels, image)
}

func workload(key, podLabels, image string, replicas int) edit {
	return all(put(key, fmt.Sprintf("metadata: {labels: {%s}}, spec: {selector: {matchLabels: {%[1]s}}, %s}", podLabels, template(podLabels, image))),
		scale(key, replicas, replicas))
}

// scale leaves the pods that are not ready in a crash loop, ten minutes old.
func scale(key string, ready, desired int) edit {
	return patch(key, fmt.Sprintf("spec: {replicas: %d}, status: {replicas: %[1]d, updatedReplicas: %[1]d, readyReplicas: %d, availableReplicas: %[2]d}", desired, ready))
}

func waiting(reason, since string) string {
	return fmt.Sprintf(`metadata: {creationTimestamp: %s}, status: {conditions: [{type: Ready, status: "False", lastTransitionTime: %[1]s}],
		containerStatuses: [{name: app, state: {waiting: {reason: %s}}}]}`, since, reason)
}

// unready patches the pods that are not ready.
func unready(text string) edit {
	return late(func(c *cluster) {
		for _, key := range c.keys("Pod") {
			if !isReady(c.objects[key]) {
				patch(key, text)(c)
			}
		}
	})
}

func service(name, selector string) edit {
	return put("Service/"+name, "spec: {selector: {"+selector+"}, ports: [{name: http, port: 80, targetPort: 8080}]}")
}

func warning(about, message string) edit {
	return put("Event/warning", fmt.Sprintf("involvedObject: {kind: %s, namespace: shop, name: cart, uid: %[1]s/cart}, type: Warning, lastTimestamp: @10s, message: %q", about, message))
}

func (c *cluster) keys(kind string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.objects)), func(key string) bool { return !strings.HasPrefix(key, kind+"/") || strings.Count(key, "/") > 1 })
}

func (c *cluster) flow(key string, path ...string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(c.objects[key], path...)
	text, err := json.Marshal(value)
	if err != nil {
		c.Fatal(err)
	}
	return string(text)
}

func isReady(pod fields) bool {
	_, waits, _ := unstructured.NestedFieldNoCopy(pod, "status", "containerStatuses")
	return !waits
}

// makePods does the work of the Deployment and ReplicaSet controllers.
func (c *cluster) makePods() {
	for _, key := range c.keys("Deployment") {
		put("ReplicaSet/"+strings.TrimPrefix(key, "Deployment/")+"-rs", fmt.Sprintf("metadata: {%s, labels: %s}, spec: %s, status: %s",
			ownedBy(key), c.flow(key, "metadata", "labels"), c.flow(key, "spec"), c.flow(key, "status")))(c)
	}
	for _, key := range c.keys("ReplicaSet") {
		running, _, _ := unstructured.NestedFloat64(c.objects[key], "status", "replicas")
		ready, _, _ := unstructured.NestedFloat64(c.objects[key], "status", "readyReplicas")
		for i := range int(running) {
			pod, status := fmt.Sprintf("Pod/%s-%d", strings.TrimPrefix(key, "ReplicaSet/"), i), `status: {conditions: [{type: Ready, status: "True"}]}`
			if i >= int(ready) {
				status = waiting("CrashLoopBackOff", "@10m")
			}
			all(put(pod, fmt.Sprintf("metadata: {%s, labels: %s}", ownedBy(key), c.flow(key, "metadata", "labels"))), patch(pod, status))(c)
		}
	}
}

// makeSlices does the work of the EndpointSlice controller.
func (c *cluster) makeSlices() {
	for _, key := range c.keys("Service") {
		selector, _, _ := unstructured.NestedStringMap(c.objects[key], "spec", "selector")
		var endpoints []string
		for _, podKey := range c.keys("Pod") {
			if pod := (unstructured.Unstructured{Object: c.objects[podKey]}); labels.SelectorFromSet(selector).Matches(labels.Set(pod.GetLabels())) {
				endpoints = append(endpoints, fmt.Sprintf("{targetRef: {kind: Pod, name: %s}, conditions: {ready: %t}}", pod.GetName(), isReady(pod.Object)))
			}
		}
		name := strings.TrimPrefix(key, "Service/")
		put("EndpointSlice/"+name, fmt.Sprintf("metadata: {labels: {kubernetes.io/service-name: %s}}, ports: [{name: http, port: 8080}], endpoints: [%s]",
			name, strings.Join(endpoints, ", ")))(c)
	}
}

func build(t *testing.T, given edit) *cluster {
	c := &cluster{T: t, objects: map[string]fields{}}
	all(put("Event/clock", "involvedObject: {kind: CronJob}, lastTimestamp: @0s"), given)(c)
	c.makePods()
	c.makeSlices()
	all(c.late...)(c)
	return c
}

func snapshotOf(t *testing.T, given edit, selection feed.Selection) *model.Snapshot {
	t.Helper()
	c := build(t, given)
	var documents []string
	for _, key := range slices.Sorted(maps.Keys(c.objects)) {
		documents = append(documents, c.flow(key))
	}
	return load(t, `{"apiVersion": "v1", "kind": "List", "items": [`+strings.Join(documents, ",")+"]}", selection).Snapshot
}

// verdictCase is a change to a healthy release, and the verdict that it calls for.
type verdictCase struct {
	name  string
	given edit
	// want is the state and the share, and then each hazard's severity, code and object.
	want string
	// says has phrases of the explanation, with | between them. One that starts with ! must be absent.
	says string
}

const healthy = "progressing 30%"

func testVerdicts(t *testing.T, base edit, cases []verdictCase) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			releases := snapshotOf(t, all(base, tc.given), feed.Selection{}).Releases
			at := slices.IndexFunc(releases, func(r *model.Release) bool { return r.Name == "cart" })
			if at < 0 {
				t.Fatal("the dump has no release cart")
			}
			got, explanation := judge(releases[at])
			if got != tc.want {
				t.Fatalf("\n got %s\nwant %s\n%s", got, tc.want, explanation)
			}
			for phrase := range strings.SplitSeq(tc.says, "|") {
				if text, unwanted := strings.CutPrefix(phrase, "!"); strings.Contains(explanation, text) == unwanted {
					t.Errorf("want %q of:\n%s", phrase, explanation)
				}
			}
		})
	}
}

func judge(r *model.Release) (verdict, explanation string) {
	verdict = fmt.Sprintf("%s %s%%", r.State, r.Share)
	lines := []string{r.Summary}
	for _, h := range r.Hazards {
		verdict += fmt.Sprintf(", %s %s %s", h.Severity, h.Code, h.Object)
		lines = append(lines, h.Message, h.Cause, h.Remedy)
	}
	for _, route := range r.Routes {
		for _, entry := range route.Entries {
			lines = append(lines, fmt.Sprintf("%s by %s gets %s%%", entry.Address(), entry.Object, route.CanaryShare()))
		}
	}
	for _, route := range r.Bypasses {
		lines = append(lines, "beside the split: "+route.Object.String())
	}
	for _, gap := range r.Unknown {
		lines = append(lines, "unknown: "+gap.String())
	}
	for _, gap := range r.NotChecked {
		lines = append(lines, "not checked: "+gap.Source)
	}
	for _, analysis := range r.Analyses {
		for _, metric := range analysis.Metrics {
			lines = append(lines, "metric "+metric.Label())
		}
	}
	return verdict, strings.Join(lines, "\n")
}
