package recording

import (
	"time"

	"github.com/signalbox-console/signalbox/model"
)

type fileRoute struct {
	Object    fileRef       `json:"object,omitzero"`
	Rule      string        `json:"rule,omitempty"`
	Match     string        `json:"match,omitempty"`
	Selective bool          `json:"selective,omitempty"`
	Backends  []fileBackend `json:"backends,omitempty"`
}

func (f *fileRoute) carry(c *carrier, m *model.Route) {
	f.Object.carry(c, &m.Object)
	same(c, &f.Rule, &m.Rule)
	same(c, &f.Match, &m.Match)
	same(c, &f.Selective, &m.Selective)
	list(c, &f.Backends, &m.Backends)
}

type fileBackend struct {
	fileReadiness
	Name    string         `json:"name,omitempty"`
	Object  fileRef        `json:"object,omitzero"`
	Role    model.Role     `json:"role,omitempty"`
	Share   *float64       `json:"share,omitempty"`
	Mirror  bool           `json:"mirror,omitempty"`
	Problem string         `json:"problem,omitempty"`
	Groups  []filePodGroup `json:"groups,omitempty"`
}

func (f *fileBackend) carry(c *carrier, m *model.Backend) {
	f.fileReadiness.carry(c, &m.Readiness)
	same(c, &f.Name, &m.Name)
	f.Object.carry(c, &m.Object)
	same(c, &f.Role, &m.Role)
	maybe(c, &f.Share, &m.Share)
	same(c, &f.Mirror, &m.Mirror)
	same(c, &f.Problem, &m.Problem)
	list(c, &f.Groups, &m.Groups)
}

type fileSide struct {
	fileReadiness
	Workload fileRef        `json:"workload,omitzero"`
	Images   []string       `json:"images,omitempty"`
	Groups   []filePodGroup `json:"groups,omitempty"`
	Changed  time.Time      `json:"changed,omitzero"`
}

func (f *fileSide) carry(c *carrier, m *model.Side) {
	f.fileReadiness.carry(c, &m.Readiness)
	f.Workload.carry(c, &m.Workload)
	same(c, &f.Images, &m.Images)
	list(c, &f.Groups, &m.Groups)
	moment(c, &f.Changed, &m.Changed)
}

type filePodGroup struct {
	fileReadiness
	Owner     fileRef   `json:"owner,omitzero"`
	Images    []string  `json:"images,omitempty"`
	Pods      []filePod `json:"pods,omitempty"`
	PodsKnown bool      `json:"podsKnown,omitempty"`
}

func (f *filePodGroup) carry(c *carrier, m *model.PodGroup) {
	f.fileReadiness.carry(c, &m.Readiness)
	f.Owner.carry(c, &m.Owner)
	same(c, &f.Images, &m.Images)
	pointers(c, &f.Pods, &m.Pods)
	same(c, &f.PodsKnown, &m.PodsKnown)
}

type fileReadiness struct {
	Ready   *int `json:"ready,omitempty"`
	Desired *int `json:"desired,omitempty"`
	Needed  *int `json:"needed,omitempty"`
}

func (f *fileReadiness) carry(c *carrier, m *model.Readiness) {
	maybe(c, &f.Ready, &m.Ready)
	maybe(c, &f.Desired, &m.Desired)
	maybe(c, &f.Needed, &m.Needed)
}
