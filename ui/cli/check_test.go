package cli

import (
	"strings"
	"testing"
)

func TestCheckSaysWhenNothingMatches(t *testing.T) {
	simulate(t, func(sh *shell) {
		for _, command := range []string{"check -n shpo", "check -l team=shpo", "check -n shpo -o json", "check -n shpo --for 5s", "check -n shpo -f " + clusterDump} {
			if r := sh.expect(command, exitFine); !strings.Contains(r.err, "No release in") || strings.Contains(r.out, "No release in") {
				sh.Errorf("%s: want a note on standard error alone, got %q and %q", command, r.out, r.err)
			}
			sh.expect(command+" --require-release", exitCannotTell, "No release in")
		}
		if r := sh.expect("check --require-release", exitFine); r.err != "" {
			sh.Errorf("a release matches, yet check says %q", r.err)
		}
		sh.expect("check --require-release -f "+clusterDump, exitHarm)
	})
}

func TestEntriesThatCannotBeListedAreNotCheckedAndChangeNothing(t *testing.T) {
	simulate(t, func(sh *shell) {
		states := sh.expect("get -A", exitFine).out
		if r := sh.expect("check -A", exitFine); strings.Contains(r.out, "not checked") {
			sh.Errorf("everything can be read, yet:\n%s", r.out)
		}
		sh.expect("get cart", exitFine, "shop.example.com", "IngressRoute/cart")

		sh.intercept = refuse("ingressroutes")
		for _, command := range []string{"check -A", "check -A --for 1m", "check cart"} {
			r := sh.expect(command, exitFine, "not checked: no permission to list and watch ingressroutes", "Warnings: 0. Releases that cannot be judged: 0.")
			if strings.Count(r.out, "not checked") != 1 {
				sh.Errorf("%s: want the gap named once in:\n%s", command, r.out)
			}
		}
		sh.expect("check cart -o json", exitFine, `"notChecked"`, `"cause": "forbidden"`)
		if got := sh.expect("get -A", exitFine).out; got != states {
			sh.Errorf("the states changed from\n%sto\n%s", states, got)
		}
		sh.expect("approve cart --dry-run", exitFine)

		sh.ok(sh.sim.Scale("shop", "cart", 0))
		sh.expect("check --for 5s", exitHarm, "empty-backend", "not checked")
	})
}
