package verb_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/demo/apiserver"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// still is a cluster in which no controller runs, so that a plan is made on exactly the state given.
type still struct {
	*testing.T
	cluster   *kube.Cluster
	resources []apiserver.Resource
}

// standStill creates the objects a second apart, in the namespace shop.
func standStill(t *testing.T, manifests []string, test func(still)) {
	t.Helper()
	kube.DiscardLogs()
	synctest.Test(t, func(t *testing.T) {
		scaler := apiserver.Resource{Group: "keda.sh", Version: "v1alpha1", Name: "scaledobjects", Kind: "ScaledObject"}
		s := still{T: t, resources: append(demo.Resources(), scaler)}
		var err error
		s.cluster, err = kube.New(apiserver.New(t.Context(), apiserver.Options{Resources: s.resources}).Config(), kube.Identity{}, feed.Resources())
		s.ok(err)
		for _, manifest := range manifests {
			s.create(manifest)
			time.Sleep(time.Second)
		}
		test(s)
	})
}

func (s still) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s still) create(manifest string) {
	s.Helper()
	var object unstructured.Unstructured
	s.ok(yaml.Unmarshal([]byte(manifest), &object.Object))
	resource := s.resources[slices.IndexFunc(s.resources, func(r apiserver.Resource) bool { return r.Kind == object.GetKind() })]
	object.SetAPIVersion(resource.GroupVersion().String())
	client := s.cluster.Dynamic.Resource(resource.GroupVersionResource()).Namespace("shop")
	created, err := client.Create(s.Context(), &object, metav1.CreateOptions{})
	s.ok(err)
	if status, has := object.Object["status"]; has && resource.Status {
		created.Object["status"] = status
		_, err = client.UpdateStatus(s.Context(), created, metav1.UpdateOptions{})
		s.ok(err)
	}
}

func (s still) get(kind model.Kind, name string) *unstructured.Unstructured {
	s.Helper()
	object, err := s.cluster.Get(s.Context(), model.Ref{Kind: kind, Namespace: "shop", Name: name})
	s.ok(err)
	return object
}

func request(v verb.Verb, name, forcedFor string) verb.Request {
	return verb.Request{Verb: v, Request: actions.Request{
		Release: model.Ref{Namespace: "shop", Name: name}, Override: actions.Override{Force: forcedFor != "", Reason: forcedFor},
	}}
}

func (s still) plan(v verb.Verb, forcedFor string) actions.Action {
	s.Helper()
	action, err := verb.Plan(s.Context(), s.cluster, request(v, "cart", forcedFor))
	s.ok(err)
	return action
}

// wantPlan checks whether a plan is stopped, and looks for texts in its facts, findings and stages.
func (s still) wantPlan(action actions.Action, blocked bool, texts ...string) {
	s.Helper()
	plan := action.Plan()
	all := fmt.Sprint(plan.Facts, plan.Findings, plan.Stages)
	if (plan.Blocked() != nil) != blocked || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(all, text) }) {
		s.Errorf("want blocked=%t and %q in %s", blocked, texts, all)
	}
}

func workload(kind, meta, labels, image string, desired, ready int) string {
	return fmt.Sprintf(`{kind: %s, metadata: {labels: {%[3]s}, %[2]s}, spec: {replicas: %[5]d, selector: {matchLabels: {%[3]s}},
		template: {metadata: {labels: {%[3]s}}, spec: {containers: [{name: app, image: "%[4]s"}]}}},
		status: {replicas: %[5]d, updatedReplicas: %[5]d, readyReplicas: %[6]d, availableReplicas: %[6]d}}`, kind, meta, labels, image, desired, ready)
}

func service(name, selector string, ready int) []string {
	endpoints := make([]string, ready)
	for i := range endpoints {
		endpoints[i] = fmt.Sprintf("{addresses: [10.0.0.%d]}", i+1)
	}
	return []string{
		fmt.Sprintf(`{kind: Service, metadata: {name: %s}, spec: {selector: {%s}, ports: [{name: http, port: 80}]}}`, name, selector),
		fmt.Sprintf(`{kind: EndpointSlice, metadata: {name: %[1]s, labels: {kubernetes.io/service-name: %[1]s}}, addressType: IPv4,
			ports: [{name: http, port: 80}], endpoints: [%s]}`, name, strings.Join(endpoints, ", ")),
	}
}

// split is a VirtualService whose route main follows any others.
func split(others, stable string, weight int) string {
	return fmt.Sprintf(`{kind: VirtualService, metadata: {name: cart}, spec: {hosts: [cart], http: [%s {name: main, route: [
		{destination: {host: %s}, weight: %d}, {destination: {host: cart-canary}, weight: %d}]}]}}`, others, stable, 100-weight, weight)
}

// canaryAt20 is a Canary in mid-run, with ready of its four pods ready. spec and analysis are further fields.
func canaryAt20(spec, analysis string, ready int) []string {
	return slices.Concat([]string{
		fmt.Sprintf(`{kind: Canary, metadata: {name: cart}, spec: {provider: istio, targetRef: {kind: Deployment, name: cart}, service: {port: 80},
			analysis: {interval: 10s, threshold: 5, stepWeight: 20, %s}, %s}, status: {phase: Progressing, canaryWeight: 20}}`, analysis, spec),
		workload("Deployment", "name: cart", "app: cart", "cart:2", 4, ready),
		workload("Deployment", "name: cart-primary", "app: cart-primary", "cart:1", 4, 4),
		split("", "cart-primary", 20),
	}, service("cart", "app: cart-primary", 4), service("cart-primary", "app: cart-primary", 4), service("cart-canary", "app: cart", ready))
}

func rollout(spec, strategy, status string) string {
	return fmt.Sprintf(`{kind: Rollout, metadata: {name: cart, annotations: {rollout.argoproj.io/revision: "3"}}, spec: {replicas: 6,
		selector: {matchLabels: {app: cart}}, template: {metadata: {labels: {app: cart}}, spec: {containers: [{name: app, image: "cart:new"}]}},
		strategy: {canary: {steps: [{setWeight: 10}, {pause: {}}, {setWeight: 90}, {pause: {}}], %s}}, %s},
		status: {observedGeneration: "1", %s}}`, strategy, spec, status)
}

const istio = "stableService: cart, canaryService: cart-canary, trafficRouting: {istio: {virtualService: {name: cart, routes: [main]}}}, "

func pinned(hash string) string { return "app: cart, rollouts-pod-template-hash: " + hash }

func replicaSet(hash string, revision, pods int) string {
	meta := fmt.Sprintf(`name: cart-%s, annotations: {rollout.argoproj.io/revision: "%d"},
		ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: cart, uid: a, controller: true}]`, hash, revision)
	return workload("ReplicaSet", meta, pinned(hash), "cart:"+hash, pods, pods)
}
