package recording

import (
	"time"

	"github.com/signalbox-console/signalbox/model"
)

type fileRef struct {
	Kind      model.Kind `json:"kind,omitempty"`
	Namespace string     `json:"namespace,omitempty"`
	Name      string     `json:"name,omitempty"`
}

func (f *fileRef) carry(c *carrier, m *model.Ref) {
	same(c, &f.Kind, &m.Kind)
	same(c, &f.Namespace, &m.Namespace)
	same(c, &f.Name, &m.Name)
}

type fileID struct {
	Context string `json:"context,omitempty"`
	fileRef
}

func (f *fileID) carry(c *carrier, m *model.ID) {
	same(c, &f.Context, &m.Context)
	f.fileRef.carry(c, &m.Ref)
}

type fileMeta struct {
	fileRef
	UID       string             `json:"uid,omitempty"`
	Version   string             `json:"version,omitempty"`
	Labels    model.Labels       `json:"labels,omitempty"`
	Owner     fileRef            `json:"owner,omitzero"`
	Created   time.Time          `json:"created,omitzero"`
	Changed   time.Time          `json:"changed,omitzero"`
	Deleting  bool               `json:"deleting,omitempty"`
	Orphaning bool               `json:"orphaning,omitempty"`
	Migrating bool               `json:"migrating,omitempty"`
	IgnoredBy []model.GitOpsTool `json:"ignoredBy,omitempty"`
}

func (f *fileMeta) carry(c *carrier, m *model.Meta) {
	f.fileRef.carry(c, &m.Ref)
	same(c, &f.UID, &m.UID)
	same(c, &f.Version, &m.ResourceVersion)
	same(c, &f.Labels, &m.Labels)
	f.Owner.carry(c, &m.Owner)
	moment(c, &f.Created, &m.Created)
	moment(c, &f.Changed, &m.Changed)
	same(c, &f.Deleting, &m.Deleting)
	same(c, &f.Orphaning, &m.Orphaning)
	same(c, &f.Migrating, &m.Migrating)
	same(c, &f.IgnoredBy, &m.IgnoredBy)
}

type fileTemplate struct {
	Digest    string       `json:"digest,omitempty"`
	Labels    model.Labels `json:"labels,omitempty"`
	Images    []string     `json:"images,omitempty"`
	PortNames []string     `json:"portNames,omitempty"`
}

func (f *fileTemplate) carry(c *carrier, m *model.Template) {
	same(c, &f.Digest, &m.Digest)
	same(c, &f.Labels, &m.Labels)
	same(c, &f.Images, &m.Images)
	same(c, &f.PortNames, &m.PortNames)
}

type fileWorkload struct {
	fileMeta
	Selector       model.Labels  `json:"selector,omitempty"`
	Template       fileTemplate  `json:"template,omitzero"`
	Desired        *int          `json:"desired,omitempty"`
	Running        *int          `json:"running,omitempty"`
	Ready          *int          `json:"ready,omitempty"`
	Proven         bool          `json:"proven,omitempty"`
	ScaledBy       model.Writers `json:"scaledBy,omitempty"`
	Rolling        bool          `json:"rolling,omitempty"`
	MaxUnavailable int           `json:"maxUnavailable,omitempty"`
	Retiring       bool          `json:"retiring,omitempty"`
	Revision       int           `json:"revision,omitempty"`
}

func (f *fileWorkload) carry(c *carrier, m *model.Workload) {
	f.fileMeta.carry(c, &m.Meta)
	same(c, &f.Selector, &m.Selector)
	f.Template.carry(c, &m.Template)
	maybe(c, &f.Desired, &m.Desired)
	maybe(c, &f.Running, &m.Running)
	maybe(c, &f.Ready, &m.Ready)
	same(c, &f.Proven, &m.RolledOut)
	same(c, &f.ScaledBy, &m.ScaledBy)
	same(c, &f.Rolling, &m.Rolling)
	same(c, &f.MaxUnavailable, &m.MaxUnavailable)
	same(c, &f.Retiring, &m.AwaitsScaleDown)
	same(c, &f.Revision, &m.Revision)
}

