package scenario

import (
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/signalbox-console/signalbox/e2e/lab"
)

// Applications is Argo CD's resource.
var Applications = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}

const (
	refreshAnnotation = "argocd.argoproj.io/refresh"

	applicationYAML = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s}
spec:
  project: default
  source: {repoURL: %[2]q, path: %[3]q, targetRevision: main}
  destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}
  syncPolicy: {automated: {prune: true, selfHeal: true}}
`
)

// ArgoCD is an Application that delivers a Repository.
type ArgoCD struct {
	Name string // of the Application, in lab.ArgoCDNamespace

	s           *Scenario
	application toolObject
}

type application struct {
	Metadata  metav1.ObjectMeta `json:"metadata"`
	Operation map[string]any    `json:"operation"`
	Status    struct {
		Sync struct {
			Status   string `json:"status"`
			Revision string `json:"revision"`
		} `json:"sync"`
		OperationState struct {
			Phase   string `json:"phase"`
			Message string `json:"message"`
		} `json:"operationState"`
		Conditions []map[string]any `json:"conditions"`
	} `json:"status"`
}

// DeliverByArgoCD has Argo CD keep the scenario's namespace in sync with a directory of repo. The
// Application is created with patches, as [ArgoCD.Patch] takes them. It does not wait, and needs
// Options.ArgoCD.
func (s *Scenario) DeliverByArgoCD(repo *Repository, path string, patches ...string) *ArgoCD {
	s.t.Helper()
	s.must(s.Cluster.StartArgoCD())
	object := s.patched(fmt.Sprintf(applicationYAML, s.Namespace, "file://"+repo.Dir, path), patches...)
	client := s.Cluster.Dynamic.Resource(Applications).Namespace(lab.ArgoCDNamespace)
	argo := &ArgoCD{Name: object.GetName(), s: s, application: s.createToolObject(client, "lab", object)}
	repo.onCommit = append(repo.onCommit, func(string) { argo.Refresh() })
	return argo
}

// Patch changes the Application with a merge patch in YAML, such as "spec: {syncPolicy: {automated: null}}",
// and refreshes it.
func (a *ArgoCD) Patch(patch string) {
	a.s.t.Helper()
	a.application.patch(patch)
	a.Refresh()
}

// Refresh has Argo CD compare the cluster with the last commit, and waits until the status has the result.
func (a *ArgoCD) Refresh() {
	a.s.t.Helper()
	a.application.patch(fmt.Sprintf("metadata: {annotations: {%s: normal}}", refreshAnnotation))
	a.await("Argo CD to refresh "+a.Name, func(app application) error {
		if _, pending := app.Metadata.Annotations[refreshAnnotation]; pending {
			return errors.New("the request is still there")
		}
		return nil
	})
}

// AwaitSynced waits until the cluster matches a commit, and no sync is under way.
func (a *ArgoCD) AwaitSynced(sha string) {
	a.s.t.Helper()
	a.await("Argo CD to sync "+sha, func(app application) error {
		status := app.Status
		if status.Sync.Status != "Synced" || status.Sync.Revision != sha || app.Operation != nil || status.OperationState.Phase == "Running" {
			return fmt.Errorf("the status is %+v", status)
		}
		return nil
	})
}

func (a *ArgoCD) await(what string, check func(application) error) {
	a.s.t.Helper()
	a.s.Eventually(what, func() error {
		var app application
		if err := a.application.read(&app); err != nil {
			return err
		}
		return check(app)
	})
}

// Syncs returns how many syncs Argo CD has started. Unlike status.history, it counts those that correct drift.
func (a *ArgoCD) Syncs() int {
	a.s.t.Helper()
	events, err := a.s.Client.CoreV1().Events(lab.ArgoCDNamespace).List(a.s.t.Context(),
		metav1.ListOptions{FieldSelector: "reason=OperationStarted,involvedObject.name=" + a.Name})
	a.s.must(err)
	return len(events.Items)
}
