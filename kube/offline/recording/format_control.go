package recording

import (
	"time"

	"github.com/signalbox-console/signalbox/model"
)

type fileControl struct {
	Inactive      string `json:"inactive,omitempty"`
	IgnoresAbort  string `json:"ignoresAbort,omitempty"`
	ClearsAbort   bool   `json:"clearsAbort,omitempty"`
	PromotesFully bool   `json:"promotesFully,omitempty"`
}

func (f *fileControl) carry(c *carrier, m *model.Control) {
	same(c, &f.Inactive, &m.Inactive)
	same(c, &f.IgnoresAbort, &m.IgnoresAbort)
	same(c, &f.ClearsAbort, &m.ClearsAbort)
	same(c, &f.PromotesFully, &m.PromotesFully)
}

type fileStop struct {
	Asked      bool      `json:"asked,omitempty"`
	Unanswered bool      `json:"unanswered,omitempty"`
	At         time.Time `json:"at,omitzero"`
	By         string    `json:"by,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Gradual    bool      `json:"gradual,omitempty"`
}

func (f *fileStop) carry(c *carrier, m *model.AbortRequest) {
	same(c, &f.Asked, &m.Requested)
	same(c, &f.Unanswered, &m.Unacknowledged)
	moment(c, &f.At, &m.At)
	same(c, &f.By, &m.By)
	same(c, &f.Reason, &m.Reason)
	same(c, &f.Gradual, &m.Gradual)
}

type fileScalesFirst struct {
	Stable  bool     `json:"stable,omitempty"`
	Canary  bool     `json:"canary,omitempty"`
	Pods    *int     `json:"pods,omitempty"`
	Percent *float64 `json:"percent,omitempty"`
}

func (f *fileScalesFirst) carry(c *carrier, m *model.ScalesFirst) {
	same(c, &f.Stable, &m.Stable)
	same(c, &f.Canary, &m.Canary)
	maybe(c, &f.Pods, &m.Pods)
	maybe(c, &f.Percent, &m.Percent)
}
