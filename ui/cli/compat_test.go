package cli

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/ui/server"
)

// inRelease runs commands among the files that release 48c0993 wrote. Its exit statuses
// are numbers in these tests, so that a change to a constant fails them.
func inRelease(t *testing.T) *shell {
	t.Helper()
	t.Chdir("testdata/48c0993")
	return isolate(t)
}

// restore runs a test on a simulated cluster that holds a dump, minutes after it was taken.
func restore(t *testing.T, dump string, test func(*shell)) {
	t.Helper()
	sh := inRelease(t)
	var list unstructured.UnstructuredList
	sh.ok(list.UnmarshalJSON([]byte(sh.read(dump))))
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 12, 25, 19, 30, 0, 0, time.UTC)))
		sim, err := demo.StartEmpty(t.Context())
		sh.T, sh.sim = t, sim
		sh.ok(err)
		sh.settle(sim.Restore(list.Items))
		test(sh)
	})
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	sh := inRelease(t)
	root := newApp("signalbox", Streams{}).rootCommand()
	root.InitDefaultCompletionCmd()
	current := map[string]bool{}
	for _, cmd := range commandsUnder(root) {
		current[cmd.CommandPath()] = true
		add := func(flag *pflag.Flag) {
			// A flag may gain a shorthand.
			for _, shorthand := range []string{"", " -" + flag.Shorthand} {
				current[fmt.Sprintf("%s --%s%s default=%q", cmd.CommandPath(), flag.Name, shorthand, flag.DefValue)] = true
			}
		}
		cmd.LocalFlags().VisitAll(add)
		cmd.InheritedFlags().VisitAll(add)
	}
	for released := range strings.SplitSeq(strings.TrimSpace(sh.read("flags.txt")), "\n") {
		if !current[released] {
			t.Errorf("gone or changed: %s", released)
		}
	}
}

func TestReleasedExitStatusesRemain(t *testing.T) {
	t.Run("on files", func(t *testing.T) {
		sh := inRelease(t)
		for command, status := range map[string]int{
			"version": 0, "get -f dump.json": 0, "check ledger -f dump.json": 0,
			"check -f dump.json": 1, "check -f recording.jsonl.gz": 1,
			"check -f config.yaml": 2, "check -f absent.yaml": 2, "get --nonsense": 2, "replay dump.json": 2,
			"check -f canary.yaml": 3, "check -n pay -f recording.jsonl.gz": 3,
		} {
			sh.expect(command, status)
		}
	})
	t.Run("on a cluster", func(t *testing.T) {
		restore(t, "approval.json", func(sh *shell) {
			for command, status := range map[string]int{
				"check": 0, "get cart": 0,
				"restart cart --yes": 1, "abort cart --yes --readonly": 1, "abort cart --yes --revision 00000000": 1,
				"get nothing": 2, "promote cart --yes": 2,
				"wait cart --timeout 1s": 3,
			} {
				sh.expect(command, status)
			}
		})
	})
}

// missingFrom names the first part of the decoded JSON want that got lacks, or is "".
// Fields and list entries may be added, and a sentence may be reworded.
func missingFrom(got, want any, path string) string {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, value := range want {
			field, found := fields[key]
			if !found {
				return path + "." + key + " is gone"
			}
			if missing := missingFrom(field, value, path+"."+key); missing != "" {
				return missing
			}
		}
		return ""
	case []any:
		entries, isList := got.([]any)
		if !isList {
			break
		}
		for i, value := range want {
			path := fmt.Sprintf("%s[%d]", path, i)
			at := slices.IndexFunc(entries, func(entry any) bool { return missingFrom(entry, value, path) == "" })
			switch {
			case len(entries) == 0:
				return path + " is gone"
			case at < 0:
				return missingFrom(entries[0], value, path)
			}
			entries = entries[at+1:]
		}
		return ""
	case string:
		if text, isText := got.(string); isText && (text == want || text != "" && strings.Contains(want, " ")) {
			return ""
		}
	default:
		if got == want {
			return ""
		}
	}
	return fmt.Sprintf("%s is %v, and was %v", path, got, want)
}

func TestReleasedJSONIsASubsetOfTodays(t *testing.T) {
	sh := inRelease(t)
	unzipped, err := gzip.NewReader(strings.NewReader(sh.read("recording.jsonl.gz")))
	sh.ok(err)
	recording, err := io.ReadAll(unzipped)
	sh.ok(err)
	// A recording that is cut short gives the moment that replay would show there.
	sh.stdin = strings.Join(slices.Collect(strings.Lines(string(recording)))[:87], "")

	for command, file := range map[string]string{
		"get -f dump.json":            "get-dump.json",
		"check -f dump.json":          "get-dump.json",
		"get -f recording.jsonl.gz":   "get-recording.json",
		"check -f recording.jsonl.gz": "check-recording.json",
		"get -f -":                    "get-recording-line-87.json",
	} {
		var got, want any
		sh.ok(json.Unmarshal([]byte(sh.run(command+" -o json").out), &got))
		sh.ok(json.Unmarshal([]byte(sh.read(file)), &want))
		if missing := missingFrom(got, want, ""); missing != "" {
			t.Errorf("%s: %s", command, missing)
		}
	}
}

