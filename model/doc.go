// Package model compares each router's weights with the ready pods behind them.
//
// A release is a Canary or a Rollout, and a run is one attempt to roll out a revision. A
// side is its stable or its canary half. The entry is the Service that clients call. A pin
// is a pod template hash in a selector. A gap is data that could not be read.
//
// Trimmed cluster objects and polled observations go into a [World], and immutable
// [Snapshot] values come out. The package does no I/O and reads no clock, so a live
// cluster, a file and the demo all get the same results.
//
// Start at evaluate.go. It builds a [Release] (build*.go), brings the release's history
// up to date (history*.go), and runs the hazard rules (rules.go, hazard_*.go). Guards
// (guard*.go) decide whether a write is safe.
package model
