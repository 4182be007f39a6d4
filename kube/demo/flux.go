package demo

import (
	"crypto/sha256"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	fluxNamespace  = "flux-system"
	repositoryName = "fleet"
)

type gitRepository struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		URL string `json:"url"`
	} `json:"spec"`
}

// kustomization only says where apps come from. Nothing reconciles it, so it puts no change back.
type kustomization struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Interval  string `json:"interval"`
		Path      string `json:"path"`
		SourceRef struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"sourceRef"`
	} `json:"spec"`
	Status struct {
		LastAppliedRevision string `json:"lastAppliedRevision"`
		Inventory           struct {
			Entries []inventoryEntry `json:"entries"`
		} `json:"inventory"`
	} `json:"status"`
}

type inventoryEntry struct {
	ID string `json:"id"`
}

// deliver adds a Kustomization that has the Canaries of some apps, and their Deployments.
func (c *Cluster) deliver(name string, apps ...*versionedApp) {
	c.addNamespace(fluxNamespace)
	if c.repositories.get(fluxNamespace, repositoryName) == nil {
		repository := &gitRepository{ObjectMeta: metav1.ObjectMeta{Namespace: fluxNamespace, Name: repositoryName}}
		repository.Spec.URL = "https://git.example/acme/fleet"
		c.repositories.create(byKubectl, repository)
	}
	k := &kustomization{ObjectMeta: metav1.ObjectMeta{Namespace: fluxNamespace, Name: name}}
	k.Spec.Interval, k.Spec.Path, k.Status.LastAppliedRevision = "10m", "./apps/"+name, commitOf(name)
	k.Spec.SourceRef.Kind, k.Spec.SourceRef.Name = "GitRepository", repositoryName
	tracking := labels.Set{"kustomize.toolkit.fluxcd.io/name": name, "kustomize.toolkit.fluxcd.io/namespace": fluxNamespace}
	for _, a := range apps {
		c.sync(a.namespace, a.name, func(d *appsv1.Deployment) { d.Labels = labels.Merge(d.Labels, tracking) })
		c.canaries.edit(byGitOps, c.canaries.get(a.namespace, a.name), func(cd *canary) { cd.Labels = tracking })
		k.Status.Inventory.Entries = append(k.Status.Inventory.Entries, a.entry("apps_Deployment"), a.entry("flagger.app_Canary"))
	}
	c.kustomizations.create(byKubectl, k)
}

func (a *versionedApp) entry(groupAndKind string) inventoryEntry {
	return inventoryEntry{a.namespace + "_" + a.name + "_" + groupAndKind}
}

// recordCommit has an app's Kustomization, if it has one, report the commit of its latest version.
func (c *Cluster) recordCommit(a *versionedApp) {
	each(c.kustomizations, func(k *kustomization) {
		if slices.Contains(k.Status.Inventory.Entries, a.entry("apps_Deployment")) {
			c.kustomizations.edit(byGitOps, k, func(k *kustomization) { k.Status.LastAppliedRevision = commitOf(a.image()) })
		}
	})
}

// commitOf makes up a revision as Flux writes one.
func commitOf(change string) string {
	return fmt.Sprintf("main@sha1:%.20x", sha256.Sum256([]byte(change)))
}
