package app

import (
	"context"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/kube/decode"
)

// DecodeSpec reads the release's whole spec. A field that T lacks is a finding, since
// nothing is then known of what the controller does with it.
func DecodeSpec[T any](a *App) (T, Findings, error) {
	spec, unknown, err := decode.StrictSpec[T](a.Release)
	if err != nil {
		return spec, nil, a.BadRelease("%w", err)
	}
	var found Findings
	for _, path := range unknown {
		found = append(found, a.Overridable("unknown-field", "Remove it, and add it once the app has moved", nil,
			"signalbox does not know what the controller does with spec.%s", path)...)
	}
	return spec, found, nil
}

// Ingress is nil if there is none of that name.
func (a *App) Ingress(ctx context.Context, name string) (*networkingv1.Ingress, error) {
	if name == "" {
		return nil, nil
	}
	return IgnoreNotFound(a.Cluster.Typed.NetworkingV1().Ingresses(a.Ref.Namespace).Get(ctx, name, metav1.GetOptions{}))
}
