package lab

import "github.com/signalbox-console/signalbox/e2e/lab/program"

// Options say what a cluster has besides Flagger and Traefik 2. The zero value is the usual cluster.
type Options struct {
	Argo       bool // Argo Rollouts' CRDs, and both versions of its controller
	Istio      bool // Istio's CRDs; no mesh runs
	GatewayAPI bool // the standard channel's CRDs, and Traefik 3 to serve them

	NoFlagger bool // leave out Flagger's CRDs
	NoMetrics bool // leave out metrics.k8s.io
	Still     bool // leave out the node and Kubernetes' controllers, so that nothing changes by itself
}

// Programs lists what a cluster with these options needs. Downloads come before the slow builds.
func (o Options) Programs() []program.ID {
	ids := []program.ID{program.APIServer, program.ControllerManager, program.Kubectl, program.Traefik2}
	if o.GatewayAPI {
		ids = append(ids, program.Traefik3)
	}
	ids = append(ids, o.crds()...)
	ids = append(ids, program.Etcd, program.Flagger144, program.Loadtester, program.Flagger131)
	if o.Argo {
		ids = append(ids, program.Argo19, program.Argo14)
	}
	return ids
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
	return ids
}
