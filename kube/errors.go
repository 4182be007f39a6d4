package kube

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// The failures that callers tell apart.
var (
	ErrNoConfig     = errors.New("no usable kubeconfig")
	ErrUnreachable  = errors.New("cannot reach the cluster")
	ErrNotInstalled = errors.New("not installed")
	ErrReadOnly     = errors.New("--readonly forbids every write")
	ErrCrashed      = errors.New("a bug in signalbox stopped the watch")
)

func (c *Cluster) unreachable(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	next := "check the network and --context"
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		next = "log in again"
	}
	return fmt.Errorf("%w %s at %s: %s; %s", ErrUnreachable, c.Context, c.server, rootCause(err), next)
}

// rootCause drops the request's URL, which says nothing new.
func rootCause(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	if request, is := errors.AsType[*url.Error](err); is {
		err = request.Err
	}
	return decode.Message(err.Error())
}

// sourceAfter is the state of a scope once reading it has ended in err.
func (c *Cluster) sourceAfter(scope model.Scope, err error) model.Source {
	resource := c.resources[scope.Kind]
	source := model.Source{Resource: resource.Name()}
	switch {
	case err == nil:
		source.State = model.Live
	case errors.Is(err, ErrNotInstalled):
		source.State = model.Absent
	case apierrors.IsForbidden(err):
		where := "in all namespaces"
		if scope.Namespace != "" {
			where = "in " + scope.Namespace
		}
		source.State, source.Detail = model.Forbidden, fmt.Sprintf("no permission to list and watch %s %s", resource.Name(), where)
	default:
		source.State, source.Detail = model.Unreachable, fmt.Sprintf("reading %s failed: %s", resource.Name(), rootCause(err))
	}
	return source
}

// answered tells a fault of one request from a fault of the connection.
func answered(err error) bool {
	_, is := errors.AsType[*apierrors.StatusError](err)
	return is && !apierrors.IsUnauthorized(err)
}
