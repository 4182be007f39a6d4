// Package model joins what a router says to what is ready.
//
// Trimmed cluster objects and polled observations go into a [World], and immutable
// [Snapshot] values come out. The package does no I/O and reads no clock, so a live
// cluster, a file and the demo all get the same results.
//
// Start at evaluate.go. It builds a [Release] (build*.go), brings the release's history
// up to date (history*.go), and runs the hazard rules (rules.go, hazard_*.go). Guards
// (guard*.go) decide whether a write is safe.
package model
