package recording

import (
	"time"

	"github.com/signalbox-console/signalbox/model"
)

type fileChange struct {
	At     time.Time `json:"at,omitzero"`
	Object fileRef   `json:"object,omitzero"`
	Field  string    `json:"field,omitempty"`
	Part   string    `json:"part,omitempty"`
	Old    string    `json:"old,omitempty"`
	New    string    `json:"new,omitempty"`
	Writer string    `json:"writer,omitempty"`
}

func (f *fileChange) carry(c *carrier, m *model.Change) {
	moment(c, &f.At, &m.At)
	f.Object.carry(c, &m.Object)
	same(c, &f.Field, &m.Field)
	same(c, &f.Part, &m.Part)
	same(c, &f.Old, &m.Old)
	same(c, &f.New, &m.New)
	same(c, &f.Writer, &m.Writer)
}

type fileEvent struct {
	fileMeta
	Subject    fileRef   `json:"subject,omitzero"`
	SubjectUID string    `json:"subjectUID,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Message    string    `json:"message,omitempty"`
	Reporter   string    `json:"reporter,omitempty"`
	Warning    bool      `json:"warning,omitempty"`
	First      time.Time `json:"first,omitzero"`
	Last       time.Time `json:"last,omitzero"`
	Count      int       `json:"count,omitempty"`
}

func (f *fileEvent) carry(c *carrier, m *model.Event) {
	f.fileMeta.carry(c, &m.Meta)
	f.Subject.carry(c, &m.Subject)
	same(c, &f.SubjectUID, &m.SubjectUID)
	same(c, &f.Reason, &m.Reason)
	same(c, &f.Message, &m.Message)
	same(c, &f.Reporter, &m.Reporter)
	same(c, &f.Warning, &m.Warning)
	moment(c, &f.First, &m.First)
	moment(c, &f.Last, &m.Last)
	same(c, &f.Count, &m.Count)
}

type fileSample struct {
	At     time.Time     `json:"at,omitzero"`
	Share  *float64      `json:"share,omitempty"`
	Stable fileReadiness `json:"stable,omitzero"`
	Canary fileReadiness `json:"canary,omitzero"`
}

func (f *fileSample) carry(c *carrier, m *model.Sample) {
	moment(c, &f.At, &m.At)
	maybe(c, &f.Share, &m.Share)
	f.Stable.carry(c, &m.Stable)
	f.Canary.carry(c, &m.Canary)
}
