package kube

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/kube/decode"
)

// The failures that callers tell apart.
var (
	ErrNoConfig     = errors.New("no usable kubeconfig")
	ErrUnreachable  = errors.New("cannot reach the cluster")
	ErrNotInstalled = errors.New("not installed")
	ErrReadOnly     = errors.New("--readonly forbids every write")
)

// Unreachable wraps a failed request's error in [ErrUnreachable], and says what to try.
func (c *Cluster) Unreachable(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	next := "check the network and --context"
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		next = "log in again"
	}
	return fmt.Errorf("%w %s at %s: %s; %s", ErrUnreachable, c.Context, c.server, ErrorMessage(err), next)
}

// ErrorMessage is an error's message without the request's URL, which adds nothing.
func ErrorMessage(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	if request, is := errors.AsType[*url.Error](err); is {
		err = request.Err
	}
	return decode.Message(err.Error())
}
