package router

import "github.com/signalbox-console/signalbox/model"

// ParseTraefikRule lets tests read a match without an IngressRoute around it.
func ParseTraefikRule(rule string) (model.Condition, error) { return parseTraefikRule(rule) }
