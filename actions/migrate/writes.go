package migrate

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

func (m *migration) deployments() appsclient.DeploymentInterface {
	return m.cluster.Typed.AppsV1().Deployments(m.canary.Namespace)
}

func (m *migration) services() coreclient.ServiceInterface {
	return m.cluster.Typed.CoreV1().Services(m.canary.Namespace)
}

// writePrimary creates the primary, or brings an earlier run's up to date.
func (m *migration) writePrimary(ctx context.Context, s *survey) (err error) {
	primary := s.adoption.Primary()
	setMark(&primary.ObjectMeta, m.revision)
	switch {
	case s.primary == nil:
		_, err = m.deployments().Create(ctx, primary, metav1.CreateOptions{FieldManager: kube.FieldManager})
	case markOf(s.primary).Revision != m.revision || *s.primary.Spec.Replicas != *primary.Spec.Replicas:
		patch := kube.PatchOf(s.primary).Set(primary.Spec, "spec").
			Set(primary.Annotations[markAnnotation], "metadata", "annotations", markAnnotation)
		_, err = m.deployments().Patch(ctx, primary.Name, types.JSONPatchType, patch.JSON(), kube.PatchOptions())
	}
	return failed("write Deployment "+primary.Name, err)
}

func (m *migration) writePrimaryService(ctx context.Context, s *survey) (err error) {
	service := s.adoption.PrimaryService()
	setMark(&service.ObjectMeta, m.revision)
	if s.primaryService == nil {
		_, err = m.services().Create(ctx, service, metav1.CreateOptions{FieldManager: kube.FieldManager})
	} else {
		patch := kube.PatchOf(s.primaryService).Set(service.Spec.Ports, "spec", "ports")
		_, err = m.services().Patch(ctx, service.Name, types.JSONPatchType, patch.JSON(), kube.PatchOptions())
	}
	return failed("write Service "+service.Name, err)
}

func (m *migration) writeSelector(ctx context.Context, s *survey) error {
	patch := kube.PatchOf(s.entry).Set(s.adoption.Selector(), "spec", "selector")
	_, err := m.services().Patch(ctx, s.entry.Name, types.JSONPatchType, patch.JSON(), kube.PatchOptions())
	return failed("switch Service "+s.entry.Name, err)
}

func (m *migration) createCanary(ctx context.Context, dryRun ...string) error {
	gvr, err := m.cluster.Locate(ctx, model.KindCanary)
	if err != nil {
		return err
	}
	_, err = m.cluster.Dynamic.Resource(gvr).Namespace(m.canary.Namespace).Create(ctx, m.wanted.Object, metav1.CreateOptions{
		FieldManager: kube.FieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun,
	})
	return failed("create Canary "+m.canary.Name, err)
}

// writeOwner gives the Canary what Flagger would have built for it. The primary
// comes last, because its mark is what says that the migration is unfinished.
func (m *migration) writeOwner(ctx context.Context, release *model.Release) error {
	owners := []metav1.OwnerReference{*metav1.NewControllerRef(
		&metav1.ObjectMeta{Name: release.Name, UID: types.UID(release.UID)},
		flagger.GroupVersion().WithKind(release.Kind.Short()),
	)}
	handOver := func(object metav1.Object) []byte {
		return kube.PatchOf(object).Set(owners, "metadata", "ownerReferences").Remove("metadata", "annotations", markAnnotation).JSON()
	}
	return failed("hand the primary over", retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		s, err := m.survey(ctx)
		if err == nil && s.primaryService != nil && isOurs(s.primaryService) {
			_, err = m.services().Patch(ctx, s.primaryService.Name, types.JSONPatchType, handOver(s.primaryService), kube.PatchOptions())
		}
		if err == nil && isResumed(s) {
			_, err = m.deployments().Patch(ctx, s.primary.Name, types.JSONPatchType, handOver(s.primary), kube.PatchOptions())
		}
		return err
	}))
}

func failed(deed string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", deed, err)
}
