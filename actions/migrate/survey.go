package migrate

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// survey is one fresh reading of what a migration touches. Only target is
// certain to exist.
type survey struct {
	target, primary       *appsv1.Deployment
	entry, primaryService *corev1.Service
	canary                *flagger.Canary
	controller            *model.Controller
	// adoption is nil if Flagger cannot adopt the target, for the reason in unfit.
	adoption *flagger.Adoption
	unfit    error
}

func (m *migration) survey(ctx context.Context) (*survey, error) {
	if kind := m.canary.Target().Kind; kind != model.KindDeployment {
		return nil, actions.Refuse("the Canary's target is a %s, and only a Deployment can be migrated", kind)
	}
	s := &survey{}
	var err error
	if s.target, err = optional(m.deployments().Get(ctx, m.canary.Target().Name, metav1.GetOptions{})); err != nil {
		return nil, err
	}
	if s.target == nil {
		return nil, actions.BadInput("%s: there is no Deployment %s to migrate; check spec.targetRef and the namespace",
			m.wanted.Where(), m.canary.Target().Path())
	}
	if s.primary, err = optional(m.deployments().Get(ctx, m.canary.Primary().Name, metav1.GetOptions{})); err != nil {
		return nil, err
	}
	if s.entry, err = optional(m.services().Get(ctx, m.canary.Service("").Name, metav1.GetOptions{})); err != nil {
		return nil, err
	}
	name := m.canary.Service(flagger.PrimarySuffix).Name
	if s.primaryService, err = optional(m.services().Get(ctx, name, metav1.GetOptions{})); err != nil {
		return nil, err
	}
	if s.canary, err = kube.Find[*flagger.Canary](ctx, m.cluster, m.canary.Ref); err != nil {
		return nil, err
	}
	if s.controller, err = m.findController(ctx); err != nil {
		return nil, err
	}
	s.adoption, s.unfit = flagger.Adopt(m.canary, s.target, s.controller)
	return s, nil
}

// findController returns nil if Flagger's Deployment is not ours to see.
func (m *migration) findController(ctx context.Context) (*model.Controller, error) {
	var controllers []*model.Controller
	for _, kind := range model.ControllerKinds() {
		found, err := kube.FindAll[*model.Controller](ctx, m.cluster, model.Ref{}.Beside(kind, model.Tag{}))
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		controllers = append(controllers, found...)
	}
	return model.ControllerFor(m.canary.Ref, controllers), nil
}

// optional makes nil of an object that does not exist.
func optional[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the app: %w", err)
	}
	return object, nil
}

func (s *survey) revision() string { return decode.Template(&s.target.Spec.Template).Digest }

// finished reports whether Flagger has the app, and nothing of ours is left on it.
func (s *survey) finished() bool {
	return s.canary != nil && s.canary.Target().Name == s.target.Name && s.primary != nil && !isOurs(s.primary)
}

// switched reports whether the app's Service selects the primary.
func (s *survey) switched() bool {
	return s.entry != nil && s.adoption != nil && model.Labels(s.entry.Spec.Selector).String() == s.adoption.Selector().String()
}
