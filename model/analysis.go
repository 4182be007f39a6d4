package model

import "time"

// Analysis is an AnalysisRun or an Experiment.
type Analysis struct {
	Meta
	// Purpose says what it is run for, as in "step 3" or "background".
	Purpose string `json:"purpose,omitempty"`
	// Phase is the controller's word, as in "Running" or "Inconclusive".
	Phase   string `json:"phase,omitempty"`
	Message string `json:"message,omitempty"`
	// Hash is the hash of the revision that it measures.
	Hash    string   `json:"pin,omitempty"`
	Metrics []Metric `json:"metrics,omitempty"`
}

// Metric is one measured quantity of an AnalysisRun, or one template of an Experiment.
type Metric struct {
	Name    string `json:"name,omitempty"`
	Phase   string `json:"phase,omitempty"`
	Message string `json:"message,omitempty"`
	// DryRun is set if its result decides nothing.
	DryRun bool  `json:"dryRun,omitempty"`
	Limit  Limit `json:"limit,omitzero"`
	// Job names the Job of the measurement under way, if it has one.
	Job string `json:"job,omitempty"`
	// Measured and Failed count all measurements. Measurements holds the latest,
	// oldest first.
	Measured     int           `json:"measured,omitempty"`
	Failed       int           `json:"failed,omitempty"`
	Measurements []Measurement `json:"measurements,omitempty"`
}

// Label is its name, marked if it is a dry run.
func (m Metric) Label() string {
	if m.DryRun {
		return m.Name + " (dry run)"
	}
	return m.Name
}

// Measurement is one reading of a [Metric].
type Measurement struct {
	At    time.Time `json:"at,omitzero"`
	Phase string    `json:"phase,omitempty"`
	Value string    `json:"value,omitempty"`
}
