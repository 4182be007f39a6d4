package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

const providerGateway = "gatewayapi"

// flaggerMove moves an app between a Deployment and a Canary.
type flaggerMove struct {
	*migration
	canary *flagger.Canary
	// primary, primaryService and canaryService are the names that Flagger derives.
	primary, primaryService, canaryService string

	running *model.Controller
	// provider is without its version, and is "" if it cannot be told.
	provider string
	// target is the Deployment as the plan saw it.
	target *appsv1.Deployment
}

func newFlagger(m *migration) (controller, error) {
	canary, err := decodeRelease[*flagger.Canary](m)
	if err != nil {
		return nil, err
	}
	if canary.Target().Kind != model.KindDeployment {
		return nil, actions.Refuse("unsupported-target: the Canary's target is a %s, and only a Deployment can be moved", canary.Spec.TargetRef.Kind)
	}
	if canary.Spec.Service.Port == 0 {
		return nil, m.badRelease("spec.service.port is missing")
	}
	return &flaggerMove{
		migration: m, canary: canary, primary: canary.Primary().Name,
		primaryService: canary.Service(flagger.PrimarySuffix).Name, canaryService: canary.Service(flagger.CanarySuffix).Name,
	}, nil
}

func (f *flaggerMove) survey(ctx context.Context) (done string, err error) {
	j, name := f.journal, f.canary.Target().Name
	if f.stored != nil && (j.Deployment != name || j.Service != f.canary.Service("").Name) {
		return "", f.badRelease("the unfinished run is of Deployment %s and Service %s; give the same manifest", j.Deployment, j.Service)
	}
	if f.target, err = f.deployment(ctx, name); err != nil {
		return "", err
	}
	if f.target == nil {
		return "", f.badRelease("there is no Deployment %s; check spec.targetRef and the namespace", f.canary.Target().Path())
	}
	if f.running, err = f.findController(ctx); err != nil {
		return "", err
	}
	if f.provider, err = f.findProvider(ctx); err != nil {
		return "", err
	}
	if f.stored != nil {
		return "", f.followTarget(ctx)
	}
	j.Deployment, j.Service, j.Counterpart = name, f.canary.Service("").Name, journal.Object{Kind: model.KindDeployment, Name: f.primary}
	j.Revision, j.Replicas = revisionOf(f.target), max(1, replicasOf(f.target))
	if j.Command == journal.Eject {
		primary, err := f.deployment(ctx, f.primary)
		if primary != nil {
			j.Replicas = max(1, replicasOf(primary))
		}
		if err != nil {
			return "", err
		}
		return "", f.rememberRelease()
	}
	live, err := f.liveCanary(ctx)
	if live != nil && live.Target() == f.canary.Target() {
		return fmt.Sprintf("Canary %s manages it already. Change the Canary with kubectl apply.", f.ref.Path()), nil
	}
	return "", err
}

// followTarget has a resumed migration take the target as it is now, as long as the
// primary has no traffic that replacing its pods would disturb.
func (f *flaggerMove) followTarget(ctx context.Context) error {
	switched, err := f.switched(ctx)
	if !switched && f.journal.Command == journal.Migrate {
		f.journal.Revision = revisionOf(f.target)
	}
	return err
}

func revisionOf(d *appsv1.Deployment) string { return decode.Template(&d.Spec.Template).Digest }

func replicasOf(d *appsv1.Deployment) int { return int(ptr.Deref(d.Spec.Replicas, 1)) }

func (f *flaggerMove) liveCanary(ctx context.Context) (*flagger.Canary, error) {
	return kube.Find[*flagger.Canary](ctx, f.cluster, f.ref)
}

// findProvider falls back on the router object that the app has already.
func (f *flaggerMove) findProvider(ctx context.Context) (string, error) {
	if provider, _, _ := strings.Cut(f.canary.Provider(f.running), ":"); provider != "" {
		return provider, nil
	}
	if f.canary.Spec.IngressRef.Name != "" {
		return flagger.ProviderNginx, nil
	}
	for _, provider := range []string{flagger.ProviderIstio, providerGateway, flagger.ProviderTraefik} {
		for _, ref := range f.routersOf(provider) {
			if object, err := f.get(ctx, ref); err != nil || object != nil {
				return provider, err
			}
		}
	}
	return "", nil
}

