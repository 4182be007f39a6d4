package ui

import (
	"regexp"
	"slices"

	"github.com/signalbox-console/signalbox/model"
)

// controllerLogKey is in the footer only while a remedy says to read that log.
func controllerLogKey(target func(state) *model.Release) binding {
	b := inspectKey(
		binding{Binding: keys("L"), hint: "controller log", doc: "Follow the controller's log, narrowed to the lines about the release"},
		target, func(r *model.Release) (screen, string) {
			if r.Controller == nil {
				return nil, "The controller's Deployment was not found, or may not be read"
			}
			log := newLogScreen(r.ID(), r.Controller.Ref)
			log.about = isAbout(r.Ref)
			return log, ""
		})
	b.dynamicHint = func(s state) string {
		r := target(s)
		return when(r != nil && slices.ContainsFunc(r.Hazards, func(h model.Hazard) bool { return h.InControllerLog }) && b.blocked(s) == "", b.hint)
	}
	return b
}

// isAbout matches a release as its controller names it: Flagger as cart.shop, and Argo Rollouts
// as shop/cart or in two fields, in logfmt or JSON.
func isAbout(release model.Ref) func(line string) bool {
	name, namespace := regexp.QuoteMeta(release.Name), regexp.QuoteMeta(release.Namespace)
	word := func(pattern string) func(string) bool {
		return regexp.MustCompile(`(^|[^\w.-])(` + pattern + `)\.?($|[^\w.-])`).MatchString
	}
	whole := word(name + `(-primary|-canary)?\.` + namespace + `|` + namespace + `/` + name)
	named, within := word(`rollout(=|":)"?`+name), word(`namespace(=|":)"?`+namespace)
	return func(line string) bool { return whole(line) || named(line) && within(line) }
}
