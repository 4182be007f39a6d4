package cli

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/ui/report"
)

// stopMigration migrates to a manifest, and has the journal's writes rejected from a stage on. It returns all that they held.
func (sh *shell) stopMigration(manifest string, stage int) (journals string) {
	sh.Helper()
	stopped := false
	sh.intercept = func(request *http.Request) (*http.Response, error) {
		if request.Body == nil || !strings.Contains(request.URL.Path, "configmaps") {
			return nil, nil
		}
		body, err := io.ReadAll(request.Body)
		request.Body, journals = io.NopCloser(bytes.NewReader(body)), journals+string(body)
		if stopped = stopped || strings.Contains(string(body), fmt.Sprintf(`stage\":%d,`, stage)); stopped {
			return &http.Response{StatusCode: http.StatusBadRequest, Body: http.NoBody, Request: request}, nil
		}
		return nil, err
	}
	sh.stdin = manifest
	plan := sh.result("migrate -f - --yes --force --reason test", exitCannotTell, report.Stopped, "`signalbox migrate ").Plan
	sh.intercept, sh.stdin = nil, ""
	sh.settle(nil)

	before, title := stage-1, plan.Stages[stage-2].Title
	sh.expect("get -o json", exitFine, fmt.Sprintf(`"step": %d,`, before))
	listed := strings.Join(strings.Fields(sh.expect("get web.migration", exitFine).out), " ")
	last := fmt.Sprintf("%d %s pending", len(plan.Stages), plan.Stages[len(plan.Stages)-1].Title)
	if plan.Stages[stage-1].State != "failed" || !strings.Contains(listed, fmt.Sprintf("%d %s current", before, title)) || !strings.Contains(listed, last) {
		sh.Errorf("the plan has the stages %+v, and get lists: %s", plan.Stages, listed)
	}
	return journals
}

func TestAMigrationIsResumedAndUndoneFromItsJournal(t *testing.T) {
	const secret = "s3cr3t"
	canary := func(url string) string {
		return string(demo.Canary{Namespace: "shop", Name: "web", Hooks: []demo.Hook{{Name: "ok", Type: demo.ConfirmPromotion, URL: url}}}.YAML())
	}
	rollout := demo.Rollout{Namespace: "shop", Name: "web", Strategy: demo.Traefik}
	annotated := strings.Replace(string(rollout.YAML()), "    canary:\n", "    canary:\n      stableMetadata: {annotations: {token: "+secret+"}}\n", 1)
	withEnv := regexp.MustCompile(`(?m)^( +)- image: `).ReplaceAllString(string(rollout.YAML()), "$1- env: [{name: A, value: "+secret+"}]\n$1  image: ")
	if !strings.Contains(annotated, secret) || !strings.Contains(withEnv, secret) {
		t.Fatalf("no credential was added to:\n%s", rollout.YAML())
	}
	for name, manifest := range map[string]string{
		"Canary": canary(demo.GateURL), "Canary with a credential": canary(demo.GateURL + "?key=" + secret),
		"Rollout": string(rollout.YAML()), "Rollout with a credential": annotated, "Rollout with env values": withEnv,
	} {
		for _, stage := range []int{3, 5, 8} {
			for _, undo := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s at %d undo=%t", name, stage, undo), func(t *testing.T) {
					simulate(t, func(sh *shell) {
						if strings.HasPrefix(name, "Canary") {
							sh.settle(sh.sim.AddApp(demo.App{Namespace: "shop", Name: "web"}))
						} else {
							sh.settle(sh.sim.AddAppBefore(rollout))
						}
						if journals := sh.stopMigration(manifest, stage); strings.Contains(journals, secret) {
							sh.Errorf("the journal has the credential: %s", journals)
						}
						switch {
						case undo:
							sh.expect("migrate web --undo --yes", exitFine, "no release manages it")
							sh.expect("migrate web --undo --yes", exitFine, "Nothing to do")
							sh.expect("migrate web --yes", exitBadInput, "-f FILE")
						case strings.Contains(manifest, secret):
							sh.expect("migrate web --yes", exitBadInput, "may hold a credential", "-f FILE")
							sh.stdin = manifest
							sh.expect("migrate web -f - --yes --force --reason test", exitFine, "manages the app")
						default:
							sh.expect("migrate web.migration --yes", exitFine, "the journal's copy", fmt.Sprintf("stopped at stage %d of", stage-1), "manages the app")
							sh.expect("migrate web --yes", exitFine, "Nothing to do")
						}
						sh.settle(nil)
						sh.expect("check", exitFine)
						if ready := sh.readyEndpoints("web"); ready != 2 {
							sh.Errorf("Service web has %d ready endpoints, want 2", ready)
						}
					})
				})
			}
		}
	}
}

func TestAJournalWithNoManifestAsksForIt(t *testing.T) {
	restore(t, "migrate-canary.json", func(sh *shell) {
		sh.expect("migrate cart --yes", exitBadInput, "-f FILE")
		sh.expect("migrate canary.yaml", exitBadInput, "migrate -f canary.yaml")
	})
}

func TestAMigrationStaysInTheNamespaceThatWasNamed(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.settle(sh.sim.AddApp(demo.App{Namespace: "pay", Name: "checkout"}))
		sh.stdin = string(demo.Canary{Namespace: "pay", Name: "checkout"}.YAML())
		sh.expect("migrate shop/checkout -f - --dry-run", exitBadInput, "is in namespace pay")
	})
}
