package delivery

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

var sourceKinds = []model.Kind{"GitRepository", "OCIRepository", "HelmRepository"}

type sourceRef struct {
	Kind      model.Kind `json:"kind"`
	Name      string     `json:"name"`
	Namespace string     `json:"namespace"`
}

// ref is zero for a kind of source that has no URL.
func (s sourceRef) ref(namespace string) model.Ref {
	if !slices.Contains(sourceKinds, s.Kind) {
		return model.Ref{}
	}
	return model.Ref{Kind: s.Kind, Namespace: cmp.Or(s.Namespace, namespace), Name: s.Name}
}

type sourceSpec struct {
	URL string `json:"url"`
}

func decodeSource(object model.Meta, doc *decode.Document[sourceSpec, decode.NoStatus]) (model.Object, error) {
	return &model.Repository{Meta: object, URL: repositoryURL(doc.Spec.URL)}, nil
}

// fluxSpec is what both kinds have.
type fluxSpec struct {
	Suspend  bool            `json:"suspend"`
	Interval metav1.Duration `json:"interval"`
}

type fluxStatus struct {
	Conditions []metav1.Condition `json:"conditions"`
}

func fluxDelivery(d *model.Delivery, spec fluxSpec, status fluxStatus) *model.Delivery {
	d.Automated, d.Interval, d.Suspended = true, spec.Interval.Duration, spec.Suspend
	switch ready := meta.FindStatusCondition(status.Conditions, "Ready"); {
	case ready == nil:
	case ready.Status == metav1.ConditionUnknown:
		d.Applying = !meta.IsStatusConditionPresentAndEqual(status.Conditions, "Healthy", metav1.ConditionUnknown)
	// A failed health check comes after the apply, and a dependency is unready whenever it reconciles.
	case ready.Status == metav1.ConditionFalse && ready.Reason != "HealthCheckFailed" && ready.Reason != "DependencyNotReady":
		d.Failure = ready.Reason
	}
	return d
}

type fluxIgnore struct {
	Paths  []string `json:"paths"`
	Target struct {
		Group              string `json:"group"`
		Kind               string `json:"kind"`
		Name               string `json:"name"`
		Namespace          string `json:"namespace"`
		LabelSelector      string `json:"labelSelector"`
		AnnotationSelector string `json:"annotationSelector"`
	} `json:"target"`
}

// fluxRules leaves out a rule that selects by annotations, which the model does not keep.
func fluxRules(written []fluxIgnore) (rules []model.IgnoreRule) {
	for _, rule := range written {
		target := rule.Target
		selector, err := labels.Parse(target.LabelSelector)
		if err != nil || target.AnnotationSelector != "" {
			continue
		}
		inGroup, kind, name, namespace := matcher(target.Group), matcher(target.Kind), matcher(target.Name), matcher(target.Namespace)
		rules = append(rules, model.IgnoreRule{Paths: pointerPaths(rule.Paths), Selects: func(object *model.Meta, group string) bool {
			return inGroup(group) && kind(object.Kind.Short()) && name(object.Name) && namespace(object.Namespace) && selector.Matches(labels.Set(object.Labels))
		}})
	}
	return rules
}

// matcher tests a whole text. An empty expression matches any, and an invalid one none.
func matcher(expression string) func(string) bool {
	compiled, err := regexp.Compile("^(?:" + cmp.Or(expression, ".*") + ")$")
	return func(text string) bool { return err == nil && compiled.MatchString(text) }
}

type kustomizationSpec struct {
	fluxSpec
	Path   string       `json:"path"`
	Source sourceRef    `json:"sourceRef"`
	Ignore []fluxIgnore `json:"ignore"`
}

type kustomizationStatus struct {
	fluxStatus
	Applied       string `json:"lastAppliedRevision"`
	AppliedOrigin string `json:"lastAppliedOriginRevision"`
	Attempted     string `json:"lastAttemptedRevision"`
	Inventory     struct {
		Entries []struct {
			// ID is NAMESPACE_NAME_GROUP_KIND.
			ID string `json:"id"`
		} `json:"entries"`
	} `json:"inventory"`
}

func decodeKustomization(object model.Meta, doc *decode.Document[kustomizationSpec, kustomizationStatus]) (model.Object, error) {
	spec, status := doc.Spec, doc.Status
	d := fluxDelivery(newDelivery(object, doc, model.FluxKustomize), spec.fluxSpec, status.fluxStatus)
	d.Source, d.Path, d.Recurses, d.CorrectsDrift, d.Ignores = spec.Source.ref(d.Namespace), cmp.Or(spec.Path, "."), true, true, fluxRules(spec.Ignore)
	revision := cmp.Or(status.AppliedOrigin, status.Applied)
	// Flux calls a revision applied only once it is healthy, which may be after the whole run.
	if d.Failure == "" && status.AppliedOrigin == "" && (meta.IsStatusConditionPresentAndEqual(status.Conditions, "Healthy", metav1.ConditionUnknown) ||
		meta.IsStatusConditionFalse(status.Conditions, "Healthy")) {
		revision = cmp.Or(status.Attempted, revision)
	}
	d.Commit = revision[strings.LastIndexAny(revision, ":/")+1:]
	for _, entry := range status.Inventory.Entries {
		if parts := strings.Split(entry.ID, "_"); len(parts) == 4 {
			d.Objects = append(d.Objects, model.Ref{Kind: model.Kind(parts[3]), Namespace: parts[0], Name: parts[1]})
		}
	}
	return d, nil
}

type helmReleaseSpec struct {
	fluxSpec
	ChartRef sourceRef `json:"chartRef"`
	Chart    struct {
		Spec struct {
			Chart  string    `json:"chart"`
			Source sourceRef `json:"sourceRef"`
		} `json:"spec"`
	} `json:"chart"`
	DriftDetection struct {
		Mode   string       `json:"mode"`
		Ignore []fluxIgnore `json:"ignore"`
	} `json:"driftDetection"`
}

type helmReleaseStatus struct {
	fluxStatus
	History []struct {
		ChartVersion string `json:"chartVersion"`
	} `json:"history"`
}

func decodeHelmRelease(object model.Meta, doc *decode.Document[helmReleaseSpec, helmReleaseStatus]) (model.Object, error) {
	spec := doc.Spec
	d := fluxDelivery(newDelivery(object, doc, model.FluxHelm), spec.fluxSpec, doc.Status.fluxStatus)
	d.Source, d.Path, d.IsChart = cmp.Or(spec.ChartRef, spec.Chart.Spec.Source).ref(d.Namespace), spec.Chart.Spec.Chart, true
	d.CorrectsDrift, d.Ignores = spec.DriftDetection.Mode == "enabled", fluxRules(spec.DriftDetection.Ignore)
	if len(doc.Status.History) > 0 {
		d.Commit = doc.Status.History[0].ChartVersion
	}
	return d, nil
}
