package lab

import "github.com/signalbox-console/signalbox/e2e/lab/program"

// Options say what a cluster has besides Flagger and Traefik 2. The zero value is the usual cluster.
type Options struct {
	Argo       bool // Argo Rollouts' CRDs, and both versions of its controller
	Istio      bool // Istio's CRDs; no mesh runs
	GatewayAPI bool // the standard channel's CRDs, and Traefik 3 to serve them

	// These install the CRDs. The programs start when a test first has them deliver something.
	Flux   bool // kustomize-controller
	ArgoCD bool // the application controller, the repo server and Redis

	Helm       bool // the helm command
	Prometheus bool // installs it, for Stack.Prometheus
	Alerts     bool // installs Alertmanager and promtool, and bubblewrap to run the image
	// OldEtcd runs etcd 3.4, which sends no progress notices to the API server's cache. A
	// suite that has it only in a private cluster sets WithOldEtcd, which just installs it.
	OldEtcd, WithOldEtcd bool

	NoFlagger     bool // leave out Flagger's CRDs
	NoMetrics     bool // leave out metrics.k8s.io
	NoControllers bool // leave out the node and Kubernetes' controllers, so that nothing changes by itself
}

// Programs lists what a cluster with these options needs. Downloads come before the slow builds.
func (o Options) Programs() []program.ID {
	ids := []program.ID{program.APIServer, program.ControllerManager, program.Kubectl, program.Traefik2}
	if o.GatewayAPI {
		ids = append(ids, program.Traefik3)
	}
	if o.Helm {
		ids = append(ids, program.Helm)
	}
	if o.Prometheus {
		ids = append(ids, program.Prometheus)
	}
	if o.OldEtcd || o.WithOldEtcd {
		ids = append(ids, program.Etcd34)
	}
	if o.ArgoCD {
		ids = append(ids, program.Redis)
	}
	ids = append(ids, o.crds()...)
	ids = append(ids, program.Etcd, program.Flagger144, program.Loadtester, program.Flagger131)
	if o.Alerts {
		ids = append(ids, program.Bubblewrap, program.Alertmanager, program.Promtool)
	}
	if o.Argo {
		ids = append(ids, program.Argo19, program.Argo14)
	}
	if o.Flux {
		ids = append(ids, program.Flux)
	}
	if o.ArgoCD {
		ids = append(ids, program.ArgoCD)
	}
	return ids
}

func (o Options) etcd() program.ID {
	if o.OldEtcd {
		return program.Etcd34
	}
	return program.Etcd
}

func (o Options) crds() []program.ID {
	var ids []program.ID
	if !o.NoFlagger {
		ids = append(ids, program.FlaggerCRDs)
	}
	if o.Argo {
		ids = append(ids, program.ArgoCRDs)
	}
	if o.Istio {
		ids = append(ids, program.IstioCRDs)
	}
	if o.GatewayAPI {
		ids = append(ids, program.GatewayAPICRDs)
	}
	if o.Flux {
		ids = append(ids, program.FluxCRDs, program.FluxSourceCRDs)
	}
	if o.ArgoCD {
		ids = append(ids, program.ArgoCDCRDs)
	}
	return ids
}
