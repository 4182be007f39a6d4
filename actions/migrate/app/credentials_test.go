package app

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestWhatMayBeACredentialIsBlanked(t *testing.T) {
	for manifest, blanked := range map[string]bool{
		"containers: [{env: [{name: A, value: x1234}]}]":                                true,
		"initContainers: [{env: [{name: A, value: 1234}]}]":                             true,
		"containers: [{args: [--db-password, x1234]}]":                                  true,
		"containers: [{args: ['postgres://app:x1234@db']}]":                             true,
		"readinessProbe: {httpGet: {httpHeaders: [{name: A, value: x1234}]}}":           true,
		"webhooks: [{metadata: {cmd: x1234}}]":                                          true,
		"webhooks: [{url: 'https://hooks.example/services/x1234'}]":                     true,
		"webhooks: [{url: 'http://x1234@tester/'}]":                                     true,
		"service: {headers: {request: {add: {name: x1234}}}}":                           true,
		"match: [{headers: {x-key: {exact: x1234}}}]":                                   true,
		"setHeaderRoute: {match: [{headerValue: {exact: x1234}}]}":                      true,
		"analysis: {args: [{name: key, value: x1234}]}":                                 true,
		"annotations: {example.com/api-key: x1234}":                                     true,
		"analysis: {args: [{name: service, value: cart-canary.shop.svc}]}":              false,
		"webhooks: [{url: 'http://tester.test/gate/check'}, {url: 'http://t:80/'}]":     false,
		"containers: [{env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: cart}}}]}]": false,
		"containers: [{image: 'cart@sha256:1234', args: [--port=80]}]":                  false,
	} {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(manifest), &object); err != nil {
			t.Fatal(err)
		}
		r := newRedactor("cart")
		kept, err := json.Marshal(r.redact(object))
		if err != nil || (r.first != "") != blanked || (blanked && strings.Contains(string(kept), "1234")) {
			t.Errorf("%s: kept %s, and withheld %q (%v)", manifest, kept, r.first, err)
		}
	}
}
