package model

import (
	"cmp"
	"slices"
)

// Mute keeps one kind of hazard from being raised. An empty Namespace or Release
// stands for any.
type Mute struct {
	Code               Code
	Namespace, Release string
}

// Mute has the world leave hazards out, as if their rules had found nothing. Call
// it first, and never on a world that a guard reads.
func (w *World) Mute(mutes []Mute) { w.mutes = mutes }

func (j *join) isMuted(f finding) bool {
	return slices.ContainsFunc(j.read.world.mutes, func(m Mute) bool {
		return m.Code == f.Code &&
			(m.Namespace == "" || m.Namespace == cmp.Or(j.release.Namespace, f.Object.Namespace)) &&
			(m.Release == "" || m.Release == j.release.Name)
	})
}
