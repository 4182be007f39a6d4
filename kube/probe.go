package kube

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
)

const (
	// ProbeTimeout is how long the server has to answer [Cluster.Probe].
	ProbeTimeout = 5 * time.Second
	// pluginTimeout bounds a probe together with the credential plugin that it may run.
	pluginTimeout = 30 * time.Second
)

// Ping checks that the API server answers, and accepts our credentials. It retries an
// HTTP error for three seconds or more, which is enough for a proxy to restart.
func (c *Cluster) Ping(ctx context.Context) error {
	backoff := wait.Backoff{Duration: time.Second, Factor: 2, Jitter: 0.5, Steps: 2}
	for {
		err := c.untyped.Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
		if err == nil {
			return nil
		}
		if !IsRequestError(err) || apierrors.IsForbidden(err) || backoff.Steps == 0 {
			return c.Unreachable(err)
		}
		_ = Sleep(ctx, backoff.Step()) // the next request reports a context that has ended
	}
}

// Probe checks that the API server answers now, and returns a tag that changes with the
// set of resources that it serves. Given the last tag, the request is cheap.
func (c *Cluster) Probe(ctx context.Context, lastTag string) (tag string, err error) {
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, timeoutKey{}, ProbeTimeout), pluginTimeout, errPluginTimeout)
	defer cancel()
	tag, err = c.discoveryTag(ctx, lastTag)
	if apierrors.IsUnauthorized(err) {
		// On a 401, client-go has had the credential plugin renew the token.
		tag, err = c.discoveryTag(ctx, lastTag)
	}
	switch {
	case err == nil:
		return tag, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case !IsRequestError(err):
		// A connection that hangs would otherwise be used again.
		c.dialer.CloseAll()
	}
	return lastTag, err
}

// discoveryTag uses the HTTP client because client-go's requests hide response headers.
func (c *Cluster) discoveryTag(ctx context.Context, lastTag string) (string, error) {
	request, err := c.probeRequest(ctx)
	if err != nil {
		return "", err
	}
	request.Header.Set("If-None-Match", lastTag)
	response, err := c.client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	switch status, tag := response.StatusCode, response.Header.Get("ETag"); {
	case status == http.StatusNotModified:
		return lastTag, nil
	case status != http.StatusOK:
		retryAfter, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return "", apierrors.NewGenericServerResponse(status, http.MethodGet, schema.GroupResource{}, "", response.Status, retryAfter, true)
	case tag != "":
		return tag, nil
	}
	// Before Kubernetes 1.30 there is no ETag, and only a list of API groups.
	digest := sha256.New()
	_, err = io.Copy(digest, response.Body)
	return fmt.Sprintf(`"%x"`, digest.Sum(nil)), err
}

func (c *Cluster) probeRequest(ctx context.Context) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.untyped.Get().AbsPath("/apis").URL().String(), nil)
	if err == nil {
		request.Header.Set("Accept", discovery.AcceptV2+","+discovery.AcceptV1)
	}
	return request, err
}
