package argo

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

const (
	phaseSuccessful = "Successful"
	// typeLabel and stepLabel say what an AnalysisRun is for.
	typeLabel = "rollout-type"
	stepLabel = "step-index"
	// maxMeasurements bounds the values kept of each metric.
	maxMeasurements = 10
)

type analysisStatus struct {
	Phase         string `json:"phase"`
	Message       string `json:"message"`
	MetricResults []struct {
		Name         string `json:"name"`
		Phase        string `json:"phase"`
		Message      string `json:"message"`
		Count        int    `json:"count"`
		Failed       int    `json:"failed"`
		Error        int    `json:"error"`
		DryRun       bool   `json:"dryRun"`
		Measurements []struct {
			Metadata struct {
				Job string `json:"job-name"`
			} `json:"metadata"`
			Phase     string      `json:"phase"`
			Value     string      `json:"value"`
			Message   string      `json:"message"`
			StartedAt metav1.Time `json:"startedAt"`
		} `json:"measurements"`
	} `json:"metricResults"`
}

// analysisRunSpec leaves out the arguments and providers, which may contain tokens.
type analysisRunSpec struct {
	Metrics []struct {
		Name    string `json:"name"`
		Success string `json:"successCondition"`
		Failure string `json:"failureCondition"`
	} `json:"metrics"`
}

// comparison is a condition that compares the result with a number, as in "result[0] >= 0.95".
var comparison = regexp.MustCompile(`^\s*(?:asFloat\()?result(?:\[0\])?\)?\s*([<>])(=?)\s*(-?[0-9.]+)\s*$`)

// limit has the condition's text only if that has no string in it, which could be a credential.
func (s analysisRunSpec) limit(metric string) (limit model.Limit) {
	for _, m := range s.Metrics {
		condition := cmp.Or(m.Success, m.Failure)
		if m.Name != metric || strings.ContainsAny(condition, "\"'`") {
			continue
		}
		if limit.Condition = decode.Message(condition); m.Success == "" && condition != "" {
			limit.Condition = "not " + limit.Condition
		}
		if parts := comparison.FindStringSubmatch(condition); parts != nil {
			number, err := strconv.ParseFloat(parts[3], 64)
			limit.Strict = (parts[2] == "") == (m.Success != "")
			if isMin := (parts[1] == ">") == (m.Success != ""); err == nil && isMin {
				limit.Min = model.Known(number)
			} else if err == nil {
				limit.Max = model.Known(number)
			}
		}
	}
	return limit
}

func decodeAnalysisRun(meta model.Meta, doc *decode.Document[analysisRunSpec, analysisStatus]) (model.Object, error) {
	run := newAnalysis(meta, doc.Status.Phase, doc.Status.Message)
	for _, result := range doc.Status.MetricResults {
		metric := model.Metric{
			Name: result.Name, Phase: result.Phase, Message: decode.Message(result.Message),
			Measured: result.Count, Failed: result.Failed + result.Error, DryRun: result.DryRun, Limit: doc.Spec.limit(result.Name),
		}
		for _, m := range result.Measurements[max(0, len(result.Measurements)-maxMeasurements):] {
			metric.Measurements = append(metric.Measurements, model.Measurement{At: m.StartedAt.Time, Phase: m.Phase, Value: decode.Message(m.Value)})
		}
		if len(result.Measurements) > 0 {
			last := result.Measurements[len(result.Measurements)-1]
			metric.Message = cmp.Or(metric.Message, decode.Message(last.Message)) // why it could not be measured
			if last.Phase == "Running" {
				metric.Job = last.Metadata.Job
			}
		}
		run.Metrics = append(run.Metrics, metric)
	}
	return run, nil
}

type experimentStatus struct {
	Phase            string `json:"phase"`
	Message          string `json:"message"`
	TemplateStatuses []struct {
		Name      string `json:"name"`
		Status    string `json:"status"`
		Replicas  int    `json:"replicas"`
		Available int    `json:"availableReplicas"`
	} `json:"templateStatuses"`
}

func decodeExperiment(meta model.Meta, doc *decode.Document[struct{}, experimentStatus]) (model.Object, error) {
	experiment := newAnalysis(meta, doc.Status.Phase, doc.Status.Message)
	for _, template := range doc.Status.TemplateStatuses {
		experiment.Metrics = append(experiment.Metrics, model.Metric{
			Name: template.Name, Phase: template.Status, Message: fmt.Sprintf("%d/%d pods available", template.Available, template.Replicas),
		})
	}
	return experiment, nil
}

func newAnalysis(meta model.Meta, phase, message string) *model.Analysis {
	purpose := strings.ToLower(strings.Replace(meta.Labels[typeLabel], "Promotion", "-promotion", 1))
	if index, err := strconv.Atoi(meta.Labels[stepLabel]); err == nil {
		purpose = fmt.Sprintf("step %d", index+1)
	}
	return &model.Analysis{
		Meta: meta, Purpose: cmp.Or(purpose, "experiment"), Phase: cmp.Or(phase, "Pending"),
		Message: decode.Message(message), Hash: meta.Labels[PinLabel],
	}
}

// fillAnalyses lists the AnalysisRuns and Experiments of the newest revision.
func (r *Rollout) fillAnalyses(out *model.ControllerStatus, read model.Reader) {
	if r.Status.CurrentPodHash == "" {
		return
	}
	for _, kind := range []model.Kind{KindAnalysisRun, KindExperiment} {
		query := r.QueryInNamespace(kind, model.OwnedBy(r.Ref))
		query.Selector = PinLabel + "=" + r.Status.CurrentPodHash
		found, _ := model.List[*model.Analysis](read, query)
		for _, analysis := range found {
			if analysis.Hash != r.Status.CurrentPodHash {
				continue
			}
			out.Analyses = append(out.Analyses, analysis)
			if kind == KindExperiment {
				runs, _ := model.List[*model.Analysis](read, r.QueryInNamespace(KindAnalysisRun, model.OwnedBy(analysis.Ref)))
				out.Analyses = append(out.Analyses, runs...)
			}
		}
	}
	slices.SortStableFunc(out.Analyses, func(a, b *model.Analysis) int { return a.Created.Compare(b.Created) })
	if r.Spec.Strategy.Canary != nil && out.Lifecycle == model.Running && out.Step > 0 && out.Steps[out.Step-1].Type == model.StepAnalysis {
		out.AnalysisMissing = r.Status.Canary.StepAnalysis == nil &&
			!slices.ContainsFunc(out.Analyses, func(run *model.Analysis) bool { return run.Labels[stepLabel] == strconv.Itoa(out.Step-1) })
	}
}

// stepIsInconclusive is false if the inconclusive analysis is not the current step's own.
func (r *Rollout) stepIsInconclusive(out *model.ControllerStatus) bool {
	if r.Spec.Strategy.BlueGreen != nil || out.Step == 0 {
		return false
	}
	experiment := out.Steps[out.Step-1].Type == model.StepExperiment
	return slices.ContainsFunc(out.Analyses, func(run *model.Analysis) bool {
		own := run.Labels[stepLabel] == strconv.Itoa(out.Step-1) || (experiment && run.Kind == KindExperiment)
		return own && run.Phase == "Inconclusive"
	})
}