type filePod struct {
	fileMeta
	Ready      bool     `json:"ready,omitempty"`
	Restarts   int      `json:"restarts,omitempty"`
	Reason     string   `json:"reason,omitempty"`
	Detail     string   `json:"detail,omitempty"`
	Containers []string `json:"containers,omitempty"`
}

func (f *filePod) carry(c *carrier, m *model.Pod) {
	f.fileMeta.carry(c, &m.Meta)
	same(c, &f.Ready, &m.Ready)
	same(c, &f.Restarts, &m.Restarts)
	same(c, &f.Reason, &m.Reason)
	same(c, &f.Detail, &m.Detail)
	same(c, &f.Containers, &m.Containers)
}

type fileController struct {
	fileMeta
	Drives         model.Kind `json:"drives,omitempty"`
	Watches        string     `json:"watches,omitempty"`
	Build          string     `json:"build,omitempty"`
	Provider       string     `json:"provider,omitempty"`
	SelectorLabels []string   `json:"selectorLabels,omitempty"`
	IngressPrefix  string     `json:"ingressPrefix,omitempty"`
	CopiedLabels   []string   `json:"copiedLabels,omitempty"`
	IgnoresConfigs bool       `json:"ignoresConfigs,omitempty"`
	Ready          *int       `json:"ready,omitempty"`
}

func (f *fileController) carry(c *carrier, m *model.Controller) {
	f.fileMeta.carry(c, &m.Meta)
	same(c, &f.Drives, &m.Reconciles)
	same(c, &f.Watches, &m.Watches)
	same(c, &f.Build, &m.Version)
	same(c, &f.Provider, &m.Provider)
	same(c, &f.SelectorLabels, &m.SelectorLabels)
	same(c, &f.IngressPrefix, &m.IngressPrefix)
	same(c, &f.CopiedLabels, &m.CopiedLabels)
	same(c, &f.IgnoresConfigs, &m.IgnoresConfigs)
	maybe(c, &f.Ready, &m.Ready)
}

type fileAnalysis struct {
	fileMeta
	Purpose string       `json:"purpose,omitempty"`
	Phase   string       `json:"phase,omitempty"`
	Message string       `json:"message,omitempty"`
	Pin     string       `json:"pin,omitempty"`
	Metrics []fileMetric `json:"metrics,omitempty"`
}

func (f *fileAnalysis) carry(c *carrier, m *model.Analysis) {
	f.fileMeta.carry(c, &m.Meta)
	same(c, &f.Purpose, &m.Purpose)
	same(c, &f.Phase, &m.Phase)
	same(c, &f.Message, &m.Message)
	same(c, &f.Pin, &m.Pin)
	list(c, &f.Metrics, &m.Metrics)
}

type fileMetric struct {
	Name         string            `json:"name,omitempty"`
	Phase        string            `json:"phase,omitempty"`
	Message      string            `json:"message,omitempty"`
	Measured     int               `json:"measured,omitempty"`
	Failed       int               `json:"failed,omitempty"`
	Measurements []fileMeasurement `json:"measurements,omitempty"`
}

func (f *fileMetric) carry(c *carrier, m *model.Metric) {
	same(c, &f.Name, &m.Name)
	same(c, &f.Phase, &m.Phase)
	same(c, &f.Message, &m.Message)
	same(c, &f.Measured, &m.Measured)
	same(c, &f.Failed, &m.Failed)
	list(c, &f.Measurements, &m.Measurements)
}

type fileMeasurement struct {
	At    time.Time `json:"at,omitzero"`
	Phase string    `json:"phase,omitempty"`
	Value string    `json:"value,omitempty"`
}

func (f *fileMeasurement) carry(c *carrier, m *model.Measurement) {
	moment(c, &f.At, &m.At)
	same(c, &f.Phase, &m.Phase)
	same(c, &f.Value, &m.Value)
}