func TestAReleasedRecordingReadsAlike(t *testing.T) {
	sh := inRelease(t)
	// replay reads the file and finds the release before it asks for a terminal.
	sh.expect("replay recording.jsonl.gz search", 2, "needs a terminal")
	sh.expect("check -f recording.jsonl.gz", 1, "empty-backend", "2026-12-25T19:26:25Z", "12.1s", "second-writer")
	for _, release := range []string{"search", "ledger"} {
		// The rows hold what was recorded. The text around them is free to change.
		rows := slices.DeleteFunc(strings.Split(sh.read("timeline-"+release+".md"), "\n"), func(line string) bool {
			return !strings.HasPrefix(line, "| 2026-")
		})
		sh.expect("timeline "+release+" -f recording.jsonl.gz", 0, rows...)
	}
}

func TestAReleasedJournalIsResumedAndUndone(t *testing.T) {
	for _, c := range []struct {
		dump, command string
		// kind is that of the release afterwards, or "" for a plain Deployment.
		kind string
	}{
		{"migrate-canary.json", "migrate -f canary.yaml", "Canary"},
		{"migrate-canary.json", "migrate -f canary.yaml --undo", ""},
		{"migrate-rollout.json", "migrate -f rollout.yaml", "Rollout"},
		{"migrate-rollout.json", "migrate -f rollout.yaml --undo", ""},
		{"eject-canary.json", "eject cart", ""},
		{"eject-canary.json", "eject cart --undo", "Canary"},
		{"eject-rollout.json", "eject cart", ""},
		{"eject-rollout.json", "eject cart --undo", "Rollout"},
	} {
		t.Run(c.dump+" "+c.command, func(t *testing.T) {
			restore(t, c.dump, func(sh *shell) {
				sh.expect("get -o json", 0, `"kind": "Migration"`)
				sh.expect(c.command+" --yes", 0)
				sh.settle(nil)

				var after struct {
					Items []struct{ Kind, State string }
				}
				sh.ok(json.Unmarshal([]byte(sh.expect("check -o json", 0).out), &after))
				want := []struct{ Kind, State string }{{c.kind, "idle"}}
				if c.kind == "" {
					want = nil
				}
				if !slices.Equal(after.Items, want) {
					sh.Errorf("the releases are %v, want %v", after.Items, want)
				}
				if ready := sh.readyEndpoints("cart"); ready != 2 {
					sh.Errorf("Service cart has %d ready endpoints, want 2", ready)
				}
			})
		})
	}
}

func (sh *shell) readyEndpoints(service string) (ready int) {
	cluster, err := kube.New(sh.sim.Config(), kube.Identity{}, feed.Resources())
	sh.ok(err)
	list, err := cluster.Typed.DiscoveryV1().EndpointSlices("shop").
		List(sh.Context(), metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=" + service})
	sh.ok(err)
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if *endpoint.Conditions.Ready {
				ready++
			}
		}
	}
	return ready
}

func TestTheGateServerHonoursAReleasedApproval(t *testing.T) {
	restore(t, "approval.json", func(sh *shell) {
		cluster, err := kube.New(sh.sim.Config(), kube.Identity{ReadOnly: true}, feed.Resources())
		sh.ok(err)
		gates := server.New(cluster, slog.New(slog.DiscardHandler))
		expect := func(route string, status int) {
			sh.Helper()
			reply, body := httptest.NewRecorder(), strings.NewReader(`{"name": "cart", "namespace": "shop"}`)
			gates.ServeHTTP(reply, httptest.NewRequestWithContext(sh.Context(), http.MethodPost, route, body))
			if reply.Code != status {
				sh.Errorf("%s: got %d %q, want %d", route, reply.Code, reply.Body, status)
			}
		}
		expect("/v1/confirm-rollout", http.StatusOK)
		expect("/v1/confirm-promotion", http.StatusForbidden)
		sh.settle(sh.sim.SetImage("shop", "cart", "cart:3"))
		expect("/v1/confirm-rollout", http.StatusForbidden)
	})
}

func TestAReleasedConfigFileKeepsItsEffect(t *testing.T) {
	restore(t, "migrate-canary.json", func(sh *shell) {
		sh.write(settingsPath(), sh.read("config.yaml"))
		sh.expect("check -f dump.json", 0)
		sh.expect("migrate -f canary.yaml --dry-run", 0, "45s")

		sh.useKubeconfig("http://unused.invalid")
		cluster, err := newApp("signalbox", Streams{}).connect()
		sh.ok(err)
		if !cluster.ReadOnly {
			sh.Errorf("context %s is not read-only", cluster.Context)
		}
	})
}
