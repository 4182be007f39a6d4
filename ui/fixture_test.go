package ui

import (
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

func now() time.Time { return time.Date(2026, 3, 2, 14, 4, 33, 0, time.UTC) }

func ago(seconds int) time.Time { return now().Add(-time.Duration(seconds) * time.Second) }

func ready(have, desired, needed int) model.Readiness {
	return model.Readiness{Ready: model.Known(have), Desired: model.Known(desired), Needed: model.Known(needed)}
}

func backend(name string, role model.Role, share float64, r model.Readiness, image string) model.Backend {
	b := model.Backend{Name: name, Object: model.Ref{Kind: model.KindService, Name: name}, Role: role, Share: model.Known(share), Readiness: r}
	have, _ := r.Ready.Get()
	desired, _ := r.Desired.Get()
	if desired == 0 {
		return b
	}
	group := model.PodGroup{
		Owner:  model.Ref{Kind: model.KindReplicaSet, Name: name + "-5b7f9"},
		Images: []string{image}, Readiness: r, PodsKnown: true,
	}
	for i := range desired {
		pod := &model.Pod{Ready: i < have}
		pod.Ref = group.Owner.Sibling(model.KindPod, fmt.Sprintf("%s-%03d", group.Owner.Name, i))
		if !pod.Ready {
			pod.Reason, pod.Detail, pod.Restarts = "CrashLoopBackOff", "back-off 40s restarting failed container", 3
		}
		group.Pods = append(group.Pods, pod)
	}
	b.Groups = []model.PodGroup{group}
	return b
}

// running is a release at the second of three steps.
func running(namespace, name string, stable, canary model.Readiness) *model.Release {
	before, after := "registry.example/"+name+":1.8.2", "registry.example/"+name+":1.9.0"
	r := &model.Release{
		Reported: model.Reported{Phase: "Progressing", Lifecycle: model.Running, Strategy: model.StrategyCanary, Provider: "traefik"},
		State:    model.StateProgressing, Summary: "analysing step 2 of 3",
		Template: model.Template{Digest: "9f2c41ab77"},
		Share:    model.Known(40.0), Step: 2,
		Stable: model.Side{Images: []string{before}, Readiness: stable},
		Canary: model.Side{Images: []string{after}, Readiness: canary},
		Steps: []model.Step{
			{Type: model.StepWeight, State: model.StepDone, Weight: model.Known(20.0)},
			{
				Type: model.StepWeight, State: model.StepCurrent, Weight: model.Known(40.0),
				Observation: model.Observation{Started: ago(52), Share: model.Known(40.0), Stable: stable, Canary: canary},
			},
			{Type: model.StepWeight, State: model.StepPending, Weight: model.Known(60.0)},
		},
		Routes: []model.Route{{
			Object: model.Ref{Kind: "TraefikService", Name: name}, Rule: "weighted",
			Backends: []model.Backend{
				backend(name+"-primary", model.RoleStable, 60, stable, before),
				backend(name+"-canary", model.RoleCanary, 40, canary, after),
			},
		}},
	}
	r.Ref = model.Ref{Kind: model.KindCanary, Namespace: namespace, Name: name}
	r.Stable.Workload, r.Stable.Groups = r.Sibling(model.KindDeployment, name+"-primary"), r.Routes[0].Backends[0].Groups
	r.Canary.Workload, r.Canary.Groups = r.Sibling(model.KindDeployment, name), r.Routes[0].Backends[1].Groups
	return r
}

func harming() *model.Release {
	r := running("shop", "cart", ready(4, 4, 3), ready(0, 0, 2))
	r.State, r.Summary, r.Since = model.StateHarming, "40% goes to cart-canary, which has no ready pods", ago(41)
	r.Hazards = []model.Hazard{{
		Code: model.EmptyBackend, Severity: model.Critical, Since: r.Since, Message: r.Summary, Brief: "40% goes to no ready pods",
		Cause:  "Deployment cart was scaled to 0 by kustomize-controller",
		Remedy: "Scale Deployment cart up and stop whatever resets its replicas, or roll the release back",
	}}
	r.Gates = []model.Gate{
		{Name: "sign-off", Type: model.GatePromotion, State: model.GateUnknown, URL: "https://cab.example/ok", Handler: model.HandlerForeign},
		{Name: "start", Type: model.GateRollout, State: model.GatePassed, Handler: model.HandlerLoadtester},
	}
	r.Checks = model.Checks{Failed: 1, Threshold: 5, LastFailure: "request-success-rate"}
	r.Changes = []model.Change{{
		At: ago(43), Object: r.Sibling(model.KindDeployment, "cart"),
		Field: model.FieldReplicas, Old: "2", New: "0", Writer: "kustomize-controller",
	}}
	r.Events = []*model.Event{
		{Last: ago(52), Message: "Advance cart.shop canary weight 40", Reporter: "flagger"},
		{Last: ago(22), Message: "Halt cart.shop advancement success rate 59.8% < 99%", Reporter: "flagger", Warning: true},
	}
	return r
}

func waiting(name string) *model.Release {
	r := running("shop", name, ready(6, 6, 4), ready(3, 3, 3))
	r.State, r.Summary, r.Since = model.StateWaiting, "waits for approval of more traffic", ago(720)
	r.Gates = []model.Gate{{
		Name: "go-ahead", Type: model.GateTrafficIncrease, State: model.GateClosed, Waiting: true, Since: r.Since,
		URL: "http://loadtester.test/gate/check", Handler: model.HandlerLoadtester,
	}}
	return r
}

// crashing has one canary pod of two in a crash loop.
func crashing() *model.Release { return running("shop", "web", ready(3, 3, 2), ready(1, 2, 2)) }

// rollout is an Argo Rollout at a timed pause, after an analysis and a blip.
func rollout() *model.Release {
	r := running("shop", "search", ready(3, 3, 2), ready(2, 2, 2))
	r.Kind, r.Phase, r.Summary, r.Step = model.KindRollout, "Paused", "pauses for 5m", 3
	r.Steps = []model.Step{
		{Type: model.StepWeight, State: model.StepDone, Weight: model.Known(40.0), Observation: r.Steps[1].Observation},
		{Type: model.StepAnalysis, State: model.StepDone, Label: "analysis success-rate"},
		{Type: model.StepPause, State: model.StepCurrent, Label: "pause 5m", Observation: r.Steps[1].Observation},
		{Type: model.StepHeaderRoute, State: model.StepPending, Label: "header route testers"},
	}
	r.Gates = []model.Gate{{
		Name: "step 3", Type: model.GatePause, Handler: model.HandlerController, State: model.GateClosed,
		Waiting: true, Since: ago(52), Until: ago(52 - 300),
	}}
	r.Analyses = []*model.Analysis{{
		Meta: model.Meta{Ref: r.Sibling("AnalysisRun", "search-3-1")}, Purpose: "step 2", Phase: "Successful",
		Metrics: []model.Metric{{Name: "success-rate", Phase: "Successful", Measured: 3, Failed: 1, Measurements: []model.Measurement{
			{Phase: "Successful", Value: "0.99"}, {Phase: "Failed", Value: "0.71"}, {Phase: "Successful", Value: "1"},
		}}},
	}}
	for i, group := range r.PodGroups() {
		r.ReplicaSets = append(r.ReplicaSets, &model.Workload{
			Meta: model.Meta{Ref: group.Owner, Created: ago(600 + 9000*i)}, Revision: 3 - i,
			Template: model.Template{Images: group.Images}, Ready: group.Ready, Desired: group.Desired,
		})
	}
	sample := func(at time.Time, share float64, canary model.Readiness) model.Sample {
		return model.Sample{At: at, Share: model.Known(share), Stable: r.Stable.Readiness, Canary: canary}
	}
	r.Samples = []model.Sample{
		sample(ago(600), 0, ready(0, 2, 0)), sample(ago(500), 20, ready(1, 2, 1)), {At: ago(400)}, sample(ago(340), 40, ready(2, 2, 2)),
		sample(ago(125), 40, ready(0, 2, 2)), sample(ago(125).Add(200*time.Millisecond), 40, ready(2, 2, 2)),
	}
	return r
}

// warned has a warning on a release that waits, and a hazard that belongs to no release.
func warned() *model.Snapshot {
	r := waiting("search")
	r.Hazards = []model.Hazard{{Severity: model.Warning, Message: "two writers fight over the replicas of Deployment search"}}
	s := synced(r, idle("ledger"))
	s.Hazards = []model.Hazard{{
		Code: model.EmptyBackend, Severity: model.Critical, Object: r.Sibling(model.KindService, "old"),
		Message: "Service old selects no pods", Remedy: "Restore its selector",
	}}
	return s
}

func idle(name string) *model.Release {
	r := running("pay", name, ready(8, 8, 8), ready(0, 0, 0))
	r.Phase, r.Lifecycle, r.State, r.Summary = "Succeeded", model.Succeeded, model.StateIdle, "promoted"
	r.Share, r.Step = model.Known(0.0), 0
	return r
}

// unreadable is a release of which only the controller's status is known.
func unreadable(summary string, gap model.Gap) *model.Release {
	r := running("shop", "cart", model.Readiness{}, model.Readiness{})
	r.State, r.Summary, r.Unknown = model.StateUnknown, summary, []model.Gap{gap}
	r.Share, r.Steps[1].Share = model.Percent{}, model.Percent{}
	return r
}

// huge has 100 steps and 500 pods, and is harming at step 57.
func huge() *model.Release {
	r, large := harming(), running("shop", "cart", ready(300, 300, 180), ready(0, 200, 120))
	r.Routes, r.Step, r.Steps = large.Routes, 57, nil
	for i := 1; i <= 100; i++ {
		step := large.Steps[2]
		switch {
		case i < r.Step:
			step = large.Steps[0]
		case i == r.Step:
			step = large.Steps[1]
		}
		step.Weight = model.Known(float64(i))
		r.Steps = append(r.Steps, step)
	}
	return r
}

// withText puts text in every field whose content comes from the cluster.
func withText(text string) *model.Release {
	r := running("shop", text, ready(4, 4, 3), ready(0, 1, 2))
	r.State, r.Phase, r.Provider, r.Summary, r.ShareOf = model.StateHarming, text, text, text, text
	r.Hazards = []model.Hazard{{Severity: model.Critical, Message: text, Cause: text, Remedy: text}}
	r.Unknown = []model.Gap{{Detail: text}}
	r.Gates = []model.Gate{{Name: text, Type: model.GateRollout, State: model.GateClosed, URL: text, Waiting: true}}
	r.Steps[1].Label, r.Routes[0].Match = text, text
	r.Routes[0].Backends[1].Groups[0].Pods[0].Reason = text
	r.Events = []*model.Event{{Last: ago(5), Message: text, Reporter: text}}
	return r
}

func synced(releases ...*model.Release) *model.Snapshot {
	return &model.Snapshot{At: now(), Sources: 8, Releases: releases}
}

func fleet() *model.Snapshot {
	return synced(harming(), waiting("search"), running("shop", "web", ready(3, 3, 2), ready(1, 2, 2)), idle("ledger"))
}

func thousand() *model.Snapshot {
	s := synced()
	for i := range 1000 {
		s.Releases = append(s.Releases, idle(fmt.Sprintf("app-%04d", i)))
	}
	return s
}

func stale() *model.Snapshot {
	gap := model.Gap{Source: "canaries.flagger.app", Cause: model.CauseStale, Detail: "connection refused"}
	s := synced(waiting("search"), unreadable("cannot tell: the data is stale", gap), idle("ledger"))
	s.StaleSince, s.Unknown, s.Unlisted = ago(95), []model.Gap{gap}, true
	return s
}

func forbidden() *model.Snapshot {
	gap := model.Gap{Source: "endpointslices.discovery.k8s.io", Cause: model.CauseForbidden, Detail: "may not list endpointslices in shop"}
	s := synced(unreadable("cannot tell: "+gap.Detail, gap))
	s.Unknown = []model.Gap{gap}
	return s
}

func approval() actions.Plan {
	return actions.Plan{
		Verb: "Approve", Subject: "Canary shop/search", Context: "prod-eu",
		Facts:    []actions.Fact{{Label: "Image", Value: "search:1.8.2 → search:1.9.0"}, {Label: "Revision", Value: "9f2c41ab"}},
		Stages:   []string{"Open the gate", "See the Canary move on", "Close the gate"},
		Findings: []actions.Finding{{Name: "shared-gate", Message: "Opening it also releases sign-off"}},
		Outcome:  "shop/search has moved on, and its gate is closed.",
	}
}

func refusal() actions.Plan {
	plan := approval()
	plan.Findings = append(plan.Findings, actions.Finding{
		Severity: actions.Unsafe, Name: "too-few-pods",
		Message: "the canary side has 0 ready, 2 needed", Fix: "Get the pods of Deployment search ready",
	})
	return plan
}
