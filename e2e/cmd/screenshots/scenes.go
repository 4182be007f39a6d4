package main

import "time"

// scene is one PNG, and the part of the film around it.
type scene struct {
	file string
	// size is the terminal's for the PNG. Choose a height that leaves few rows empty.
	size   size
	scheme scheme
	// arrive leads to the screen from where the scene before ended, and leave goes on from it.
	// Either may be nil.
	arrive, leave func(*tour)
}

// How long the film shows a frame.
const (
	glance = 500 * time.Millisecond
	look   = 1500 * time.Millisecond
	read   = 3500 * time.Millisecond
)

// scenes are played in order, in one run of the demo.
func scenes() []scene {
	return []scene{
		{file: "fleet.png", size: size{120, 20}, scheme: dark(), arrive: awaitIncident},
		{file: "fleet-light.png", size: size{80, 24}, scheme: light()},
		{file: "release.png", size: size{120, 25}, scheme: dark(), arrive: openIncident, leave: backToFleet},
		{file: "inbox.png", size: size{120, 16}, scheme: dark(), arrive: openInbox},
		{file: "approve.png", size: size{120, 22}, scheme: dark(), arrive: planApproval, leave: approve},
		{file: "migrate.png", size: size{120, 23}, scheme: dark(), arrive: startMigration, leave: finishMigration},
	}
}

func awaitIncident(t *tour) {
	t.WaitFor("✗ shop/cart")
	t.Press("home")
	t.WaitFor("▸ ✗ shop/cart")
	t.film(read)
}

func openIncident(t *tour) {
	t.Press("enter")
	t.WaitFor("TIMELINE")
	t.film(read + look)
}

func backToFleet(t *tour) {
	t.Press("esc")
	t.WaitFor("q quit")
	t.film(glance)
}

func openInbox(t *tour) {
	t.Press("i")
	t.WaitFor("▸ ◆ shop/search")
	t.film(read)
}

func planApproval(t *tour) {
	t.Press("a")
	t.WaitFor("[ Approve ]")
	t.film(read)
}

func approve(t *tour) {
	agree(t, "Approve")
	closeWhenDone(t)
	backToFleet(t)
}

func startMigration(t *tour) {
	t.Press("m")
	for _, question := range []string{"▸ shop/checkout", "To which manifest?", "kind: Canary", "A URL to probe"} {
		t.WaitFor(question)
		t.film(look)
		t.Press("enter")
	}
	t.WaitFor("[ Migrate ]")
	t.film(read)
	agree(t, "Migrate")
	t.filmUntil("▸ Drain")
}

func finishMigration(t *tour) {
	closeWhenDone(t)
	t.WaitFor("✓ shop/checkout")
	t.film(look)
}

func agree(t *tour, verb string) {
	t.Press("tab")
	t.WaitFor("▸[ " + verb + " ]")
	t.film(glance)
	t.Press("enter")
}

// closeWhenDone refuses to pass off a failed action as the tour.
func closeWhenDone(t *tour) {
	t.filmUntil("[ Close ]")
	t.refuse("│ ✗")
	t.film(read)
	t.Press("enter")
	t.WaitForGone("[ Close ]")
}
