package ui

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const (
	routeBarCells = 10
	maxDots       = 10
	maxEntries    = 2
	// maxUnreadyPods is how many of a group are listed by name. The rest are counted by reason.
	maxUnreadyPods = 3
)

// branch is one line of a route's tree: a backend with its first group of pods,
// or a later group of that backend.
type branch struct {
	backend model.Backend
	// group is zero for a backend with no pods.
	group model.PodGroup
	// later is set past a backend's first line, and last on the route's last backend.
	later, last bool
}

// routes draws entry → route → backend → ReplicaSet → pods.
func (p releasePage) routes() []text.Line {
	if len(p.release.Routes) == 0 {
		return []text.Line{text.Faint.Line("No route is known.")}
	}
	var lines []text.Line
	for i, route := range slices.Concat(p.release.Routes, p.release.Bypasses) {
		lines = append(lines, p.routeHeading(route, route.ReplacesSplit || i >= len(p.release.Routes))...)
		branches := branchesOf(route)
		if len(branches) == 0 {
			lines = append(lines, text.Concat(text.Faint.Line("└─ "), text.Caution.Line("no backends")))
		}
		_, rows := text.Table(routeColumns(p.width), branches, p.width)
		for i, b := range branches {
			lines = slices.Concat(lines, p.withShortfall(rows[i], b), p.backendTraffic(b), p.pods(b))
		}
	}
	lines = append(lines, p.preview()...)
	for _, gap := range p.release.NotChecked {
		lines = append(lines, text.Faint.Line("Not checked: "+gap.String()).Wrap(p.width)...)
	}
	return lines
}

// preview draws a blue/green release's preview Service as a route of its own.
func (p releasePage) preview() []text.Line {
	preview := p.release.Preview
	if preview == nil {
		return nil
	}
	lines := text.Dotted(text.Bold.Line(preview.Object.String()), text.Faint.Line("preview")).Wrap(p.width)
	branches := branchesOf(model.Route{Backends: []model.Backend{*preview}})
	_, rows := text.Table(routeColumns(p.width), branches, p.width)
	for i, b := range branches {
		lines = append(append(lines, rows[i]), p.pods(b)...)
	}
	return lines
}

// routeHeading has a line for each entry, and the last of them ends in the route's own object.
func (p releasePage) routeHeading(route model.Route, around bool) (lines []text.Line) {
	arrow, entries, match := text.Faint.Line(" → "), route.Entries, route.Match
	if extra := len(entries) - maxEntries; extra > 1 && !p.expanded {
		lines, entries = append(lines, text.Faint.Linef("%d more entries (x lists them)", extra)), entries[:maxEntries]
	}
	var lead text.Line
	for _, entry := range entries {
		if lead != nil {
			lines = append(lines, lead.Fit(p.width))
		}
		lead = text.Concat(text.Plain.Line(entry.Address()).Shrinkable(), arrow, text.Concat(text.Plain.Line(entry.Object.String()), arrow).If(entry.Object != route.Object))
		match = when(entry.Match != match, match)
	}
	return append(lines, text.Concat(lead, text.Dotted(
		text.Bold.Line(route.Object.String()), text.Faint.Line(route.Rule), text.Plain.Line(match),
		text.Caution.Line("around the split").If(around), text.Caution.Line(route.Unreached),
	)).Wrap(p.width)...)
}

func branchesOf(route model.Route) []branch {
	var branches []branch
	for i, backend := range route.Backends {
		b := branch{backend: backend, last: i == len(route.Backends)-1}
		if len(backend.Groups) == 0 {
			branches = append(branches, b)
		}
		for g, group := range backend.Groups {
			b.group, b.later = group, g > 0
			branches = append(branches, b)
		}
	}
	return branches
}

func (b branch) hasPods() bool { return len(b.backend.Groups) > 0 }

func routeColumns(width int) []text.Column[branch] {
	return []text.Column[branch]{
		{Cell: branch.share},
		{Drop: 3, Cell: func(b branch) text.Line {
			return shareBar(backendTone(b.backend), b.backend.Share, routeBarCells).If(!b.later)
		}},
		{Max: width / 3, Cell: func(b branch) text.Line { return backendName(b.backend).If(!b.later) }},
		{Right: true, Cell: func(b branch) text.Line { return readiness(b.backend.Readiness).If(!b.later) }},
		{Max: width * 2 / 5, Cell: branch.owner},
		{Drop: 1, Cell: func(b branch) text.Line { return podDots(b.group).If(b.hasPods()) }},
		{Drop: 4, Cell: func(b branch) text.Line { return imageNames(b.group.Images) }},
		{Cell: func(branch) text.Line { return nil }},
	}
}

// stem continues the tree past a branch.
func (b branch) stem() text.Line {
	if b.last {
		return text.Spaces(1)
	}
	return text.Faint.Line("│")
}

func (b branch) share() text.Line {
	if b.later {
		return b.stem()
	}
	fork := "├─ "
	if b.last {
		fork = "└─ "
	}
	share := percent(backendTone(b.backend), b.backend.Share)
	return text.Concat(text.Faint.Line(fork), text.Spaces(len("100%")-share.Width()), share)
}

func (b branch) owner() text.Line {
	arrow := text.Faint.Line("→ ")
	switch {
	case b.backend.Problem != "" && !b.later:
		return text.Bad.Line(b.backend.Problem)
	case !b.hasPods() && b.backend.Ready.IsKnownZero():
		return text.Concat(arrow, (backendTone(b.backend) &^ text.Bold).Line("no pods"))
	case !b.hasPods():
		return text.Concat(arrow, text.Caution.Line("?"))
	case b.group.Owner.Kind == model.KindReplicaSet:
		return text.Concat(arrow, text.Plain.Line("rs/"+b.group.Owner.Name))
	default:
		return text.Concat(arrow, text.Plain.Line(b.group.Owner.String()))
	}
}

