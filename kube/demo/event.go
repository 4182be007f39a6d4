package demo

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (t *tick) info(format string, args ...any) {
	t.record(corev1.EventTypeNormal, fmt.Sprintf(format, args...))
}

func (t *tick) warn(format string, args ...any) {
	t.record(corev1.EventTypeWarning, fmt.Sprintf(format, args...))
}

// record leaves an Event on the Canary. A repeat bumps the count of the first, as client-go's recorder does.
func (t *tick) record(kind, message string) {
	now := metav1.NewTime(t.now())
	earlier := t.events.where(func(e *corev1.Event) bool { return e.InvolvedObject.UID == t.cd.UID && e.Message == message })
	if len(earlier) > 0 {
		t.events.edit(byFlagger, earlier[0], func(e *corev1.Event) { e.Count, e.LastTimestamp = e.Count+1, now })
		return
	}
	// Names sort in the order of writing, even when the clock stands still.
	name := fmt.Sprintf("%s.%x", t.cd.Name, now.UnixNano()+int64(len(t.events.all())))
	t.events.create(byFlagger, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.cd.Namespace, Name: name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: t.cd.APIVersion, Kind: t.cd.Kind, Namespace: t.cd.Namespace, Name: t.cd.Name, UID: t.cd.UID,
		},
		Type: kind, Reason: "Synced", Message: message, Count: 1, FirstTimestamp: now, LastTimestamp: now,
		Source: corev1.EventSource{Component: byFlagger}, ReportingController: byFlagger,
	})
}
