package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// objectsScreen lists a release's objects, to show the YAML or the logs of one.
type objectsScreen struct {
	id       model.ID
	viewport text.Viewport

	// rows were computed from the release in listed.
	rows   []object
	listed *model.Release
	cursor int
}

func newObjectsScreen(r *model.Release) *objectsScreen {
	return &objectsScreen{id: r.ID(), rows: objectsOf(r), listed: r}
}

func (o *objectsScreen) release(s state) *model.Release { return s.snapshot.Find(o.id) }

func (o *objectsScreen) bindings() []binding {
	return append(o.ownKeys(), moveKeys(&o.viewport, o.move)...)
}

func (o *objectsScreen) ownKeys() []binding {
	inspect := inspectKeys(o.release, o.selected)
	yaml := &inspect[len(inspect)-1]
	yaml.SetKeys(append(yaml.Keys(), "enter")...)
	return inspect
}

func (o *objectsScreen) move(by int) { o.cursor = max(0, min(o.cursor+by, len(o.rows)-1)) }

// selected keeps the cursor on its object as others come and go.
func (o *objectsScreen) selected(r *model.Release) object {
	if r != o.listed {
		rows := objectsOf(r)
		if at := slices.IndexFunc(rows, func(row object) bool { return row.Ref == o.rows[o.cursor].Ref }); at >= 0 {
			o.cursor = at
		}
		o.rows, o.listed = rows, r
		o.move(0)
	}
	return o.rows[o.cursor]
}

func (o *objectsScreen) view(s state, width, height int) []text.Line {
	release := o.release(s)
	if release == nil {
		return whyMissing(s, o.id, true, width)
	}
	selected := o.selected(release)
	title := []text.Line{text.Spaced(text.Bold.Line(release.Path()).Shrinkable(), text.Plain.Line("objects")).Fit(width), nil}

	var detail []text.Line
	if selected.Kind == model.KindPod && !selected.pods[0].Ready {
		detail = text.Clip(append([]text.Line{nil}, whyNotReady(selected.pods[0]).Wrap(width)...), height/2)
	} else if failure := release.Polled.Usage.Detail; failure != "" {
		detail = text.Clip(append([]text.Line{nil}, text.Faint.Line("No CPU or memory: "+failure).Wrap(width)...), height/4)
	}
	table := text.ScrollingTable(&o.viewport, o.columns(selected, width), o.rows, o.cursor, width, height-len(title)-len(detail))
	return slices.Concat(title, table, detail)
}

func (o *objectsScreen) columns(selected object, width int) []text.Column[object] {
	name := text.Column[object]{Title: "  OBJECT", Max: width * 3 / 5, Cell: func(row object) text.Line {
		cursor, t := rowCursor(row.Ref == selected.Ref)
		return text.Concat(cursor, text.Spaces(2*row.depth), t.Line(row.String()).ShrinkableAtStart())
	}}
	for _, row := range o.rows {
		name.Min = max(name.Min, 2+2*row.depth+len(row.String()))
	}
	columns := []text.Column[object]{name}
	if usage := o.listed.Polled.Usage; usage.State == model.Live {
		measure := func(title string, cell func(model.Usage) text.Line) text.Column[object] {
			return text.Column[object]{Title: title, Min: len("1000m"), Right: true, Drop: 1, Cell: func(row object) text.Line {
				return cell(usage.Value[row.Ref]).If(row.Kind == model.KindPod)
			}}
		}
		columns = append(columns, measure("CPU", cpu), measure("MEMORY", memory))
	}
	return append(columns, text.Column[object]{Title: "STATE", Min: len("ready"), Cell: func(row object) text.Line { return row.condition }})
}
