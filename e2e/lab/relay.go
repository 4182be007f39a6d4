package lab

import (
	"context"
	"fmt"
	"net"
	"sync"
)

// Relay forwards TCP to a cluster's API server, and simulates network failures.
type Relay struct {
	// URL takes the place of the server's.
	URL string

	listener net.Listener
	server   string

	mu sync.Mutex
	// links is every connection so far, on both sides. A link in hung forwards nothing.
	links       []net.Conn
	hung        map[net.Conn]bool
	cut, silent bool
}

// StartRelay starts a relay that forwards everything.
func (c *Cluster) StartRelay(ctx context.Context) (*Relay, error) {
	address := loopback(c.lab.Port())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("start relay: %w", err)
	}
	r := &Relay{URL: "https://" + address, listener: listener, server: loopback(c.apiPort), hung: map[net.Conn]bool{}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			r.link(ctx, client)
		}
	}()
	return r, nil
}

// Cut closes every connection, and each new one at once.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut = true
	for _, link := range r.links {
		_ = link.Close()
	}
}

// Hang leaves connections open, and drops what they send. They never recover, as when a VPN comes
// back with another address.
func (r *Relay) Hang() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.silent = true
	for _, link := range r.links {
		r.hung[link] = true
	}
}

// Restore lets new connections through.
func (r *Relay) Restore() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut, r.silent = false, false
}

// Stop ends the relay.
func (r *Relay) Stop() {
	_ = r.listener.Close()
	r.Cut()
}

func (r *Relay) link(ctx context.Context, client net.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cut {
		_ = client.Close()
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", r.server)
	if err != nil {
		_ = client.Close()
		return
	}
	r.links = append(r.links, client, server)
	r.hung[client], r.hung[server] = r.silent, r.silent
	go r.forward(client, server)
	go r.forward(server, client)
}

func (r *Relay) forward(from, to net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		r.mu.Lock()
		hung := r.hung[from]
		r.mu.Unlock()
		if !hung {
			if _, failed := to.Write(buffer[:n]); failed != nil || err != nil {
				_ = to.Close()
			}
		}
		if err != nil {
			return
		}
	}
}
