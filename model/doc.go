// Package model joins what a router says to what is ready.
//
// Trimmed cluster objects go into a [World], and immutable [Snapshot] values
// come out. The package does no I/O and reads no clock, so a live cluster, a
// file and the demo all get the same verdicts.
package model
