package trace_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/trace"
	"github.com/signalbox-console/signalbox/model"
)

func newRequest(t *testing.T, method, address string, headers ...string) *http.Request {
	t.Helper()
	request, err := trace.NewRequest(method, address, headers)
	if err != nil {
		t.Fatalf("%s: %v", address, err)
	}
	return request
}

func TestAnAddressIsReadAsCurlReadsIt(t *testing.T) {
	for address, want := range map[string]string{
		"https://shop.test/cart":               "https shop.test /cart",
		"shop.test":                            "http shop.test /",
		"shop.test:8000/cart#top":              "http shop.test /cart",
		"HTTP://Shop.Test./Cart":               "http shop.test /Cart",
		"http://user:hunter2@[2001:db8::1]:80": "http 2001:db8::1 /",
		"shop.test/login?next=https://a.test/": "http shop.test /login",
	} {
		t.Run(want, func(t *testing.T) {
			r := trace.Describe(newRequest(t, http.MethodGet, address))
			if got := r.Scheme + " " + r.Host + " " + r.Path; got != want {
				t.Errorf("%s is %s", address, got)
			}
		})
	}
}

func TestARequestAsARouterSeesIt(t *testing.T) {
	request := newRequest(t, "post", "http://proxy.test:8000/cart?p=1&p=2", "host: Shop.test:80", "X-Ring:  a:b ", "x-ring:c", "Cookie: beta=always; id=7")
	want := &model.Request{
		Scheme: "http", Method: http.MethodPost, Host: "shop.test", Path: "/cart", Query: map[string][]string{"p": {"1", "2"}},
		Header:  map[string][]string{"host": {"Shop.test:80"}, "x-ring": {"a:b", "c"}, "cookie": {"beta=always; id=7"}},
		Cookies: map[string][]string{"beta": {"always"}, "id": {"7"}},
	}
	if diff := cmp.Diff(want, trace.Describe(request)); diff != "" {
		t.Error(diff)
	}
	if request.URL.Host != "proxy.test:8000" {
		t.Errorf("the Host header changed where it is sent, to %s", request.URL.Host)
	}
}

func TestABadRequestIsRefusedAndNotQuoted(t *testing.T) {
	for _, c := range []struct{ method, address, header, want string }{
		{"GET", "", "a: b", "the URL"},
		{"GET", "ftp://user:hunter2@shop.test", "a: b", "the URL"},
		{"GET", "http://:80/hunter2", "a: b", "the URL"},
		{"GET", "http://shop.test/%zz?token=hunter2", "a: b", "the URL"},
		{"", "shop.test", "a: b", "not a method"},
		{"GET /", "shop.test", "a: b", "not a method"},
		{"GET", "shop.test", "Bearer hunter2", "-H number 2"},
		{"GET", "shop.test", "A B: hunter2", "-H number 2"},
		{"GET", "shop.test", "A: hunter2\r\nB: c", "-H number 2"},
		{"GET", "shop.test", "Host:", "no valid host"},
		{"GET", "shop.test", "Host: a/hunter2", "no valid host"},
	} {
		_, err := trace.NewRequest(c.method, c.address, []string{"Accept: */*", c.header})
		if !errors.Is(err, actions.ErrBadInput) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", c, err)
		}
	}
}
