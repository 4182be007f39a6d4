package model

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Check is one metric by which a controller judges a run.
type Check struct {
	Name  string         `json:"name,omitempty"`
	Value Maybe[float64] `json:"value,omitzero"`
	// Why says why there is no value.
	Why string `json:"why,omitempty"`
	Limit
}

// Limit is the values that pass a check.
type Limit struct {
	Min Maybe[float64] `json:"min,omitzero"`
	Max Maybe[float64] `json:"max,omitzero"`
	// Strict is set if a value at the limit fails.
	Strict bool `json:"strict,omitempty"`
	// Condition is the controller's own expression, if it has one.
	Condition string `json:"condition,omitempty"`
}

// Number has four significant digits, and is "?" if unknown.
func Number(m Maybe[float64]) string {
	if !m.known {
		return "?"
	}
	return digits(m.value, 4)
}

func digits(value float64, significant int) string {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', significant, 64), 64)
	return strconv.FormatFloat(short, 'f', -1, 64)
}

// Text is as in "≥ 99", or "" if there is no limit.
func (l Limit) Text() string {
	switch {
	case l.Min.known && l.Max.known:
		return Number(l.Min) + " to " + Number(l.Max)
	case l.Min.known && l.Strict:
		return "above " + Number(l.Min)
	case l.Max.known && l.Strict:
		return "below " + Number(l.Max)
	case l.Min.known:
		return "≥ " + Number(l.Min)
	case l.Max.known:
		return "≤ " + Number(l.Max)
	default:
		return l.Condition
	}
}

// Margin is how far inside its limit the value is, and negative outside it.
func (c Check) Margin() Maybe[float64] {
	if !c.Value.known || !c.Min.known && !c.Max.known {
		return Maybe[float64]{}
	}
	margin := math.Inf(1)
	if c.Min.known {
		margin = c.Value.value - c.Min.value
	}
	if c.Max.known {
		margin = min(margin, c.Max.value-c.Value.value)
	}
	return Known(margin)
}

// Fails reports whether the value is known to be outside its limit.
func (c Check) Fails() bool { return c.Margin().value < 0 || c.Strict && c.Margin().IsKnownZero() }

// Nearness is as in "0.4 to spare" or "18.6 outside", or else why there is no value.
func (c Check) Nearness() string {
	switch margin := c.Margin(); {
	case !margin.known:
		return c.Why
	case c.Fails():
		return digits(math.Abs(margin.value), 3) + " outside"
	default:
		return digits(margin.value, 3) + " to spare"
	}
}

// Text is the check in a line.
func (c Check) Text() string {
	parts := slices.DeleteFunc([]string{c.Limit.Text(), c.Nearness()}, func(part string) bool { return part == "" })
	return strings.TrimSuffix(fmt.Sprintf("%s %s (%s)", c.Name, Number(c.Value), strings.Join(parts, ", ")), " ()")
}

// MetricChecks lists the controller's checks: a Canary's metrics, or the latest measurement of each of a Rollout's.
func (r *Release) MetricChecks() []Check {
	checks := slices.Clone(r.Traffic.Checks)
	for _, analysis := range r.Analyses {
		for _, metric := range analysis.Metrics {
			if len(metric.Measurements) == 0 {
				continue
			}
			check := Check{Name: metric.Label(), Limit: metric.Limit, Why: metric.Message}
			text := strings.Trim(metric.Measurements[len(metric.Measurements)-1].Value, `[]"`)
			if value, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
				check.Value, check.Why = Known(value), ""
			} else if check.Why == "" {
				check.Why = "it measured " + text
			}
			checks = append(slices.DeleteFunc(checks, func(c Check) bool { return c.Name == check.Name }), check)
		}
	}
	return checks
}

// FailedChecks is as in "3 of 5 checks failed", or "" if none has.
func (r *Release) FailedChecks() string {
	if r.Checks.Failed > 0 {
		return fmt.Sprintf("%d of %d checks failed", r.Checks.Failed, r.Checks.Threshold)
	}
	failed, measured := 0, 0
	for _, analysis := range r.Analyses {
		for _, metric := range analysis.Metrics {
			if !metric.DryRun {
				failed, measured = failed+metric.Failed, measured+metric.Measured
			}
		}
	}
	if failed == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d measurements failed", failed, measured)
}
