package kube_test

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

func encodePods(t *testing.T, mediaType string, position metav1.ListMeta, names ...string) []byte {
	t.Helper()
	list := &corev1.PodList{ListMeta: position}
	for _, name := range names {
		list.Items = append(list.Items, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	format, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	body, err := runtime.Encode(scheme.Codecs.EncoderForVersion(format.Serializer, corev1.SchemeGroupVersion), list)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// listCached returns the names and then the version. A list in pages gives "paged" and "2".
func listCached(t *testing.T, mediaType string, cached []byte) (got []string) {
	t.Helper()
	cluster := connect(t, kube.Identity{}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		if r.URL.Query().Get("resourceVersion") == "0" {
			_, _ = w.Write(cached)
		} else {
			_, _ = w.Write(encodePods(t, mediaType, metav1.ListMeta{ResourceVersion: "2"}, "paged"))
		}
	})
	objects, version, err := cluster.ListCached(t.Context(), model.Scope{Kind: model.KindPod})
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		got = append(got, object.Metadata().Name)
	}
	return append(got, version)
}

func TestListCachedIsWholeOrListsInPages(t *testing.T) {
	whole, paged := []string{"a", "b", "1"}, []string{"paged", "2"}
	for _, mediaType := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		t.Run(mediaType, func(t *testing.T) {
			position := metav1.ListMeta{ResourceVersion: "1"}
			body := encodePods(t, mediaType, position, "a", "b")
			equal(t, "a whole list", listCached(t, mediaType, body), whole)
			equal(t, "an empty list", listCached(t, mediaType, encodePods(t, mediaType, position)), []string{"1"})
			for size := range body {
				// Only what follows the last item may be missing.
				if got := listCached(t, mediaType, body[:size]); got[0] != "paged" {
					equal(t, "a list cut short", got, whole)
				}
			}
			position.Continue = "next"
			equal(t, "a first page", listCached(t, mediaType, encodePods(t, mediaType, position, "a")), paged)
			equal(t, "a proxy's page", listCached(t, mediaType, []byte("<html>")), paged)
			equal(t, "a Status", listCached(t, mediaType, []byte(`{"kind": "Status", "metadata": {}}`)), paged)
		})
	}
}

func TestListCachedAsksOnceIfRefused(t *testing.T) {
	requests := 0
	cluster := connect(t, kube.Identity{}, func(w http.ResponseWriter, _ *http.Request) {
		requests++
		w.WriteHeader(http.StatusForbidden)
	})
	if _, _, err := cluster.ListCached(t.Context(), model.Scope{Kind: model.KindPod}); !apierrors.IsForbidden(err) {
		t.Errorf("got %v, want Forbidden", err)
	}
	equal(t, "requests", requests, 1)
}
