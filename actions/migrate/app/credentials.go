package app

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const secretWord = `(?i:passw(or)?d|token|secret|credential|api.?key|access.?key|authorization)`

var (
	secretName = regexp.MustCompile(secretWord)
	// secretText is a URL with a user or a query, a secret's flag or assignment, or a header's scheme.
	secretText = regexp.MustCompile(`://[^/\s]*@|://\S*\?|(^|\s)--?[\w-]*` + secretWord + `|` + secretWord + `["']?\s*[=:]|Bearer `)
	// plainHook has no path, or that of a loadtester or the gate server. Any other path may be a token.
	plainHook = regexp.MustCompile(`^https?://[\w.:-]+(/|/(gate|rollback)/(check|approve|halt|open|close)|/v1/(confirm-[a-z-]+|pre-rollout|rollback|ready))?$`)
)

// redactor blanks the values of a manifest that may be credentials. It errs towards blanking,
// which costs only that a resumed run needs the file.
type redactor struct {
	// ownHost matches the app's Services, which analyses often take as an argument.
	ownHost *regexp.Regexp
	// first is the path of the first value that was blanked.
	first  string
	blanks int
}

func newRedactor(release string) *redactor {
	return &redactor{ownHost: regexp.MustCompile(`^` + regexp.QuoteMeta(release) + `(-(canary|stable|preview|active))?(\.[a-z0-9.-]+)?$`)}
}

// redact changes maps and lists in place. A path has no list indexes.
func (r *redactor) redact(value any, path ...string) any {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = r.redact(value[key], append(path, key)...)
		}
	case []any:
		before := r.blanks
		for i := range value {
			// The value of a secret's flag is the next argument.
			if _, isText := value[i].(string); isText && r.blanks > before {
				value[i] = ""
			}
			value[i] = r.redact(value[i], path...)
		}
	case string:
		if value != "" && r.mayBeCredential(value, path) {
			r.note(path)
			return ""
		}
	case int64, float64:
		// YAML makes a number of a PIN that has no quotes.
		if r.mayBeCredential("", path) {
			r.note(path)
			return nil
		}
	}
	return value
}

func (r *redactor) note(path []string) {
	r.first, r.blanks = cmp.Or(r.first, strings.Join(path, ".")), r.blanks+1
}

func (r *redactor) mayBeCredential(value string, path []string) bool {
	dotted, key := "."+strings.Join(path, "."), path[len(path)-1]
	within := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(dotted, "."+part+".") })
	}
	switch {
	case secretText.MatchString(value), strings.HasSuffix(dotted, ".env.value"),
		within("webhooks.metadata", "templateVariables", "plugin.config", "plugins", "headerValue", "additionalIngressAnnotations"):
		return true
	case strings.HasSuffix(dotted, ".webhooks.url"):
		return !plainHook.MatchString(value)
	case strings.HasSuffix(dotted, ".args.value"):
		return !r.ownHost.MatchString(value)
	case within("headers", "httpHeaders", "queryParams", "withoutHeaders"):
		return !strings.HasSuffix(dotted, "eaders.name") && key != "remove"
	default:
		return within("annotations") && secretName.MatchString(key)
	}
}
