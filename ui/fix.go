package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

// fixKey is in the footer only if the repair would help. Otherwise its plan says why not.
func fixKey(target func(state) *model.Release) binding {
	b := verbKey("f", "Fix the most urgent hazard whose remedy is mechanical", target, func(*model.Release) verb.Verb { return verb.Fix })
	b.dynamicHint = func(s state) string {
		if b.blocked(s) != "" {
			return ""
		}
		hazard, _ := target(s).Repairable("")
		return when(hazard.Repair.Helps(), string(verb.Fix))
	}
	return b
}

// shownRepair is the hazard that the key repairs, and the stable side's last size that was not 0.
// Only a watch knows that once the side has been emptied.
func shownRepair(r *model.Release) (code model.Code, replicas int) {
	hazard, _ := r.Repairable("")
	for _, sample := range slices.Backward(r.Samples) {
		if desired, _ := sample.Stable.Desired.Get(); desired > 0 {
			return hazard.Code, desired
		}
	}
	return hazard.Code, 0
}
