package ui

import (
	"math"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// quantity never rounds a small amount down to 0.
func quantity(amount model.Maybe[float64], unit float64, suffix string) text.Line {
	value, known := amount.Get()
	switch {
	case !known:
		return text.Caution.Line("?")
	case value > 0 && value < unit:
		return text.Plain.Line("<1" + suffix)
	default:
		return text.Plain.Linef("%.0f%s", value/unit, suffix)
	}
}

func cpu(u model.Usage) text.Line { return quantity(u.Millicores, 1, "m") }

func memory(u model.Usage) text.Line { return quantity(u.Bytes, 1<<20, "Mi") }

// podUsage is empty on a cluster with no metrics.
func (p releasePage) podUsage(pod *model.Pod) text.Line {
	usage := p.release.Polled.Usage
	return text.Spaced(cpu(usage.Value[pod.Ref]), memory(usage.Value[pod.Ref])).If(usage.State == model.Live)
}

// meanUsage compares the mean usage per pod of the two sides.
func (p releasePage) meanUsage() []text.Line {
	r, usage := p.release, p.release.Polled.Usage
	if usage.State != model.Live {
		return nil
	}
	stable, canary := usage.Value.Mean(r.Stable.Groups...), usage.Value.Mean(r.Canary.Groups...)
	side := func(role model.Role, groups []model.PodGroup, mean model.Usage) text.Line {
		return text.Join(text.Spaces(1), text.Plain.Line(string(role)), cpu(mean), memory(mean)).If(len(groups) > 0)
	}
	return text.WrapAfter(text.Faint.Line("Mean per pod  "), text.Dotted(
		side(model.RoleStable, r.Stable.Groups, stable), side(model.RoleCanary, r.Canary.Groups, canary),
		growth("CPU", stable.Millicores, canary.Millicores), growth("memory", stable.Bytes, canary.Bytes),
	), p.width)
}

// growth is the change in percent, or empty if that is under 10%.
func growth(name string, before, after model.Maybe[float64]) text.Line {
	const noise = 10
	old, _ := before.Get()
	next, known := after.Get()
	if !known || old <= 0 {
		return nil
	}
	change := (next - old) / old * 100
	return text.Bold.Linef("%s %+.0f%%", name, change).If(math.Abs(change) >= noise)
}
