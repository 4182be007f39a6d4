package migrate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/journal"
)

const (
	leaseDuration = 25 * time.Second
	leaseRenewal  = 2 * time.Second
	// leaseAttempt bounds one renewal: long enough for a slow server, and short enough
	// to try again after a connection that hangs.
	leaseAttempt = 9 * time.Second
	// leaseMargin is how long before its Lease runs out a holder stops.
	leaseMargin = 3 * time.Second
	// leaseSubject is the annotation that names a Lease's release.
	leaseSubject = "signalbox.dev/release"
)

var errLeaseLost = errors.New("the Lease could not be renewed, so another operator may take over")

// lease keeps two operators off one Deployment. Unlike leader election, it turns the
// second one away at once, and leaves nothing behind.
type lease struct {
	client       coordinationclient.LeaseInterface
	name, holder string
	// subject is the name of the release.
	subject string
	// written is the Lease as last stored, so that a renewal takes one request.
	written *coordinationv1.Lease
}

func (m *migration) newLease(user string) *lease {
	return &lease{
		client: m.Cluster.Typed.CoordinationV1().Leases(m.Ref.Namespace),
		name:   journal.Name(m.Journal.Deployment), holder: holderName(user), subject: m.Ref.Name,
	}
}

// settled is the action when nothing is left to move. A run that died just before its
// journal was written, or just after it was removed, has still left its Lease.
func (m *migration) settled(ctx context.Context, plan actions.Plan) (actions.Action, error) {
	client := m.Cluster.Typed.CoordinationV1().Leases(m.Ref.Namespace)
	held, err := client.List(ctx, metav1.ListOptions{LabelSelector: journal.Label})
	if apierrors.IsForbidden(err) || m.Cluster.ReadOnly {
		return actions.Sequence(plan), nil
	} else if err != nil {
		return nil, fmt.Errorf("list Leases: %w", err)
	}
	at := slices.IndexFunc(held.Items, func(l coordinationv1.Lease) bool { return l.Annotations[leaseSubject] == m.Ref.Name })
	if at < 0 {
		return actions.Sequence(plan), nil
	}
	left := &lease{client: client, name: held.Items[at].Name, holder: holderName(m.Cluster.User(ctx)), subject: m.Ref.Name}
	return actions.Sequence(plan, actions.Stage{Title: "Clear the Lease of an earlier run", Run: func(ctx context.Context, report actions.ReportFunc) error {
		defer left.release(ctx)
		return left.acquire(ctx, report)
	}}), nil
}

// holderName tells two runs of one user apart.
func holderName(user string) string { return fmt.Sprintf("%s (%s)", user, rand.Text()[:6]) }

// acquire waits out a dead holder, and refuses if it sees one alive.
func (l *lease) acquire(ctx context.Context, report actions.ReportFunc) error {
	var first *coordinationv1.Lease
	began := time.Now()
	return actions.Await(ctx, 2*leaseDuration, func(ctx context.Context) (bool, error) {
		held, err := app.Optional(l.client.Get(ctx, l.name, metav1.GetOptions{}))
		if err != nil {
			return false, err
		}
		if held != nil && ptr.Deref(held.Spec.HolderIdentity, "") != l.holder {
			holder := ptr.Deref(held.Spec.HolderIdentity, "someone")
			if first == nil {
				first, began = held, time.Now()
			}
			if held.ResourceVersion != first.ResourceVersion {
				return false, actions.Refuse("%s is moving this app right now; nothing was written", holder)
			}
			// The holder's clock may be wrong, so it must also have been seen to miss renewals.
			silent := time.Since(began)
			if silent < leaseDuration && (silent < 2*leaseRenewal || time.Now().Before(journal.Expiry(held))) {
				report("waiting for the Lease of " + holder + " to run out")
				return false, nil
			}
		}
		err = l.write(ctx, held)
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
			return false, nil
		}
		return true, err
	})
}

func (l *lease) write(ctx context.Context, held *coordinationv1.Lease) (err error) {
	spec := coordinationv1.LeaseSpec{
		HolderIdentity: &l.holder, RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(leaseDuration / time.Second)),
	}
	if held == nil {
		meta := metav1.ObjectMeta{
			Name: l.name, Labels: map[string]string{journal.Label: "true"}, Annotations: map[string]string{leaseSubject: l.subject},
		}
		l.written, err = l.client.Create(ctx, &coordinationv1.Lease{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{FieldManager: kube.FieldManager})
		return err
	}
	held.Spec = spec
	l.written, err = l.client.Update(ctx, held, metav1.UpdateOptions{FieldManager: kube.FieldManager})
	return err
}

// keep renews the Lease until ctx ends, and fails once it is no longer sure to hold it.
func (l *lease) keep(ctx context.Context) error {
	for renewed := time.Now(); ; {
		if actions.Sleep(ctx, leaseRenewal) != nil {
			return nil //nolint:nilerr // the end of ctx is the ordinary way out
		}
		attempt := time.Now()
		limited, cancel := context.WithDeadline(ctx, earlier(attempt.Add(leaseAttempt), renewed.Add(leaseDuration-leaseMargin)))
		err := l.renew(limited)
		cancel()
		if err == nil {
			renewed = attempt
		} else if ctx.Err() == nil && (errors.Is(err, errLeaseLost) || time.Since(renewed) >= leaseDuration-leaseMargin-leaseRenewal) {
			return errLeaseLost
		}
	}
}

// renew rereads the Lease if the last write failed, since it may have landed all the same.
func (l *lease) renew(ctx context.Context) (err error) {
	held := l.written
	if held == nil {
		if held, err = l.own(ctx); err != nil {
			return err
		}
	}
	if err = l.write(ctx, held); apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		_, lost := l.own(ctx)
		err = errors.Join(err, lost)
	}
	if err != nil {
		l.written = nil
	}
	return err
}

func (l *lease) own(ctx context.Context) (*coordinationv1.Lease, error) {
	held, err := app.Optional(l.client.Get(ctx, l.name, metav1.GetOptions{}))
	if err == nil && (held == nil || ptr.Deref(held.Spec.HolderIdentity, "") != l.holder) {
		err = errLeaseLost
	}
	return held, err
}

// release may fail in silence: the Lease then runs out by itself.
func (l *lease) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseAttempt)
	defer cancel()
	_ = actions.RetryConflicts(ctx, func(ctx context.Context) error {
		held, err := l.own(ctx)
		if err != nil {
			return err
		}
		return l.client.Delete(ctx, l.name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &held.ResourceVersion}})
	})
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
