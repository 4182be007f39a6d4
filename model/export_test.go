package model

import "time"

// History and Evaluate let tests call the pure function that a World calls.
type History = history

func (w *World) Evaluate(release Ref, past History, now time.Time) (*Release, History) {
	result := evaluate(&w.view, w.view.objects.get(release), past, now)
	return result.release, result.history
}
