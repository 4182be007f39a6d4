package checkout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/signalbox-console/signalbox/model"
)

const byHand = "leave --repo out and make the edit by hand"

// planner makes one change at a time. Each is checked against the render that the one before it left.
type planner struct {
	*Checkout
	first, now *render
	beside     model.Ref
	// taken says why a new file could not be made.
	taken error
}

// goal is a change, with its object as the render names it.
type goal struct {
	Change
	id    id
	value *yaml.Node
}

// Plan works the edits out in memory, and writes nothing. New files go next to the file of beside, and take its way
// of giving the namespace. It refuses to edit a file that has uncommitted changes.
func (c *Checkout) Plan(ctx context.Context, beside model.Ref, changes []Change) (*Edits, error) {
	first, err := c.render(nil)
	if err != nil {
		return nil, err
	}
	p, edits := &planner{Checkout: c, first: first, now: first, beside: beside}, &Edits{checkout: c}
	for _, change := range changes {
		if err := p.apply(ctx, change); err != nil {
			return nil, err
		}
		edits.copied = edits.copied || change.Op == CopyTemplate
	}
	for _, name := range slices.Sorted(maps.Keys(p.now.edits)) {
		e := edit{name: name, after: p.now.edits[name]}
		if e.before, err = c.read(name); err != nil {
			return nil, err
		}
		if e.before == e.after {
			continue
		}
		if err := c.requireClean(ctx, e); err != nil {
			return nil, err
		}
		edits.edits = append(edits.edits, e)
	}
	return edits, nil
}

// find looks for the object in its namespace, or else for the only one of its kind and name.
func (r *render) find(ref model.Ref) (id, bool) {
	kind, group, _ := strings.Cut(string(ref.Kind), ".")
	var named []id
	for key := range r.objects {
		if key.kind == kind && key.name == ref.Name && (key.group == group || (group == "" && ref.Kind != model.KindService)) {
			named = append(named, key)
		}
	}
	if exact := slices.DeleteFunc(slices.Clone(named), func(key id) bool { return key.namespace != ref.Namespace }); len(exact) > 0 {
		named = exact
	}
	if len(named) != 1 {
		return id{}, false
	}
	return named[0], true
}

// find does not take another namespace's object for the app's when the manifests give the app's real namespace.
func (p *planner) find(ref model.Ref) (id, bool) {
	key, found := p.now.find(ref)
	app, _ := p.first.find(p.beside)
	if app.namespace == ref.Namespace && key.namespace != ref.Namespace && key.namespace != "" && !strings.Contains(key.namespace, "${") {
		return id{}, false
	}
	return key, found
}

func (p *planner) apply(ctx context.Context, change Change) (err error) {
	g := goal{Change: change}
	p.taken = nil
	if g.Op == Set || g.Op == Add {
		if g.value, err = fromJSON(g.Value); err != nil {
			return fmt.Errorf("edit %s: %w", g.Object, err)
		}
	}
	var found bool
	switch g.id, found = p.find(g.Object); {
	case g.Op == CopyTemplate:
		return p.copyTemplate(ctx, g, found)
	case g.Op == Add && !found:
		if name := p.now.generatedIn(g.value); name != "" {
			return fmt.Errorf("%s names %s, which kustomize renames at its next change, and not in a %s: use workloadRef, or %s", g.Object, name, g.Object.Kind.Short(), byHand)
		}
		return p.add(ctx, g, p.beside)
	case g.Op == Set && !found:
		return p.missing(g.Object)
	case g.Op == Add || !found:
		return nil
	case g.Op != Delete && len(g.Path) == 0:
		return fmt.Errorf("edit %s: no field is named", g.Object)
	case g.OnlyIf != "" && !holds(get(p.now.object(g.id), g.Path...), g.OnlyIf):
		return nil
	}
	return p.reach(ctx, g)
}

// holds reports whether a text is a node's value, or a value within it. A host counts by its first label.
func holds(node *yaml.Node, text string) bool {
	name, _, _ := strings.Cut(node.Value, ".")
	return node.Value == text || name == text || slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return holds(child, text) })
}

func (p *planner) missing(ref model.Ref) error {
	return fmt.Errorf("%s of namespace %s is not in the manifests of %s", ref, ref.Namespace, p.rel(p.dir))
}

func (p *planner) cannot(ctx context.Context, g goal) error {
	what := g.Object.String()
	if len(g.Path) > 0 {
		what = strings.Join(g.Path, ".") + " of " + what
	}
	return cmp.Or(ctx.Err(), p.taken, fmt.Errorf("no edit under %s changes %s and nothing else: %s", p.rel(p.dir), what, byHand))
}

// try renders the steps, and returns nil unless they leave all but the goal as it was.
func (p *planner) try(ctx context.Context, g goal, steps ...step) *render {
	edits := p.now.edits
	for _, step := range steps {
		if edits = step(edits); edits == nil || ctx.Err() != nil {
			return nil
		}
	}
	r, err := p.render(edits)
	if err != nil || !maps.Equal(g.rest(p.now), g.rest(r)) {
		return nil
	}
	return r
}

// accept keeps the steps if they meet the goal.
func (p *planner) accept(ctx context.Context, g goal, steps ...step) bool {
	r := p.try(ctx, g, steps...)
	if r == nil || !g.holds(r) {
		return false
	}
	p.now = r
	return true
}

// reach prefers one edit to several, and editing in place to a new patch.
func (p *planner) reach(ctx context.Context, g goal) error {
	if g.holds(p.now) {
		return nil
	}
	reversals, inPlace := p.reversals(g), p.inPlace(g)
	if slices.ContainsFunc(slices.Concat(reversals, inPlace), func(s step) bool { return p.accept(ctx, g, s) }) {
		return nil
	}
	var kept []step
	needed := 0
	for i, s := range slices.Concat(reversals, inPlace, p.patches(g)) {
		r := p.try(ctx, g, append(kept, s)...)
		// Reversals and edits in place may add up to the goal. A new patch is kept only if the goal then holds.
		if r == nil || (i >= len(reversals)+len(inPlace) && !g.holds(r)) {
			continue
		}
		// A field's old patch goes even if the new one overrides it. A deleted object's patches stay for its return.
		if kept = append(kept, s); i < len(reversals) && g.Op != Delete {
			needed++
		}
		if g.holds(r) {
			p.now = p.prune(ctx, g, r, kept, needed)
			return nil
		}
	}
	return p.cannot(ctx, g)
}

// prune drops each step that the goal holds without. It always keeps steps[:needed] and the last step.
func (p *planner) prune(ctx context.Context, g goal, r *render, steps []step, needed int) *render {
	for i := len(steps) - 2; i >= needed; i-- {
		fewer := slices.Delete(slices.Clone(steps), i, i+1)
		if without := p.try(ctx, g, fewer...); without != nil && g.holds(without) {
			r, steps = without, fewer
		}
	}
	return r
}
