// Package journal is the record that a migration keeps in the cluster, so that
// anyone can resume or undo it from any machine.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// Format is the version of the stored form. The JSON below is that form: add to it,
// and never change what is there.
const Format = 1

const (
	// Label marks the ConfigMap that holds a journal, and the Lease that guards it.
	Label = "signalbox.dev/journal"
	// Key is the journal's entry in its ConfigMap.
	Key = "journal.json"
)

// Name is that of the ConfigMap for a release's journal, or the Lease for a Deployment.
func Name(subject string) string { return subject + ".migration" }

// Command is what was asked for.
type Command string

// The commands.
const (
	Migrate Command = "migrate"
	Eject   Command = "eject"
)

// Object names an object in the journal's namespace.
type Object struct {
	Kind model.Kind `json:"kind"`
	Name string     `json:"name"`
}

// Journal is one migration: what is being moved, how far it got, and all that is needed
// to undo it. It holds no Secret and no env value.
type Journal struct {
	Format  int     `json:"format"`
	Command Command `json:"command"`
	Undoing bool    `json:"undoing,omitempty"`
	// GitOps is set if Git is to deliver the release.
	GitOps  bool   `json:"gitOps,omitempty"`
	Release Object `json:"release"`
	// Deployment is the app's own, Revision is the digest of its template, and Service
	// is the one that clients call.
	Deployment string `json:"deployment"`
	Revision   string `json:"revision"`
	Service    string `json:"service,omitempty"`
	// Replicas is how many pods were serving.
	Replicas int       `json:"replicas"`
	By       string    `json:"by"`
	Started  time.Time `json:"started"`

	// Stages and Stage, counted from 1 as in the plan, are only shown. A resumed run finds its place from the cluster.
	Stages []string `json:"stages"`
	Stage  int      `json:"stage"`
	// ControllerWorkload is the workload that holds the release's pods, once it is known.
	ControllerWorkload Object `json:"counterpart,omitzero"`

	// Created are the objects that the migration created, and Originals those that it, or
	// the controller, overwrites. Each is listed before it is written.
	Created   []Object `json:"made,omitempty"`
	Originals []Saved  `json:"saved,omitempty"`
	// Selector is what Service selected before.
	Selector model.Labels `json:"selector,omitempty"`
	// Entry is Service as it was, in case it is deleted meanwhile.
	Entry *Saved `json:"entry,omitempty"`
	// Minimums are those of the autoscalers whose minimum is raised until the drain is over.
	Minimums []Minimum `json:"minimums,omitempty"`
	// AddedAnnotations are the annotations that the migration added to Service.
	AddedAnnotations []string `json:"marks,omitempty"`
	// Pins are the selector labels that are only there for the drain.
	Pins []Pin `json:"pins,omitempty"`
	// Owned are the release's own objects, which are deleted with it.
	Owned []Object `json:"owned,omitempty"`
	// Holds are the annotations that keep a GitOps tool from objects until the run ends.
	Holds []Hold `json:"holds,omitempty"`
	// AskedForCommit is set once a commit may have been made, and Files are those that were edited for it.
	AskedForCommit bool   `json:"askedForCommit,omitempty"`
	Files          []File `json:"files,omitempty"`
	// Ejected is the release as it was, without its pod template.
	Ejected json.RawMessage `json:"ejected,omitempty"`
	// Manifest is nil for an eject, and in a journal that an earlier signalbox wrote.
	Manifest *Manifest `json:"manifest,omitempty"`
}

// Manifest is what a migration applies, with a blank for each value that may be a credential.
type Manifest struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Objects are the release, and then a Rollout's Services.
	Objects []json.RawMessage `json:"objects"`
	// Withheld is the path of the first blank. With any, the copy is only good for an undo.
	Withheld string `json:"withheld,omitempty"`
}

// NeedsFile reports whether the run can be resumed, or undone, only with its manifest.
func (j *Journal) NeedsFile(undo bool) bool {
	return j.Command == Migrate && (j.Manifest == nil || (j.Manifest.Withheld != "" && !undo))
}

func (j *Journal) commandLine(namespace string, undo bool) string {
	command := fmt.Sprintf("signalbox %s %s", j.Command, j.Release.Name)
	if j.NeedsFile(undo) {
		command = "signalbox migrate -f FILE"
	}
	command += " -n " + namespace
	if undo {
		return command + " --undo"
	}
	if j.GitOps {
		return command + " --gitops"
	}
	return command
}

// HowToFinish names the commands that end a run which has stopped.
func (j *Journal) HowToFinish(namespace string) string {
	switch {
	case j.Undoing:
		return fmt.Sprintf("`%s` again", j.commandLine(namespace, true))
	case j.NeedsFile(false) != j.NeedsFile(true):
		return fmt.Sprintf("`%s` again, or `%s`", j.commandLine(namespace, false), j.commandLine(namespace, true))
	default:
		return fmt.Sprintf("`%s` again, or with --undo", j.commandLine(namespace, false))
	}
}

// Saved is an object as it was. Spec is empty if it did not exist.
type Saved struct {
	Object
	Spec        json.RawMessage   `json:"spec,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Pin is a label in a Service's selector.
type Pin struct {
	Service string `json:"service"`
	Label   string `json:"label"`
}

// IsOn reports whether a Service still has the pin, and no controller has taken it over.
func (p Pin) IsOn(service *model.Service) bool {
	return service.Selector[p.Label] != "" && (p.Label != service.PinLabel || service.PinnedFor.IsZero())
}

// Removal is the command that takes the pin away.
func (p Pin) Removal(namespace string) string {
	return fmt.Sprintf(`kubectl -n %s patch service %s --type=merge -p '{"spec":{"selector":{%q:null}}}'`, namespace, p.Service, p.Label)
}

// Hold is an annotation of an object.
type Hold struct {
	Object
	Annotation string `json:"annotation"`
}

// Removal is the command that takes it away. resource has its group, since two may serve one kind.
func (h Hold) Removal(namespace, resource string) string {
	return fmt.Sprintf("kubectl -n %s annotate %s/%s %s-", namespace, resource, h.Name, h.Annotation)
}

// File is a path from the top of a checkout, and the digest of what was written there; "" if it was removed.
type File struct {
	Path   string `json:"path"`
	Digest string `json:"digest,omitempty"`
}

// Minimum is an autoscaler's own lower limit. Replicas is nil if it set none.
type Minimum struct {
	Object
	Replicas *int `json:"replicas,omitempty"`
}

// TowardController reports whether the app is moving to the controller, and not away from it.
func (j *Journal) TowardController() bool { return (j.Command == Migrate) != j.Undoing }

// Parse reads a stored journal.
func Parse(text string) (*Journal, error) {
	var j Journal
	if err := json.Unmarshal([]byte(text), &j); err != nil {
		return nil, fmt.Errorf("the journal is not valid: %w", err)
	}
	if j.Format != Format {
		return nil, fmt.Errorf("the journal has format %d, and this signalbox reads format %d", j.Format, Format)
	}
	if (j.Command != Migrate && j.Command != Eject) || j.Release.Name == "" || j.Deployment == "" {
		return nil, errors.New("the journal does not say what is being migrated")
	}
	return &j, nil
}

// String is the stored form.
func (j *Journal) String() string {
	encoded, _ := json.Marshal(j) //nolint:errchkjson // its raw fields come from json.Marshal
	return string(encoded)
}
