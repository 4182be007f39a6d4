package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

// Traefik's API groups. Traefik 2.11 reads both, and a cluster serves both.
const (
	TraefikGroup       = "traefik.io"
	LegacyTraefikGroup = "traefik.containo.us"
)

// Kind describes a custom resource for which no schema is needed.
type Kind struct {
	Group, Version, Kind string
	Plural               string // guessed from Kind if empty
	ClusterScoped        bool
}

// InstallKinds installs a CRD for each kind that accepts any content, and waits until it is served.
// A CRD that already exists is left as it is.
func (c *Cluster) InstallKinds(ctx context.Context, kinds ...Kind) error {
	var manifest strings.Builder
	for _, kind := range kinds {
		manifest.WriteString(kind.definition())
	}
	return c.register(ctx, manifest.String())
}

func (k Kind) definition() string {
	if k.Plural == "" {
		guess, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: k.Kind})
		k.Plural = guess.Resource
	}
	scope := "Namespaced"
	if k.ClusterScoped {
		scope = "Cluster"
	}
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[4]s.%[1]s
  annotations: {api-approved.kubernetes.io: "unapproved, for tests only"}
spec:
  group: %[1]s
  names: {kind: %[3]s, plural: %[4]s}
  scope: %[5]s
  versions:
    - name: %[2]s
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, k.Group, k.Version, k.Kind, k.Plural, scope)
}

// traefikKinds lists all that Traefik watches: it routes nothing while one is missing.
func traefikKinds() []Kind {
	kinds := []Kind{{Group: TraefikGroup, Version: "v1alpha1", Kind: "ServersTransportTCP"}}
	for _, group := range []string{TraefikGroup, LegacyTraefikGroup} {
		for _, kind := range []string{
			"IngressRoute", "IngressRouteTCP", "IngressRouteUDP", "Middleware", "MiddlewareTCP",
			"ServersTransport", "TLSOption", "TLSStore", "TraefikService",
		} {
			kinds = append(kinds, Kind{Group: group, Version: "v1alpha1", Kind: kind})
		}
	}
	return kinds
}

func (c *Cluster) installCRDs(ctx context.Context, options Options) error {
	for _, id := range options.crds() {
		if err := c.InstallCRDs(ctx, id); err != nil {
			return err
		}
	}
	return c.InstallKinds(ctx, traefikKinds()...)
}

// InstallCRDs installs a project's own CRDs, such as program.FlaggerCRDs, and waits until they are served.
func (c *Cluster) InstallCRDs(ctx context.Context, id program.ID) error {
	glob, err := c.lab.Programs.Path(id)
	if err != nil {
		return err
	}
	files, err := filepath.Glob(glob)
	if err != nil || len(files) == 0 {
		return errors.Join(fmt.Errorf("install %s: nothing matches %s", id, glob), err)
	}
	documents := make([][]byte, len(files))
	for i, file := range files {
		if documents[i], err = os.ReadFile(file); err != nil {
			return fmt.Errorf("install %s: %w", id, err)
		}
	}
	return c.register(ctx, string(bytes.Join(documents, []byte("\n---\n"))))
}

// registerMetrics has the API server pass metrics.k8s.io on to the node.
func (c *Cluster) registerMetrics(ctx context.Context, port int) error {
	_, err := c.Client.CoreV1().Services(metav1.NamespaceSystem).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "metrics-server"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("create metrics Service: %w", err)
	}
	return c.register(ctx, fmt.Sprintf(`
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: kube-system, name: metrics-server, port: %d}
`, port))
}

// register creates the CRDs and APIServices in manifest, ignoring all else, and waits until they are served.
func (c *Cluster) register(ctx context.Context, manifest string) error {
	servedWhen := map[string]string{"CustomResourceDefinition": "Established", "APIService": "Available"}
	var checks []func(context.Context) error
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("parse definitions: %w", err)
		}
		condition, wanted := servedWhen[object.GetKind()]
		if !wanted {
			continue
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		if _, err := c.Dynamic.Resource(resource).Create(ctx, &object, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("create %s: %w", object.GetName(), err)
		}
		checks = append(checks, c.hasCondition(resource, object.GetName(), condition))
	}
	for _, check := range checks {
		if err := Await(ctx, check); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) hasCondition(resource schema.GroupVersionResource, name, condition string) func(context.Context) error {
	return func(ctx context.Context) error {
		var object struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		if err := read(ctx, c.Dynamic.Resource(resource), name, &object); err != nil {
			return err
		}
		if !meta.IsStatusConditionTrue(object.Status.Conditions, condition) {
			return fmt.Errorf("%s is not %s: %v", name, condition, object.Status.Conditions)
		}
		return nil
	}
}
