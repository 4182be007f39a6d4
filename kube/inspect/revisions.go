package inspect

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

const (
	causeAnnotation = "kubernetes.io/change-cause"
	oldCauseNote    = " (same as stable)"
)

var (
	assignment = regexp.MustCompile(`([\w.-]+)=`)
	// patchValue finds the field that holds an env value in a patch, as JSON or YAML.
	patchValue = regexp.MustCompile(`[{,\s]\\?["']?value\\?["']?\s*:`)
)

// revision is a workload as its author wrote it.
type revision struct {
	// template has every field, and pod those that signalbox has a type for.
	template tree
	pod      corev1.PodSpec
	cause    string
}

// revisions is the stable and the new revision of a release.
type revisions struct {
	old, next revision
	// copied names, by kind, the configs of which the primary uses Flagger's copy.
	copied map[string][]string
}

func (i *Inspector) readRevisions(ctx context.Context, stable, canary model.Ref) (revisions, error) {
	before, err := i.get(ctx, stable)
	if err != nil {
		return revisions{}, err
	}
	after, err := i.get(ctx, canary)
	if err != nil {
		return revisions{}, err
	}
	r := revisions{
		old:  revision{template: authoredTemplate(before), cause: annotation(before, causeAnnotation)},
		next: revision{template: authoredTemplate(after), cause: annotation(after, causeAnnotation)},
	}
	// Where Argo Rollouts overwrote a key on one side, the author's value is lost there.
	stripEphemeral(r.old.template, annotation(after, argo.EphemeralAnnotation))
	stripEphemeral(r.next.template, annotation(before, argo.EphemeralAnnotation))
	if err := r.decodePods(); err != nil || stable.Name != canary.Name+flagger.PrimarySuffix {
		return r, err
	}
	r.copied = copiedConfigs(&r.old.pod, &r.next.pod)
	trimPrimarySuffix(r.old.template, r.next.template, nestedMap(before, "spec", "selector", "matchLabels"))
	dropUncopiedKeys(r.old.template, r.next.template)
	err = r.decodePods()
	return r, err
}

func (r *revisions) decodePods() error {
	for _, side := range []*revision{&r.old, &r.next} {
		side.pod = corev1.PodSpec{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(nestedMap(side.template, "spec"), &side.pod); err != nil {
			return fmt.Errorf("decode pod template: %w", err)
		}
	}
	return nil
}

func annotation(object tree, key string) string {
	value, _ := nestedMap(object, "metadata", "annotations")[key].(string)
	return value
}

// copiedConfigs goes by the templates, since a Canary's status lists its configs only as of the last run.
func copiedConfigs(primary, target *corev1.PodSpec) map[string][]string {
	used := map[string]bool{}
	for _, config := range flagger.ConfigsOf(primary) {
		used[config.String()] = true
	}
	copied := map[string][]string{}
	for _, config := range flagger.ConfigsOf(target) {
		if used[config.String()+flagger.PrimarySuffix] && !used[config.String()] && !slices.Contains(copied[config.Kind], *config.Name) {
			copied[config.Kind] = append(copied[config.Kind], *config.Name)
		}
	}
	return copied
}

// cause is the new revision's change-cause. kubectl's --record puts a whole command there,
// and does not quote its arguments, so all that follows the start of an env value is masked.
func (r revisions) cause(reveal bool) string {
	cause := r.next.cause
	if reveal {
		return model.Printable(cause)
	}
	if at := patchValue.FindStringIndex(cause); at != nil {
		cause = cause[:at[1]] + masked
	}
	env := map[string]corev1.EnvVar{}
	for _, container := range slices.Concat(r.old.pod.Containers, r.old.pod.InitContainers, r.next.pod.Containers, r.next.pod.InitContainers) {
		maps.Copy(env, envByName(container))
	}
	for _, at := range assignment.FindAllStringSubmatchIndex(cause, -1) {
		name := cause[at[2]:at[3]]
		// The annotation can outlive the variable that it set.
		setsEnv := strings.Contains(cause[:at[0]], "set env ") && name[0] != '-'
		if _, isEnv := env[name]; isEnv || setsEnv {
			cause = cause[:at[1]] + masked
			break
		}
	}
	return model.Printable(maskText(cause))
}

// causeIsOld reports whether the annotation was left as it was, so that it may tell of an earlier release.
func (r revisions) causeIsOld() bool { return r.next.cause != "" && r.next.cause == r.old.cause }
