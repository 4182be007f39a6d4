package ui

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

const (
	routeBarCells = 10
	maxDots       = 10
	// maxUnreadyPods of a group are named; more are counted by their reason.
	maxUnreadyPods = 3
)

// branch is one line of a route's tree: a backend with its first group of pods,
// or a later group of that backend.
type branch struct {
	backend model.Backend
	// group is nil for a backend with no pods.
	group *model.PodGroup
	// later is set past a backend's first line, and last on the route's last backend.
	later, last bool
}

// routes draws route → backend → ReplicaSet → pods.
func (p releasePage) routes() []line {
	if len(p.release.Routes) == 0 {
		return []line{faint.text("No route is known.")}
	}
	var lines []line
	for _, route := range p.release.Routes {
		lines = append(lines, dotted(bold.text(route.Object.String()), faint.text(route.Rule), plain.text(route.Match)).wrap(p.width)...)
		branches := branchesOf(route)
		if len(branches) == 0 {
			lines = append(lines, concat(faint.text("└─ "), caution.text("no backends")))
		}
		_, rows := tabulate(routeColumns(p.width), branches, p.width)
		for i, b := range branches {
			lines = slices.Concat(lines, p.withShortfall(rows[i], b), p.pods(b))
		}
	}
	return lines
}

func branchesOf(route model.Route) []branch {
	var branches []branch
	for i, backend := range route.Backends {
		b := branch{backend: backend, last: i == len(route.Backends)-1}
		if len(backend.Groups) == 0 {
			branches = append(branches, b)
		}
		for g := range backend.Groups {
			b.group, b.later = &backend.Groups[g], g > 0
			branches = append(branches, b)
		}
	}
	return branches
}

func routeColumns(width int) []column[branch] {
	ofBackend := func(cell func(model.Backend) line) func(branch) line {
		return func(b branch) line {
			if b.later {
				return nil
			}
			return cell(b.backend)
		}
	}
	ofGroup := func(cell func(*model.PodGroup) line) func(branch) line {
		return func(b branch) line {
			if b.group == nil {
				return nil
			}
			return cell(b.group)
		}
	}
	return []column[branch]{
		{cell: branch.share},
		{drop: 3, cell: ofBackend(func(b model.Backend) line { return shareBar(backendTone(b), b.Share, routeBarCells) })},
		{max: width / 3, cell: ofBackend(backendName)},
		{right: true, cell: ofBackend(func(b model.Backend) line { return readiness(b.Readiness) })},
		{max: width * 2 / 5, cell: branch.owner},
		{drop: 1, cell: ofGroup(podDots)},
		{drop: 4, cell: ofGroup(groupImages)},
		{cell: func(branch) line { return nil }},
	}
}

// stem continues the tree past a branch.
func (b branch) stem() line {
	if b.last {
		return spaces(1)
	}
	return faint.text("│")
}

func (b branch) share() line {
	if b.later {
		return b.stem()
	}
	fork := "├─ "
	if b.last {
		fork = "└─ "
	}
	share := percent(backendTone(b.backend), b.backend.Share)
	return concat(faint.text(fork), spaces(len("100%")-share.width()), share)
}

func (b branch) owner() line {
	arrow := faint.text("→ ")
	switch {
	case b.backend.Problem != "" && !b.later:
		return bad.text(b.backend.Problem)
	case b.group == nil && b.backend.Ready.IsKnownZero():
		return concat(arrow, (backendTone(b.backend) &^ bold).text("no pods"))
	case b.group == nil:
		return concat(arrow, caution.text("?"))
	case b.group.Owner.Kind == model.KindReplicaSet:
		return concat(arrow, plain.text("rs/"+b.group.Owner.Name))
	default:
		return concat(arrow, plain.text(b.group.Owner.String()))
	}
}

// withShortfall explains a row whose count is out of the pods needed, and not of
// those desired: beside it, or below it on a narrow screen.
func (p releasePage) withShortfall(row line, b branch) []line {
	r := b.backend.Readiness
	if b.later || !r.Desired.IsKnown() || r.Wanted().Equal(r.Desired) {
		return []line{row}
	}
	note := plain.textf("%s desired, %s needed", r.Desired, r.Needed)
	if beside := concat(row, note); beside.width() <= p.width {
		return []line{beside}
	}
	return []line{row, concat(b.stem(), spaces(4), note, plain.text(" for this share")).fit(p.width)}
}

