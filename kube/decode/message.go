package decode

import (
	"regexp"
	"strings"
)

// maxMessage bounds the free text kept from one object.
const maxMessage = 512

// Masked replaces a value that may be a secret.
const Masked = "<masked>"

var (
	// URLCredentials matches from a URL's "://" to its "@". A password may hold a slash, unless it looks like a port.
	URLCredentials = regexp.MustCompile(`://(?:[^/\s"]*|[^/\s":]*:(?:/|\d*[^/\d\s"])[^\s"]*)@`)
	urlQuery       = regexp.MustCompile(`(://[^\s"?#]*)[?#][^\s"]*`)
	urlPath        = regexp.MustCompile(`(://[^\s"/?#]*)(/[^\s"?#]*)`)
	// gatePath is a fixed path of the loadtester or the gate server, at the end of a URL's path.
	gatePath = regexp.MustCompile(
		`/(?:(?:gate|rollback)/(?:check|open|close)|gate/(?:approve|halt)|v1/(?:confirm-(?:rollout|traffic-increase|promotion)|pre-rollout|rollback|ready))$`)
)

// Message is [Redact] for text that is kept, and so has to be bounded.
func Message(text string) string {
	if text = Redact(text); len(text) > maxMessage {
		text = strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return text
}

// Redact takes credentials, paths and queries out of the URLs in free text: controllers
// quote a webhook's whole URL when a call fails.
func Redact(text string) string {
	// A loadtester answers with the command from the webhook's metadata, and its output.
	if before, _, found := strings.Cut(text, " failed command "); found {
		text = before + " failed: see the loadtester's log"
	}
	if strings.Contains(text, "://") {
		text = URLCredentials.ReplaceAllString(text, "://")
		text = MaskPaths(urlQuery.ReplaceAllString(text, "$1"))
	}
	return text
}

// MaskPaths hides the path of each URL in a text, since chat services put their tokens
// there. It keeps the fixed paths of the loadtester and the gate server.
func MaskPaths(text string) string {
	return urlPath.ReplaceAllStringFunc(text, func(url string) string {
		parts := urlPath.FindStringSubmatch(url)
		host, path := parts[1], strings.TrimRight(parts[2], ".,:;)'")
		punctuation, public := parts[2][len(path):], gatePath.FindString(path)
		if path == public || path == "/" {
			return url
		}
		return host + "/" + Masked + public + punctuation
	})
}
