package rolloutspec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/model"
)

// rejections collects what the Rollout's CRD admits, and the controller calls InvalidSpec.
// It would then stop with the Rollout's pods running and the Services unpinned.
type rejections []model.Risk

func (r *rejections) when(broken bool, problem, fix string) {
	if broken {
		*r = append(*r, model.Risk{Name: "invalid-spec", Message: "the controller would call the Rollout InvalidSpec: " + problem, Fix: fix})
	}
}

// Rejections lists what the controller refuses in the spec itself. podLabels are those of its
// template, wherever that comes from.
func (s *Spec) Rejections(podLabels map[string]string) []model.Risk {
	const defaultHistory = 10
	var r rejections
	selector, err := metav1.LabelSelectorAsSelector(s.Selector)
	inherited := s.Selector == nil && s.WorkloadRef != nil
	r.when(!inherited && (err != nil || selector.Empty() || !selector.Matches(labels.Set(podLabels))),
		"spec.selector does not select its pod template", "Give it the Deployment's selector")
	r.when(s.WorkloadRef != nil && s.Template != nil && len(s.Template.Spec.Containers) > 0,
		"it has both spec.workloadRef and spec.template", "Remove one of them")
	r.when(s.MinReadySeconds < 0 || ptr.Deref(s.RevisionHistoryLimit, 0) < 0,
		"minReadySeconds or revisionHistoryLimit is negative", "Set it to 0 or more")
	r.when(ptr.Deref(s.ProgressDeadlineSeconds, int(argo.DefaultDeadline.Seconds())) <= s.MinReadySeconds,
		"progressDeadlineSeconds is not greater than minReadySeconds", "Raise spec.progressDeadlineSeconds")
	r.when(s.Strategy.Canary != nil && s.Strategy.BlueGreen != nil, "it has two strategies", "Remove canary or blueGreen")
	if strategy := s.Strategy.BlueGreen; strategy != nil {
		r.when(strategy.ActiveService == strategy.PreviewService, "activeService and previewService are one Service", "Give previewService another name")
		r.when(ptr.Deref(strategy.ScaleDownDelayRevisionLimit, 0) > ptr.Deref(s.RevisionHistoryLimit, defaultHistory),
			"scaleDownDelayRevisionLimit is above revisionHistoryLimit", "Lower it")
		r.checkAntiAffinity(strategy.strategyOptions)
	}
	if strategy := s.Strategy.Canary; strategy != nil {
		r.checkCanary(strategy)
	}
	return r
}

func (r *rejections) checkAntiAffinity(options strategyOptions) {
	if rule := options.AntiAffinity; rule != nil {
		r.when((rule.Preferred == nil) == (rule.Required == nil), "antiAffinity is not either preferred or required", "Give it exactly one of them")
		r.when(rule.Preferred != nil && (rule.Preferred.Weight < 1 || rule.Preferred.Weight > 100), "the weight of antiAffinity is out of range", "Set it from 1 to 100")
	}
}

func (r *rejections) checkCanary(canary *Canary) {
	isZero := func(amount *intstr.IntOrString) bool {
		return amount != nil && strings.TrimSuffix(amount.String(), "%") == "0"
	}
	r.when(isZero(canary.MaxSurge) && isZero(canary.MaxUnavailable), "maxSurge and maxUnavailable are both 0", "Raise one of them")
	r.when(canary.StableService != "" && canary.StableService == canary.CanaryService,
		"stableService and canaryService are one Service", "Give canaryService another name")
	r.checkAntiAffinity(canary.strategyOptions)
	if canary.TrafficRouting == nil {
		r.when(canary.ScaleDownDelaySeconds != nil, "scaleDownDelaySeconds needs trafficRouting", "Remove it")
		r.when(canary.DynamicStableScale, "dynamicStableScale needs trafficRouting", "Remove it")
	} else {
		r.checkRouting(canary)
	}
	for i, step := range canary.Steps {
		name := fmt.Sprintf("step %d ", i+1)
		r.checkStep(name, step, canary.TrafficRouting)
		r.checkRouteStep(name, step, ptr.Deref(canary.TrafficRouting, Routing{}))
	}
}

