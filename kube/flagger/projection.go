package flagger

import (
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// ProjectRouter is the spec that Flagger gives a router object, without its backends,
// from a Canary's spec.service. Both are loose, since what matters is the fields that
// signalbox does not know. It errs towards leaving a field out, which reads as a loss.
func ProjectRouter(kind model.Kind, entry string, service map[string]any) map[string]any {
	switch kind {
	case router.KindVirtualService:
		hosts, _ := service["hosts"].([]any)
		spec := map[string]any{
			"hosts": append(hosts, entry), "gateways": []any{"mesh"},
			"http": []any{pick(service, "match", "rewrite", "timeout", "retries", "corsPolicy", "headers")},
		}
		if gateways, _ := service["gateways"].([]any); len(gateways) > 0 {
			spec["gateways"] = gateways
		}
		return spec
	case router.KindHTTPRoute:
		rule := map[string]any{"matches": gatewayMatches(service), "filters": gatewayFilters(service)}
		if timeout, has := service["timeout"]; has {
			rule["timeouts"] = map[string]any{"request": timeout}
		}
		return map[string]any{"parentRefs": service["gatewayRefs"], "hostnames": service["hosts"], "rules": []any{rule}}
	default:
		return nil
	}
}

func pick(from map[string]any, fields ...string) map[string]any {
	picked := map[string]any{}
	for _, field := range fields {
		if value, has := from[field]; has {
			picked[field] = value
		}
	}
	return picked
}

func gatewayMatches(service map[string]any) []any {
	path := func(kind string, value any) any {
		return map[string]any{"path": map[string]any{"type": kind, "value": value}}
	}
	declared, _ := service["match"].([]any)
	if len(declared) == 0 {
		return []any{path("PathPrefix", "/")}
	}
	var matches []any
	for _, item := range declared {
		match, _ := item.(map[string]any)
		uri, _ := match["uri"].(map[string]any)
		for field, kind := range map[string]string{"prefix": "PathPrefix", "exact": "Exact", "regex": "RegularExpression"} {
			if value, has := uri[field]; has {
				matches = append(matches, path(kind, value))
			}
		}
	}
	return matches
}

func gatewayFilters(service map[string]any) []any {
	var filters []any
	headers, _ := service["headers"].(map[string]any)
	for side, kind := range map[string]string{"request": "RequestHeaderModifier", "response": "ResponseHeaderModifier"} {
		if changes, has := headers[side].(map[string]any); has {
			filters = append(filters, map[string]any{"type": kind, side + "HeaderModifier": map[string]any{
				"set": headerList(changes["set"]), "add": headerList(changes["add"]), "remove": changes["remove"],
			}})
		}
	}
	if rewrite, has := service["rewrite"].(map[string]any); has {
		path := map[string]any{"type": "ReplacePrefixMatch", "replacePrefixMatch": rewrite["uri"]}
		if rewrite["type"] == "ReplaceFullPath" {
			path = map[string]any{"type": "ReplaceFullPath", "replaceFullPath": rewrite["uri"]}
		}
		filters = append(filters, map[string]any{"type": "URLRewrite", "urlRewrite": map[string]any{"path": path, "hostname": rewrite["authority"]}})
	}
	return filters
}

func headerList(headers any) []any {
	byName, _ := headers.(map[string]any)
	var list []any
	for name, value := range byName {
		list = append(list, map[string]any{"name": name, "value": value})
	}
	return list
}
