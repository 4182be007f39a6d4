package model

import "time"

// Analysis is an AnalysisRun or an Experiment.
type Analysis struct {
	Meta
	// Purpose says what it is run for, as in "step 3" or "background".
	Purpose string
	// Phase is the controller's word, as in "Running" or "Inconclusive".
	Phase   string
	Message string
	// Pin is the hash of the revision that it judges.
	Pin     string
	Metrics []Metric
}

// Metric is one measured quantity of an AnalysisRun, or one template of an Experiment.
type Metric struct {
	Name    string
	Phase   string
	Message string
	// Measured and Failed count all measurements. Measurements holds the latest,
	// oldest first.
	Measured, Failed int
	Measurements     []Measurement
}

// Measurement is one reading of a [Metric].
type Measurement struct {
	At    time.Time
	Phase string
	Value string
}
