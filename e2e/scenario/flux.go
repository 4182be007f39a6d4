package scenario

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/e2e/lab"
)

// Flux's resources.
var (
	Kustomizations  = schema.GroupVersionResource{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Resource: "kustomizations"}
	GitRepositories = schema.GroupVersionResource{Group: "source.toolkit.fluxcd.io", Version: "v1", Resource: "gitrepositories"}
)

const (
	// fluxManager is the field manager of the flux command.
	fluxManager = "flux-client-side-apply"

	kustomizationYAML = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s}
spec:
  interval: 5s
  path: %[2]q
  prune: true
  targetNamespace: %[1]s
`
	// Nothing fetches from this URL, and the CRD refuses file://.
	gitRepositoryYAML = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: %[1]s}
spec: {interval: 1m, url: "https://git.example.com/%[1]s.git", ref: {branch: main}}
`
	artifactYAML = `status:
  observedGeneration: 1
  artifact:
    url: %[1]s/%[2]s.tar.gz
    path: %[2]s.tar.gz
    revision: main@sha1:%[2]s
    digest: sha256:%[3]x
    lastUpdateTime: %[4]q
  conditions:
    - type: Ready
      status: "True"
      reason: Succeeded
      message: stored artifact for revision 'main@sha1:%[2]s'
      observedGeneration: 1
      lastTransitionTime: %[4]q
`
)

// Flux is a Kustomization that delivers a Repository.
type Flux struct {
	Name string // of the Kustomization and its GitRepository, in lab.FluxNamespace

	s             *Scenario
	kustomization toolObject
}

// DeliverByFlux has Flux apply a directory of repo to the scenario's namespace, every five seconds
// and at each commit. The Kustomization is created with patches, as [Flux.Patch] takes them. It
// does not wait, and needs Options.Flux.
func (s *Scenario) DeliverByFlux(repo *Repository, path string, patches ...string) *Flux {
	s.t.Helper()
	s.must(s.Cluster.StartFlux())
	object := s.patched(fmt.Sprintf(kustomizationYAML, s.Namespace, path), patches...)
	name := object.GetName()
	s.serveToFlux(repo, name)
	mergePatch(object.Object, s.parseYAML(fmt.Sprintf("spec: {sourceRef: {kind: GitRepository, name: %s}}", name)))
	client := s.Cluster.Dynamic.Resource(Kustomizations).Namespace(lab.FluxNamespace)
	flux := &Flux{Name: name, s: s, kustomization: s.createToolObject(client, fluxManager, object)}
	s.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		// Suspended, it prunes nothing as it goes, so that a failed test's objects can be saved.
		_, _ = client.Patch(ctx, name, types.MergePatchType, []byte(`{"spec": {"suspend": true}}`), metav1.PatchOptions{})
	})
	return flux
}

// serveToFlux stands in for source-controller.
func (s *Scenario) serveToFlux(repo *Repository, name string) {
	s.t.Helper()
	dir := s.t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	s.t.Cleanup(server.Close)
	client := s.Cluster.Dynamic.Resource(GitRepositories).Namespace(lab.FluxNamespace)
	source := s.createToolObject(client, fluxManager, s.patched(fmt.Sprintf(gitRepositoryYAML, name)))
	publish := func(sha string) {
		s.t.Helper()
		// The archive of a commit, unlike a tree's, starts with an entry that is not a file.
		archive := []byte(repo.Git("archive", "--format=tar.gz", sha+"^{tree}"))
		s.must(os.WriteFile(filepath.Join(dir, sha+".tar.gz"), archive, 0o600))
		source.patch(fmt.Sprintf(artifactYAML, server.URL, sha, sha256.Sum256(archive), time.Now().UTC().Format(time.RFC3339)), "status")
	}
	publish(repo.Head())
	repo.onCommit = append(repo.onCommit, publish)
}

// Patch changes the Kustomization with a merge patch in YAML, such as "spec: {suspend: true}".
func (f *Flux) Patch(patch string) {
	f.s.t.Helper()
	f.kustomization.patch(patch)
}

// AwaitApplied waits until the Kustomization, as it now is, is ready at a commit.
func (f *Flux) AwaitApplied(sha string) {
	f.s.t.Helper()
	f.await("Flux to apply "+sha, sha, metav1.ConditionTrue)
}

// AwaitFailed waits until the Kustomization, as it now is, has failed at a commit, and returns Flux's message.
func (f *Flux) AwaitFailed(sha string) string {
	f.s.t.Helper()
	return f.await("Flux to fail at "+sha, sha, metav1.ConditionFalse)
}

func (f *Flux) await(what, sha string, want metav1.ConditionStatus) (message string) {
	f.s.t.Helper()
	f.s.Eventually(what, func() error {
		var object struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
			Status   struct {
				Revision   string             `json:"lastAttemptedRevision"`
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		if err := f.kustomization.read(&object); err != nil {
			return err
		}
		ready := meta.FindStatusCondition(object.Status.Conditions, "Ready")
		// A failure before the build, such as a missing path, names its revision only in this condition.
		retrying := meta.FindStatusCondition(object.Status.Conditions, "Reconciling")
		attempted := strings.HasSuffix(object.Status.Revision, sha)
		if want == metav1.ConditionFalse && retrying != nil && strings.Contains(retrying.Message, sha) {
			attempted = true
		}
		if !attempted || ready == nil || ready.Status != want || ready.ObservedGeneration != object.Metadata.Generation {
			return fmt.Errorf("generation %d has the status %+v", object.Metadata.Generation, object.Status)
		}
		message = ready.Message
		return nil
	})
	return message
}

// Changes returns what Flux has changed so far, oldest first, such as "Deployment/test-1/cart configured".
// It lacks the changes of an apply that failed halfway.
func (f *Flux) Changes() []string {
	f.s.t.Helper()
	return f.activity().Changes
}

// AwaitReconciles waits until count reconciles have begun and ended, well or badly, and returns
// what Flux changed meanwhile. A suspended Kustomization has none.
func (f *Flux) AwaitReconciles(count int) (changes []string) {
	f.s.t.Helper()
	before := f.activity()
	f.s.Eventually(fmt.Sprintf("%d more reconciles", count), func() error {
		now := f.activity()
		changes = now.Changes[len(before.Changes):]
		// The first to end may have read the cluster before this call.
		if ended := now.Reconciles - before.Reconciles; ended <= count {
			return fmt.Errorf("%d of %d have ended", ended, count+1)
		}
		return nil
	})
	return changes
}

func (f *Flux) activity() lab.FluxActivity {
	f.s.t.Helper()
	activity, err := f.s.Cluster.FluxActivity(f.Name)
	f.s.must(err)
	return activity
}
