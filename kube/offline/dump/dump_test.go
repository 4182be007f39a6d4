package dump_test

import (
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/offline/dump"
	"github.com/signalbox-console/signalbox/model"
)

const (
	harmingCart = "shop/cart harming 40% stable 2 canary 0 critical:empty-backend"
	idleLedger  = "pay/ledger idle 0% stable 1 canary 0"
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func load(t *testing.T, text string, selection feed.Selection) dump.Dump {
	t.Helper()
	d, err := dump.Load([]string{"-"}, strings.NewReader(text), selection)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func expect(t *testing.T, d dump.Dump, want ...string) {
	t.Helper()
	var got []string
	for _, r := range d.Snapshot.Releases {
		verdict := r.Path() + " " + string(r.State) + " " + r.Share.String() + "% stable " + r.Stable.Ready.String() + " canary " + r.Canary.Ready.String()
		for _, hazard := range r.Hazards {
			verdict += " " + string(hazard.Severity) + ":" + string(hazard.Code)
		}
		got = append(got, verdict)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestADumpReadsAlikeHoweverItWasSaved(t *testing.T) {
	text := read(t, "cluster.yaml")
	asJSON, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for name, saved := range map[string]string{
		"as kubectl wrote it": text,
		"as JSON":             string(asJSON),
		"on Windows":          "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"),
		"twice":               text + "---\n" + text,
		"among other kinds":   "---\n---\napiVersion: example.com/v1\nkind: Canary\nmetadata: {name: bird}\n---\n" + text,
		"tidied":              regexp.MustCompile(`(?m)^ +resourceVersion: .*\n`).ReplaceAllString(text, ""),
	} {
		t.Run(name, func(t *testing.T) { expect(t, load(t, saved, feed.Selection{}), harmingCart, idleLedger) })
	}
}

func TestAnEventAboutAnyKindDatesADump(t *testing.T) {
	const event = `
---
{apiVersion: v1, kind: Event, metadata: {name: a, namespace: shop}, involvedObject: {kind: CronJob}, lastTimestamp: "2040-01-02T03:04:05Z"}`
	at := load(t, read(t, "cluster.yaml")+event, feed.Selection{}).Snapshot.At
	if want := time.Date(2040, time.January, 2, 3, 4, 5, 0, time.UTC); !at.Equal(want) {
		t.Errorf("the dump is dated %s, want %s", at, want)
	}
}

func TestASelectionNarrowsADump(t *testing.T) {
	text := read(t, "cluster.yaml")
	expect(t, load(t, text, feed.Only(model.Ref{Namespace: "pay"})), idleLedger)
	expect(t, load(t, text, feed.Only(model.Ref{Name: "cart"})), harmingCart)
	expect(t, load(t, text, feed.Selection{Labels: labels.SelectorFromSet(labels.Set{"team": "pay"})}), idleLedger)
}

func TestWhatTheInputDoesNotShowIsUnknownAndRaisesNoHazard(t *testing.T) {
	for name, text := range map[string]string{
		"manifests": read(t, "manifests.yaml"),
		"generated": strings.ReplaceAll(read(t, "manifests.yaml"), "---\n", "status: {loadBalancer: {}}\n---\n"),
		"releases alone": regexp.MustCompile(`(?m)^  kind: (Service|EndpointSlice|Pod|ReplicaSet|Deployment|TraefikService)$`).
			ReplaceAllString(read(t, "cluster.yaml"), "  kind: Other"),
	} {
		releases := load(t, text, feed.Selection{}).Snapshot.Releases
		if len(releases) != 2 {
			t.Errorf("%s: want 2 releases, got %d", name, len(releases))
		}
		for _, r := range releases {
			if r.State != model.StateUnknown || r.Stable.Ready.IsKnown() || len(r.Hazards) > 0 || len(r.Unknown) == 0 {
				t.Errorf("%s: %s is %s with %s ready, hazards %v and gaps %v", name, r.Name, r.State, r.Stable.Ready, r.Hazards, r.Unknown)
			}
		}
	}
}

func TestManifestsWithNoNamespaceTakeTheSelections(t *testing.T) {
	for given, want := range map[string]string{"": "default", "shop": "shop"} {
		releases := load(t, read(t, "manifests.yaml"), feed.Only(model.Ref{Namespace: given})).Snapshot.Releases
		if len(releases) == 0 || releases[0].Namespace != want {
			t.Errorf("with namespace %q: want releases in %s, got %v", given, want, releases)
		}
	}
}

func TestAMalformedReleaseNamesItsLineAndDoesNotAffectTheRest(t *testing.T) {
	text := strings.Replace(read(t, "cluster.yaml"), "stepWeight: 20", "stepWeight: [20]", 1)
	releases := load(t, text, feed.Selection{}).Snapshot.Releases
	if len(releases) != 2 || releases[0].State != model.StateUnknown || releases[1].State != model.StateIdle {
		t.Fatalf("want one unknown and one idle release, got %v", releases)
	}
	if why := releases[0].Summary; !strings.Contains(why, "standard input:4") {
		t.Errorf("the summary does not name the file and line: %s", why)
	}
}

func TestAMalformedConfigMapIsNotTakenForAJournal(t *testing.T) {
	text := read(t, "cluster.yaml") + "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: cart}, data: {port: 8080}}"
	expect(t, load(t, text, feed.Selection{}), harmingCart, idleLedger)
}

func TestBrokenInputGivesNoDump(t *testing.T) {
	for text, want := range map[string]string{
		"": dump.ErrEmpty.Error(),
		"apiVersion: flagger.app/v1beta1\nkind: canary\n": "standard input:1: the kind must be spelled Canary",
		"apiVersion: v1\nkind: Ｓervice.\n":                "standard input:1: the kind is not a valid name",
		"# kubectl failed\n":                              dump.ErrEmpty.Error(),
		"apiVersion: v1\nkind: Pod\n\tx: 1\n":             "standard input:3",
	} {
		d, err := dump.Load([]string{"-"}, strings.NewReader(text), feed.Selection{})
		if d.Snapshot != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want the error %q, got %v", text, want, err)
		}
	}
}

func TestADumpFeedsItsSnapshotOnce(t *testing.T) {
	d := load(t, read(t, "cluster.yaml"), feed.Selection{})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	first, err := d.Next(t.Context(), nil)
	if _, again := d.Next(ended, first); first != d.Snapshot || err != nil || !errors.Is(again, context.Canceled) {
		t.Errorf("want the snapshot and then the end, got %v and %v", err, again)
	}
}
