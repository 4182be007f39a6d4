package conformance

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// finding is one that `migrate --dry-run` printed.
type finding struct {
	name             string
	blocks, forcible bool
}

var findingLines = regexp.MustCompile(`(?m)^  (note|unknown|refused) \(([a-z-]+)\): .*\n((?:    .*\n)*)`)

func readFindings(plan string) []finding {
	var found []finding
	for _, match := range findingLines.FindAllStringSubmatch(plan, -1) {
		found = append(found, finding{name: match[2], blocks: match[1] != "note", forcible: strings.Contains(match[3], "--force --reason")})
	}
	return found
}

func (f finding) isFinal() bool { return f.blocks && !f.forcible }

// reportedAs lists the findings that report each change.
var reportedAs = map[change][]string{
	changedPort:        {"port-mismatch"},
	changedRoutePort:   {"port-mismatch", "lost-routes"},
	changedRoutes:      {"lost-routes", "lost-backends", "traefik-two-backends"},
	changedLabels:      {"lost-labels"},
	changedAnnotations: {"lost-annotations"},
	changedPolicy:      {"traffic-policy"},
	changedConfig:      {"lost-config"},
	changedScaler:      {"autoscaler"},
	overwrote:          {"name-taken"},
	missedReference:    {"missing-reference"},
	addedPort:          {"port-mismatch"},
	addedPolicy:        {"traffic-policy"},
	changedAppLabel:    {"lost-labels"},
	tunedScaler:        {"autoscaler"},
}

// disagreements lists the missing findings and the false ones.
func disagreements(found []finding, result applyResult, seen changes) []string {
	final := slices.ContainsFunc(found, finding.isFinal)
	if result.rejection != "" {
		if final {
			return nil
		}
		return []string{"missing refusal: the controller says " + result.rejection}
	}
	// signalbox reports nothing further about a router object that cannot be taken over at all.
	stoppedEarly := slices.ContainsFunc(found, func(f finding) bool { return f.name == "lost-backends" || f.name == "traefik-two-backends" })
	var problems []string
	for c, example := range seen {
		reported := slices.ContainsFunc(found, func(f finding) bool { return slices.Contains(reportedAs[c], f.name) && (f.blocks || c.isHarmless()) })
		if !reported && !stoppedEarly {
			problems = append(problems, fmt.Sprintf("missing finding on %s: %s", c, example))
		}
	}
	for _, f := range found {
		reports := func(c change) bool { return slices.Contains(reportedAs[c], f.name) }
		reportsChange := slices.ContainsFunc(slices.Collect(maps.Keys(reportedAs)), reports) || (f.blocks && f.name != "unknown-field")
		justified := slices.ContainsFunc(slices.Collect(maps.Keys(seen)), func(c change) bool { return reports(c) && (!f.blocks || !c.isHarmless()) })
		if reportsChange && !justified && (f.blocks || !stoppedEarly) {
			problems = append(problems, "false finding "+f.name)
		}
	}
	return problems
}

// harmful lists the changes that may cost requests.
func (v changes) harmful() []string {
	var harmful []string
	for c, example := range v {
		if !c.isHarmless() {
			harmful = append(harmful, string(c)+": "+example)
		}
	}
	return harmful
}
