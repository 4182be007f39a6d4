// Package flagger plans the move of an app between a Deployment and a Canary.
package flagger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/gitops"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/projection"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Migration moves an app between a Deployment and a Canary.
type Migration struct {
	*app.App
	git    *gitops.Git
	canary *flagger.Canary
	// primary, primaryService and canaryService are the names that Flagger derives.
	primary, primaryService, canaryService string

	controller *model.Controller
	// provider is without its version, and is "" if it cannot be told.
	provider string
	// target is the Deployment as the plan saw it.
	target *appsv1.Deployment
	// selector is the one that an eject or an undo has given the app's Service.
	selector model.Labels
}

// New plans for the release of an app.
func New(a *app.App) (*Migration, error) {
	canary, err := app.DecodeRelease[*flagger.Canary](a)
	if err != nil {
		return nil, err
	}
	if canary.Target().Kind != model.KindDeployment {
		return nil, actions.Refuse("unsupported-target: the Canary's target is a %s, and only a Deployment can be moved", canary.Spec.TargetRef.Kind)
	}
	if canary.Spec.Service.Port == 0 {
		return nil, a.BadRelease("spec.service.port is missing")
	}
	m := &Migration{
		App: a, canary: canary, primary: canary.Primary().Name,
		primaryService: canary.Service(flagger.PrimarySuffix).Name, canaryService: canary.Service(flagger.CanarySuffix).Name,
	}
	m.git = gitops.New(a, m.needs)
	return m, nil
}

// LoadState reads the app, and fills in a new journal. If there is nothing to do, it says why.
func (m *Migration) LoadState(ctx context.Context) (done string, err error) {
	j, name := m.Journal, m.canary.Target().Name
	if m.Resumed() && (j.Deployment != name || j.Service != m.canary.Service("").Name) {
		return "", m.BadRelease("the unfinished run is of Deployment %s and Service %s; give the same manifest", j.Deployment, j.Service)
	}
	if m.target, err = m.Deployment(ctx, name); err != nil {
		return "", err
	}
	if m.target == nil {
		return "", m.BadRelease("there is no Deployment %s; check spec.targetRef and the namespace", m.canary.Target().Path())
	}
	if m.controller, err = m.FindController(ctx); err != nil {
		return "", err
	}
	if m.provider, err = m.findProvider(ctx); err != nil {
		return "", err
	}
	m.Routers, m.IdleServices = m.routersOf(m.provider), []model.Ref{m.canary.Service(flagger.PrimarySuffix), m.canary.Service(flagger.CanarySuffix)}
	if m.Resumed() {
		return "", m.refreshRevision(ctx)
	}
	j.Deployment, j.Service, j.ControllerWorkload = name, m.canary.Service("").Name, journal.Object{Kind: model.KindDeployment, Name: m.primary}
	j.Revision, j.Replicas = app.RevisionOf(m.target), max(1, app.ReplicasOf(m.target))
	if j.Command == journal.Eject {
		primary, err := m.Deployment(ctx, m.primary)
		if primary != nil {
			j.Replicas = max(1, app.ReplicasOf(primary))
		}
		if err != nil {
			return "", err
		}
		return "", m.RememberRelease()
	}
	live, err := m.liveCanary(ctx)
	if live != nil && live.Target() == m.canary.Target() {
		return fmt.Sprintf("Canary %s manages it already. Change the Canary with kubectl apply.", m.Ref.Path()), nil
	}
	return "", err
}

// refreshRevision has a resumed migration take the target as it is now, as long as the
// primary has no traffic that replacing its pods would disturb.
func (m *Migration) refreshRevision(ctx context.Context) error {
	switched, err := m.switched(ctx)
	if !switched || m.Journal.Command == journal.Eject {
		m.Journal.Revision = app.RevisionOf(m.target)
	}
	return err
}

func (m *Migration) liveCanary(ctx context.Context) (*flagger.Canary, error) {
	return kube.Find[*flagger.Canary](ctx, m.Cluster, m.Ref)
}

// findProvider falls back on the router object that the app has already.
func (m *Migration) findProvider(ctx context.Context) (string, error) {
	if provider, _, _ := strings.Cut(m.canary.Provider(m.controller), ":"); provider != "" {
		return provider, nil
	}
	if m.canary.Spec.IngressRef.Name != "" {
		return flagger.ProviderNginx, nil
	}
	for _, provider := range []string{flagger.ProviderIstio, flagger.ProviderGateway, flagger.ProviderTraefik} {
		for _, ref := range m.routersOf(provider) {
			if object, err := m.Get(ctx, ref); err != nil || object != nil {
				return provider, err
			}
		}
	}
	return "", nil
}

