package decode

import (
	"regexp"
	"strings"
)

// maxMessage bounds the free text kept from one object.
const maxMessage = 512

var (
	// URLCredentials matches from a URL's "://" to its "@". A password may hold a slash, unless it looks like a port.
	URLCredentials = regexp.MustCompile(`://(?:[^/\s"]*|[^/\s":]*:(?:/|\d*[^/\d\s"])[^\s"]*)@`)
	urlQuery       = regexp.MustCompile(`(://[^\s"?#]*)[?#][^\s"]*`)
)

// Message bounds free text, and takes credentials and queries out of the URLs in
// it: controllers quote a webhook's whole URL when a call fails.
func Message(text string) string {
	// A loadtester answers with the command from the webhook's metadata, and its output.
	if before, _, found := strings.Cut(text, " failed command "); found {
		text = before + " failed: see the loadtester's log"
	}
	if strings.Contains(text, "://") {
		text = URLCredentials.ReplaceAllString(text, "://")
		text = urlQuery.ReplaceAllString(text, "$1")
	}
	if len(text) > maxMessage {
		text = strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return text
}
