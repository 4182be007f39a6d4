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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// scaleToZeroSelector is the node selector by which Flagger scales a DaemonSet to zero.
const scaleToZeroSelector = "flagger.app/scale-to-zero"

// Template trims a pod template to its digest, labels, images and port names.
func Template(template *corev1.PodTemplateSpec) model.Template {
	trimmed := templateWithoutDigest(template)
	// A struct of plain fields always encodes, and always to the same bytes.
	encoded, _ := json.Marshal(template) //nolint:errchkjson // as above
	digest := sha256.Sum256(encoded)
	trimmed.Digest = hex.EncodeToString(digest[:])
	return trimmed
}

func templateWithoutDigest(template *corev1.PodTemplateSpec) model.Template {
	trimmed := model.Template{Labels: template.Labels}
	for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		trimmed.Images = append(trimmed.Images, container.Image)
		for _, port := range container.Ports {
			if port.Name != "" {
				trimmed.PortNames = append(trimmed.PortNames, port.Name)
			}
		}
	}
	trimmed.Ports = probedPorts(slices.Concat(template.Spec.Containers, template.Spec.InitContainers))
	return trimmed
}

// probedPorts lists the containers' ports if there is reason to think that the app has no other:
// the first is probed, and is not named as if it were only for that.
func probedPorts(containers []corev1.Container) (ports []int) {
	var probed int
	for _, container := range containers {
		probe := ptr.Deref(container.ReadinessProbe, corev1.Probe{})
		called := cmp.Or(ptr.Deref(probe.HTTPGet, corev1.HTTPGetAction{}).Port, ptr.Deref(probe.TCPSocket, corev1.TCPSocketAction{}).Port)
		for _, port := range container.Ports {
			ports = append(ports, int(port.ContainerPort))
			if (called.String() == port.Name || called.String() == strconv.Itoa(int(port.ContainerPort))) && slices.Contains([]string{"", "http", "web"}, port.Name) {
				probed = cmp.Or(probed, int(port.ContainerPort))
			}
		}
	}
	if probed == 0 {
		return nil
	}
	return append([]int{probed}, slices.DeleteFunc(ports, func(port int) bool { return port == probed })...)
}

// Deployment trims a Deployment.
func Deployment(meta model.Meta, d *appsv1.Deployment) model.Object {
	w := &model.Workload{
		Meta: meta, Selector: matchLabels(d.Spec.Selector), Template: Template(&d.Spec.Template),
		Desired: count(ptr.Deref(d.Spec.Replicas, 1)), ScaledBy: Writers(d, "spec", "replicas"),
	}
	if isStored(d) {
		w.Running, w.Ready = count(d.Status.Replicas), count(d.Status.ReadyReplicas)
		w.Rolling = d.Status.UpdatedReplicas < d.Status.Replicas || d.Status.AvailableReplicas < d.Status.ReadyReplicas
		w.MaxUnavailable = maxUnavailable(d)
	}
	w.Revision, _ = strconv.Atoi(d.Annotations["deployment.kubernetes.io/revision"])
	for _, c := range d.Status.Conditions {
		w.RolledOut = w.RolledOut || c.Type == appsv1.DeploymentProgressing && c.Reason == "NewReplicaSetAvailable"
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			w.Failure = Message(c.Message)
		}
	}
	return w
}

// maxUnavailable is 0 for a Deployment that is not replaced pod by pod.
func maxUnavailable(d *appsv1.Deployment) int {
	if d.Spec.Strategy.RollingUpdate == nil {
		return 0
	}
	pods, _ := intstr.GetScaledValueFromIntOrPercent(d.Spec.Strategy.RollingUpdate.MaxUnavailable, int(ptr.Deref(d.Spec.Replicas, 1)), false)
	return pods
}

func replicaSet(meta model.Meta, rs *appsv1.ReplicaSet) model.Object {
	w := &model.Workload{
		Meta: meta, Selector: matchLabels(rs.Spec.Selector), Template: templateWithoutDigest(&rs.Spec.Template),
		Desired: count(ptr.Deref(rs.Spec.Replicas, 1)), ScaledBy: Writers(rs, "spec", "replicas"),
	}
	w.Revision, _ = strconv.Atoi(cmp.Or(rs.Annotations["rollout.argoproj.io/revision"], rs.Annotations["deployment.kubernetes.io/revision"]))
	if isStored(rs) {
		w.Running, w.Ready = count(rs.Status.Replicas), count(rs.Status.ReadyReplicas)
		w.Rolling = rs.Status.AvailableReplicas < rs.Status.ReadyReplicas
	}
	for _, c := range rs.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue {
			w.Failure = Message(c.Message)
		}
	}
	w.AwaitsScaleDown = rs.Annotations["scale-down-deadline"] != ""
	return w
}

func daemonSet(meta model.Meta, ds *appsv1.DaemonSet) model.Object {
	// Flagger's scaling to zero must not look like a new revision.
	template := ds.Spec.Template
	template.Spec.NodeSelector = maps.Clone(template.Spec.NodeSelector)
	delete(template.Spec.NodeSelector, scaleToZeroSelector)

	w := &model.Workload{
		Meta: meta, Selector: matchLabels(ds.Spec.Selector), Template: Template(&template),
		ScaledBy: Writers(ds, "spec", "template", "spec", "nodeSelector"),
	}
	if isStored(ds) {
		w.Desired = count(ds.Status.DesiredNumberScheduled)
		w.Running, w.Ready = count(ds.Status.CurrentNumberScheduled), count(ds.Status.NumberReady)
		w.Rolling = ds.Status.UpdatedNumberScheduled < ds.Status.DesiredNumberScheduled
		if update := ds.Spec.UpdateStrategy.RollingUpdate; update != nil {
			w.MaxUnavailable, _ = intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, int(ds.Status.DesiredNumberScheduled), true)
		}
		w.RolledOut = ds.Status.NumberAvailable > 0
	}
	return w
}

// isStored tells an object from a cluster, whose empty status means zero, from a
// manifest, whose status is unknown.
func isStored(object metav1.Object) bool {
	return object.GetUID() != "" || object.GetResourceVersion() != ""
}

func matchLabels(selector *metav1.LabelSelector) model.Labels {
	return ptr.Deref(selector, metav1.LabelSelector{}).MatchLabels
}

func count(n int32) model.Count { return model.Known(int(n)) }

// PodTemplate reads spec.template from a whole object.
func PodTemplate(object *unstructured.Unstructured) (*corev1.PodTemplateSpec, error) {
	var document Document[struct{ Template corev1.PodTemplateSpec }, NoStatus]
	return &document.Spec.Template, Into(object, &document)
}
