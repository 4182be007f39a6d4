package model

// Usage is what one pod consumes, or the mean of several.
type Usage struct {
	Millicores, Bytes Maybe[float64]
}

// Usages holds the pods that have been measured. Any other's usage is unknown.
type Usages map[Ref]Usage

// Mean is the mean over the measured pods of some groups, and unknown if there is
// none. Terminating pods are left out: they take no traffic.
func (u Usages) Mean(groups ...PodGroup) Usage {
	var cpu, memory []Maybe[float64]
	for _, group := range groups {
		for _, pod := range group.Pods {
			if !pod.Deleting {
				cpu, memory = append(cpu, u[pod.Ref].Millicores), append(memory, u[pod.Ref].Bytes)
			}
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
