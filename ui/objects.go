package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/model"
)

// objectsScreen lists a release's objects, to pick one and look into it.
type objectsScreen struct {
	ref    model.ID
	window scroller

	// rows are the objects of listed.
	rows   []object
	listed *model.Release
	cursor int
}

func newObjectsScreen(r *model.Release) *objectsScreen {
	return &objectsScreen{ref: r.ID(), rows: objectsOf(r), listed: r}
}

func (o *objectsScreen) release(s state) *model.Release { return s.snapshot.Find(o.ref) }

func (o *objectsScreen) bindings() []binding {
	return append(o.commands(), o.window.motions(o.move)...)
}

func (o *objectsScreen) commands() []binding {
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

func (o *objectsScreen) view(s state, width, height int) []line {
	release := o.release(s)
	if release == nil {
		return (&releaseScreen{ref: o.ref, seen: true}).whyAbsent(s, width)
	}
	selected := o.selected(release)
	title := []line{spaced(bold.text(release.Path()).yielding(), plain.text("objects")).fit(width), nil}

	var detail []line
	if selected.Kind == model.KindPod && !selected.pods[0].Ready {
		detail = clip(append([]line{nil}, podTrouble(selected.pods[0]).wrap(width)...), height/2)
	} else if err := s.usage.err; err != nil {
		detail = clip(append([]line{nil}, faint.text("No CPU or memory: "+err.Error()).wrap(width)...), height/4)
	}
	room := height - len(title) - len(detail) - 1
	o.window.resize(len(o.rows), room)
	o.window.reveal(o.cursor)
	heading, rows := tabulate(o.columns(s, selected, width), o.rows[o.window.top:o.window.bottom()], width)
	return slices.Concat(title, []line{heading}, fill(o.window.withBar(rows, width), room), detail)
}

func (o *objectsScreen) columns(s state, selected object, width int) []column[object] {
	name := column[object]{title: "  OBJECT", max: width * 3 / 5, cell: func(row object) line {
		cursor, t := spaces(2), plain
		if row.Ref == selected.Ref {
			cursor, t = bold.text("▸ "), bold|inverse
		}
		return concat(cursor, spaces(2*row.depth), t.text(row.String()).yieldingStart())
	}}
	for _, row := range o.rows {
		name.min = max(name.min, 2+2*row.depth+len(row.String()))
	}
	columns := []column[object]{name}
	if s.usage.pods != nil {
		measure := func(title string, cell func(model.Usage) line) column[object] {
			return column[object]{title: title, min: len("1000m"), right: true, drop: 1, cell: func(row object) line {
				if row.Kind != model.KindPod {
					return nil
				}
				return cell(s.usage.pods[row.Ref])
			}}
		}
		columns = append(columns, measure("CPU", cpu), measure("MEMORY", memory))
	}
	return append(columns, column[object]{title: "STATE", min: len("ready"), cell: func(row object) line { return row.condition }})
}
