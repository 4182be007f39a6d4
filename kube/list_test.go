package kube_test

import (
	"fmt"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

func TestListStartsAgainWhenItsContinueTokenExpires(t *testing.T) {
	cluster := connect(t, kube.Identity{}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		const list = `{"apiVersion": "v1", "kind": "PodList", "metadata": {%s}, "items": [%s]}`
		switch query := r.URL.Query(); {
		case query.Has("continue"):
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}`)
		case query.Has("limit"):
			fmt.Fprintf(w, list, `"resourceVersion": "1", "continue": "next"`, `{"metadata": {"name": "deleted"}}`)
		default:
			fmt.Fprintf(w, list, `"resourceVersion": "2"`, `{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}`)
		}
	})
	objects, version, err := cluster.List(t.Context(), kube.ListRequest{Scope: model.Scope{Kind: model.KindPod}})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, object := range objects {
		names = append(names, object.Metadata().Name)
	}
	equal(t, "pods", names, []string{"a", "b"})
	equal(t, "resourceVersion", version, "2")
}

func TestFindDoesNotTakeAProxys404ForAbsence(t *testing.T) {
	cluster := connect(t, kube.Identity{}, http.NotFound)
	_, err := kube.Find[*model.Service](t.Context(), cluster, model.Ref{Kind: model.KindService, Namespace: "shop", Name: "cart"})
	if err == nil || apierrors.IsNotFound(err) {
		t.Errorf("got %v, want an error other than NotFound", err)
	}
}
