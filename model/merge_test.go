package model_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/model"
)

func TestAMergeHasEveryReleaseInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var parts []model.Part
		var want []*model.Release
		for _, context := range []string{"eu", "us", "ap"} {
			snapshot := &model.Snapshot{Sources: 1}
			for _, name := range rapid.SliceOfDistinct(rapid.StringMatching("[a-e]"), rapid.ID).Draw(t, "names") {
				r := &model.Release{Context: context, State: rapid.SampledFrom([]model.State{model.StateHarming, model.StateWaiting, model.StateIdle}).Draw(t, "state")}
				r.Name = name
				snapshot.Releases, want = append(snapshot.Releases, r), append(want, r)
			}
			model.SortByUrgency(snapshot.Releases)
			parts = append(parts, model.Part{Context: context, Snapshot: snapshot, Listed: true})
		}
		model.SortByUrgency(want)
		if got := model.Merge(parts); !slices.Equal(got.Releases, want) || got.Unlisted || !got.IsListed() {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestOneClusterHoldsUpNoOther(t *testing.T) {
	since := time.Unix(100, 0)
	live := model.Part{Context: "eu", Snapshot: &model.Snapshot{Sources: 5}, Listed: true}
	stale := model.Part{Context: "us", Snapshot: &model.Snapshot{Sources: 5, StaleSince: since, Unknown: []model.Gap{{Cause: model.CauseStale}}}, Listed: true}
	slow := model.Part{Context: "ap", Snapshot: &model.Snapshot{Sources: 5, Pending: 1}}

	merged := model.Merge([]model.Part{live, stale, slow})
	equal(t, "clusters", merged.Clusters, []model.Cluster{{Context: "eu"}, {Context: "us", Fault: model.CauseStale, StaleSince: since}, {Context: "ap", Fault: model.CauseSyncing}})
	equal(t, "synced, listed, unlisted", []bool{merged.Synced(), merged.IsListed(), merged.Unlisted}, []bool{true, false, true})
	equal(t, "why", merged.WhyUnlisted.String(), "in ap, its objects have not all been listed yet")
	equal(t, "stale: all, eu, us", []time.Time{merged.StaleSince, merged.StaleSinceIn("eu"), merged.StaleSinceIn("us")}, []time.Time{{}, {}, since})
	equal(t, "with none listed", model.Merge([]model.Part{slow, {Context: "eu"}}).Synced(), false)
	equal(t, "with all stale", model.Merge([]model.Part{stale, stale}).StaleSince, since)
}
