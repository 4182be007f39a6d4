package ui

import (
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

func TestCursorFollowsItsRelease(t *testing.T) {
	h := start(t, fleet()).keys("j").sees("▸ ◆ shop/search")
	h.show(synced(waiting("a"), waiting("b"), waiting("search"))).sees("▸ ◆ shop/search")
	h.show(synced(waiting("a"), waiting("b"))).sees("▸ ◆ shop/b")
}

func TestCursorStaysOnTopUntilSynced(t *testing.T) {
	early := synced(idle("ledger"))
	early.Pending = 1
	start(t, early).show(fleet()).sees("▸ ✗ shop/cart")
}

func TestFastTypingIsSplitAndAPasteIsNot(t *testing.T) {
	h := start(t, fleet()).keys("jjj").sees("▸ ✓ pay/ledger")
	h.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("g"), Paste: true}).sees("▸ ✓ pay/ledger")
}

func TestFilter(t *testing.T) {
	h := start(t, fleet())
	h.keys("/SEARCH").sees("▸ ◆ shop/search", "1 of 4").lacks("shop/cart")
	h.keys("esc", "/!ok", "enter").sees("3 of 4").lacks("pay/ledger")
	h.keys("esc").sees("pay/ledger")
	h.keys("/qam?").sees("/qam?")
	if h.quitting || h.modal != nil {
		t.Fatal("a letter typed into the filter acted as a key")
	}
}

func TestNothingIsOKUnlessCurrent(t *testing.T) {
	syncing := fleet()
	syncing.Pending = 3
	start(t, fleet()).sees("1 ok", "live")
	start(t, syncing).sees("syncing 5/8", "1 harming").lacks("1 ok").lacks("live")
	start(t, stale()).sees("stale 1m").lacks("1 ok").lacks("live")
}

// laterFeed is of a cluster whose clock is five minutes ahead.
type laterFeed struct{ Feed }

func (laterFeed) Now() time.Time { return now().Add(5 * time.Minute) }

func TestAgesGoByTheClustersClock(t *testing.T) {
	h := start(t, fleet())
	h.state.options.Feed = laterFeed{}
	h.show(stale()).sees("stale 6m")
}

func TestALongContextLeavesFreshnessAndHarmInView(t *testing.T) {
	h := start(t, fleet())
	h.state.options.Context = "arn:aws:eks:eu-west-1:111122223333:cluster/payments-production-blue"
	h.show(fleet()).sees("production-blue", "live", "1 harming")
}

func TestAReleaseThatIsNotThere(t *testing.T) {
	start(t, fleet()).keys("enter").show(synced()).sees("Canary shop/cart was deleted.")

	h := start(t, &model.Snapshot{})
	h.app = newApp(t.Context(), Options{Open: harming().ID()}, text.Theme{}, now)
	h.show(&model.Snapshot{Sources: 2, Pending: 1}).sees("Looking for Canary shop/cart")
	h.show(&model.Snapshot{Sources: 2, Unlisted: true}).sees("Cannot tell whether Canary shop/cart exists")
	h.show(synced()).sees("Canary shop/cart does not exist")
	h.show(fleet()).sees("TraefikService/cart").keys("q").sees("RELEASE")
}

func TestAHugeReleaseShowsWhatMattersFirst(t *testing.T) {
	h := start(t, synced(huge())).keys("enter")
	h.sees("which has no ready pods", "▸ 57", "cart-primary", "0/200", "CrashLoopBackOff")
	h.keys("x", "G").sees("cart-canary-5b7f9-199")
}

func TestFilterByLabels(t *testing.T) {
	snapshot := fleet()
	snapshot.Releases[2].Labels = model.Labels{"team": "Web"}
	h := start(t, snapshot).keys("/-l team in (Web").sees("not a label selector")
	h.keys(")").sees("▸ ↑ shop/web", "1 of 4")
}

func TestFaultsOnlyKeepsTheUnknown(t *testing.T) {
	h := start(t, stale()).keys("ctrl+z").sees("faults only · 1 of 3", "? shop/cart")
	h.keys("esc").sees("pay/ledger").lacks("faults only")
}

func TestSortingKeepsTheCursor(t *testing.T) {
	h := start(t, fleet()).keys("N").sees("by name", "▸ ✗ shop/cart").keys("g").sees("▸ ✓ pay/ledger")
	h.keys("Ng").sees("by name, reversed", "▸ ↑ shop/web")
	h.keys("Ag").sees("▸ ◆ shop/search").keys("Sg").sees("▸ ✗ shop/cart").lacks("by state")
}

func TestTheWheelMovesAndAClickDoesNot(t *testing.T) {
	h := start(t, fleet()).send(tea.MouseMsg{Button: tea.MouseButtonWheelDown}).send(tea.MouseMsg{Button: tea.MouseButtonLeft})
	h.sees("▸ ◆ shop/search")
}

func TestTheInboxPutsTheLongestApprovableWaitFirst(t *testing.T) {
	foreign, recent, harmful := waiting("foreign"), waiting("recent"), waiting("harmful")
	foreign.Gates[0].Handler, foreign.Since = model.HandlerForeign, ago(9000)
	recent.Since = ago(5)
	harmful.State, harmful.Gates[0].Since = model.StateHarming, ago(60)
	h := start(t, synced(harmful, foreign, recent, waiting("search"), rollout(), idle("ledger"))).keys("i").lacks("ledger")
	for _, row := range []string{"◆ shop/search", "✗ shop/harmful", "◆ shop/recent", "◆ shop/foreign", "◆ shop/foreign"} {
		h.sees("▸ " + row).keys("j")
	}
	h.show(forbidden()).sees("the data is incomplete").show(synced()).sees("No release is waiting")
}

func TestAnEmptyFleetNamesItsSelector(t *testing.T) {
	h := start(t, synced())
	h.state.options.Selector = "team=typo"
	h.resize(80, 24).sees("-l team=typo", "No release has the labels team=typo").lacks("No releases in this cluster")
}

func TestANarrowFleetKeepsThePointAndItsLabels(t *testing.T) {
	start(t, fleet()).sees("READY s/c", "40% goes to no ready pods (41s)", "approval of more traffic (12m)")
}

func TestDuringHarmTheFooterOffersLogsBeforeAMigration(t *testing.T) {
	start(t, fleet()).sees("l logs").lacks("m migrate").show(synced(idle("ledger"))).sees("m migrate")
}