func (r *rejections) checkRouting(canary *Canary) {
	routing := canary.TrafficRouting
	byService := routing.Nginx != nil || routing.Traefik != nil || (routing.Istio != nil && routing.Istio.DestinationRule == nil)
	r.when(byService && (canary.StableService == "" || canary.CanaryService == ""),
		"its trafficRouting needs both stableService and canaryService", "Name both")
	r.when(canary.ScaleDownDelaySeconds != nil && canary.DynamicStableScale, "it has both dynamicStableScale and scaleDownDelaySeconds", "Remove one of them")
	r.when(routing.MaxTrafficWeight != nil && routing.Nginx == nil, "maxTrafficWeight needs nginx", "Remove it")
	if nginx := routing.Nginx; nginx != nil {
		r.when((nginx.StableIngress == "") == (len(nginx.StableIngresses) == 0), "nginx needs either stableIngress or stableIngresses", "Set exactly one of them")
	}
	if istio := routing.Istio; istio != nil {
		r.when((istio.VirtualService == nil) == (len(istio.VirtualServices) == 0), "istio needs either virtualService or virtualServices", "Set exactly one of them")
	}
}

// metadataField is what an argument can take from the Rollout's metadata.
var metadataField = regexp.MustCompile(`^metadata\.(name|namespace|uid|(labels|annotations)(\['.+'\])?)$`)

func (r *rejections) checkStep(name string, step Step, routing *Routing) {
	r.when(step == Step{}, name+"is empty", "Remove it")
	r.when(countTrue(step.SetWeight != nil, step.Pause != nil, step.Experiment != nil, step.Analysis != nil) > 1,
		name+"does several things", "Make each a step of its own")
	most := ptr.Deref(ptr.Deref(routing, Routing{}).MaxTrafficWeight, 100)
	weight := ptr.Deref(step.SetWeight, 0)
	r.when(weight < 0 || weight > most, name+"has a weight out of range", fmt.Sprintf("Set it from 0 to %d", most))
	pause, err := ptr.Deref(step.Pause, argo.Pause{}).Length()
	r.when(err != nil || pause < 0, name+"pauses for no valid duration", "Write it in s, m or h")
	r.when(step.SetCanaryScale != nil && routing == nil, name+"has setCanaryScale, which needs trafficRouting", "Remove that step")
	arguments := ptr.Deref(step.Analysis, analysisSpec{}).Args
	if experiment := step.Experiment; experiment != nil {
		for _, template := range experiment.Templates {
			r.when(template.Weight != nil && (routing == nil || routing.Istio == nil), name+"gives an experiment a weight, which needs Istio", "Remove the weight")
		}
		for _, analysis := range experiment.Analyses {
			arguments = slices.Concat(arguments, analysis.Args)
		}
	}
	for _, argument := range arguments {
		if from := argument.ValueFrom; from != nil && strings.HasPrefix(from.FieldRef.FieldPath, "metadata") {
			r.when(!metadataField.MatchString(from.FieldRef.FieldPath), name+"takes argument "+argument.Name+" from no field of the metadata",
				"Take it from the name, the namespace, the uid, a label or an annotation")
		}
	}
}

func (r *rejections) checkRouteStep(name string, step Step, routing Routing) {
	var routes []string
	var tests []*stringMatch
	if header := step.SetHeaderRoute; header != nil {
		routes = append(routes, header.Name)
		for _, match := range header.Match {
			tests = append(tests, &match.Value)
		}
	}
	if mirror := step.SetMirrorRoute; mirror != nil {
		routes = append(routes, mirror.Name)
		for _, match := range mirror.Match {
			tests = append(tests, match.Method, match.Path)
		}
	}
	for _, route := range routes {
		r.when(routing.Istio == nil, name+"sets a route, which needs Istio", "Remove that step")
		r.when(routing.Istio != nil && !slices.Contains(routing.ManagedRoutes, argo.NameRef{Name: route}),
			name+"sets route "+route+", which is not managed", "List it in trafficRouting.managedRoutes")
	}
	for _, test := range tests {
		r.when(test != nil && countTrue(test.Exact != "", test.Prefix != "", test.Regex != "") != 1,
			name+"has a match that is not one of exact, prefix and regex", "Give it exactly one of them")
	}
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(met bool) bool { return !met }))
}
