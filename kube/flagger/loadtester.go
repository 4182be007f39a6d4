package flagger

import "github.com/signalbox-console/signalbox/model"

// Flag is one of the two switches that a loadtester keeps for each Canary. All
// of a Canary's confirm hooks share one of them.
type Flag struct{ rollback bool }

// LoadtesterPath is one of the loadtester's fixed gate paths. Every other path
// runs commands, so only the methods of [Flag] make these.
type LoadtesterPath string

// FlagOf is the flag that answers for a type of gate.
func FlagOf(gate model.GateType) Flag { return Flag{rollback: gate == model.GateRollback} }

// Open is the path that sets the flag.
func (f Flag) Open() LoadtesterPath { return f.base() + "/open" }

// Close is the path that clears the flag.
func (f Flag) Close() LoadtesterPath { return f.base() + "/close" }

// Check is the path that reads the flag, and changes nothing.
func (f Flag) Check() LoadtesterPath { return f.base() + "/check" }

func (f Flag) base() LoadtesterPath {
	if f.rollback {
		return "/rollback"
	}
	return "/gate"
}
