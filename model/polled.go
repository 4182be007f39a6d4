package model

// Polled holds what is known of a release from sources that cannot be watched. They are polled as a
// [Demand] says, and enter the model through [World.SetPolled].
type Polled struct {
	Gates   Poll[LoadtesterGates]
	Usage   Poll[Usages]
	Traffic Poll[Counts]
	Checks  Poll[[]Check]
	// Exported comes oldest first.
	Exported Poll[[]Scrape]
}

// Poll is the latest answer from one source. Its State is [Syncing] until the source has
// been polled, and [Live] after a whole answer. After a failure, Detail says why.
type Poll[T any] struct {
	Source
	Value T
}

// Demand names the release that each source is to be polled for, or none if it is zero.
// Traffic is polled for every running release besides. A demand for it brings the checks and the exporter's series too.
type Demand struct{ Gates, Usage, Traffic ID }

// LoadtesterGates is the state of a release's two gates in Flagger's loadtester. Each is
// open if it is open on any pod, and "" if it is unknown.
type LoadtesterGates struct{ Confirm, Rollback GateState }

// Usage is the CPU and memory of one pod, or the mean of several.
type Usage struct {
	Millicores, Bytes Maybe[float64]
}

// Usages holds the pods that have been measured. Any other's usage is unknown.
type Usages map[Ref]Usage

// Mean is the mean over the measured pods of some groups, and unknown if there is
// none. Terminating pods are left out: they take no traffic.
func (u Usages) Mean(groups ...PodGroup) Usage {
	var cpu, memory []Maybe[float64]
	for _, pod := range PodsOf(groups...) {
		if !pod.Deleting {
			cpu, memory = append(cpu, u[pod.Ref].Millicores), append(memory, u[pod.Ref].Bytes)
		}
	}
	return Usage{Millicores: meanOfKnown(cpu), Bytes: meanOfKnown(memory)}
}

func meanOfKnown(values []Maybe[float64]) Maybe[float64] {
	var sum, count float64
	for _, v := range values {
		if v.known {
			sum, count = sum+v.value, count+1
		}
	}
	if count == 0 {
		return Maybe[float64]{}
	}
	return Known(sum / count)
}