// routersOf lists the objects that Flagger overwrites. Which of Traefik's two it
// takes depends on its version.
func (f *flaggerMove) routersOf(provider string) []model.Ref {
	name := f.canary.Service("").Name
	switch provider {
	case flagger.ProviderIstio:
		return []model.Ref{f.at(router.KindVirtualService, name)}
	case providerGateway:
		return []model.Ref{f.at(router.KindHTTPRoute, name)}
	case flagger.ProviderTraefik:
		return router.Traefik{Namespace: f.ref.Namespace, Name: name}.Objects()
	default:
		return nil
	}
}

func (f *flaggerMove) checkProvider(context.Context) (findings, error) {
	supported := []string{flagger.ProviderTraefik, flagger.ProviderIstio, providerGateway, flagger.ProviderNginx, flagger.ProviderKubernetes}
	switch {
	case f.provider == "":
		return findings{{
			Severity: actions.Unknown, Name: "unknown-provider", Fix: "Set spec.provider in the Canary",
			Message: "the Canary names no provider, Flagger's own Deployment cannot be read, and the app has no router object to go by",
		}}, nil
	case !slices.Contains(supported, f.provider):
		return unsafe("unsupported-router", "", "an app on %s cannot be moved safely, only one on %s", f.provider, strings.Join(supported, ", ")), nil
	default:
		return nil, nil
	}
}

func (f *flaggerMove) defaults() (drain, timeout time.Duration) {
	if f.provider == flagger.ProviderIstio || f.provider == providerGateway {
		return meshDrain, f.canary.Deadline()
	}
	return proxyDrain, f.canary.Deadline()
}

func (f *flaggerMove) permissions() []kube.Permission {
	permissions := slices.Concat(
		f.may(model.KindDeployment, "create", "update", "patch", "delete"),
		f.may(model.KindService, "create", "update", "patch", "delete"),
		f.may(model.KindCanary, "update", "delete"),
	)
	if !f.gitOps {
		permissions = append(permissions, f.may(model.KindCanary, "create")...)
	}
	if slices.ContainsFunc(flagger.ConfigsOf(&f.target.Spec.Template.Spec), func(c flagger.Config) bool { return c.Kind == flagger.Secret }) {
		permissions = append(permissions, f.may(kube.KindSecret, "get", "create", "update", "patch", "delete")...)
	}
	if routers := f.routersOf(f.provider); len(routers) > 0 {
		permissions = append(permissions, f.may(routers[0].Kind, "update")...)
	}
	return permissions
}

// adopt projects Flagger's writes from the target as it is now.
func (f *flaggerMove) adopt(ctx context.Context) (*flagger.Adoption, error) {
	target, err := f.deployment(ctx, f.journal.Deployment)
	if err != nil {
		return nil, err
	}
	if target == nil {
		return nil, actions.Refuse("Deployment %s was deleted meanwhile", f.journal.Deployment)
	}
	if f.journal.Command == journal.Migrate && !f.journal.Undoing && revisionOf(target) != f.journal.Revision {
		return nil, actions.Refuse("the pod template of Deployment %s changed during the migration", target.Name)
	}
	adoption, err := flagger.Adopt(f.canary, target, f.running)
	if err != nil {
		return nil, actions.Refuse("no-selector-label: %w", err)
	}
	return adoption, nil
}

// switched reports whether the app's Service selects the primary's pods.
func (f *flaggerMove) switched(ctx context.Context) (bool, error) {
	entry, err := f.service(ctx, f.journal.Service)
	if err != nil || entry == nil {
		return false, err
	}
	adoption, err := flagger.Adopt(f.canary, f.target, f.running)
	return err == nil && adoption.Selector().Selects(entry.Spec.Selector), nil
}
