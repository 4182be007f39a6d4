package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/signalbox-console/signalbox/e2e/lab"
)

func (c testCase) resource(kind string) schema.GroupVersionResource {
	traefik := lab.LegacyTraefikGroup
	if c.isFlagger() {
		traefik = lab.TraefikGroup
	}
	api := map[string]string{
		"Service": "v1", "ConfigMap": "v1", "Secret": "v1", "Deployment": "apps/v1", "Ingress": "networking.k8s.io/v1",
		"HorizontalPodAutoscaler": "autoscaling/v2", "ScaledObject": "keda.sh/v1alpha1",
		"VirtualService": "networking.istio.io/v1beta1", "DestinationRule": "networking.istio.io/v1beta1",
		"HTTPRoute": "gateway.networking.k8s.io/v1", "TraefikService": traefik + "/v1alpha1",
		"Canary": "flagger.app/v1beta1", "MetricTemplate": "flagger.app/v1beta1",
		"Rollout": "argoproj.io/v1alpha1", "AnalysisTemplate": "argoproj.io/v1alpha1",
	}[kind]
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(api, kind))
	return resource
}

// instance is one copy of a case, in a namespace that it shares with other cases.
type instance struct {
	testCase
	*lab.Namespace
	app     objects
	release object
	removed bool
}

func newInstance(c testCase, namespace *lab.Namespace) *instance {
	t := &instance{testCase: c, Namespace: namespace}
	t.app, t.release = c.render(namespace.Name)
	return t
}

func (t *instance) client(kind string) dynamic.ResourceInterface {
	return t.Cluster.Dynamic.Resource(t.resource(kind)).Namespace(t.Name)
}

func (t *instance) create(ctx context.Context, o object) error {
	options := metav1.CreateOptions{FieldManager: "kubectl-create", FieldValidation: metav1.FieldValidationStrict}
	if _, err := t.client(field[string](o, "kind")).Create(ctx, &unstructured.Unstructured{Object: o}, options); err != nil {
		return fmt.Errorf("create %s: %w", keyOf(o), err)
	}
	return nil
}

func (t *instance) patch(ctx context.Context, o, patch object) error {
	options := metav1.PatchOptions{FieldManager: "kubectl-patch"}
	if _, err := t.client(field[string](o, "kind")).Patch(ctx, nameOf(o), types.MergePatchType, []byte(toJSON(patch)), options); err != nil {
		return fmt.Errorf("patch %s: %w", keyOf(o), err)
	}
	return nil
}

func (t *instance) get(ctx context.Context, kind, name string) (object, error) {
	found, err := t.client(kind).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("read %s %s: %w", kind, name, err)
	}
	return found.Object, nil
}

// await polls slowly, since CPU is what limits the suite. The error includes the last state.
func await(ctx context.Context, check func(context.Context) (done bool, state string, err error)) error {
	var last string
	err := wait.PollUntilContextTimeout(ctx, time.Second, lab.Timeout, false, func(ctx context.Context) (done bool, err error) {
		done, last, err = check(ctx)
		return done, err
	})
	if err != nil {
		return fmt.Errorf("%w: %s", err, last)
	}
	return nil
}

// deploy runs the plain app, and returns its objects as the cluster has them.
func (t *instance) deploy(ctx context.Context) (objects, error) {
	for _, o := range t.app {
		if err := t.create(ctx, o); err != nil {
			return nil, err
		}
	}
	err := await(ctx, func(ctx context.Context) (bool, string, error) {
		deployment, err := t.get(ctx, "Deployment", nameOf(t.release))
		return field[int64](deployment, "status", "availableReplicas") == 1, toJSON(deployment["status"]), err
	})
	if err != nil {
		return nil, fmt.Errorf("wait for the app: %w", err)
	}
	return t.snapshot(ctx)
}

// kinds are those of which the case or its controller may make an object.
func (t *instance) kinds() []string {
	kinds := []string{t.releaseKind()}
	for _, o := range t.app {
		kinds = append(kinds, field[string](o, "kind"))
	}
	kinds = append(kinds, map[string][]string{
		"istio": {"VirtualService", "DestinationRule"}, "gateway": {"HTTPRoute"}, "traefik": {"TraefikService"},
	}[strings.Split(t.setup, "-")[1]]...)
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func (t *instance) snapshot(ctx context.Context) (objects, error) {
	found := objects{}
	for _, kind := range t.kinds() {
		list, err := t.client(kind).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", kind, err)
		}
		for _, item := range list.Items {
			if strings.HasPrefix(item.GetName(), t.id) {
				found[keyOf(item.Object)] = item.Object
			}
		}
	}
	return found, nil
}

