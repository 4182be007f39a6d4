package loadtester

import (
	"context"
	"errors"
	"strings"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// readTimeout allows for the pod proxy, port-forward, and the proxy once more.
const readTimeout = 3 * proxyTimeout

// ReadGates asks a release's loadtesters for the state of its gates. After an error, it
// still returns the states that are known.
func ReadGates(ctx context.Context, c *kube.Cluster, release *model.Release) (gates model.LoadtesterGates, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	asked := map[*model.GateState]model.Ref{}
	for _, gate := range release.Gates {
		state := &gates.Confirm
		if gate.Type == model.GateRollback {
			state = &gates.Rollback
		}
		// This POST is automatic, so send it only to Services named loadtester.
		if gate.Handler != model.HandlerLoadtester || !strings.Contains(gate.Service.Name, "loadtester") || asked[state] == gate.Service {
			continue
		}
		// One state stands for all the gates, so loadtesters that disagree leave it unknown.
		answer := readAllPods(ctx, c, release.Ref, gate)
		if asked[state].IsZero() {
			*state, asked[state] = answer, gate.Service
		} else if answer != *state {
			*state = ""
		}
	}
	for state := range asked {
		if *state == "" {
			return gates, errors.New("the loadtester's pods did not all answer, or did not agree")
		}
	}
	return gates, nil
}

// readAllPods is "" if a pod gave no answer and no other said open.
func readAllPods(ctx context.Context, c *kube.Cluster, release model.Ref, gate model.Gate) model.GateState {
	pods, _ := c.ReadyPods(ctx, gate.Service, gate.Port)
	closed := 0
	for _, pod := range pods {
		open, err := IsOpen(ctx, c, pod, release, flagger.FlagOf(gate.Type))
		switch {
		case open:
			return model.GateOpen
		case err == nil:
			closed++
		}
	}
	if closed == 0 || closed < len(pods) {
		return ""
	}
	return model.GateClosed
}
