package delivery

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/kube/decode"
)

func TestARepositoryURLHasNoCredentials(t *testing.T) {
	for url, want := range map[string]string{
		"https://git.test/acme/fleet.git":             "https://git.test/acme/fleet.git",
		"https://git.test:8443/acme/fleet":            "https://git.test:8443/acme/fleet",
		"https://ci:hunter2@git.test/fleet":           "https://MASK@git.test/fleet",
		"https://hunter2@git.test/fleet":              "https://MASK@git.test/fleet",
		"https://ci:hun@ter2@git.test/fleet":          "https://MASK@git.test/fleet",
		"https://ci:hun/ter2@git.test/fleet":          "https://MASK@git.test/fleet",
		"https://ci:hun?ter2@git.test/fleet":          "https://MASK@git.test/fleet",
		"https://git.test/fleet?access_token=hunter2": "https://git.test/fleet",
		"ssh://git@git.test:22/fleet":                 "ssh://MASK@git.test:22/fleet",
		"oci://ci:hunter2@registry.test/fleet":        "oci://MASK@registry.test/fleet",
		"git@git.test:acme/fleet.git":                 "git@git.test:acme/fleet.git",
		"ci:hunter2@git.test:acme/fleet.git":          "MASK@git.test:acme/fleet.git",
		"ci:hunter2@registry.test/charts?x=hunter2":   "MASK@registry.test/charts",
		"ci:hun@ter2@git.test:fleet":                  "MASK@git.test:fleet",
		"ci:hun?ter2@git.test:fleet":                  "MASK@git.test:fleet",
		"https://git.test/fleet#token=hunter2":        "https://git.test/fleet",
	} {
		if got, want := repositoryURL(url), strings.ReplaceAll(want, "MASK", decode.Masked); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}

func FuzzRepositoryURL(f *testing.F) {
	f.Add("ci", "hunter2")
	f.Add("x-access-token", "a%2Fb:c")
	// These are the characters that RFC 3986 allows before the "@".
	allowed := regexp.MustCompile(`^[\w.~%!$&'()*+,;=:-]*$`)
	f.Fuzz(func(t *testing.T, user, password string) {
		credentials := user + ":" + password
		for _, scheme := range []string{"https://", ""} {
			got := repositoryURL(scheme + credentials + "@git.test/fleet?token=" + password)
			if want := scheme + decode.Masked + "@git.test/fleet"; allowed.MatchString(credentials) && got != want {
				t.Errorf("%q: got %s, want %s", credentials, got, want)
			}
		}
	})
}

func TestTheKeysOfAJQExpression(t *testing.T) {
	for expression, want := range map[string][][]string{
		".spec.replicas":                                  {{"spec", "replicas"}},
		".spec.http[]?.route[].weight":                    {{"spec", "http", "route", "weight"}},
		`.spec.selector["rollouts-pod-template-hash"]`:    {{"spec", "selector", "rollouts-pod-template-hash"}},
		`.metadata.labels."app.kubernetes.io/name"`:       {{"metadata", "labels", "app.kubernetes.io/name"}},
		`.spec.http[] | select(.name == "main") | .route`: {{"spec", "http", "route"}},
		`select(.kind == "Deployment") | .spec.replicas`:  {{"spec", "replicas"}},
		`.spec.template.spec.containers[] | select(.name == "app") | .env[] | select(.name == "POOL")`: {{"spec", "template", "spec", "containers", "env"}},
		".spec.replicas, .spec.selector": {{"spec", "replicas"}, {"spec", "selector"}},
		"":                               nil,
	} {
		if diff := cmp.Diff(want, ignoreDifference{Expressions: []string{expression}}.rule().Paths); diff != "" {
			t.Errorf("%s (-want +got):\n%s", expression, diff)
		}
	}
}

func FuzzIgnoredPaths(f *testing.F) {
	for _, seed := range []string{"", "/spec/http/0/route/-", `.spec.http[] | select(.name == "a") | .route`, `."`, "select("} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pointer := pointerPaths([]string{text})[0]
		if again := pointerPaths([]string{"/0/" + strings.Join(pointer, "/*/")})[0]; !slices.Equal(pointer, again) {
			t.Errorf("indexes turn %q into %q", pointer, again)
		}
		for _, path := range (ignoreDifference{Expressions: []string{text}}).rule().Paths {
			// A path of no keys would cover the whole object.
			if len(path) == 0 || slices.Contains(path, "") {
				t.Errorf("%q is read as %q", text, path)
			}
		}
	})
}
