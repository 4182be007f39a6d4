// Package program fetches the programs and CRDs that the lab runs, and caches them outside the checkout.
package program

import "fmt"

// ID names one version of a program, or of a set of CRDs.
type ID string

// Everything that the lab can install.
const (
	Etcd              ID = "etcd"
	Etcd34            ID = "etcd-3.4.16"
	Helm              ID = "helm-4.2.0"
	APIServer         ID = "kube-apiserver"
	ControllerManager ID = "kube-controller-manager"
	Kubectl           ID = "kubectl"
	Traefik2          ID = "traefik-2.11.2"
	Traefik3          ID = "traefik-3.7.1"
	Prometheus        ID = "prometheus-2.34.0"
	Promtool          ID = "promtool-3.16.0"
	Alertmanager      ID = "alertmanager-0.28.1"
	Bubblewrap        ID = "bubblewrap-0.11.1"
	Flagger131        ID = "flagger-1.31.0"
	Flagger144        ID = "flagger-1.44.0"
	Loadtester        ID = "loadtester"
	Argo14            ID = "argo-rollouts-1.4.1"
	Argo19            ID = "argo-rollouts-1.9.0"
	K9s               ID = "k9s-0.50.18"
	JQ                ID = "jq-1.8.2"
	Flux              ID = "kustomize-controller-1.9.6"
	ArgoCD            ID = "argo-cd-3.1.16"
	Redis             ID = "redis-7.2.11"

	FlaggerCRDs    ID = "flagger-crds"
	ArgoCRDs       ID = "argo-rollouts-crds"
	IstioCRDs      ID = "istio-crds"
	GatewayAPICRDs ID = "gateway-api-crds"
	FluxCRDs       ID = "kustomize-controller-crds"
	FluxSourceCRDs ID = "source-controller-crds"
	ArgoCDCRDs     ID = "argo-cd-crds"
)

const kubernetesVersion = "1.34.3"

const (
	flagger = "github.com/fluxcd/flagger"
	argo    = "github.com/argoproj/argo-rollouts"
	flux    = "github.com/fluxcd/kustomize-controller"
)

func sourceOf(id ID) (source, error) {
	switch id {
	case APIServer, ControllerManager:
		return condaPackage{name: "kubernetes-server", version: kubernetesVersion, binary: string(id)}, nil
	case Kubectl:
		return condaPackage{name: "kubernetes-client", version: kubernetesVersion, binary: "kubectl"}, nil
	case Traefik2:
		return condaPackage{name: "traefik", version: "2.11.2", binary: "traefik"}, nil
	case Traefik3:
		return condaPackage{name: "traefik", version: "3.7.1", binary: "traefik"}, nil
	case Prometheus:
		return condaPackage{name: "prometheus", version: "2.34.0", binary: "prometheus"}, nil
	case Helm:
		return condaPackage{name: "kubernetes-helm", version: "4.2.0", binary: "helm"}, nil
	case Etcd34:
		return condaPackage{name: "etcd", version: "3.4.16", binary: "etcd"}, nil
	case K9s:
		return condaPackage{name: "k9s", version: "0.50.18", binary: "k9s"}, nil
	case JQ:
		return condaPackage{name: "jq", version: "1.8.2", binary: "jq"}, nil
	case Redis:
		return condaPackage{name: "redis-server", version: "7.2.11", binary: "redis-server"}, nil
	case Bubblewrap:
		return condaPackage{name: "bubblewrap", version: "0.11.1", binary: "bwrap"}, nil
	default:
		return goSourceOf(id)
	}
}

func goSourceOf(id ID) (source, error) {
	switch id {
	case Alertmanager:
		return goTool{module: id, pkg: "github.com/prometheus/alertmanager/cmd/alertmanager", binary: "alertmanager"}, nil
	case Promtool:
		// The tag leaves out the clients of every cloud, which take long to build.
		return goTool{module: id, pkg: "github.com/prometheus/prometheus/cmd/promtool", binary: "promtool", tags: "remove_all_sd"}, nil
	case Etcd:
		return goTool{module: Etcd, pkg: "go.etcd.io/etcd/server/v3", binary: "etcd"}, nil
	case Flagger131, Flagger144:
		return goTool{module: id, pkg: flagger + "/cmd/flagger", binary: "flagger"}, nil
	case Loadtester:
		return goTool{module: Flagger144, pkg: flagger + "/cmd/loadtester", binary: "loadtester"}, nil
	case Argo14, Argo19:
		return goTool{module: id, pkg: argo + "/cmd/rollouts-controller", binary: "rollouts-controller"}, nil
	case Flux:
		return goTool{module: id, pkg: flux, binary: "kustomize-controller"}, nil
	case ArgoCD:
		return goTool{module: id, pkg: ".", binary: "argocd"}, nil
	default:
		return crdSourceOf(id)
	}
}

func crdSourceOf(id ID) (source, error) {
	switch id {
	// The newest CRDs also serve the older controllers, so all versions can share a cluster.
	case FlaggerCRDs:
		return moduleFiles{module: flagger + "@v1.44.0", glob: "artifacts/flagger/crd.yaml"}, nil
	case ArgoCRDs:
		return moduleFiles{module: argo + "@v1.9.0", glob: "manifests/crds/*-crd.yaml"}, nil
	case IstioCRDs:
		return moduleFiles{module: "istio.io/api@v1.29.8", glob: "kubernetes/*.yaml"}, nil
	case GatewayAPICRDs:
		return moduleFiles{module: "sigs.k8s.io/gateway-api@v1.5.1", glob: "config/crd/standard/*.yaml"}, nil
	case FluxCRDs:
		return moduleFiles{module: flux + "@v1.9.6", glob: "config/crd/bases/*.yaml"}, nil
	case FluxSourceCRDs:
		return moduleFiles{module: "github.com/fluxcd/source-controller@v1.9.6", glob: "config/crd/bases/*.yaml"}, nil
	case ArgoCDCRDs:
		return moduleFiles{module: "github.com/argoproj/argo-cd/v3@v3.1.16", glob: "manifests/crds/app*-crd.yaml"}, nil
	default:
		return nil, fmt.Errorf("unknown program %q", id)
	}
}

// Set maps what was installed to its path: an executable, or for CRDs a glob of YAML files.
type Set map[ID]string

// Path returns where id was installed. Nothing can be fetched from inside the lab, so a miss is an error.
func (s Set) Path(id ID) (string, error) {
	path, ok := s[id]
	if !ok {
		return "", fmt.Errorf("%s was not installed: enable it in the options that the lab starts with", id)
	}
	return path, nil
}
