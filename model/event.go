package model

import (
	"cmp"
	"slices"
	"time"
)

// Event is a Kubernetes Event.
type Event struct {
	Meta
	Subject    Ref    `json:"subject,omitzero"`
	SubjectUID string `json:"subjectUID,omitempty"`
	Reason     string `json:"reason,omitempty"`
	Message    string `json:"message,omitempty"`
	Reporter   string `json:"reporter,omitempty"`
	Warning    bool   `json:"warning,omitempty"`
	// First and Last are its first and latest occurrence, of Count in all.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	Count int       `json:"count,omitempty"`
}

// Tags implements [Object].
func (e *Event) Tags() []Tag { return []Tag{About(e.Subject)} }

// eventsAbout lists an object's Events, oldest first, without those of an
// earlier object of the same name.
func eventsAbout(read Reader, subject *Meta) []*Event {
	events, _ := List[*Event](read, subject.QueryInNamespace(subject.Kind.Events(), About(subject.Ref)))
	events = slices.DeleteFunc(events, func(e *Event) bool {
		return e.SubjectUID != "" && subject.UID != "" && e.SubjectUID != subject.UID
	})
	slices.SortStableFunc(events, func(a, b *Event) int {
		return cmp.Or(a.Last.Compare(b.Last), compareVersions(a.ResourceVersion, b.ResourceVersion))
	})
	return events
}

// compareVersions orders resourceVersions as the numbers that they are in etcd.
// It orders Events and timeline entries. No guard depends on it.
func compareVersions(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
