package decode

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// parkingSelector is the node selector by which Flagger scales a DaemonSet to zero.
const parkingSelector = "flagger.app/scale-to-zero"

// Template trims a pod template to its digest, labels and images.
func Template(template *corev1.PodTemplateSpec) model.Template {
	trimmed := outline(template)
	// A struct of plain fields always encodes, and always to the same bytes.
	encoded, _ := json.Marshal(template) //nolint:errchkjson // as above
	digest := sha256.Sum256(encoded)
	trimmed.Digest = hex.EncodeToString(digest[:])
	return trimmed
}

func outline(template *corev1.PodTemplateSpec) model.Template {
	trimmed := model.Template{Labels: template.Labels}
	for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		trimmed.Images = append(trimmed.Images, container.Image)
	}
	return trimmed
}

// Deployment trims a Deployment.
func Deployment(meta model.Meta, d *appsv1.Deployment) model.Object {
	w := &model.Workload{
		Meta: meta, Selector: matchLabels(d.Spec.Selector), Template: Template(&d.Spec.Template),
		Desired: count(ptr.Deref(d.Spec.Replicas, 1)), ScaledBy: Writers(d, "spec", "replicas"),
	}
	if hasStatus(d) {
		w.Running, w.Ready = count(d.Status.Replicas), count(d.Status.ReadyReplicas)
	}
	w.Proven = slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentProgressing && c.Reason == "NewReplicaSetAvailable"
	})
	return w
}

func replicaSet(meta model.Meta, rs *appsv1.ReplicaSet) model.Object {
	w := &model.Workload{
		Meta: meta, Selector: matchLabels(rs.Spec.Selector), Template: outline(&rs.Spec.Template),
		Desired: count(ptr.Deref(rs.Spec.Replicas, 1)), ScaledBy: Writers(rs, "spec", "replicas"),
	}
	w.Revision, _ = strconv.Atoi(cmp.Or(rs.Annotations["rollout.argoproj.io/revision"], rs.Annotations["deployment.kubernetes.io/revision"]))
	if hasStatus(rs) {
		w.Running, w.Ready = count(rs.Status.Replicas), count(rs.Status.ReadyReplicas)
	}
	return w
}

func daemonSet(meta model.Meta, ds *appsv1.DaemonSet) model.Object {
	// Parking is scaling, and must not look like a new revision.
	template := ds.Spec.Template
	template.Spec.NodeSelector = maps.Clone(template.Spec.NodeSelector)
	delete(template.Spec.NodeSelector, parkingSelector)

	w := &model.Workload{
		Meta: meta, Selector: matchLabels(ds.Spec.Selector), Template: Template(&template),
		ScaledBy: Writers(ds, "spec", "template", "spec", "nodeSelector"),
	}
	if hasStatus(ds) {
		w.Desired = count(ds.Status.DesiredNumberScheduled)
		w.Running, w.Ready = count(ds.Status.CurrentNumberScheduled), count(ds.Status.NumberReady)
		w.Proven = ds.Status.NumberAvailable > 0
	}
	return w
}

// hasStatus tells a stored object, whose empty status means zero, from a
// manifest, whose empty status means nothing.
func hasStatus(object metav1.Object) bool {
	return object.GetUID() != "" || object.GetResourceVersion() != ""
}

func matchLabels(selector *metav1.LabelSelector) model.Labels {
	if selector == nil {
		return nil
	}
	return selector.MatchLabels
}

func count(n int32) model.Count { return model.Known(int(n)) }
