package server

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// RollbackAfterKey is the hook metadata that turns automatic rollback on. Its value
// is how long a routed canary may have no ready pod, as in "30s".
const RollbackAfterKey = "rollbackAfter"

// call is Flagger's payload. Its checksum is of no use: in Waiting it names the
// previous revision.
type call struct {
	Name      string            `json:"name"`
	Namespace string            `json:"namespace"`
	Metadata  map[string]string `json:"metadata"`
}

// decide answers one call from what the API server says now. It keeps nothing, and
// nothing in the call but the Canary's name can open a confirm gate.
func (s *Server) decide(ctx context.Context, route flagger.Route, c call) (model.Verdict, error) {
	release, err := s.read(ctx, model.Ref{Kind: model.KindCanary, Namespace: c.Namespace, Name: c.Name})
	if err != nil {
		return model.Verdict{}, err
	}
	if gap, found := unread(release); found && route != flagger.RouteRollback {
		return model.Verdict{Reason: gap.String()}, nil
	}
	switch route {
	case flagger.RouteRollout:
		return s.approved(ctx, release, model.GateRollout)
	case flagger.RouteTrafficIncrease:
		return s.approved(ctx, release, model.GateTrafficIncrease)
	case flagger.RoutePromotion:
		return s.approved(ctx, release, model.GatePromotion)
	case flagger.RouteRollback:
		return rollback(release, c.Metadata[RollbackAfterKey], time.Now())
	default:
		return s.ready(ctx, release)
	}
}

// read leaves routers out, so that the server needs no right to them. The weight that
// the status claims is then the one that the next is reckoned from.
func (s *Server) read(ctx context.Context, ref model.Ref) (*model.Release, error) {
	snapshot, err := feed.Read(ctx, s.cluster, feed.Selection{Ref: ref, Kinds: evidence()})
	if err != nil {
		return nil, err
	}
	return actions.FindRelease(snapshot, ref)
}

func evidence() []model.Kind {
	return []model.Kind{model.KindCanary, model.KindDeployment, model.KindDaemonSet, model.KindService, model.KindEndpointSlice}
}

// unread finds evidence that the API server would not give. The release has other
// gaps, for all that the server does not ask for.
func unread(r *model.Release) (model.Gap, bool) {
	for _, gap := range r.Unknown {
		if slices.ContainsFunc(evidence(), func(kind model.Kind) bool { return feed.Resource(kind).Name() == gap.Source }) {
			return gap, true
		}
	}
	return model.Gap{}, false
}

func (s *Server) approved(ctx context.Context, r *model.Release, gate model.GateType) (model.Verdict, error) {
	verdict, err := s.consent(ctx, r, gate)
	if err != nil || verdict.Outcome != model.Safe || r.Approvals.Given[gate].Override != "" {
		return verdict, err
	}
	readiness := model.GuardReadiness(r, gate)
	readiness.Reason = verdict.Reason + "; " + readiness.Reason
	return readiness, nil
}

// ready also stands in for confirm-rollout, which Flagger does not ask about a
// revision that restarts a run.
func (s *Server) ready(ctx context.Context, r *model.Release) (model.Verdict, error) {
	if _, given := r.Approvals.Given[model.GateRollout]; given || r.Approvals.Unapproved {
		if verdict, err := s.consent(ctx, r, model.GateRollout); err != nil || verdict.Outcome != model.Safe {
			return verdict, err
		}
	}
	return model.GuardReadiness(r, model.GateTrafficIncrease), nil
}

func (s *Server) consent(ctx context.Context, r *model.Release, gate model.GateType) (model.Verdict, error) {
	if abort, aborted := r.Approvals.Given[model.GateRollback]; aborted {
		return no("revision %s was aborted by %s", r.Revision(), abort.By), nil
	}
	approval, given := r.Approvals.Given[gate]
	if why, lapsed := r.Approvals.Invalidated[gate]; lapsed {
		return no("revision %s is not approved at %s: %s", r.Revision(), gate, why), nil
	}
	if !given {
		return no("revision %s is not approved at %s", r.Revision(), gate), nil
	}
	configs, err := flagger.ConfigDigests(ctx, s.cluster.Typed, r.Canary.Workload)
	if err != nil {
		return model.Verdict{}, err
	}
	if !maps.Equal(configs, approval.Configs) {
		return no("revision %s is not approved at %s: a ConfigMap has changed since the approval", r.Revision(), gate), nil
	}
	return yes("revision %s was approved by %s", r.Revision(), approval.By), nil
}

// rollback says yes to end the run. What it cannot tell is a no, as for any hook.
func rollback(r *model.Release, after string, now time.Time) (model.Verdict, error) {
	if abort, aborted := r.Approvals.Given[model.GateRollback]; aborted {
		return yes("revision %s was aborted by %s", r.Revision(), abort.By), nil
	}
	if after == "" {
		return no("nobody has aborted revision %s", r.Revision()), nil
	}
	limit, err := time.ParseDuration(after)
	if err != nil || limit < 0 {
		return model.Verdict{}, actions.BadInput("the hook's %s is not a duration such as 30s", RollbackAfterKey)
	}
	routed := r.Step > 0 && r.Steps[r.Step-1].Weight.IsPositive()
	if !routed || !r.Canary.Ready.IsKnownZero() {
		return no("the canary has %s ready, and nobody has aborted it", r.Canary.Ready), nil
	}
	// The endpoints' last change is never earlier than the loss of the last ready pod.
	if r.Canary.Changed.IsZero() {
		return model.Verdict{Reason: "the canary has no ready pod, since a time that the cluster does not say"}, nil
	}
	empty := now.Sub(r.Canary.Changed)
	if empty < limit {
		return no("the canary has had no ready pod for %s of %s", model.Age(empty), model.Duration(limit)), nil
	}
	return yes("the canary has traffic, and has had no ready pod for %s", model.Age(empty)), nil
}

func yes(format string, args ...any) model.Verdict {
	return model.Verdict{Outcome: model.Safe, Reason: fmt.Sprintf(format, args...)}
}

func no(format string, args ...any) model.Verdict {
	return model.Verdict{Outcome: model.Unsafe, Reason: fmt.Sprintf(format, args...)}
}
