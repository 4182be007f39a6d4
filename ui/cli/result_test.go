package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/ui/report"
)

// result runs a command under -o json, and wants one object that agrees with its exit status.
func (sh *shell) result(command string, status int, ending report.Ending, texts ...string) (got report.Result) {
	sh.Helper()
	r := sh.expect(command+" -o json", status, texts...)
	if err := json.Unmarshal([]byte(r.out), &got); err != nil {
		sh.Fatalf("%s: %v in:\n%s", command, err, r.out)
	}
	if got.APIVersion != "signalbox.dev/v1" || got.Kind != "Result" || got.ExitStatus != status || got.Ending != ending || (got.Error == nil) != (status == 0) {
		sh.Fatalf("%s: want the result %s, got:\n%s", command, ending, r.out)
	}
	return got
}

func TestAWritePrintsOneObjectHoweverItEnds(t *testing.T) {
	simulate(t, func(sh *shell) {
		for _, command := range []string{"approve", "approve cart --nonsense", "approve nothing", "approve cart", "promote cart", "abort cart --force", "migrate -f absent.yaml", "wait cart --for x"} {
			sh.result(command, exitBadInput, report.NotStarted, `"reason": "bad-input"`)
		}
		refused := sh.result("approve cart --yes --revision 00000000", exitHarm, report.NotStarted, `"reason": "refused"`)
		if f := refused.Plan.Findings[0]; f.Severity != "refused" || f.Name != "changed" || f.Fix == "" {
			sh.Errorf("the finding is %+v", f)
		}
		sh.result("approve cart --dry-run", exitFine, report.DryRun, `"label": "Revision"`, `"state": "pending"`)
		sh.expect("approve cart --dry-run -o yaml", exitFine, "result: dry-run")
		if r := sh.expect("approve -o json --help", exitFine); strings.Contains(r.out, "apiVersion") {
			sh.Errorf("the help has a result:\n%s", r.out)
		}
		if writes := sh.writes.Load(); writes > 0 {
			sh.Fatalf("%d writes were sent", writes)
		}
		for _, stage := range sh.result("approve cart --yes", exitFine, report.Done, "[1/").Plan.Stages {
			if stage.State != "done" {
				sh.Errorf("a stage is %+v", stage)
			}
		}
		sh.stdin = string(demo.Canary{Namespace: "shop", Name: "checkout"}.YAML())
		sh.result("migrate -f - --yes", exitFine, report.Done)
		sh.result("migrate -f - --yes", exitFine, report.Unchanged)
		sh.result("eject checkout --yes", exitFine, report.Done)
	})
}

func TestWaitStopsAtAGateOrAWeight(t *testing.T) {
	simulate(t, func(sh *shell) {
		for _, goal := range []string{"gate", "gate=sign-off", "gate=confirm-promotion"} {
			sh.result("wait cart --timeout 2s --for "+goal, exitFine, "reached", "waits at sign-off")
		}
		sh.result("wait cart --for weight=40", exitFine, "reached", `"share": 50`)
		sh.result("wait cart --for weight=60 --timeout 1m", exitCannotTell, report.Stopped, "did not reach 60% within 1m")
		sh.expect("wait cart --for gate=signoff", exitBadInput, `it has "sign-off"`)
		for _, goal := range []string{"", "gate=", "weight", "weight=0", "weight=101", "weight=NaN"} {
			sh.expect("wait cart --for="+goal, exitBadInput, "--for")
		}

		// The status still shows the gate of the revision before, which is not to be approved in its place.
		sh.ok(sh.sim.SetImage("shop", "cart", "cart:3"))
		sh.expect("wait cart --for gate", exitFine, "Progressing", "waits at sign-off")
		sh.expect("approve cart --yes", exitFine)
		sh.result("wait cart --for gate", exitHarm, "promoted", "is promoted, and was not seen to reach a gate")
		sh.result("wait cart --for weight=60", exitFine, "promoted")

		sh.settle(sh.sim.SetImage("shop", "cart", "cart:4"))
		sh.expect("abort cart --yes", exitFine)
		sh.result("wait cart --for gate", exitHarm, "failed")
		sh.result("wait cart --for weight=10", exitHarm, "failed")
	})
}

func TestWaitPassesOverATimedPause(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.settle(sh.sim.AddRollout(demo.Rollout{Namespace: "shop", Name: "web", Strategy: demo.Traefik, Steps: []demo.Step{
			demo.SetWeight(20), demo.Pause(30 * time.Second), demo.SetWeight(60), demo.Pause(0),
		}}))
		sh.ok(sh.sim.SetRolloutImage("shop", "web", "web:2"))
		sh.expect("wait web --for weight=20", exitFine, "20% of the requests")
		sh.expect("wait web --for gate", exitFine, "waits at step 4")
		sh.expect("wait web --for gate=pause", exitFine, "waits at step 4")
	})
}
