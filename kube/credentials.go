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

// plugin is a kubeconfig's exec credential plugin, which client-go runs inside
// whichever request finds the credentials expired.
type plugin struct {
	config *clientcmdapi.ExecConfig
	// stderr is a second handle on the process's own, until [Cluster.LogIn] redirects it.
	stderr os.File
	next   http.RoundTripper
}

// httpClient also returns the plugin behind the client's credentials, or nil.
func httpClient(config *rest.Config) (*http.Client, *plugin, error) {
	if config.ExecProvider == nil {
		client, err := rest.HTTPClientFor(config)
		return client, nil, err
	}
	// client-go has no setting for a plugin's standard error: it keeps the pointer
	// that it finds in os.Stderr now.
	own := os.Stderr
	p := &plugin{config: config.ExecProvider, stderr: *own}
	os.Stderr = &p.stderr
	next, err := rest.TransportFor(config)
	os.Stderr, p.next = own, next
	return &http.Client{Transport: p}, p, err
}

// RoundTrip gives up when the request's context ends. client-go would wait for as
// long as the plugin does.
func (p *plugin) RoundTrip(request *http.Request) (*http.Response, error) {
	return p.send(request.Context(), request)
}

func (p *plugin) send(ctx context.Context, request *http.Request) (*http.Response, error) {
	type outcome struct {
		response *http.Response
		err      error
	}
	done := make(chan outcome)
	go func() {
		response, err := p.next.RoundTrip(request)
		select {
		case done <- outcome{response, err}:
		case <-ctx.Done():
			if err == nil {
				_ = response.Body.Close()
			}
		}
	}()
	select {
	case o := <-done:
		return o.response, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// LogIn runs the credential plugin, if there is one, while it can still prompt.
// From then on the plugin gets no input, and what it prints is dropped. Call it
// before any request. It does not wait for the server.
func (c *Cluster) LogIn(ctx context.Context) error {
	if c.plugin == nil {
		return nil
	}
	// A request that is cancelled already gets its credentials, and goes no further.
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	request, err := c.discoveryRequest(cancelled)
	if err == nil {
		_, err = c.plugin.send(ctx, request) //nolint:bodyclose // there is no response
	}
	if ctx.Err() != nil || (err != nil && !errors.Is(err, context.Canceled)) {
		return fmt.Errorf("log in to %s: %w", c.Context, err)
	}
	return c.DisablePrompts()
}

// DisablePrompts keeps the credential plugin, if there is one, off a terminal that
// is in use. Call it before any request.
func (c *Cluster) DisablePrompts() error {
	if c.plugin == nil {
		return nil
	}
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("silence the credential plugin: %w", err)
	}
	c.plugin.stderr = *nowhere
	c.plugin.config.StdinUnavailable = true
	c.plugin.config.StdinUnavailableMessage = "log in from another terminal, or start signalbox again"
	return nil
}
