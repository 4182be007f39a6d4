// Package trace reads a request as curl takes it, and sends it to compare with where it should go.
package trace

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// NewRequest takes headers as "NAME: VALUE". A Host header overrides the URL's. Errors quote no
// URL or value, which may hold credentials.
func NewRequest(method, address string, headers []string) (*http.Request, error) {
	if scheme, _, found := strings.Cut(address, "://"); !found || strings.ContainsAny(scheme, "/?#") {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, actions.BadInput("the URL must look like https://HOST/PATH or http://HOST/PATH")
	}
	if method == "" || !httpguts.ValidHeaderFieldName(method) {
		return nil, actions.BadInput("-X %q is not a method", method)
	}
	request := &http.Request{Method: strings.ToUpper(method), URL: parsed, Host: parsed.Host, Header: http.Header{}}
	for i, header := range headers {
		name, value, found := strings.Cut(header, ":")
		value = strings.TrimSpace(value)
		isHost := strings.EqualFold(name, "Host")
		switch {
		case !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return nil, actions.BadInput("-H number %d is not 'NAME: VALUE'", i+1)
		case isHost && (value == "" || !httpguts.ValidHostHeader(value)):
			return nil, actions.BadInput("-H number %d names no valid host", i+1)
		case isHost:
			request.Host = value
		default:
			request.Header.Add(name, value)
		}
	}
	return request, nil
}

// Describe is a request as a router sees it.
func Describe(request *http.Request) *model.Request {
	host := (&url.URL{Host: request.Host}).Hostname()
	if net.ParseIP(host) == nil {
		host = strings.TrimSuffix(strings.ToLower(host), ".")
	}
	described := &model.Request{
		Scheme: request.URL.Scheme, Method: request.Method, Host: host, Path: cmp.Or(request.URL.Path, "/"),
		Header: map[string][]string{"host": {request.Host}}, Query: request.URL.Query(), Cookies: map[string][]string{},
	}
	for name, values := range request.Header {
		described.Header[strings.ToLower(name)] = values
	}
	for _, cookie := range request.Cookies() {
		described.Cookies[cookie.Name] = append(described.Cookies[cookie.Name], cookie.Value)
	}
	return described
}
