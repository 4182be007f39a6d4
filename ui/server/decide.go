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

// payload is the body of Flagger's webhook call. Its checksum is ignored, because in
// the Waiting phase it names the previous revision.
type payload struct {
	Name      string            `json:"name"`
	Namespace string            `json:"namespace"`
	Metadata  map[string]string `json:"metadata"`
}

// decide answers one call from what the API server says now. It keeps no state, and of
// the payload only the Canary's name and namespace can affect a confirm gate.
func (s *Server) decide(ctx context.Context, route flagger.Route, c payload) (model.Verdict, error) {
	release, err := s.read(ctx, model.Ref{Kind: model.KindCanary, Namespace: c.Namespace, Name: c.Name})
	if err != nil {
		return model.Verdict{}, err
	}
	if gap, found := missingKind(release); found && route != flagger.RouteRollback {
		return model.Verdict{Reason: gap.String()}, nil
	}
	switch route {
	case flagger.RouteRollout:
		return s.approvedAndReady(ctx, release, model.GateRollout)
	case flagger.RouteTrafficIncrease:
		return s.approvedAndReady(ctx, release, model.GateTrafficIncrease)
	case flagger.RoutePromotion:
		return s.approvedAndReady(ctx, release, model.GatePromotion)
	case flagger.RouteRollback:
		return rollback(release, c.Metadata[RollbackAfterKey], s.cluster.Now())
	default:
		return s.ready(ctx, release)
	}
}

// read leaves routers out, so that the server needs no permission for them. The next
// weight is then computed from the one in the Canary's status.
func (s *Server) read(ctx context.Context, ref model.Ref) (*model.Release, error) {
	snapshot, err := feed.Read(ctx, s.cluster, feed.Selection{Ref: ref, Kinds: requiredKinds()})
	if err != nil {
		return nil, err
	}
	return actions.FindRelease(snapshot, ref)
}

func requiredKinds() []model.Kind {
	return []model.Kind{model.KindCanary, model.KindDeployment, model.KindDaemonSet, model.KindService, model.KindEndpointSlice}
}

// missingKind finds a required kind that could not be read. The release's other gaps
// are for kinds that the server never asks for.
func missingKind(r *model.Release) (model.Gap, bool) {
	for _, gap := range r.Unknown {
		if slices.ContainsFunc(requiredKinds(), func(kind model.Kind) bool { return feed.Resource(kind).Name() == gap.Source }) {
			return gap, true
		}
	}
	return model.Gap{}, false
}

func (s *Server) approvedAndReady(ctx context.Context, r *model.Release, gate model.GateType) (model.Verdict, error) {
	verdict, err := s.checkApproval(ctx, r, gate)
	if err != nil || verdict.Outcome != model.Safe || r.Approvals.Given[gate].Override != "" {
		return verdict, err
	}
	readiness := model.GuardReadiness(r, gate)
	readiness.Reason = verdict.Reason + "; " + readiness.Reason
	return readiness, nil
}

// ready also checks the confirm-rollout approval, because Flagger does not call that
// hook for a new revision that restarts a run.
func (s *Server) ready(ctx context.Context, r *model.Release) (model.Verdict, error) {
	if _, given := r.Approvals.Given[model.GateRollout]; given || r.Approvals.Unapproved {
		if verdict, err := s.checkApproval(ctx, r, model.GateRollout); err != nil || verdict.Outcome != model.Safe {
			return verdict, err
		}
	}
	return model.GuardReadiness(r, model.GateTrafficIncrease), nil
}

func (s *Server) checkApproval(ctx context.Context, r *model.Release, gate model.GateType) (model.Verdict, error) {
	if abort, aborted := r.Approvals.Given[model.GateRollback]; aborted {
		return deny("revision %s was aborted by %s", r.Revision(), abort.By), nil
	}
	approval, given := r.Approvals.Given[gate]
	if why, invalidated := r.Approvals.Invalidated[gate]; invalidated {
		return deny("revision %s is not approved at %s: %s", r.Revision(), gate, why), nil
	}
	if !given {
		return deny("revision %s is not approved at %s", r.Revision(), gate), nil
	}
	configs, err := flagger.ConfigDigests(ctx, s.cluster.Typed, r.Canary.Workload)
	if err != nil {
		return model.Verdict{}, err
	}
	if !maps.Equal(configs, approval.Configs) {
		return deny("revision %s is not approved at %s: a ConfigMap has changed since the approval", r.Revision(), gate), nil
	}
	return allow("revision %s was approved by %s", r.Revision(), approval.By), nil
}

// rollback answers the rollback hook, where Safe makes Flagger end the run. Missing data never gives Safe.
func rollback(r *model.Release, after string, now time.Time) (model.Verdict, error) {
	if abort, aborted := r.Approvals.Given[model.GateRollback]; aborted {
		return allow("revision %s was aborted by %s", r.Revision(), abort.By), nil
	}
	if after == "" {
		return deny("nobody has aborted revision %s", r.Revision()), nil
	}
	limit, err := time.ParseDuration(after)
	if err != nil || limit < 0 {
		return model.Verdict{}, actions.BadInput("the hook's %s is not a duration such as 30s", RollbackAfterKey)
	}
	routed := r.Step > 0 && r.Steps[r.Step-1].Weight.IsPositive()
	if !routed || !r.Canary.Ready.IsKnownZero() {
		return deny("the canary has %s ready, and nobody has aborted it", r.Canary.Ready), nil
	}
	// The endpoints' last change is never earlier than the loss of the last ready pod.
	if r.Canary.Changed.IsZero() {
		return model.Verdict{Reason: "the canary has no ready pod, and the cluster does not say for how long"}, nil
	}
	empty := now.Sub(r.Canary.Changed)
	if empty < limit {
		return deny("the canary has had no ready pod for %s of %s", model.Age(empty), model.Duration(limit)), nil
	}
	return allow("the canary has traffic, and has had no ready pod for %s", model.Age(empty)), nil
}

func allow(format string, args ...any) model.Verdict {
	return model.Verdict{Outcome: model.Safe, Reason: fmt.Sprintf(format, args...)}
}

func deny(format string, args ...any) model.Verdict {
	return model.Verdict{Outcome: model.Unsafe, Reason: fmt.Sprintf(format, args...)}
}
