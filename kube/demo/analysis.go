package demo

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	metricName   = "success-rate"
	measurements = 3

	runRunning    = "Running"
	runSuccessful = "Successful"
	runFailed     = "Failed"
)

// analysisRun is an AnalysisRun of one metric, whatever templates its step names.
type analysisRun struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Metrics [1]analysisMetric `json:"metrics"`
	} `json:"spec"`
	Status struct {
		Phase   string          `json:"phase"`
		Message string          `json:"message,omitempty"`
		Results [1]metricResult `json:"metricResults"`
	} `json:"status"`
}

type analysisMetric struct {
	Name             string `json:"name"`
	SuccessCondition string `json:"successCondition"`
}

type metricResult struct {
	Name         string        `json:"name"`
	Phase        string        `json:"phase"`
	Count        int           `json:"count,omitempty"`
	Failed       int           `json:"failed,omitempty"`
	Measurements []measurement `json:"measurements,omitempty"`
}

type measurement struct {
	Phase     string      `json:"phase"`
	Value     string      `json:"value"`
	StartedAt metav1.Time `json:"startedAt"`
}

// runAnalysis starts the step's run, and reports whether it has succeeded. If it fails, the update is aborted.
func (p *rolloutSync) runAnalysis() bool {
	ref := &p.status.Canary.Analysis
	run := p.analysisRuns.get(p.ro.Namespace, ref.Name)
	if run == nil {
		*ref = analysisRef{p.startAnalysis(), runRunning}
		return false
	}
	ref.Status = run.Status.Phase
	if ref.Status == runFailed {
		p.status.Abort, p.abortCause = true, ": "+run.Status.Message
	}
	return ref.Status == runSuccessful
}

func (p *rolloutSync) startAnalysis() (name string) {
	first := fmt.Sprintf("%s-%d-%d", p.current.Name, rolloutRevision(p.ro), p.index())
	name = first
	for retry := 1; p.analysisRuns.get(p.ro.Namespace, name) != nil; retry++ {
		name = fmt.Sprintf("%s.%d", first, retry)
	}
	run := &analysisRun{ObjectMeta: p.rollouts.child(p.ro, name, map[string]string{
		pinLabel: p.status.CurrentPodHash, "rollout-type": "Step", "step-index": strconv.Itoa(p.index()),
	})}
	run.Spec.Metrics[0] = analysisMetric{metricName, "result[0] >= 0.99"}
	run.Status.Phase, run.Status.Results[0] = runRunning, metricResult{Name: metricName, Phase: runRunning}
	p.analysisRuns.create(byArgo, run)
	return name
}

func (p *rolloutSync) deleteAnalyses(hash string) {
	for _, run := range p.analysisRuns.ownedBy(p.ro) {
		if run.Labels[pinLabel] == hash {
			p.analysisRuns.delete(run)
		}
	}
}

// measure takes a run's next measurement when it is due. One failure ends the run.
func (c *Cluster) measure(run *analysisRun) {
	taken := len(run.Status.Results[0].Measurements)
	if run.Status.Phase != runRunning || !c.reached(run.CreationTimestamp.Add(time.Duration(taken+1)*tickInterval)) {
		return
	}
	next := measurement{runSuccessful, [measurements]string{"0.998", "0.996", "0.999"}[taken%measurements], metav1.NewTime(c.now())}
	faulty := slices.ContainsFunc(c.pods.all(), func(pod *corev1.Pod) bool {
		return pod.Labels[pinLabel] == run.Labels[pinLabel] && runsImage(pod.Spec, imageFaulty)
	})
	c.analysisRuns.edit(byArgo, run, func(run *analysisRun) {
		result := &run.Status.Results[0]
		result.Count++
		if faulty {
			next.Phase, next.Value, result.Phase, result.Failed = runFailed, "0.914", runFailed, 1
			run.Status.Message = fmt.Sprintf("Metric %q assessed Failed due to failed (1) > failureLimit (0)", metricName)
		} else if result.Count >= measurements {
			result.Phase = runSuccessful
		}
		run.Status.Phase, result.Measurements = result.Phase, append(result.Measurements, next)
	})
}