func backendTone(b model.Backend) tone {
	switch {
	case b.Share.IsKnownZero():
		return faint
	case b.Share.IsPositive() && b.Ready.IsKnownZero():
		return bad | bold
	case b.Role == model.RoleCanary:
		return moving
	default:
		return plain
	}
}

func backendName(b model.Backend) line {
	name := plain.text(b.Name).yielding()
	if b.Mirror {
		return concat(name, faint.text(" mirror"))
	}
	return name
}

func groupImages(g *model.PodGroup) line {
	names := make([]string, len(g.Images))
	for i, image := range g.Images {
		names[i] = path.Base(image)
	}
	return faint.text(strings.Join(names, ", "))
}

// podDots is a dot for each pod, or their counts where there are many.
func podDots(g *model.PodGroup) line {
	if !g.PodsKnown {
		return concat(readiness(g.Readiness), caution.text(" pods ?"))
	}
	var ready, leaving int
	for _, pod := range g.Pods {
		switch {
		case pod.Deleting:
			leaving++
		case pod.Ready:
			ready++
		}
	}
	// A pod that is wanted and does not exist yet is as unready as any.
	desired, _ := g.Desired.Get()
	unready := max(len(g.Pods)-leaving, desired) - ready
	many := ready+unready+leaving > maxDots

	var all line
	add := func(t tone, dot string, count int) {
		switch {
		case count == 0:
		case many:
			all = joinLines(spaces(1), all, t.textf("%s×%d", dot, count))
		default:
			all = concat(all, t.text(strings.Repeat(dot, count)))
		}
	}
	add(good, "●", ready)
	add(bad, "○", unready)
	add(faint, "◌", leaving)
	return all
}

// pods lists the pods that are not ready, or all of them on an expanded page.
func (p releasePage) pods(b branch) []line {
	if b.group == nil {
		return nil
	}
	indent := concat(b.stem(), spaces(4))
	var lines, healthy []line
	unnamed := map[string]int{}
	named := 0
	for _, pod := range b.group.Pods {
		switch {
		case pod.Ready || pod.Deleting:
			if p.expanded {
				healthy = append(healthy, concat(indent, p.podLine(pod)).fit(p.width))
			}
		case p.expanded, named == 0:
			named++
			for _, l := range p.podLine(pod).wrap(p.width - indent.width()) {
				lines = append(lines, concat(indent, l))
			}
		case named < maxUnreadyPods:
			named++
			lines = append(lines, concat(indent, p.podLine(pod)).fit(p.width))
		default:
			unnamed[pod.Reason]++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(unnamed)) {
		more := spaced(concat(bad.text("○ "), plain.textf("%d more", unnamed[reason])), bad.text(reason), faint.text("(x lists them)"))
		lines = append(lines, concat(indent, more).fit(p.width))
	}
	return append(lines, healthy...)
}

func (p releasePage) podLine(pod *model.Pod) line {
	name := concat(podDot(pod), plain.text(pod.Name))
	if pod.Ready || pod.Deleting {
		return spaced(name, podCondition(pod), p.podUsage(pod))
	}
	return spaced(name, podCondition(pod), faint.text(pod.Detail))
}

func podDot(pod *model.Pod) line {
	switch {
	case pod.Deleting:
		return faint.text("◌ ")
	case pod.Ready:
		return good.text("● ")
	default:
		return bad.text("○ ")
	}
}

func podCondition(pod *model.Pod) line {
	condition := bad.text(pod.Reason)
	switch {
	case pod.Deleting:
		condition = faint.text("terminating")
	case pod.Ready:
		condition = faint.text("ready")
	}
	if pod.Restarts == 0 {
		return condition
	}
	return spaced(condition, caution.textf("restarts: %d", pod.Restarts))
}

// podTrouble is all that is known of why a pod is not ready.
func podTrouble(pod *model.Pod) line {
	return spaced(concat(podDot(pod), podCondition(pod)), plain.text(pod.Detail))
}
