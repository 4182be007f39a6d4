package demo

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	hashLabel          = appsv1.DefaultDeploymentUniqueLabelKey

	defaultDeadlineSeconds = 600
	defaultHistoryLimit    = 10

	reasonRolledOut        = "NewReplicaSetAvailable"
	reasonDeadlineExceeded = "ProgressDeadlineExceeded"
)

func replicas(value *int32) int32 { return ptr.Deref(value, 1) }

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func templateHash(d *appsv1.Deployment) string { return hashOf(&d.Spec.Template) }

func hashOf(template *corev1.PodTemplateSpec) string {
	encoded, _ := template.Marshal() // generated code that cannot fail on a decoded value
	return digest(encoded)
}

func digest(encoded []byte) string {
	hash := fnv.New32a()
	hash.Write(encoded)
	return rand.SafeEncodeString(strconv.FormatUint(uint64(hash.Sum32()), 10))
}

func revision(rs *appsv1.ReplicaSet) int {
	n, _ := strconv.Atoi(rs.Annotations[revisionAnnotation])
	return n
}

// replicaSetsOf returns the ReplicaSet of d's template, if it exists, and the others from oldest to newest.
func (c *Cluster) replicaSetsOf(d *appsv1.Deployment) (current *appsv1.ReplicaSet, old []*appsv1.ReplicaSet) {
	hash := templateHash(d)
	for _, rs := range c.replicaSets.ownedBy(d) {
		if rs.Labels[hashLabel] == hash {
			current = rs
		} else {
			old = append(old, rs)
		}
	}
	slices.SortFunc(old, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revision(a), revision(b)) })
	return current, old
}

// rollingLimits returns how many pods d may have at most, and how many must stay available.
func rollingLimits(d *appsv1.Deployment) (most, fewest int32) {
	desired := replicas(d.Spec.Replicas)
	scaled := func(value *intstr.IntOrString, roundUp bool) int32 {
		n, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(value, intstr.FromString("25%")), int(desired), roundUp)
		return int32(n)
	}
	rolling := cmp.Or(d.Spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
	surge, unavailable := scaled(rolling.MaxSurge, true), scaled(rolling.MaxUnavailable, false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return desired + surge, max(0, desired-unavailable)
}

// rollOut takes one step of a rolling update, the only strategy simulated.
func (c *Cluster) rollOut(d *appsv1.Deployment) {
	if d.Spec.Selector == nil || d.Spec.Paused {
		return
	}
	current, old := c.replicaSetsOf(d)
	next, oldPods := 1, int32(0)
	for _, rs := range old {
		next, oldPods = revision(rs)+1, oldPods+replicas(rs.Spec.Replicas)
	}
	most, fewest := rollingLimits(d)
	desired := replicas(d.Spec.Replicas)
	room := max(0, min(desired, most-oldPods))
	switch {
	case current == nil:
		hash := templateHash(d)
		rs := newReplicaSet(c.deployments.child(d, d.Name+"-"+hash, labels.Set{hashLabel: hash}), &d.Spec.Template, d.Spec.Selector, room)
		rs.Annotations = map[string]string{revisionAnnotation: strconv.Itoa(next)}
		c.replicaSets.create(byKubernetes, rs)
	case revision(current) < next:
		c.replicaSets.edit(byKubernetes, current, func(rs *appsv1.ReplicaSet) {
			metav1.SetMetaDataAnnotation(&rs.ObjectMeta, revisionAnnotation, strconv.Itoa(next))
		})
	default:
		c.resize(current, min(desired, max(room, replicas(current.Spec.Replicas))))
		c.scaleDownOldPods(old, oldPods+availablePods(current)-fewest)
		for _, rs := range old[:max(0, len(old)-int(max(0, ptr.Deref(d.Spec.RevisionHistoryLimit, defaultHistoryLimit))))] {
			if replicas(rs.Spec.Replicas) == 0 {
				c.replicaSets.delete(rs)
			}
		}
	}
}

// newReplicaSet adds the labels in meta, which tell it from other revisions, to the template and the selector.
func newReplicaSet(meta metav1.ObjectMeta, template *corev1.PodTemplateSpec, selector *metav1.LabelSelector, size int32) *appsv1.ReplicaSet {
	template, selector = template.DeepCopy(), selector.DeepCopy()
	template.Labels, selector.MatchLabels = labels.Merge(template.Labels, meta.Labels), labels.Merge(selector.MatchLabels, meta.Labels)
	meta.Labels = template.Labels
	return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: &size, Selector: selector, Template: *template}}
}

func availablePods(rs *appsv1.ReplicaSet) int32 {
	return min(rs.Status.AvailableReplicas, replicas(rs.Spec.Replicas))
}

