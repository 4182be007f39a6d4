package recording

import (
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// fileRelease and the types under it are the file's own, so that renaming a field of
// the model cannot change the format.
type fileRelease struct {
	fileMeta
	Context       string          `json:"context,omitempty"`
	Phase         string          `json:"phase,omitempty"`
	Stage         model.Lifecycle `json:"stage,omitzero"`
	State         model.State     `json:"state,omitempty"`
	Summary       string          `json:"summary,omitempty"`
	Since         time.Time       `json:"since,omitzero"`
	Strategy      model.Strategy  `json:"strategy,omitempty"`
	Provider      string          `json:"provider,omitempty"`
	Suspended     bool            `json:"suspended,omitempty"`
	Held          bool            `json:"held,omitempty"`
	SkipsAnalysis bool            `json:"skipsAnalysis,omitempty"`
	Degraded      bool            `json:"degraded,omitempty"`
	Unscaled      bool            `json:"unscaled,omitempty"`
	ScalesFirst   fileScalesFirst `json:"scalesFirst,omitzero"`
	Consent       fileConsent     `json:"consent,omitzero"`
	Stop          fileStop        `json:"stop,omitzero"`
	Control       fileControl     `json:"control,omitzero"`
	Controller    *fileController `json:"controller,omitempty"`
	Interval      time.Duration   `json:"intervalNanoseconds,omitempty"`
	Template      fileTemplate    `json:"template,omitzero"`
	Share         *float64        `json:"share,omitempty"`
	ShareOf       string          `json:"shareOf,omitempty"`
	Size          *int            `json:"size,omitempty"`
	Stable        fileSide        `json:"stable,omitzero"`
	Canary        fileSide        `json:"canary,omitzero"`
	Step          int             `json:"step,omitempty"`
	Steps         []fileStep      `json:"steps,omitempty"`
	Gates         []fileGate      `json:"gates,omitempty"`
	Checks        fileChecks      `json:"checks,omitzero"`
	Analyses      []fileAnalysis  `json:"analyses,omitempty"`
	EndsAtFull    bool            `json:"endsAtFull,omitempty"`
	History       []fileWorkload  `json:"history,omitempty"`
	Routes        []fileRoute     `json:"routes,omitempty"`
	Hazards       []fileHazard    `json:"hazards,omitempty"`
	Unknown       []fileGap       `json:"unknown,omitempty"`

	Changes delta[fileChange] `json:"changes,omitzero"`
	Events  delta[fileEvent]  `json:"events,omitzero"`
	Samples delta[fileSample] `json:"samples,omitzero"`
}

func (f *fileRelease) carry(c *carrier, m *model.Release) {
	charge[model.Release](c, 1)
	f.fileMeta.carry(c, &m.Meta)
	same(c, &f.Context, &m.Context)
	same(c, &f.Phase, &m.Phase)
	same(c, &f.Stage, &m.Lifecycle)
	same(c, &f.State, &m.State)
	same(c, &f.Summary, &m.Summary)
	moment(c, &f.Since, &m.Since)
	same(c, &f.Strategy, &m.Strategy)
	same(c, &f.Provider, &m.Provider)
	same(c, &f.Suspended, &m.Suspended)
	same(c, &f.Held, &m.SuspendedByAbort)
	same(c, &f.SkipsAnalysis, &m.SkipsAnalysis)
	same(c, &f.Degraded, &m.Degraded)
	same(c, &f.Unscaled, &m.ScaledElsewhere)
	f.ScalesFirst.carry(c, &m.ScalesFirst)
	f.Consent.carry(c, &m.Approvals)
	f.Stop.carry(c, &m.Abort)
	f.Control.carry(c, &m.Control)
	optional(c, &f.Controller, &m.Controller)
	same(c, &f.Interval, &m.Interval)
	f.Template.carry(c, &m.Template)
	maybe(c, &f.Share, &m.Share)
	same(c, &f.ShareOf, &m.ShareOf)
	maybe(c, &f.Size, &m.Size)
	f.Stable.carry(c, &m.Stable)
	f.Canary.carry(c, &m.Canary)
	same(c, &f.Step, &m.Step)
	list(c, &f.Steps, &m.Steps)
	list(c, &f.Gates, &m.Gates)
	f.Checks.carry(c, &m.Checks)
	pointers(c, &f.Analyses, &m.Analyses)
	same(c, &f.EndsAtFull, &m.EndsAtFull)
	pointers(c, &f.History, &m.History)
	list(c, &f.Routes, &m.Routes)
	list(c, &f.Hazards, &m.Hazards)
	list(c, &f.Unknown, &m.Unknown)
}

// carryPast carries what has been added to the timeline since before.
func (f *fileRelease) carryPast(c *carrier, before, m *model.Release) {
	carryDelta(c, &f.Changes, before.Changes, &m.Changes, list)
	carryDelta(c, &f.Events, before.Events, &m.Events, pointers)
	carryDelta(c, &f.Samples, before.Samples, &m.Samples, list)
}

// fileConsent holds approvals in their stored form, which has a version of its own.
type fileConsent struct {
	Given      map[model.GateType]model.Approval `json:"given,omitempty"`
	Lapsed     map[model.GateType]string         `json:"lapsed,omitempty"`
	Unapproved bool                              `json:"unapproved,omitempty"`
	Blank      model.Approval                    `json:"blank,omitzero"`
}

func (f *fileConsent) carry(c *carrier, m *model.Approvals) {
	same(c, &f.Given, &m.Given)
	same(c, &f.Lapsed, &m.Invalidated)
	same(c, &f.Unapproved, &m.Unapproved)
	same(c, &f.Blank, &m.Template)
}

type fileStep struct {
	Type    model.StepType  `json:"type,omitempty"`
	State   model.StepState `json:"state,omitempty"`
	Weight  *float64        `json:"weight,omitempty"`
	Label   string          `json:"label,omitempty"`
	Holds   bool            `json:"holds,omitempty"`
	Started time.Time       `json:"started,omitzero"`
	Share   *float64        `json:"share,omitempty"`
	Stable  fileReadiness   `json:"stable,omitzero"`
	Canary  fileReadiness   `json:"canary,omitzero"`
}

func (f *fileStep) carry(c *carrier, m *model.Step) {
	same(c, &f.Type, &m.Type)
	same(c, &f.State, &m.State)
	maybe(c, &f.Weight, &m.Weight)
	same(c, &f.Label, &m.Label)
	same(c, &f.Holds, &m.NeedsApproval)
	moment(c, &f.Started, &m.Started)
	maybe(c, &f.Share, &m.Share)
	f.Stable.carry(c, &m.Stable)
	f.Canary.carry(c, &m.Canary)
}

type fileGate struct {
	Name       string            `json:"name,omitempty"`
	Type       model.GateType    `json:"type,omitempty"`
	State      model.GateState   `json:"state,omitempty"`
	Waiting    bool              `json:"waiting,omitempty"`
	Since      time.Time         `json:"since,omitzero"`
	Until      time.Time         `json:"until,omitzero"`
	Reruns     bool              `json:"reruns,omitempty"`
	URL        string            `json:"url,omitempty"`
	Keeper     model.GateHandler `json:"keeper,omitempty"`
	Service    fileRef           `json:"service,omitzero"`
	Port       int               `json:"port,omitempty"`
	ApprovedBy string            `json:"approvedBy,omitempty"`
}

func (f *fileGate) carry(c *carrier, m *model.Gate) {
	same(c, &f.Name, &m.Name)
	same(c, &f.Type, &m.Type)
	same(c, &f.State, &m.State)
	same(c, &f.Waiting, &m.Waiting)
	moment(c, &f.Since, &m.Since)
	moment(c, &f.Until, &m.Until)
	same(c, &f.Reruns, &m.Reruns)
	same(c, &f.URL, &m.URL)
	same(c, &f.Keeper, &m.Handler)
	f.Service.carry(c, &m.Service)
	same(c, &f.Port, &m.Port)
	same(c, &f.ApprovedBy, &m.ApprovedBy)
}

type fileChecks struct {
	Failed      int    `json:"failed,omitempty"`
	Threshold   int    `json:"threshold,omitempty"`
	LastFailure string `json:"lastFailure,omitempty"`
}

func (f *fileChecks) carry(c *carrier, m *model.Checks) {
	same(c, &f.Failed, &m.Failed)
	same(c, &f.Threshold, &m.Threshold)
	same(c, &f.LastFailure, &m.LastFailure)
}

type fileHazard struct {
	Code     model.Code     `json:"code,omitempty"`
	Severity model.Severity `json:"severity,omitempty"`
	Object   fileRef        `json:"object,omitzero"`
	Since    time.Time      `json:"since,omitzero"`
	Message  string         `json:"message,omitempty"`
	Cause    string         `json:"cause,omitempty"`
	Remedy   string         `json:"remedy,omitempty"`
	Brief    string         `json:"brief,omitempty"`
}

func (f *fileHazard) carry(c *carrier, m *model.Hazard) {
	same(c, &f.Code, &m.Code)
	same(c, &f.Severity, &m.Severity)
	f.Object.carry(c, &m.Object)
	moment(c, &f.Since, &m.Since)
	same(c, &f.Message, &m.Message)
	same(c, &f.Cause, &m.Cause)
	same(c, &f.Remedy, &m.Remedy)
	same(c, &f.Brief, &m.Brief)
}

type fileGap struct {
	Source string      `json:"source,omitempty"`
	Cause  model.Cause `json:"cause,omitempty"`
	Detail string      `json:"detail,omitempty"`
}

func (f *fileGap) carry(c *carrier, m *model.Gap) {
	same(c, &f.Source, &m.Source)
	same(c, &f.Cause, &m.Cause)
	same(c, &f.Detail, &m.Detail)
}