// routersOf lists the objects that Flagger overwrites. Which of Traefik's two it
// takes depends on its version.
func (m *Migration) routersOf(provider string) []model.Ref {
	name := m.canary.Service("").Name
	switch provider {
	case flagger.ProviderIstio:
		return []model.Ref{m.RefTo(router.KindVirtualService, name)}
	case flagger.ProviderGateway:
		return []model.Ref{m.RefTo(router.KindHTTPRoute, name)}
	case flagger.ProviderTraefik:
		return router.Traefik{Namespace: m.Ref.Namespace, Name: name}.Objects()
	default:
		return nil
	}
}

func (m *Migration) checkProvider(context.Context) (app.Findings, error) {
	supported := []string{flagger.ProviderTraefik, flagger.ProviderIstio, flagger.ProviderGateway, flagger.ProviderNginx, flagger.ProviderKubernetes}
	switch {
	case m.provider == "":
		return app.Findings{{
			Severity: actions.Unknown, Name: "unknown-provider", Fix: "Set spec.provider in the Canary",
			Message: "the Canary names no provider, Flagger's own Deployment cannot be read, and the app has no router object to go by",
		}}, nil
	case !slices.Contains(supported, m.provider):
		return app.Unsafe("unsupported-router", "", "an app on %s cannot be moved safely, only one on %s", m.provider, strings.Join(supported, ", ")), nil
	default:
		return nil, nil
	}
}

// Images are those that the app will run.
func (m *Migration) Images(ctx context.Context) (string, error) {
	serving := m.target
	if m.Journal.Command == journal.Eject {
		primary, err := m.Deployment(ctx, m.primary)
		if err != nil {
			return "", err
		}
		serving = cmp.Or(primary, serving)
	}
	return app.Images(&serving.Spec.Template), nil
}

// Defaults are the drain that suits the router, and the Canary's progress deadline.
func (m *Migration) Defaults() (drain, timeout time.Duration) {
	if m.provider == flagger.ProviderIstio || m.provider == flagger.ProviderGateway {
		return app.MeshDrain, m.canary.Deadline()
	}
	return app.ProxyDrain, m.canary.Deadline()
}

// Permissions are those for both directions.
func (m *Migration) Permissions() []kube.Permission {
	permissions := slices.Concat(
		m.PermissionsFor(model.KindDeployment, "create", "update", "patch", "delete"),
		m.PermissionsFor(model.KindService, "watch", "create", "update", "patch", "delete"),
		m.PermissionsFor(model.KindCanary, "update", "delete"),
	)
	if !m.GitOps {
		permissions = append(permissions, m.PermissionsFor(model.KindCanary, "create")...)
	}
	if slices.ContainsFunc(flagger.ConfigsOf(&m.target.Spec.Template.Spec), func(c flagger.Config) bool { return c.Kind == flagger.Secret }) {
		permissions = append(permissions, m.PermissionsFor(kube.KindSecret, "get", "create", "update", "patch", "delete")...)
	}
	if scaler := m.canary.Spec.AutoscalerRef; m.Autoscaled && m.Journal.Command == journal.Eject && scaler.Name != "" {
		permissions = append(permissions, m.PermissionsFor(model.Kind(scaler.Kind), "update")...)
	}
	if routers := m.routersOf(m.provider); len(routers) > 0 {
		permissions = append(permissions, m.PermissionsFor(routers[0].Kind, "update")...)
	}
	return permissions
}

// predictAdoption projects Flagger's writes from the target as it is now.
func (m *Migration) predictAdoption(ctx context.Context) (*projection.Adoption, error) {
	target, err := m.Deployment(ctx, m.Journal.Deployment)
	if err != nil {
		return nil, err
	}
	if target == nil {
		return nil, actions.Refuse("Deployment %s was deleted meanwhile", m.Journal.Deployment)
	}
	if m.Journal.Command == journal.Migrate && !m.Journal.Undoing && app.RevisionOf(target) != m.Journal.Revision {
		return nil, actions.Refuse("the pod template of Deployment %s changed during the migration; once traffic has moved, put it back or undo", target.Name)
	}
	adoption, err := projection.Adopt(m.canary, target, m.controller)
	if err != nil {
		return nil, actions.Refuse("no-selector-label: %w", err)
	}
	return adoption, nil
}

// switched reports whether the app's Service selects the primary's pods.
func (m *Migration) switched(ctx context.Context) (bool, error) {
	entry, err := m.Service(ctx, m.Journal.Service)
	if err != nil || entry == nil {
		return false, err
	}
	adoption, err := projection.Adopt(m.canary, m.target, m.controller)
	return err == nil && adoption.Selector().Selects(entry.Spec.Selector), nil
}
