package report

import (
	"errors"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// Ending is how a write or a wait ended. The values are public interface, as are those of a wait's own.
type Ending string

// The endings.
const (
	NotStarted Ending = "not-started"
	Unchanged  Ending = "unchanged"
	DryRun     Ending = "dry-run"
	Stopped    Ending = "stopped"
	Done       Ending = "done"
)

// Result is what a write or a wait prints under -o json. Its fields are public interface.
type Result struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Command    string       `json:"command"`
	Context    string       `json:"context"`
	Ending     Ending       `json:"result"`
	Message    string       `json:"message"`
	ExitStatus int          `json:"exitStatus"`
	Error      *errorJSON   `json:"error"`
	Plan       *planJSON    `json:"plan"`
	Release    *releaseJSON `json:"release"`
}

type errorJSON struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

type planJSON struct {
	Subject  string        `json:"subject"`
	Facts    []factJSON    `json:"facts"`
	Stages   []stageJSON   `json:"stages"`
	Findings []findingJSON `json:"findings"`
}

type factJSON struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

type stageJSON struct {
	Title  string          `json:"title"`
	State  model.StepState `json:"state"`
	Detail string          `json:"detail"`
	Diff   []string        `json:"diff"`
}

type findingJSON struct {
	Severity    string   `json:"severity"`
	Name        string   `json:"name"`
	Message     string   `json:"message"`
	Fix         string   `json:"fix"`
	Diff        []string `json:"diff"`
	Overridable bool     `json:"overridable"`
}

// NewResult is that of a command which has not started.
func NewResult() Result { return Result{APIVersion: apiVersion, Kind: "Result", Ending: NotStarted} }

// Severity is the word for a finding's severity, in the text and in JSON.
func Severity(s actions.Severity) string {
	return map[actions.Severity]string{actions.Note: "note", actions.Unknown: "unknown", actions.Unsafe: "refused"}[s]
}

// SetPlan notes what a write is going to do.
func (r *Result) SetPlan(plan actions.Plan) {
	r.Context = plan.Context
	r.Plan = &planJSON{
		Subject: plan.Subject,
		Facts:   each(plan.Facts, func(f actions.Fact) factJSON { return factJSON(f) }),
		Stages: each(plan.Stages, func(title string) stageJSON {
			return stageJSON{Title: title, State: model.StepPending, Diff: []string{}}
		}),
		Findings: each(plan.Findings, func(f actions.Finding) findingJSON {
			return findingJSON{
				Severity: Severity(f.Severity), Name: f.Name, Message: f.Message, Fix: f.Fix, Diff: append([]string{}, f.Diff...), Overridable: f.Overridable,
			}
		}),
	}
}

// Advance notes the progress of the plan. A stage that has begun has failed, unless it says that it is done.
func (r *Result) Advance(progress actions.Progress) {
	stage := &r.Plan.Stages[progress.Stage]
	stage.State, stage.Detail, stage.Diff = model.StepFailed, progress.Detail, append(stage.Diff, progress.Diff...)
	if progress.Done {
		stage.State = model.StepDone
	}
}

// SetRelease notes the release as a wait last saw it.
func (r *Result) SetRelease(release *model.Release) { r.Release = new(newRelease(r.Context, release)) }

// SetError notes why the command exits with a status other than 0.
func (r *Result) SetError(err error, status int) {
	reason := map[int]string{1: "refused", 2: "bad-input", 3: "cannot-tell"}[status]
	if errors.Is(err, actions.ErrInterrupted) {
		reason = "interrupted"
	}
	r.ExitStatus, r.Error = status, &errorJSON{Reason: reason, Message: err.Error()}
}
