package decode

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/signalbox-console/signalbox/model"
)

// Builtins lists the built-in kinds that every release is joined to.
func Builtins() []Resource {
	v1 := []string{"v1"}
	return []Resource{
		{Kind: model.KindDeployment, Group: "apps", Plural: "deployments", Versions: v1, Decoder: Typed(Deployment)},
		{Kind: model.KindDaemonSet, Group: "apps", Plural: "daemonsets", Versions: v1, Decoder: Typed(daemonSet)},
		{Kind: model.KindReplicaSet, Group: "apps", Plural: "replicasets", Versions: v1, Decoder: Typed(replicaSet)},
		{Kind: model.KindPod, Plural: "pods", Versions: v1, Decoder: Typed(Pod)},
		{Kind: model.KindService, Plural: "services", Versions: v1, Decoder: Typed(service)},
		{
			Kind: model.KindEndpointSlice, Group: "discovery.k8s.io", Plural: "endpointslices", Versions: v1,
			Decoder: Typed(endpointSlice),
		},
	}
}

// EventsAbout is the resource for the Events of one kind of release.
func EventsAbout(subject model.Kind) Resource {
	return Resource{
		Kind: subject.Events(), Plural: "events", Versions: []string{"v1"},
		FieldSelector: "involvedObject.kind=" + subject.Short(),
		Decoder: Typed(func(meta model.Meta, e *corev1.Event) model.Object {
			if e.InvolvedObject.Kind != subject.Short() {
				return nil
			}
			return event(meta, subject, e)
		}),
	}
}

// EventTime is when an Event last happened, whatever it is about. It is zero for a malformed one.
func EventTime(object runtime.Object) time.Time {
	var e corev1.Event
	if Into(object, &e) != nil {
		return time.Time{}
	}
	return event(Meta("", &e), "", &e).Last
}

func event(meta model.Meta, subject model.Kind, e *corev1.Event) *model.Event {
	trimmed := &model.Event{
		Meta: meta, Subject: meta.Sibling(subject, e.InvolvedObject.Name), SubjectUID: string(e.InvolvedObject.UID),
		Reason: e.Reason, Message: Message(e.Message), Reporter: cmp.Or(e.Source.Component, e.ReportingController),
		Warning: e.Type == corev1.EventTypeWarning, Count: max(1, int(e.Count)),
		First: firstSet(e.FirstTimestamp.Time, e.EventTime.Time, meta.Created),
	}
	trimmed.Last = firstSet(e.LastTimestamp.Time, trimmed.First)
	if e.Series != nil {
		trimmed.Last, trimmed.Count = e.Series.LastObservedTime.Time, int(e.Series.Count)
	}
	return trimmed
}

func firstSet(times ...time.Time) time.Time {
	for _, t := range times {
		if !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}
