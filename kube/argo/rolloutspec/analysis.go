package rolloutspec

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// TemplateRef names an AnalysisTemplate, or a ClusterAnalysisTemplate.
type TemplateRef struct {
	Name         string `json:"templateName"`
	ClusterScope bool   `json:"clusterScope"`
}

// AnalysisTemplate is the part of a template's spec that the controller validates with a Rollout.
type AnalysisTemplate struct {
	Templates []TemplateRef `json:"templates"`
	Args      []argument    `json:"args"`
	Metrics   []struct {
		Name     string             `json:"name"`
		Interval string             `json:"interval"`
		Count    intstr.IntOrString `json:"count"`
	} `json:"metrics"`
}

// AnalysisUse is one place where a Rollout runs templates together.
type AnalysisUse struct {
	Templates []TemplateRef
	where     string
	arguments []argument
	// unbounded is set where something other than a count ends the analysis.
	unbounded bool
}

// Analyses lists the places where the spec names templates.
func (s *Spec) Analyses() []AnalysisUse {
	var uses []AnalysisUse
	add := func(where string, analysis *analysisSpec, unbounded bool) {
		if analysis != nil {
			uses = append(uses, AnalysisUse{Templates: analysis.Templates, where: where, arguments: analysis.Args, unbounded: unbounded})
		}
	}
	blueGreen, canary := ptr.Deref(s.Strategy.BlueGreen, blueGreenStrategy{}), ptr.Deref(s.Strategy.Canary, Canary{})
	add("prePromotionAnalysis", blueGreen.PrePromotionAnalysis, false)
	add("postPromotionAnalysis", blueGreen.PostPromotionAnalysis, false)
	if canary.Analysis != nil {
		add("the background analysis", &canary.Analysis.analysisSpec, true)
	}
	for i, step := range canary.Steps {
		where := fmt.Sprintf("step %d", i+1)
		add(where, step.Analysis, false)
		for _, analysis := range ptr.Deref(step.Experiment, experimentStep{}).Analyses {
			add(where, &analysisSpec{Templates: []TemplateRef{analysis.TemplateRef}, Args: analysis.Args}, true)
		}
	}
	return uses
}

// Rejections lists what the controller refuses in the templates of one use, nested ones included.
func (u AnalysisUse) Rejections(templates []AnalysisTemplate) []model.Risk {
	var r rejections
	var metrics []string
	declared := slices.Clone(u.arguments)
	for _, template := range templates {
		declared = append(declared, template.Args...)
	}
	for _, template := range templates {
		for _, wanted := range template.Args {
			given := slices.ContainsFunc(declared, func(a argument) bool { return a.Name == wanted.Name && (a.Value != nil || a.ValueFrom != nil) })
			r.when(!given, u.where+" gives its template no argument "+wanted.Name, "Add it to the args there")
		}
		for _, metric := range template.Metrics {
			r.when(slices.Contains(metrics, metric.Name), u.where+" has two metrics named "+metric.Name, "Rename one of them")
			r.when(!u.unbounded && metric.Interval != "" && metric.Count.String() == "0",
				"metric "+metric.Name+" of "+u.where+" would never end", "Give it a count in its template")
			metrics = append(metrics, metric.Name)
		}
	}
	return r
}
