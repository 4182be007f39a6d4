package migrate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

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
	// leaseSubject is the annotation that names a Lease's release.
	leaseSubject = "signalbox.dev/release"
)

var errLeaseLost = errors.New("the Lease could not be renewed: another operator has taken it, so nothing more was written")

// lease keeps two operators off one Deployment. Unlike leader election, it turns the
// second one away at once, and leaves nothing behind.
type lease struct {
	client coordinationclient.LeaseInterface
	// now is the API server's clock.
	now          func() time.Time
	name, holder string
	// subject is the name of the release.
	subject string
	// written is the Lease as last stored, so that a renewal takes one request.
	written  *coordinationv1.Lease
	renewing *semaphore.Weighted
}

func (m *migration) newLease(user string) *lease {
	return &lease{
		client: m.Cluster.Typed.CoordinationV1().Leases(m.Ref.Namespace), now: m.Cluster.Now,
		name: journal.Name(m.Journal.Deployment), holder: holderName(user), subject: m.Ref.Name,
		renewing: semaphore.NewWeighted(1),
	}
}

// nothingToMove is the action when nothing is left to move. It only clears the Lease of a run
// that died just before its journal was written, or just after it was removed.
func (m *migration) nothingToMove(ctx context.Context, plan actions.Plan) (actions.Action, error) {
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
	left := &lease{client: client, now: m.Cluster.Now, name: held.Items[at].Name, holder: holderName(m.Cluster.User(ctx)), subject: m.Ref.Name}
	return actions.Sequence(plan, actions.Stage{Title: "Clear the Lease of an earlier run", Run: func(ctx context.Context, report actions.Reporter) error {
		defer left.release(ctx)
		return left.acquire(ctx, report)
	}}), nil
}

// holderName tells two runs of one user apart.
func holderName(user string) string { return fmt.Sprintf("%s (%s)", user, rand.Text()[:6]) }

// acquire waits for an abandoned Lease to expire, and refuses if its holder renews it.
func (l *lease) acquire(ctx context.Context, report actions.Reporter) error {
	var first *coordinationv1.Lease
	began := time.Now()
	return actions.Await(ctx, 2*leaseDuration, func(ctx context.Context) (bool, error) {
		held, err := app.IgnoreNotFound(l.client.Get(ctx, l.name, metav1.GetOptions{}))
		if err != nil {
			return false, err
		}
		if held != nil && ptr.Deref(held.Spec.HolderIdentity, "") != l.holder {
			holder := ptr.Deref(held.Spec.HolderIdentity, "someone")
			if first == nil {
				first, began = held, time.Now()
			}
			if held.ResourceVersion != first.ResourceVersion {
				return false, actions.Refuse("%s is migrating or ejecting this app now; nothing was written", holder)
			}
			// The holder's clock may be wrong, so it must also have been seen to miss renewals.
			silent := time.Since(began)
			if silent < leaseDuration && (silent < 2*leaseRenewal || l.now().Before(journal.Expiry(held))) {
				report.Detail("waiting for the Lease of " + holder + " to run out")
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
		HolderIdentity: &l.holder, RenewTime: new(metav1.NewMicroTime(l.now())), LeaseDurationSeconds: new(int32(leaseDuration / time.Second)),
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

// keepRenewing renews the Lease until ctx ends, or it is lost. One that has run out is still ours
// until someone takes it, so a renewal that fails is only tried again.
func (l *lease) keepRenewing(ctx context.Context) error {
	for kube.Sleep(ctx, leaseRenewal) == nil {
		if err := l.renew(ctx); errors.Is(err, errLeaseLost) {
			return err
		}
	}
	return nil
}

// renew succeeds only if nobody else has held the Lease since it was acquired.
func (l *lease) renew(ctx context.Context) error {
	if err := l.renewing.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("renew the Lease: %w", err)
	}
	defer l.renewing.Release(1)
	ctx, cancel := context.WithTimeout(ctx, leaseAttempt)
	defer cancel()
	if l.written != nil && l.write(ctx, l.written) == nil {
		return nil
	}
	// A write that failed may have landed all the same.
	l.written = nil
	held, err := l.getIfHeld(ctx)
	if err != nil {
		return err
	}
	if err := l.write(ctx, held); err != nil {
		l.written = nil
		return fmt.Errorf("renew the Lease: %w", err)
	}
	return nil
}

// isLost reports whether the Lease is gone or has another holder. It is false if that cannot be read in time.
func (l *lease) isLost(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseRenewal)
	defer cancel()
	_, err := l.getIfHeld(ctx)
	return errors.Is(err, errLeaseLost)
}

func (l *lease) getIfHeld(ctx context.Context) (*coordinationv1.Lease, error) {
	held, err := app.IgnoreNotFound(l.client.Get(ctx, l.name, metav1.GetOptions{}))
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
		held, err := l.getIfHeld(ctx)
		if err != nil {
			return err
		}
		return l.client.Delete(ctx, l.name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &held.ResourceVersion}})
	})
}
