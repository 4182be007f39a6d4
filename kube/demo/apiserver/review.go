package apiserver

import (
	"encoding/json"
	"fmt"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// User is who every client is, according to SelfSubjectReview.
const User = "demo"

const (
	selfReviewPath   = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
	accessReviewPath = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
)

func reviewSelf() *http.Response {
	return jsonResponse(http.StatusCreated, authenticationv1.SelfSubjectReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "authentication.k8s.io/v1", Kind: "SelfSubjectReview"},
		Status: authenticationv1.SelfSubjectReviewStatus{
			UserInfo: authenticationv1.UserInfo{Username: User, Groups: []string{"system:authenticated"}},
		},
	})
}

// reviewAccess allows everything.
func reviewAccess(body []byte) (*http.Response, error) {
	var review authorizationv1.SelfSubjectAccessReview
	if err := json.Unmarshal(body, &review); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("decode SelfSubjectAccessReview as JSON: %v", err))
	}
	review.Status.Allowed = true
	return jsonResponse(http.StatusCreated, review), nil
}