// scaleDownOldPods removes up to spare old pods, the unavailable ones first.
func (c *Cluster) scaleDownOldPods(old []*appsv1.ReplicaSet, spare int32) {
	take := func(wanted int32) int32 {
		taken := max(0, min(wanted, spare))
		spare -= taken
		return taken
	}
	sizes := make([]int32, len(old))
	for i, rs := range old {
		sizes[i] = replicas(rs.Spec.Replicas)
		sizes[i] -= take(sizes[i] - availablePods(rs))
	}
	for i, rs := range old {
		c.resize(rs, sizes[i]-take(sizes[i]))
	}
}

func (c *Cluster) resize(rs *appsv1.ReplicaSet, size int32) {
	if replicas(rs.Spec.Replicas) != size {
		c.replicaSets.edit(byKubernetes, rs, func(rs *appsv1.ReplicaSet) { rs.Spec.Replicas = &size })
	}
}

func (c *Cluster) reportDeployment(d *appsv1.Deployment) {
	current, old := c.replicaSetsOf(d)
	if current == nil {
		return
	}
	if number := current.Annotations[revisionAnnotation]; d.Annotations[revisionAnnotation] != number {
		c.deployments.edit(byKubernetes, d, func(d *appsv1.Deployment) {
			metav1.SetMetaDataAnnotation(&d.ObjectMeta, revisionAnnotation, number)
		})
	}
	status := appsv1.DeploymentStatus{ObservedGeneration: d.Generation, UpdatedReplicas: current.Status.Replicas}
	for _, rs := range append(old, current) {
		status.Replicas += rs.Status.Replicas
		status.ReadyReplicas += rs.Status.ReadyReplicas
		status.AvailableReplicas += rs.Status.AvailableReplicas
		status.UnavailableReplicas += replicas(rs.Spec.Replicas) - availablePods(rs)
	}
	status.Conditions = []appsv1.DeploymentCondition{c.availability(d, status), c.progress(d, status, current.Name)}
	if !equality.Semantic.DeepEqual(status, d.Status) {
		c.deployments.editStatus(byKubernetes, d, func(d *appsv1.Deployment) { d.Status = status })
	}
}

func (c *Cluster) availability(d *appsv1.Deployment, status appsv1.DeploymentStatus) appsv1.DeploymentCondition {
	was := condition(d.Status.Conditions, appsv1.DeploymentAvailable)
	if _, fewest := rollingLimits(d); status.AvailableReplicas < fewest {
		return c.transition(was, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
	return c.transition(was, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
}

func (c *Cluster) progress(d *appsv1.Deployment, status appsv1.DeploymentStatus, replicaSet string) appsv1.DeploymentCondition {
	was, desired := condition(d.Status.Conditions, appsv1.DeploymentProgressing), replicas(d.Spec.Replicas)
	says := func(what string) string { return fmt.Sprintf("ReplicaSet %q %s.", replicaSet, what) }
	rolledOut := says("has successfully progressed")
	onlyNewPods := status.Replicas == status.UpdatedReplicas
	switch {
	// Once a revision has rolled out, scaling it or losing its pods does not restart the deadline.
	case onlyNewPods && (was.Message == rolledOut || status.Replicas == desired && status.AvailableReplicas == desired):
		return c.transition(was, corev1.ConditionTrue, reasonRolledOut, rolledOut)
	case status.ObservedGeneration != d.Status.ObservedGeneration || status.Replicas != d.Status.Replicas ||
		status.AvailableReplicas > d.Status.AvailableReplicas:
		moving := c.transition(was, corev1.ConditionTrue, "ReplicaSetUpdated", says("is progressing"))
		moving.LastUpdateTime = metav1.NewTime(c.now())
		return moving
	case c.reached(was.LastUpdateTime.Add(seconds(ptr.Deref(d.Spec.ProgressDeadlineSeconds, defaultDeadlineSeconds)))):
		return c.transition(was, corev1.ConditionFalse, reasonDeadlineExceeded, says("has timed out progressing"))
	}
	return was
}

func condition(conditions []appsv1.DeploymentCondition, kind appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	for _, found := range conditions {
		if found.Type == kind {
			return found
		}
	}
	return appsv1.DeploymentCondition{Type: kind}
}

func (c *Cluster) transition(was appsv1.DeploymentCondition, status corev1.ConditionStatus, reason, message string) appsv1.DeploymentCondition {
	next, now := was, metav1.NewTime(c.now())
	next.Status, next.Reason, next.Message = status, reason, message
	if next != was {
		next.LastUpdateTime = now
	}
	if status != was.Status {
		next.LastTransitionTime = now
	}
	return next
}
