package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

func traffic(share, errors, p99 float64) model.Traffic {
	return model.Traffic{Rate: model.Known(2 * share), Share: model.Known(share), Errors: model.Known(errors), P50: model.Known(24.0), P99: model.Known(p99)}
}

// withTraffic gives a running release a healthy first step that nobody watched, and a canary's figures for the second.
func withTraffic(r *model.Release, errors, p99 float64) *model.Release {
	first := model.Sides{Stable: traffic(80.2, 0.1, 80), Canary: traffic(19.8, 0.2, 84)}
	second := model.Sides{Stable: traffic(59.7, 0.1, 81), Canary: traffic(40.3, errors, p99)}
	cells := func(s model.Sides) []model.ChartCell {
		return slices.Repeat([]model.ChartCell{{Share: s.Canary.Share, Stable: s.Stable.Errors, Canary: s.Canary.Errors}}, 12)
	}
	r.Steps[0].Started, r.Steps[0].Share, r.Steps[0].StableAtLeast, r.Steps[0].CanaryAtLeast = ago(1800), model.Known(20.0), 6, 3
	r.Steps[1].Started = ago(900)
	r.Traffic = model.Measured{
		Sides: second, Steps: []model.Sides{first, second, {}}, Chart: append(cells(first), cells(second)...), Since: ago(1800), Until: now(),
		Backends: []model.BackendTraffic{{Name: r.Name + "-primary", Traffic: second.Stable}, {Name: r.Name + "-canary", Traffic: second.Canary}},
		Checks: []model.Check{
			{Name: "request-success-rate", Value: model.Known(100 - errors), Limit: model.Limit{Min: model.Known(99.0)}},
			{Name: "request-duration", Value: model.Known(p99), Limit: model.Limit{Max: model.Known(500.0)}},
		},
	}
	return r
}

// failing waits at a gate with every pod ready, and fails one request in five.
func failing() *model.Release {
	r := withTraffic(waiting("orders"), 19.6, 310)
	r.State, r.Summary, r.Since = model.StateHarming, "orders-canary fails 19.6% of requests; orders-primary fails 0.1%", ago(120)
	r.Hazards = []model.Hazard{{
		Code: model.FailingBackend, Severity: model.Critical, Role: model.RoleCanary, Since: r.Since,
		Message: r.Summary, Brief: "canary fails 19.6% of requests",
		Cause:  "948 of its last 4836 requests failed, with 3/3 pods ready",
		Remedy: "Run `signalbox abort orders -n shop`, and read the canary's log",
	}}
	r.Checks = model.Checks{Failed: 3, Threshold: 5, LastFailure: "success rate 80.40% < 99%"}
	return r
}

func measuredFleet() *model.Snapshot {
	doubtful := withTraffic(waiting("search"), 0.4, 92)
	doubtful.Since, doubtful.Checks = ago(300), model.Checks{Failed: 1, Threshold: 5}
	doubtful.Summary = doubtful.FailedChecks() + "; " + doubtful.Summary
	return synced(failing(), doubtful, withTraffic(running("shop", "web", ready(6, 6, 4), ready(3, 3, 3)), 0.1, 83), idle("ledger"))
}

func failingRefusal() actions.Plan {
	r := failing()
	return actions.Plan{
		Verb: "Approve", Subject: "Canary shop/orders", Context: "prod-eu",
		Facts: []actions.Fact{
			{Label: "Image", Value: r.ImageChange()},
			{Label: "Revision", Value: r.Revision()},
			{Label: "Changes", Value: "env DB_POOL_SIZE added"},
			{Label: "Cause", Value: "share one database pool"},
			{Label: "Gate", Value: "go-ahead (confirm-traffic-increase)"},
			{Label: "Effect", Value: "the canary goes from 40% to 60%"},
			{Label: "Ready", Value: "stable 6/6, canary 3/3"},
			{Label: "Traffic", Value: r.Traffic.Summary()},
			{Label: "Checks", Value: r.FailedChecks() + "; " + r.Traffic.Checks[0].Text() + "; " + r.Traffic.Checks[1].Text()},
		},
		Findings: []actions.Finding{{
			Severity: actions.Unsafe, Name: string(model.FailingBackend), Overridable: true,
			Message: r.Summary, Fix: "Abort it, or override with --force --reason TEXT",
		}},
	}
}
