package ui

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

func delivered(r *model.Release) *model.Release {
	r.Origin = model.Origin{
		Tool: model.FluxKustomize, Object: model.Ref{Kind: model.KindKustomization, Namespace: "flux-system", Name: "shop"},
		Repository: "https://git.example/acme/fleet", Path: "./apps/shop", Commit: "4be1f09c7d2a83b5e6f1a0c9d8b7e6f5a4c3b2a1",
	}
	return r
}

func TestAnOriginTakesOneLine(t *testing.T) {
	r := delivered(waiting("search"))
	h := start(t, synced(r)).resize(80, 24).keys("enter").matches("release-origin")
	h.operator.plan.Facts = append(h.operator.plan.Facts, actions.Fact{Label: "Origin", Value: r.Origin.String()})
	h.keys("a").settle().matches("dialog-origin").resize(120, 40).sees("at 4be1f09, https://git.example/acme/fleet ./apps/shop")
}

func TestSPlansAgainWithTheDeliverySuspended(t *testing.T) {
	h := start(t, synced(delivered(rollout()))).resize(80, 24).keys("u").settle().sees("s suspend delivery")
	h.keys("r", "it leaks", "enter").settle().keys("s").settle().sees("s do not suspend")
	if got := h.operator.request; got.Verb != verb.Undo || !got.SuspendDelivery || got.Override.Reason != "it leaks" {
		t.Fatalf("planned %+v", got)
	}
	if got := h.keys("s").settle().operator.request; got.SuspendDelivery {
		t.Fatalf("planned %+v", got)
	}
	h.keys("Y").settle().lacks("suspend delivery")
}

func TestSIsOfferedOnlyWhereThereIsSomethingToSuspend(t *testing.T) {
	ofHelm := rollout()
	ofHelm.Origin.Tool = model.Helm
	for key, r := range map[string]*model.Release{"u": ofHelm, "p": harming(), "a": delivered(waiting("search"))} {
		h := start(t, synced(r)).resize(120, 40).keys(key).settle().lacks("suspend delivery")
		if got := h.keys("s").settle().operator.request; got.SuspendDelivery {
			t.Errorf("%s planned %+v", key, got)
		}
	}
}

func TestPResumesADeliveryThatAnUndoSuspended(t *testing.T) {
	r := delivered(idle("ledger"))
	r.Origin.Suspended, r.SuspendedDeliveries = true, []model.Ref{r.Origin.Object}
	h := start(t, synced(r)).resize(120, 40).keys("enter").sees("flux-system/shop (suspended)", "p resume")
	if got := h.keys("p").settle().operator.request; got.Verb != verb.Resume {
		t.Fatalf("planned %+v", got)
	}
}

func TestCAndDPlanAMigrationAgain(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	h := start(t, fleet()).resize(80, 24).keys("e", "enter").settle().sees("c gitops  d drain")
	h.keys("c", "~/fleet", "enter").settle().sees("c no gitops")
	h.keys("d", "-", "enter").sees("That is not a duration").keys("esc", "e", "enter").settle()
	h.keys("c", "~/fleet", "enter").settle().keys("d", "45s", "enter").settle()
	if got := h.operator.migration; !got.GitOps || got.Repo != filepath.Join(home, "fleet") || got.Drain == nil || *got.Drain != 45*time.Second {
		t.Fatalf("planned %+v", got)
	}
	if got := h.keys("c").settle().keys("d", "enter").settle().operator.migration; got.GitOps || got.Repo != "" || got.Drain != nil {
		t.Fatalf("planned %+v", got)
	}
}

func longDiff(name string) (diff []string) {
	for i := range 6 {
		diff = append(diff, fmt.Sprintf("@@ Deployment %s-%d", name, i), " spec:", "-  replicas: ...", "+  replicas: 2")
	}
	return diff
}

func TestWhatToCommitCanBeReadOnASmallScreen(t *testing.T) {
	const instruction = "commit now: remove Canary cart, and let Deployment cart run"
	h, committed := start(t, fleet()).resize(80, 24), make(chan struct{})
	h.operator.plan = actions.Plan{
		Verb: "Eject", Subject: "Canary shop/cart", Stages: []string{"Wait for Git to drop the Canary", "Remove the journal"},
		Outcome: "shop/cart is a plain Deployment. Commit the changes above.",
	}
	h.operator.apply = func(_ context.Context, report actions.Reporter) error {
		report(actions.Progress{Detail: instruction, Diff: longDiff("first")})
		<-committed
		report(actions.Progress{Detail: instruction, Done: true})
		report(actions.Progress{Stage: 1, Diff: longDiff("last")})
		report(actions.Progress{Stage: 1, Done: true})
		return nil
	}
	h.keys("e", "enter").settle().keys("Y").step().matches("dialog-commit")
	h.keys("G").sees(instruction, "first-5", "more above").lacks("first-0")
	close(committed)
	h.settle().matches("dialog-commit-last").keys("g").sees("last-0").lacks("first-").lacks("commit now")
}
