package kube

import (
	"context"
	"fmt"
	"path"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// Permission is one thing that RBAC may allow.
type Permission struct {
	Verb        string
	Kind        model.Kind
	Subresource string
	Namespace   string
}

// MissingPermissions describes those of the permissions that our credentials lack.
func (c *Cluster) MissingPermissions(ctx context.Context, permissions ...Permission) (missing []string, err error) {
	for _, p := range permissions {
		resource := c.resources[p.Kind]
		review, err := c.Typed.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: p.Verb, Group: resource.Group, Resource: resource.Plural, Subresource: p.Subresource, Namespace: p.Namespace,
			}},
		}, metav1.CreateOptions{})
		if err != nil {
			return nil, fmt.Errorf("review access to %s: %w", resource.Name(), err)
		}
		if !review.Status.Allowed {
			missing = append(missing, fmt.Sprintf("%s %s in %s", p.Verb, path.Join(resource.Name(), p.Subresource), p.Namespace))
		}
	}
	return missing, nil
}

// User is the name by which the cluster knows our credentials.
func (c *Cluster) User(ctx context.Context) string {
	review, err := c.Typed.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil || review.Status.UserInfo.Username == "" {
		// Servers before Kubernetes 1.28 do not say.
		return "an unnamed user"
	}
	return review.Status.UserInfo.Username
}

// CreateEvent records an Event on a release.
func (c *Cluster) CreateEvent(ctx context.Context, release *model.Meta, reason, message string) error {
	gvr, err := c.Locate(ctx, release.Kind)
	if err != nil {
		return err
	}
	now := metav1.NewTime(c.Now())
	_, err = c.Typed.CoreV1().Events(release.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: release.Name + ".", Namespace: release.Namespace},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: gvr.GroupVersion().String(), Kind: release.Kind.Short(),
			Namespace: release.Namespace, Name: release.Name, UID: types.UID(release.UID),
		},
		Type: corev1.EventTypeNormal, Reason: reason, Message: decode.Message(message),
		Source: corev1.EventSource{Component: FieldManager}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{FieldManager: FieldManager})
	if err != nil {
		return fmt.Errorf("record an Event on %s: %w", release.Ref, err)
	}
	return nil
}
