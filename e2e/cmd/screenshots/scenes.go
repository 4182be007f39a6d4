package main

import "time"

// scene is one PNG, and the part of the GIF around it.
type scene struct {
	file string
	// size is the terminal's for the PNG. Choose a height that leaves few rows empty.
	size   size
	scheme scheme
	// before leads to the screen from where the last scene ended, and after goes on from it. Either
	// may be nil.
	before, after func(*tour)
}

// How long the GIF shows a frame.
const (
	brief  = 500 * time.Millisecond
	normal = 1500 * time.Millisecond
	long   = 3500 * time.Millisecond
)

// scenes are played in order, in one run of the demo.
func scenes() []scene {
	return []scene{
		{file: "fleet.png", size: size{120, 21}, scheme: dark(), before: awaitIncident},
		{file: "fleet-light.png", size: size{80, 24}, scheme: light()},
		{file: "release.png", size: size{120, 40}, scheme: dark(), before: openIncident},
		{file: "fix.png", size: size{120, 22}, scheme: dark(), before: planFix, after: cancelFix},
		{file: "inbox.png", size: size{120, 16}, scheme: dark(), before: openInbox},
		{file: "approve.png", size: size{120, 22}, scheme: dark(), before: planApproval, after: approve},
		{file: "migrate.png", size: size{120, 26}, scheme: dark(), before: startMigration, after: finishMigration},
	}
}

func awaitIncident(t *tour) {
	t.WaitFor("✗ shop/cart")
	t.Press("home")
	t.WaitFor("▸ ✗ shop/cart")
	t.record(long)
}

func openIncident(t *tour) {
	t.Press("enter")
	t.WaitFor("MEASURED")
	t.record(long + normal)
}

func planFix(t *tour) {
	t.Press("f")
	t.WaitFor("[ Fix ]")
	t.record(long)
}

func cancelFix(t *tour) {
	t.Press("esc")
	t.WaitForGone("[ Fix ]")
	backToFleet(t)
}

func backToFleet(t *tour) {
	t.Press("esc")
	t.WaitFor("q quit")
	t.record(brief)
}

func openInbox(t *tour) {
	t.Press("i")
	t.WaitFor("▸ ◆ shop/search")
	t.record(long)
}

func planApproval(t *tour) {
	t.Press("a")
	t.WaitFor("[ Approve ]")
	t.record(long)
}

func approve(t *tour) {
	confirm(t, "Approve")
	closeWhenDone(t)
	backToFleet(t)
}

func startMigration(t *tour) {
	t.Press("m")
	for _, question := range []string{"▸ shop/checkout", "To which manifest?", "kind: Canary", "A URL to probe"} {
		t.WaitFor(question)
		t.record(normal)
		t.Press("enter")
	}
	t.WaitFor("[ Migrate ]")
	t.record(long)
	confirm(t, "Migrate")
	t.recordUntil("▸ Drain")
}

func finishMigration(t *tour) {
	closeWhenDone(t)
	t.WaitFor("✓ shop/checkout")
	t.record(normal)
}

func confirm(t *tour, verb string) {
	t.Press("tab")
	t.WaitFor("▸[ " + verb + " ]")
	t.record(brief)
	t.Press("enter")
}

// closeWhenDone fails if the action did, so that the tour never shows a failure.
func closeWhenDone(t *tour) {
	t.recordUntil("[ Close ]")
	t.failIfShown("│ ✗")
	t.record(long)
	t.Press("enter")
	t.WaitForGone("[ Close ]")
}
