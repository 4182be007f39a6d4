package router

import (
	"cmp"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// alias is an object that stands between a rule and a Service, such as Gloo's Upstream.
type alias struct {
	model.Meta
	// service is zero if the alias leads elsewhere.
	service model.Ref
	port    string
}

// resolveAliases replaces each target that is an alias with its Service.
func resolveAliases(read model.Reader, split model.Split) model.Split {
	for _, rule := range split.Rules {
		for at := range rule.Targets {
			target := &rule.Targets[at]
			if target.Service.Kind == model.KindService {
				continue
			}
			switch found, known := model.Get[*alias](read, target.Service); {
			case !known:
				// The split is partial: this may be the canary, whose share would otherwise read as 0.
				target.WhyExternal, split.Partial = "cannot be followed to a Service", true
			case found == nil:
				target.Broken = "does not exist"
			case found.service.IsZero():
				target.WhyExternal = "does not lead to a Service"
			default:
				target.Service, target.Port = found.service, found.port
			}
		}
	}
	return split
}

// objectRef names an object, by default in the namespace of the one that refers to it.
type objectRef struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

func (r objectRef) resolve(kind model.Kind, ownNamespace string) model.Ref {
	return model.Ref{Kind: kind, Namespace: cmp.Or(r.Namespace, ownNamespace), Name: r.Name}
}

// dnsHost finds the Service behind a name that the cluster's DNS resolves. A name with one dot
// could be a public domain, so it counts only if it ends in ownNamespace.
func dnsHost(host, ownNamespace string) (ref model.Ref, inCluster bool) {
	host = strings.TrimSuffix(host, ".")
	ref, inCluster = istioHost(host, ownNamespace)
	return ref, inCluster || host == ref.Name+"."+ownNamespace || host == ref.Name+"."+ref.Namespace+".svc"
}
