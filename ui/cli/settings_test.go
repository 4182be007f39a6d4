package cli

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/model"
)

// storedSettings is never edited: every later version must read it.
const storedSettings = "testdata/config-format1.yaml"

func TestSettingsOfFormat1StayReadable(t *testing.T) {
	sh := isolate(t)
	text := sh.read(storedSettings)
	if !strings.Contains(sh.read("../../docs/config.md"), text) {
		t.Error("docs/config.md does not show the stored sample")
	}
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), "---\n" + text + "---\n"} {
		s, err := parseSettings([]byte(saved))
		sh.ok(err)
		want := []model.Mute{{Code: model.Bypass}, {Code: model.SecondWriter, Namespace: "shop", Release: "cart"}}
		if diff := cmp.Diff(want, s.mutes()); diff != "" || *s.drain() != 45*time.Second || !s.isReadOnly("prod-eu") {
			t.Errorf("read %+v\n%s", s, diff)
		}
	}
}

func TestAFaultInTheSettingsIsNamedAndStopsTheCommand(t *testing.T) {
	sh := isolate(t)
	for text, want := range map[string]string{
		"format: 1\n\nreadonlyContexts: [a]":                 "line 3: field readonlyContexts not found",
		"format: 1\nreadOnlyContexts: prod":                  "line 2: cannot unmarshal !!str `prod` into []string",
		"format: 1\ndrain: 45":                               "line 2: drain must be a duration",
		"format: 1\nmute:\n- code: bypas":                    `line 3: "bypas" is not a hazard's code`,
		"format: 1\nmute:\n- code: bypass\n  name: cart":     "line 4: field name not found",
		"format: 1\nmute:\n- bypass":                         "line 3: cannot unmarshal !!str `bypass`",
		"format: 1\nmute:\n- release: cart":                  "entry 1 of mute has no code",
		"format: 1\n---\nreadOnlyContexts: [a]":              "line 2: a second document",
		"format: 1\nreadOnlyContexts: []\nreadOnlyContexts:": "line 3: mapping key",
		"format: 2\nthemes: [a]":                             "it has format 2, which needs a newer signalbox",
		"drain: 45s":                                         "it needs the line `format: 1`",
		strings.Repeat("#", maxSettingsBytes+1):              "the file is over the limit",
	} {
		sh.write(settingsPath(), text)
		sh.expect("get", exitBadInput, "config.yaml: ", want)
	}
	sh.expect("demo", exitBadInput, "needs a terminal")
	sh.write(settingsPath(), "# nothing yet\n")
	sh.expect("get -f "+clusterDump, exitFine)
}

func TestADanglingLinkToTheConfigFileIsAnError(t *testing.T) {
	sh := isolate(t)
	sh.write(settingsPath(), "")
	if err := errors.Join(os.Remove(settingsPath()), os.Symlink("moved.yaml", settingsPath())); err != nil {
		t.Skip(err)
	}
	sh.expect("get", exitBadInput, "read the config file")
}

func TestAReadOnlyContextRefusesWritesInTheTransport(t *testing.T) {
	sh := isolate(t)
	sh.write(settingsPath(), sh.read(storedSettings))
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { sh.writes.Add(1) }))
	defer server.Close()
	sh.useKubeconfig(server.URL)
	for context, readOnly := range map[string]bool{"": true, "arn:aws:eks:eu-west-1:1:cluster/live": true, "preprod-eu": false} {
		a := newApp("signalbox", Streams{})
		sh.ok(a.rootCommand().ParseFlags([]string{"--context", context}))
		cluster, err := a.connect()
		sh.ok(err)
		before := sh.writes.Load()
		err = cluster.Typed.CoreV1().RESTClient().Verb(http.MethodDelete).Namespace("shop").Resource("pods").Name("cart").Do(t.Context()).Error()
		if sent := sh.writes.Load() > before; sent == readOnly || cluster.ReadOnly != readOnly {
			t.Errorf("context %q: want read-only %t, and the write was sent: %t", context, readOnly, sent)
		}
		if readOnly && !strings.Contains(a.explainReadOnly(err).Error(), kube.ErrReadOnly.Error()+"\nreadOnlyContexts in") {
			t.Errorf("context %q: the refusal does not name the file: %v", context, a.explainReadOnly(err))
		}
	}
}

func TestTheFlagOverridesTheConfiguredDrain(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.write(settingsPath(), sh.read(storedSettings))
		sh.stdin = string(demo.Canary{Namespace: "shop", Name: "checkout"}.YAML())
		sh.expect("migrate -f - --dry-run", exitFine, "45s")
		sh.expect("migrate -f - --dry-run --drain 17s", exitFine, "17s")
	})
}

func TestAMuteHidesOnlyWhatItNames(t *testing.T) {
	sh := isolate(t)
	for mute, status := range map[string]int{
		"code: empty-backend": exitFine, "code: empty-backend, namespace: shop, release: cart": exitFine,
		"code: empty-backend, namespace: pay": exitHarm, "code: empty-backend, release: ledger": exitHarm, "code: bypass": exitHarm,
	} {
		sh.write(settingsPath(), "format: 1\nmute: [{"+mute+"}]")
		sh.expect("check -f "+clusterDump, status, "config.yaml mutes are left out")
	}
}

func TestAMuteAppliesOnAClusterButNotToGuards(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.write(settingsPath(), "format: 1\nmute: [{code: empty-backend}]")
		sh.ok(sh.sim.Scale("shop", "cart", 0))
		sh.expect("check --for 5s", exitFine, "Critical hazards: 0")
		sh.expect("check", exitFine, "Critical hazards: 0")
		sh.expect("approve cart --yes", exitHarm, "ready")
	})
}

func TestEveryHazardCanBeMuted(t *testing.T) {
	declared := regexp.MustCompile(`Code = "(.*)"`).FindAllStringSubmatch(isolate(t).read("../../model/hazard.go"), -1)
	codes := each(declared, func(match []string) model.Code { return model.Code(match[1]) })
	slices.Sort(codes)
	if diff := cmp.Diff(codes, model.Codes()); diff != "" {
		t.Errorf("model.Codes is out of date:\n%s", diff)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("format: 1\nreadOnlyContexts: ['a*(']\ndrain: 1s\nmute: [{code: bypass}]\n---\n", "a-(")
	f.Fuzz(func(t *testing.T, text, context string) {
		s, err := parseSettings([]byte(text))
		if err == nil && slices.Contains(s.ReadOnly, context) && context == strings.ToValidUTF8(context, "") && !s.isReadOnly(context) {
			t.Errorf("%q is listed, and not read-only", context)
		}
	})
}