// remove deletes the case's objects, so that they no longer load the controller and the node.
func (t *instance) remove(ctx context.Context) error {
	if t.removed {
		return nil
	}
	t.removed = true
	found, err := t.snapshot(ctx)
	for _, o := range found {
		if failure := t.client(field[string](o, "kind")).Delete(ctx, nameOf(o), metav1.DeleteOptions{}); !apierrors.IsNotFound(failure) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// applyResult is how the controller responded to a kubectl apply.
type applyResult struct {
	// rejection is why it did not take the app over, or "".
	rejection string
	// missing is its complaint about a reference that it went on without, or "".
	missing string
}

// apply hands the release to the controller, as a person would without signalbox.
func (t *instance) apply(ctx context.Context) (applyResult, error) {
	if !t.isFlagger() {
		return t.applyRollout(ctx)
	}
	if err := t.create(ctx, t.release); err != nil {
		return applyResult{}, err
	}
	var result applyResult
	err := await(ctx, func(ctx context.Context) (bool, string, error) {
		canary, err := t.get(ctx, "Canary", nameOf(t.release))
		if err != nil {
			return false, "", err
		}
		warnings, err := t.warnings(ctx)
		initialized := field[string](canary, "status", "phase") == "Initialized"
		for message, count := range warnings {
			switch {
			case strings.HasPrefix(message, "Error checking metric providers"):
				if strings.Contains(message, "metrictemplate.flagger.app") {
					result.missing = message
				}
			case !initialized && count > 1 && !strings.Contains(message, "not ready"):
				result.rejection = message
			}
		}
		return initialized || result.rejection != "", fmt.Sprint(canary["status"], warnings), err
	})
	return result, err
}

// warnings counts the release's Warning Events, except for conflicts that the controller retries.
func (t *instance) warnings(ctx context.Context) (map[string]int32, error) {
	events, err := t.Cluster.Client.CoreV1().Events(t.Name).List(ctx, metav1.ListOptions{
		FieldSelector: "type=Warning,involvedObject.kind=" + t.releaseKind() + ",involvedObject.name=" + nameOf(t.release), ResourceVersion: "0",
	})
	if err != nil {
		return nil, fmt.Errorf("list Events: %w", err)
	}
	counts := map[string]int32{}
	for _, event := range events.Items {
		if !strings.Contains(event.Message, "has been modified") && !strings.Contains(event.Message, "delaying") {
			counts[event.Message] += event.Count
		}
	}
	return counts, nil
}

func (t *instance) applyRollout(ctx context.Context) (applyResult, error) {
	for key, prepared := range prepareManually(t.app, t.release, t.expand("$SERVICE", t.Name)) {
		var err error
		if t.app[key] == nil {
			err = t.create(ctx, prepared)
		} else if toJSON(prepared) != toJSON(t.app[key]) {
			err = t.patch(ctx, prepared, prepared)
		}
		if err != nil {
			return applyResult{}, err
		}
	}
	if err := t.create(ctx, t.release); err != nil {
		return applyResult{}, err
	}
	result, err := t.awaitRollout(ctx)
	if err == nil && result.rejection != "" {
		// The controller's caches may have lacked the objects just made, so it is asked again.
		if err = t.patch(ctx, t.release, object{"spec": object{"rollbackWindow": object{"revisions": int64(1)}}}); err == nil {
			result, err = t.awaitRollout(ctx)
		}
	}
	if err != nil || result.rejection != "" {
		return result, err
	}
	return result, t.patch(ctx, t.app["Deployment/"+nameOf(t.release)], object{"spec": object{"replicas": int64(0)}})
}

func (t *instance) awaitRollout(ctx context.Context) (result applyResult, err error) {
	err = await(ctx, func(ctx context.Context) (bool, string, error) {
		rollout, err := t.get(ctx, "Rollout", nameOf(t.release))
		status := field[object](rollout, "status")
		if err != nil {
			return false, "", err
		}
		observed := status["observedGeneration"] == strconv.FormatInt(field[int64](rollout, "metadata", "generation"), 10)
		if message := field[string](status, "message"); observed && strings.HasPrefix(message, "InvalidSpec") {
			result.rejection = message
			return true, "", nil
		}
		// Healthy says nothing of the routers. The weights are noted once they are written.
		routed := field[object](rollout, "spec", "strategy", "canary", "trafficRouting") == nil || field[object](status, "canary", "weights") != nil
		if observed && routed && status["phase"] == "Healthy" {
			return true, "", nil
		}
		warnings, err := t.warnings(ctx)
		for message, count := range warnings {
			if count > 5 {
				result.rejection = message
			}
		}
		return result.rejection != "", fmt.Sprint(toJSON(status), warnings), err
	})
	return result, err
}

// normalizedLines has a line for each top-level field of each object, without what differs between
// instances.
func (t *instance) normalizedLines(built objects) []string {
	var lines []string
	for key, o := range built {
		o = without(o, "status", "metadata uid", "metadata resourceVersion", "metadata generation", "metadata creationTimestamp", "metadata managedFields",
			"metadata annotations rollout.argoproj.io/workload-generation", "spec clusterIPs", "spec rollbackWindow", "spec template metadata annotations flagger-id")
		for _, owner := range items(o, "metadata", "ownerReferences") {
			delete(owner, "uid")
		}
		if spec := field[object](o, "spec"); o["kind"] == "Service" {
			spec["clusterIP"] = spec["clusterIP"] == "None"
			for _, port := range items(spec, "ports") {
				port["nodePort"] = port["nodePort"] != nil
			}
			sortItems(spec, "ports")
		}
		// Flagger writes these in the order of a Go map.
		for _, listed := range items(o, "spec", "rules") {
			for _, match := range items(listed, "matches") {
				sortItems(match, "headers")
				sortItems(match, "queryParams")
			}
		}
		// Argo Rollouts adds these, empty, whenever it writes a Rollout back.
		for _, step := range items(o, "spec", "strategy", "canary", "steps") {
			deleteIfEmpty(field[object](step, "experiment"), "analysisRunMetadata")
			for _, template := range items(step, "experiment", "templates") {
				deleteIfEmpty(template, "metadata")
			}
		}
		for part, value := range o {
			lines = append(lines, strings.ReplaceAll(key+" "+part+": "+toJSON(value), t.Name, "NAMESPACE"))
		}
	}
	slices.Sort(lines)
	return lines
}

func deleteIfEmpty(parent object, key string) {
	if len(field[object](parent, key)) == 0 {
		delete(parent, key)
	}
}

func sortItems(parent object, list string) {
	slices.SortFunc(field[[]any](parent, list), func(a, b any) int { return strings.Compare(toJSON(a), toJSON(b)) })
}
