package demo

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (t *tick) info(format string, args ...any) {
	t.record(t.canaries.reference(t.cd), byFlagger, corev1.EventTypeNormal, "Synced", fmt.Sprintf(format, args...))
}

func (t *tick) warn(format string, args ...any) {
	t.record(t.canaries.reference(t.cd), byFlagger, corev1.EventTypeWarning, "Synced", fmt.Sprintf(format, args...))
}

func (p *rolloutSync) info(reason, format string, args ...any) {
	p.record(p.rollouts.reference(p.ro), byArgo, corev1.EventTypeNormal, reason, fmt.Sprintf(format, args...))
}

// record leaves an Event. A repeat bumps the count of the first, as client-go's recorder does.
func (c *Cluster) record(subject corev1.ObjectReference, source, kind, reason, message string) {
	now := metav1.NewTime(c.now())
	earlier := c.events.where(func(e *corev1.Event) bool { return e.InvolvedObject.UID == subject.UID && e.Message == message })
	if len(earlier) > 0 {
		c.events.edit(source, earlier[0], func(e *corev1.Event) { e.Count, e.LastTimestamp = e.Count+1, now })
		return
	}
	// Names sort in the order of writing, even when the clock stands still.
	name := fmt.Sprintf("%s.%x", subject.Name, now.UnixNano()+int64(len(c.events.all())))
	c.events.create(source, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: subject.Namespace, Name: name}, InvolvedObject: subject,
		Type: kind, Reason: reason, Message: message, Count: 1, FirstTimestamp: now, LastTimestamp: now,
		Source: corev1.EventSource{Component: source}, ReportingController: source,
	})
}
