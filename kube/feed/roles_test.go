package feed_test

import (
	"os"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/feed"
)

func TestTheViewerRoleCoversEveryWatchedKind(t *testing.T) {
	text, err := os.ReadFile("../../docs/viewer.yaml")
	var role rbacv1.ClusterRole
	if err == nil {
		err = yaml.UnmarshalStrict(text, &role)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, resource := range feed.WatchedResources() {
		if !slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
			return slices.Contains(rule.APIGroups, resource.Group) && slices.Contains(rule.Resources, resource.Plural) &&
				slices.Contains(rule.Verbs, "list") && slices.Contains(rule.Verbs, "watch")
		}) {
			t.Errorf("docs/viewer.yaml does not allow watching %s", resource.Name())
		}
	}
}
