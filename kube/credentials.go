package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// execPlugin is a kubeconfig's exec credential plugin, which client-go runs inside
// whichever request finds the credentials expired.
type execPlugin struct {
	// config is the copy that client-go consults before each run.
	config *clientcmdapi.ExecConfig
	// stderr is a second handle on the process's own, until [Cluster.DisablePrompts] redirects it.
	stderr os.File
	next   http.RoundTripper
}

// newHTTPClient also returns the plugin behind the client's credentials, or nil.
func newHTTPClient(config *rest.Config) (*http.Client, *execPlugin, error) {
	if config.ExecProvider == nil {
		client, err := rest.HTTPClientFor(config)
		return client, nil, err
	}
	// client-go caches a plugin under its settings. The caller's must stay as they are,
	// or a port-forward would start a second plugin, on the terminal.
	config = rest.CopyConfig(config)
	config.ExecProvider = config.ExecProvider.DeepCopy()
	p := &execPlugin{config: config.ExecProvider, stderr: *os.Stderr}

	// client-go has no setting for a plugin's standard error: it keeps the pointer
	// that it finds in os.Stderr during this call.
	own := os.Stderr
	os.Stderr = &p.stderr
	next, err := rest.TransportFor(config)
	os.Stderr, p.next = own, next
	return &http.Client{Transport: p}, p, err
}

// RoundTrip gives up when the request's context ends. client-go would wait for as
// long as the plugin does.
func (p *execPlugin) RoundTrip(request *http.Request) (*http.Response, error) {
	return p.send(request.Context(), request)
}

func (p *execPlugin) send(ctx context.Context, request *http.Request) (*http.Response, error) {
	return interruptible(ctx,
		func() (*http.Response, error) { return p.next.RoundTrip(request) },
		func(late *http.Response) { _ = late.Body.Close() })
}

// LogIn runs the credential plugin, if there is one, while it can still prompt, and
// then disables prompts. Call it before any request. It does not wait for the server.
func (c *Cluster) LogIn(ctx context.Context) error {
	if c.plugin == nil {
		return nil
	}
	// A request that is cancelled already gets its credentials, and goes no further.
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	request, err := c.probeRequest(cancelled)
	if err == nil {
		_, err = c.plugin.send(ctx, request) //nolint:bodyclose // there is no response
	}
	if ctx.Err() != nil || (err != nil && !errors.Is(err, context.Canceled)) {
		return fmt.Errorf("log in to %s: %w", c.Context, err)
	}
	return c.DisablePrompts()
}

// DisablePrompts keeps the credential plugin, if there is one, off a terminal that is
// in use: it gets no input, and what it prints is dropped. Call it before any request.
func (c *Cluster) DisablePrompts() error {
	if c.plugin == nil {
		return nil
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("redirect the credential plugin's output: %w", err)
	}
	c.plugin.stderr = *null
	c.plugin.config.StdinUnavailable = true
	c.plugin.config.StdinUnavailableMessage = "log in from another terminal, or start signalbox again"
	return nil
}
