package decode

import (
	"regexp"
	"strings"
)

// maxMessage bounds the free text kept from one object.
const maxMessage = 512

var (
	urlCredentials = regexp.MustCompile(`(://)[^/\s"]*@`)
	urlQuery       = regexp.MustCompile(`(://[^\s"?#]*)[?#][^\s"]*`)
)

// Message bounds free text, and takes credentials and queries out of the URLs in
// it: controllers quote a webhook's whole URL when a call fails.
func Message(text string) string {
	if strings.Contains(text, "://") {
		text = urlCredentials.ReplaceAllString(text, "$1")
		text = urlQuery.ReplaceAllString(text, "$1")
	}
	if len(text) > maxMessage {
		text = strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return text
}
