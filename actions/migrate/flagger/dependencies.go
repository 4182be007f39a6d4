package flagger

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/flagger/projection"
	"github.com/signalbox-console/signalbox/model"
)

// checkDependencies finds what the analysis names, and is not there. Flagger takes the app
// over all the same, and the first release then fails or waits.
func (m *Migration) checkDependencies(ctx context.Context) (app.Findings, error) {
	projected, err := m.project(ctx)
	if err != nil || projected == nil {
		return nil, err
	}
	var found app.Findings
	for _, needed := range projected.Dependencies() {
		more, err := m.checkDependency(ctx, needed)
		if apierrors.IsForbidden(err) {
			more = app.Note("not-checked", "", "%s needs %s %s, which you may not read", needed.User, needed.Kind, needed.Path())
		} else if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

func (m *Migration) checkDependency(ctx context.Context, needed projection.Dependency) (app.Findings, error) {
	missing := m.Overridable("missing-reference", "Create it first", nil, "%s needs %s %s, which does not exist", needed.User, needed.Kind, needed.Path())
	if needed.Kind != model.KindService {
		object, err := app.IgnoreNotFound(m.Cluster.Metadata(ctx, needed.Ref))
		if err != nil || object != nil {
			return nil, err
		}
		return missing, nil
	}
	services := m.Cluster.Typed.CoreV1().Services(needed.Namespace)
	service, err := app.IgnoreNotFound(services.Get(ctx, needed.Name, metav1.GetOptions{}))
	switch {
	case err != nil:
		return nil, err
	case service != nil && !answersOn(service, needed.Port):
		return m.Overridable("missing-reference", fmt.Sprintf("Put a port of Service %s in its URL", service.Name), nil,
			"%s calls port %d, which Service %s does not have", needed.User, needed.Port, needed.Path()), nil
	case service != nil:
		return nil, nil
	case !needed.MayBeExternal:
		return missing, nil
	}
	exists, err := m.hasNamespace(ctx, needed.Namespace)
	if err != nil || exists {
		return missing, err
	}
	return app.Note("not-checked", "", "%s calls %s.%s, which is no Service, and is taken for a host outside the cluster", needed.User, needed.Name, needed.Namespace), nil
}

// answersOn reports whether the Service has the port. A headless or ExternalName Service counts as having every port.
func answersOn(service *corev1.Service, port int32) bool {
	return service.Spec.Type == corev1.ServiceTypeExternalName || service.Spec.ClusterIP == corev1.ClusterIPNone ||
		slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
}

// hasNamespace goes by the namespace's Services for those who may not read namespaces.
func (m *Migration) hasNamespace(ctx context.Context, name string) (bool, error) {
	namespace, err := app.IgnoreNotFound(m.Cluster.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}))
	if !apierrors.IsForbidden(err) {
		return namespace != nil, err
	}
	services, err := m.Cluster.Typed.CoreV1().Services(name).List(ctx, metav1.ListOptions{Limit: 1})
	return err == nil && len(services.Items) > 0, err
}
