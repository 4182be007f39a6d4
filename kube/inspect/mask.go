package inspect

import (
	"regexp"
	"slices"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
)

const (
	masked = decode.Masked
	// changedNote follows a masked value that differs from the one it replaces.
	changedNote = " (changed)"
)

var (
	urlQuery      = regexp.MustCompile(`(://[^\s"?#]*[?#])[^\s"]+`)
	secretSetting = regexp.MustCompile(`(?i)((?:password|passwd|token|secret|api[-_]?key)=)\S+`)

	// Tools that apply an object keep a copy of it in an annotation, under these
	// names or with these fields in it.
	copyName    = regexp.MustCompile(`last-applied|/applied$|/original$`)
	copyContent = regexp.MustCompile(`"(env|args|webhooks|spec)\\?"\s*:`)
)

// secrets holds what was masked, by the id of its path.
type secrets map[string]any

// mask hides, in place, the values that may be secret, and returns them. One that
// differs from its counterpart in before is marked, so that a diff still shows it.
func mask(object tree, before secrets) secrets {
	hidden := secrets{}
	rewrite(object, fieldPath{}, func(at fieldPath, value any) any {
		text, isText := value.(string)
		shown := masked
		if !isSecret(at, text) {
			shown = maskText(text)
			if !isText || shown == text {
				return value
			}
		}
		hidden[at.id] = value
		if old, existed := before[at.id]; existed && old != value {
			return shown + changedNote
		}
		return shown
	})
	return hidden
}

// isSecret reports whether the whole of a value must be hidden.
func isSecret(at fieldPath, text string) bool {
	if last := len(at.fields) - 1; last > 0 && at.fields[last-1] == "annotations" {
		return copyName.MatchString(at.fields[last]) || copyContent.MatchString(text)
	}
	return slices.ContainsFunc([][2]string{
		{"env", "value"},
		{"httpHeaders", "value"},
		// A journal repeats the release, and the annotations of what it saved.
		{"data", journal.Key},
		// Flagger
		{"webhooks", "metadata"},
		{"metrics", "templateVariables"},
		// Argo Rollouts. A result's metadata quotes the query with its arguments filled in.
		{"args", "value"},
		{"metricResults", "metadata"},
		{"measurements", "metadata"},
		{"web", "headers"},
		{"web", "body"},
		{"web", "jsonBody"},
		{"prometheus", "headers"},
		{"oauth2", "clientSecret"},
		{"basicAuth", "password"},
		{"provider", "plugin"},
		{"plugin", "config"},
	}, func(field [2]string) bool { return at.within(field[0], field[1]) })
}

// maskText hides the secret parts of any other string.
func maskText(text string) string {
	text = decode.URLCredentials.ReplaceAllString(text, "://"+masked+"@")
	text = decode.MaskPaths(urlQuery.ReplaceAllString(text, "${1}"+masked))
	return secretSetting.ReplaceAllString(text, "${1}"+masked)
}
