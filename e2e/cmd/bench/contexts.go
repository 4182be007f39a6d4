package main

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

const contexts = 5

// contextsCost is what one console on several contexts costs.
type contextsCost struct {
	viewCost
	// firstRows is how long a release takes to show while one more context never answers.
	firstRows time.Duration
}

func (b *bench) measureContexts(ctx context.Context) contextsCost {
	// It accepts nothing, so the kernel completes each connection and no answer comes.
	hung, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	b.must(err)
	defer hung.Close()
	kubeconfig := b.writeContexts("https://" + hung.Addr().String())
	opener := func(globs, complete string) func() *session {
		return func() *session {
			return b.open("signalbox", complete, b.binary, "-A", "--kubeconfig", kubeconfig, "--contexts", globs)
		}
	}

	o := contextsCost{firstRows: startTime(opener("blocked,copy-*", nameOf(0)))}
	var s *session
	o.startCost, s = timeStarts(opener("copy-*", fmt.Sprintf(`(?s)live.*\b%d ok`, contexts*b.fleet.size)))
	defer s.close()
	o.latency, o.memory = b.timeWrites(ctx, s, k9sRefresh/4), s.peakMemory()
	return o
}

// writeContexts writes a kubeconfig with copies of the lab's context, and one that leads to a
// hung server. That one sorts first, where a console that connects in turn would wait for it.
func (b *bench) writeContexts(hungServer string) string {
	config, err := clientcmd.LoadFromFile(b.kubeconfig)
	b.must(err)
	original := config.Contexts[config.CurrentContext]
	for i := range contexts {
		config.Contexts[fmt.Sprintf("copy-%d", i+1)] = original
	}
	blocked, server := *original, *config.Clusters[original.Cluster]
	blocked.Cluster, server.Server = "blocked", hungServer
	config.Contexts["blocked"], config.Clusters["blocked"] = &blocked, &server
	path := filepath.Join(b.lab.Dir, "contexts.kubeconfig")
	b.must(clientcmd.WriteToFile(*config, path))
	return path
}
