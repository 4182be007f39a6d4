package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// printRelease is `get RELEASE`.
func printRelease(out io.Writer, r *model.Release, now time.Time) {
	facts := [][]string{
		{r.Kind.Short() + ":", r.Path()},
		{"State:", fmt.Sprintf("%s: %s", r.State, r.Summary)},
		{"Phase:", cmp.Or(r.Phase, "none yet")},
		{"Strategy:", fmt.Sprintf("%s, by %s", r.Strategy, cmp.Or(r.Provider, "an unknown router"))},
		{"Image:", cmp.Or(r.ImageChange(), "?")},
		{"Revision:", cmp.Or(r.Revision(), "?")},
	}
	if r.Origin.Tool != "" {
		facts = append(facts, []string{"Origin:", r.Origin.String()})
	}
	table(out, facts)
	if r.Traffic.Why != "" {
		line(out, "Not measured: %s.", r.Traffic.Why)
	}
	if len(r.Hazards)+len(r.Unknown)+len(r.NotChecked) > 0 {
		line(out, "")
		printFindings(out, r, now)
		printNotChecked(out, r)
	}
	stepHeader := []string{"STEP", "TYPE", "STATE", "PLAN", "ROUTER", "STABLE", "CANARY"}
	if len(r.Traffic.Steps) > 0 {
		stepHeader = append(stepHeader, "MEASURED", "ERRORS S/C", "P99 S/C")
	}
	section(out, stepHeader, stepRows(r))
	section(out, []string{"ENTRY", "TAKES", "LEADS TO"}, entryRows(r))
	section(out, []string{"ROUTE", "MATCH", "BACKEND", "ROLE", "SHARE", "READY"}, routeRows(r.Routes))
	section(out, []string{"BESIDE THE SPLIT", "MATCH", "BACKEND", "ROLE", "SHARE", "READY"}, routeRows(r.Bypasses))
	if p := r.Preview; p != nil {
		section(out, []string{"PREVIEW", "ROLE", "READY"}, [][]string{{p.Object.String(), string(p.Role), strings.TrimSpace(p.Fraction() + " " + p.Problem)}})
	}
	section(out, []string{"TRAFFIC", "REQ/S", "SHARE", "ERRORS", "P50", "P99"}, trafficRows(r.Traffic))
	section(out, []string{"CHECK", "NOW", "LIMIT"}, each(r.MetricChecks(), func(c model.Check) []string {
		return []string{c.Name, model.Number(c.Value), c.Limit.Text(), c.Nearness()}
	}))
	section(out, []string{"GATE", "TYPE", "STATE", "URL"}, each(r.Gates, gateRow))
	section(out, []string{"ANALYSIS", "FOR", "PHASE", "RESULT"}, analysisRows(r))
}

func section(out io.Writer, header []string, rows [][]string) {
	if len(rows) > 0 {
		line(out, "")
		table(out, append([][]string{header}, rows...))
	}
}

func stepRows(r *model.Release) [][]string {
	rows := make([][]string, len(r.Steps))
	for i, step := range r.Steps {
		rows[i] = []string{strconv.Itoa(i + 1), cmp.Or(step.Label, string(step.Type)), string(step.State), "-", "", "", ""}
		if step.Weight.IsKnown() {
			rows[i][3] = share(step.Weight)
		}
		if step.State != model.StepPending {
			copy(rows[i][4:], []string{share(step.Share), pastFraction(step.Stable, step.StableAtLeast), pastFraction(step.Canary, step.CanaryAtLeast)})
		}
		if sides := r.Traffic.Step(i); sides != (model.Sides{}) {
			stable, canary := sides.Stable, sides.Canary
			rows[i] = append(rows[i], share(canary.Share), share(stable.Errors)+" "+share(canary.Errors), model.Milliseconds(stable.P99)+" "+model.Milliseconds(canary.P99))
		} else if len(r.Traffic.Steps) > 0 {
			rows[i] = append(rows[i], "", "", "")
		}
	}
	return rows
}

func pastFraction(r model.Readiness, atLeast int) string {
	if atLeast > 0 {
		return ">=" + strconv.Itoa(atLeast)
	}
	return r.Fraction()
}

func trafficRows(measured model.Measured) [][]string {
	if measured.Why != "" {
		return nil
	}
	return each(measured.Backends, func(b model.BackendTraffic) []string {
		return []string{b.Name, b.Rate.String(), share(b.Share), share(b.Errors), model.Milliseconds(b.P50), model.Milliseconds(b.P99), b.Why}
	})
}

func entryRows(r *model.Release) (rows [][]string) {
	for _, route := range slices.Concat(r.Routes, r.Bypasses) {
		for _, entry := range route.Entries {
			rows = append(rows, []string{entry.Object.String(), entry.Address(), route.Object.String() + " " + route.Rule})
		}
	}
	return rows
}

func routeRows(routes []model.Route) [][]string {
	var rows [][]string
	for _, route := range routes {
		name, match := route.Object.String()+" "+route.Rule, cmp.Or(route.Match, "all")
		for _, backend := range route.Backends {
			rows = append(rows, []string{name, match, backend.Name, string(backend.Role), backendShare(backend), backend.Fraction()})
			name, match = "", ""
		}
	}
	return rows
}

func backendShare(b model.Backend) string {
	text := share(b.Share)
	if b.Mirror {
		text += " mirrored"
	}
	if b.Weight.IsKnown() {
		text += " (weight " + share(b.Weight) + ")"
	}
	return text
}

func gateRow(gate model.Gate) []string {
	state, url := string(gate.State), gate.URL
	if gate.Waiting {
		state += ", waiting"
	}
	if gate.Handler == model.HandlerForeign {
		url += " (signalbox cannot operate it)"
	}
	return []string{gate.Name, string(gate.Type), state, url}
}

func analysisRows(r *model.Release) [][]string {
	var rows [][]string
	for _, analysis := range r.Analyses {
		rows = append(rows, []string{analysis.String(), analysis.Purpose, analysis.Phase, analysis.Message})
		for _, metric := range analysis.Metrics {
			values := each(metric.Measurements, func(m model.Measurement) string { return m.Value })
			rows = append(rows, []string{"  " + metric.Label(), "", metric.Phase, cmp.Or(strings.Join(values, ", "), metric.Message)})
		}
	}
	return rows
}
