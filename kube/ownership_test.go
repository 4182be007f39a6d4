package kube_test

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/kube"
)

// managed takes entries as "MANAGER[/SUBRESOURCE] FIELDS".
func managed(entries ...string) *metav1.ObjectMeta {
	object := &metav1.ObjectMeta{}
	for _, entry := range entries {
		writer, fields, _ := strings.Cut(entry, " ")
		manager, subresource, _ := strings.Cut(writer, "/")
		object.ManagedFields = append(object.ManagedFields, metav1.ManagedFieldsEntry{
			Manager: manager, Subresource: subresource, Operation: metav1.ManagedFieldsOperationUpdate, FieldsV1: metav1.NewFieldsV1(fields),
		})
	}
	return object
}

func entriesOf(object *metav1.ObjectMeta) (entries []string) {
	for _, entry := range object.ManagedFields {
		entries = append(entries, strings.TrimSuffix(entry.Manager+"/"+entry.Subresource, "/")+" "+entry.FieldsV1.GetRawString())
	}
	return entries
}

func TestDisown(t *testing.T) {
	const selector, ports, status = ` {"f:spec":{"f:selector":{}}}`, ` {"f:spec":{"f:ports":{}}}`, `/status {"f:status":{}}`
	const ours = kube.FieldManager
	for name, c := range map[string]struct {
		heir        string
		given, want []string
	}{
		"no entries":              {"", nil, nil},
		"nothing of ours":         {"flagger", []string{"helm" + ports}, []string{"helm" + ports}},
		"no heir":                 {"", []string{ours + selector, "helm" + ports}, []string{"helm" + ports}},
		"the only entry":          {"", []string{ours + selector}, []string{ours + ` {"f:spec":{}}`}},
		"an heir that is new":     {"flagger", []string{"helm" + ports, ours + selector}, []string{"helm" + ports, "flagger" + selector}},
		"an heir that has fields": {"flagger", []string{ours + selector, "flagger" + ports}, []string{`flagger {"f:spec":{"f:ports":{},"f:selector":{}}}`}},
		"an heir of the status":   {"flagger", []string{"flagger" + status, ours + selector}, []string{"flagger" + status, "flagger" + selector}},
		"our status stays":        {"", []string{ours + status, ours + selector}, []string{ours + status}},
	} {
		object := managed(c.given...)
		kube.Disown(object, c.heir)
		if got := entriesOf(object); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDisownReplicasLeavesThemToTheToolThatDelivers(t *testing.T) {
	const replicas, status = ` {"f:spec":{"f:replicas":{}}}`, `kube-controller-manager/status {"f:status":{"f:replicas":{}}}`
	object := managed("helm"+replicas, "kube-controller-manager/scale"+replicas, `flagger {"f:spec":{"f:paused":{},"f:replicas":{}}}`, status)
	kube.DisownReplicas(object)
	want := []string{"helm" + replicas, `kube-controller-manager/scale {"f:spec":{}}`, `flagger {"f:spec":{"f:paused":{}}}`, status}
	if got := entriesOf(object); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
