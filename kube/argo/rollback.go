package argo

import (
	"slices"

	"github.com/signalbox-console/signalbox/model"
)

// FastTrack is what the controller skips when it goes back to an earlier ReplicaSet.
type FastTrack int

// The fast tracks.
const (
	// NoFastTrack releases the revision like a new one.
	NoFastTrack FastTrack = iota
	// WithinWindow skips every step and analysis, and clears any abort.
	WithinWindow
	// WithinWindowStuck is WithinWindow for a blue/green Rollout that waits for a pause or an
	// analysis. The controller drops both, and then never finds that they have ended.
	WithinWindowStuck
	// WithinDelay switches a blue/green Rollout at once, to pods that have not been scaled down yet.
	WithinDelay
)

// FastTrack says how the controller would release one of the Rollout's ReplicaSets, among all of them.
func (r *Rollout) FastTrack(set *model.Workload, sets []*model.Workload) FastTrack {
	blueGreen := r.Spec.Strategy.BlueGreen
	ready, _ := set.Ready.Get()
	switch {
	case set.Labels[PinLabel] == r.Status.StableRS:
		return NoFastTrack
	case blueGreen != nil && set.AwaitsScaleDown && ready >= r.Replicas():
		return WithinDelay
	case !r.withinWindow(set, sets):
		return NoFastTrack
	case blueGreen != nil && blueGreen.waitsBeforeSwitch():
		return WithinWindowStuck
	default:
		return WithinWindow
	}
}

func (b *BlueGreenStrategy) waitsBeforeSwitch() bool {
	duration, timed := b.pause()
	return !timed || duration > 0 || b.PrePromotionAnalysis != nil
}

// withinWindow orders ReplicaSets by creation time, as the controller does, and not by revision.
func (r *Rollout) withinWindow(set *model.Workload, sets []*model.Workload) bool {
	stable := withHash(sets, r.Status.StableRS)
	if set == nil || stable == nil || !set.Created.Before(stable.Created) {
		return false
	}
	between := 0
	for _, other := range sets {
		if set.Created.Before(other.Created) && other.Created.Before(stable.Created) {
			between++
		}
	}
	return between < r.Spec.RollbackWindow.Revisions
}

// rollingBack reports whether the revision under way is within the rollback window.
func (r *Rollout) rollingBack(out *model.ControllerStatus, read model.Reader) bool {
	if r.Spec.RollbackWindow.Revisions <= 0 || !r.Updating() {
		return false
	}
	query := r.QueryInNamespace(model.KindReplicaSet, model.OwnedBy(r.Ref))
	query.Selector = out.Selector.String()
	sets, _ := model.List[*model.Workload](read, query)
	return r.withinWindow(withHash(sets, r.Status.CurrentPodHash), sets)
}

func withHash(sets []*model.Workload, hash string) *model.Workload {
	at := slices.IndexFunc(sets, func(set *model.Workload) bool { return set.Labels[PinLabel] == hash })
	if at < 0 {
		return nil
	}
	return sets[at]
}