// withShortfall adds a note to a row whose denominator is the pods needed, and not
// those desired: beside it, or below it on a narrow screen.
func (p releasePage) withShortfall(row text.Line, b branch) []text.Line {
	r := b.backend.Readiness
	if b.later || !r.Desired.IsKnown() || r.Wanted().Equal(r.Desired) {
		return []text.Line{row}
	}
	note := text.Plain.Linef("%s desired, %s needed", r.Desired, r.Needed)
	if beside := text.Concat(row, note); beside.Width() <= p.width {
		return []text.Line{beside}
	}
	return []text.Line{row, text.Concat(b.stem(), text.Spaces(4), note, text.Plain.Line(" for this share")).Fit(p.width)}
}

func backendTone(b model.Backend) text.Tone {
	switch {
	case b.Share.IsKnownZero():
		return text.Faint
	case b.Share.IsPositive() && b.Ready.IsKnownZero():
		return text.Bad | text.Bold
	case b.Role == model.RoleCanary:
		return text.Accent
	default:
		return text.Plain
	}
}

func backendName(b model.Backend) text.Line {
	return text.Concat(text.Plain.Line(b.Name).Shrinkable(), text.Faint.Line(" mirror").If(b.Mirror), text.Faint.Linef(" (weight %s%%)", b.Weight).If(b.Weight.IsKnown()))
}

func imageNames(images []string) text.Line {
	names := make([]string, len(images))
	for i, image := range images {
		names[i] = path.Base(image)
	}
	return text.Faint.Line(strings.Join(names, ", "))
}

// podDots is a dot for each pod, or their counts where there are many.
func podDots(g model.PodGroup) text.Line {
	if !g.PodsKnown {
		return text.Concat(readiness(g.Readiness), text.Caution.Line(" pods ?"))
	}
	var counts [len(podSymbols)]int
	for _, pod := range g.Pods {
		counts[healthOf(pod)]++
	}
	// A desired pod that does not exist yet counts as not ready.
	desired, _ := g.Desired.Get()
	counts[podUnready] = max(counts[podUnready], desired-counts[podReady])
	many := counts[podReady]+counts[podUnready]+counts[podTerminating] > maxDots

	var all text.Line
	for _, health := range []podHealth{podReady, podUnready, podTerminating} {
		dot, count := podSymbols[health], counts[health]
		if many {
			all = text.Join(text.Spaces(1), all, dot.tone.Linef("%s×%d", dot.glyph, count).If(count > 0))
		} else {
			all = text.Concat(all, dot.tone.Line(strings.Repeat(dot.glyph, count)))
		}
	}
	return all
}

// pods lists the pods that are not ready, or all of them on an expanded page.
func (p releasePage) pods(b branch) []text.Line {
	indent := text.Concat(b.stem(), text.Spaces(4))
	var lines, healthy []text.Line
	unnamed := map[string]int{}
	named := 0
	for _, pod := range b.group.Pods {
		switch {
		case !pod.IsUnready():
			if p.expanded {
				healthy = append(healthy, text.Concat(indent, p.podLine(pod)).Fit(p.width))
			}
		case p.expanded, named == 0:
			named++
			for _, l := range p.podLine(pod).Wrap(p.width - indent.Width()) {
				lines = append(lines, text.Concat(indent, l))
			}
		case named < maxUnreadyPods:
			named++
			lines = append(lines, text.Concat(indent, p.podLine(pod)).Fit(p.width))
		default:
			unnamed[pod.Reason]++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(unnamed)) {
		more := text.Spaced(text.Concat(text.Bad.Line("○ "), text.Plain.Linef("%d more", unnamed[reason])), text.Bad.Line(reason), text.Faint.Line("(x lists them)"))
		lines = append(lines, text.Concat(indent, more).Fit(p.width))
	}
	return append(lines, healthy...)
}

func (p releasePage) podLine(pod *model.Pod) text.Line {
	name := text.Concat(podDot(pod), text.Plain.Line(pod.Name))
	if !pod.IsUnready() {
		return text.Spaced(name, podCondition(pod), p.podUsage(pod))
	}
	return text.Spaced(name, podCondition(pod), text.Faint.Line(pod.Detail))
}

// podHealth is ordered by how much a pod needs attention.
type podHealth int

const (
	podTerminating podHealth = iota
	podReady
	podUnready
)

var podSymbols = [...]symbol{podTerminating: {text.Faint, "◌"}, podReady: {text.Good, "●"}, podUnready: {text.Bad, "○"}}

func healthOf(pod *model.Pod) podHealth {
	switch {
	case pod.Deleting:
		return podTerminating
	case pod.Ready:
		return podReady
	default:
		return podUnready
	}
}

func podDot(pod *model.Pod) text.Line { return podSymbols[healthOf(pod)].mark() }

func podCondition(pod *model.Pod) text.Line {
	condition := text.Bad.Line(pod.Reason)
	switch {
	case pod.Deleting:
		condition = text.Faint.Line("terminating")
	case pod.Ready:
		condition = text.Faint.Line("ready")
	}
	return text.Spaced(condition, text.Caution.Linef("restarts: %d", pod.Restarts).If(pod.Restarts > 0))
}

// whyNotReady is a pod's reason, restarts and latest message.
func whyNotReady(pod *model.Pod) text.Line {
	return text.Spaced(text.Concat(podDot(pod), podCondition(pod)), text.Plain.Line(pod.Detail))
}
