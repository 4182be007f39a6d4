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

var (
	errPluginTimeout = errors.New("the credential plugin has not finished")
	// errSpuriousNotFound is not itself a NotFound, which callers take to prove absence.
	errSpuriousNotFound = apierrors.NewServiceUnavailable("the server or a proxy answered 404 for a path that should exist")
)

// badConfig masks the URLs that client-go quotes, which may have a password.
func badConfig(err error) error {
	return fmt.Errorf("%w: %s", ErrNoConfig, decode.Message(err.Error()))
}

// Unreachable wraps a failed request's error in [ErrUnreachable], and says what to try.
func (c *Cluster) Unreachable(err error) error {
	advice := "check the network and --context"
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err), errors.Is(err, errPluginTimeout):
		advice = "log in again"
	case apierrors.IsTooManyRequests(err):
		advice = "wait until it is less busy"
	case IsRequestError(err):
		advice = "check the API server, any proxy in front of it, and --context"
	}
	return fmt.Errorf("%w %s at %s: %s; %s", ErrUnreachable, c.Context, decode.Message(c.config.Host), ErrorMessage(err), advice)
}

// IsRequestError reports whether err is an HTTP error for one request, as opposed to a
// failure of the connection or the credentials, which every request would share.
func IsRequestError(err error) bool {
	_, is := errors.AsType[*apierrors.StatusError](err)
	return is && !apierrors.IsUnauthorized(err)
}

// ErrorMessage is a request's error as people should see it: short, and without the URL.
func ErrorMessage(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	if request, is := errors.AsType[*url.Error](err); is {
		err = request.Err
	}
	return decode.Message(err.Error())
}
