package projection

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// Adoption projects what Flagger writes when it takes a Deployment over.
type Adoption struct {
	Canary *flagger.Canary
	Target *appsv1.Deployment
	// Label is the one pod label by which Flagger tells the two sides apart.
	Label      string
	controller *model.Controller
}

// Adopt fails if the target has none of the labels that Flagger can select by.
// controller may be nil, and Flagger's defaults then apply.
func Adopt(canary *flagger.Canary, target *appsv1.Deployment, controller *model.Controller) (*Adoption, error) {
	if controller == nil {
		controller = &model.Controller{SelectorLabels: strings.Split(decode.DefaultSelectorLabels, ",")}
	}
	a := &Adoption{Canary: canary, Target: target, controller: controller}
	for _, label := range a.controller.SelectorLabels {
		if _, has := ptr.Deref(target.Spec.Selector, metav1.LabelSelector{}).MatchLabels[label]; has {
			a.Label = label
			return a, nil
		}
	}
	return nil, fmt.Errorf("the selector of Deployment %s has none of the labels %s", target.Name, strings.Join(a.controller.SelectorLabels, ", "))
}

// Selector picks the primary's pods.
func (a *Adoption) Selector() model.Labels {
	return model.Labels{a.Label: a.Target.Spec.Selector.MatchLabels[a.Label] + flagger.PrimarySuffix}
}

// Primary is the Deployment that serves in the target's place. copied lists, by
// [flagger.Config.String], the configs that have a primary copy for it to use.
func (a *Adoption) Primary(replicas int32, copied []string) *appsv1.Deployment {
	spec := a.Target.Spec.DeepCopy()
	spec.Paused, spec.Replicas = false, &replicas
	renamed := spec.Template.Spec
	if a.olderThan(initContainersSince) {
		renamed.InitContainers = nil
	}
	for _, config := range flagger.ConfigsOf(&renamed) {
		if slices.Contains(copied, config.String()) {
			*config.Name += flagger.PrimarySuffix
		}
	}
	spec.Selector = &metav1.LabelSelector{MatchLabels: a.Selector()}
	spec.Template.ObjectMeta = metav1.ObjectMeta{
		Labels: flagger.WithoutFluxKeys(spec.Template.Labels), Annotations: flagger.WithoutFluxKeys(spec.Template.Annotations),
	}
	maps.Copy(spec.Template.Labels, a.Selector())
	selects := func(label string) bool { return slices.Contains(a.controller.SelectorLabels, label) }
	flagger.RenameInSpreadRules(&spec.Template.Spec, a.Target.Name, a.Canary.Primary().Name, selects)
	primary := &appsv1.Deployment{Spec: *spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: a.Target.Namespace, Name: a.Canary.Primary().Name,
		Labels: a.CopiedLabels(a.Target.Labels), Annotations: flagger.WithoutFluxKeys(a.Target.Annotations),
	}}
	maps.Copy(primary.Labels, a.Selector())
	return primary
}

// Configs lists, once each, the ConfigMaps and Secrets that Flagger would look at.
func (a *Adoption) Configs() []flagger.Config {
	if a.controller.IgnoresConfigs {
		return nil
	}
	configs := flagger.ConfigsOf(&a.Target.Spec.Template.Spec)
	// If a config is used several times, Flagger takes from the last use whether it is optional.
	slices.Reverse(configs)
	slices.SortStableFunc(configs, func(a, b flagger.Config) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(configs, func(a, b flagger.Config) bool { return a.String() == b.String() })
}

// CopiedLabels are those of an object's labels that Flagger gives its copy.
func (a *Adoption) CopiedLabels(labels map[string]string) map[string]string {
	copied := flagger.WithoutFluxKeys(labels)
	maps.DeleteFunc(copied, func(key, _ string) bool {
		return !slices.ContainsFunc(a.controller.CopiedLabels, func(prefix string) bool {
			return prefix == "*" || (prefix != "" && strings.HasPrefix(key, prefix))
		})
	})
	return copied
}

// The releases of Flagger 1 that changed what it writes.
const (
	gatewayFiltersSince      = 34
	istioTCPSince            = 36
	mergedAnnotationsSince   = 40
	headlessSince            = 41
	trafficDistributionSince = 42
	gatewayCORSSince         = 42
	backendTimeoutSince      = 44
	initContainersSince      = 44
)

// olderThan reports whether Flagger is known to be older than release 1.minor.
func (a *Adoption) olderThan(minor uint) bool {
	running := a.version()
	return running != nil && running.LessThan(version.MajorMinor(1, minor))
}

// version is nil if the controller was not found, or its image's tag is no version.
func (a *Adoption) version() *version.Version {
	running, _ := version.ParseGeneric(a.controller.Version)
	return running
}
