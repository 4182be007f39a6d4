package demo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

const (
	pinLabel                  = "rollouts-pod-template-hash"
	rolloutRevisionAnnotation = "rollout.argoproj.io/revision"
	scaleDownAnnotation       = "scale-down-deadline"
	scaleDownDelay            = 30 * time.Second
)

// rolloutSync is one run of the Argo Rollouts controller for one Rollout. It follows version 1.9, so it points nothing at a
// first ReplicaSet until all of its pods are ready.
type rolloutSync struct {
	*Cluster
	ro     *rollout
	status rolloutStatus // the next one
	size   int32

	sets            []*appsv1.ReplicaSet // oldest first
	current, stable *appsv1.ReplicaSet
	abortCause      string
}

func (c *Cluster) syncRollout(ro *rollout) {
	p := &rolloutSync{Cluster: c, ro: ro, status: ro.Status, size: replicas(ro.Spec.Replicas), sets: c.replicaSets.ownedBy(ro)}
	p.status.ObservedGeneration = strconv.FormatInt(ro.Generation, 10)
	slices.SortFunc(p.sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(rolloutRevision(a), rolloutRevision(b)) })

	template, selector, problem := p.resolve()
	if problem != "" {
		p.status.Phase, p.status.Message = "Degraded", fmt.Sprintf("InvalidSpec: The Rollout %q is invalid: %s", ro.Name, problem)
		p.save()
		return
	}
	if !p.syncRevision(template, selector) {
		return
	}
	p.applyRequests()
	if ro.Spec.Strategy.BlueGreen != nil {
		p.syncBlueGreen()
	} else {
		p.syncCanary()
	}
	p.scaleDownOld()
	p.restart()
	p.report()
}

// resolve finds the Rollout's pod template, or says what is wrong with its spec.
func (p *rolloutSync) resolve() (template *corev1.PodTemplateSpec, selector *metav1.LabelSelector, problem string) {
	spec := p.ro.Spec
	template, selector = spec.Template, spec.Selector
	if ref := spec.WorkloadRef; ref != nil {
		d := p.deployments.get(p.ro.Namespace, ref.Name)
		if d == nil {
			return nil, nil, fmt.Sprintf("deployments.apps %q not found", ref.Name)
		}
		template, selector = &d.Spec.Template, cmp.Or(selector, d.Spec.Selector)
	}
	if template == nil || selector == nil || (spec.Strategy.Canary == nil) == (spec.Strategy.BlueGreen == nil) {
		return nil, nil, "it needs a template, a selector and one strategy"
	}
	for _, name := range p.ro.services() {
		if p.services.get(p.ro.Namespace, name) == nil {
			return nil, nil, fmt.Sprintf("service %q not found", name)
		}
	}
	return template, selector, ""
}

// rolloutHash differs from a Deployment's hash of the same template, so that their ReplicaSets' names do too.
func rolloutHash(template *corev1.PodTemplateSpec) string { return digest([]byte(hashOf(template))) }

func rolloutRevision(object metav1.Object) int {
	n, _ := strconv.Atoi(object.GetAnnotations()[rolloutRevisionAnnotation])
	return n
}

func (p *rolloutSync) replicaSet(hash string) *appsv1.ReplicaSet {
	if i := slices.IndexFunc(p.sets, func(rs *appsv1.ReplicaSet) bool { return rs.Labels[pinLabel] == hash }); i >= 0 {
		return p.sets[i]
	}
	return nil
}

// syncRevision makes the template's ReplicaSet the newest revision, with one write a call, and reports whether it is.
func (p *rolloutSync) syncRevision(template *corev1.PodTemplateSpec, selector *metav1.LabelSelector) bool {
	hash, newest := rolloutHash(template), 0
	if len(p.sets) > 0 {
		newest = rolloutRevision(p.sets[len(p.sets)-1])
	}
	number := func(meta *metav1.ObjectMeta, n int) {
		metav1.SetMetaDataAnnotation(meta, rolloutRevisionAnnotation, strconv.Itoa(n))
	}
	p.current = p.replicaSet(hash)
	switch {
	case p.current == nil:
		rs := newReplicaSet(p.rollouts.child(p.ro, p.ro.Name+"-"+hash, labels.Set{pinLabel: hash}), template, selector, 0)
		number(&rs.ObjectMeta, newest+1)
		p.replicaSets.create(byArgo, rs)
	case rolloutRevision(p.current) < newest:
		p.replicaSets.edit(byArgo, p.current, func(rs *appsv1.ReplicaSet) {
			number(&rs.ObjectMeta, newest+1)
			delete(rs.Annotations, scaleDownAnnotation)
		})
	case rolloutRevision(p.ro) != newest:
		p.rollouts.edit(byArgo, p.ro, func(ro *rollout) { number(&ro.ObjectMeta, newest) })
		p.info("RolloutUpdated", "Rollout updated to revision %d", newest)
	default:
		return true
	}
	return false
}

// applyRequests brings the status in line with a new template or new steps, an abort and a full promotion.
func (p *rolloutSync) applyRequests() {
	s, hash, steps := &p.status, p.current.Labels[pinLabel], p.ro.steps()
	if stepHash := digest(fmt.Append(nil, steps)); s.CurrentPodHash != hash || s.CurrentStepHash != stepHash {
		s.CurrentPodHash, s.CurrentStepHash, s.Abort, s.PromoteFull = hash, stepHash, false, false
		p.moveTo(0)
	}
	p.stable = p.replicaSet(s.StableRS)
	if p.stable == nil {
		p.promote("Initial deploy") // before it has a single pod
	}
	switch {
	case !p.updating():
		s.Abort, s.PromoteFull = false, false
		p.moveTo(len(steps))
	case s.PromoteFull:
		s.Abort = false
		p.moveTo(len(steps))
	case s.Abort:
		p.moveTo(0)
	}
}

func (p *rolloutSync) updating() bool { return p.stable != p.current }

func (p *rolloutSync) isAvailable(rs *appsv1.ReplicaSet) bool { return availablePods(rs) >= p.size }

func (p *rolloutSync) index() int {
	return min(max(0, int(ptr.Deref(p.status.CurrentStepIndex, 0))), len(p.ro.steps()))
}

// moveTo leaves the current step, and its pause or analysis.
func (p *rolloutSync) moveTo(index int) {
	s := &p.status
	s.CurrentStepIndex, s.PauseConditions, s.ControllerPause, s.Canary.Analysis = nil, nil, false, analysisRef{}
	if len(p.ro.steps()) > 0 {
		s.CurrentStepIndex = new(int32(index))
	}
}

func (p *rolloutSync) promote(why string) {
	p.status.StableRS, p.stable = p.status.CurrentPodHash, p.current
	p.info("RolloutCompleted", "Rollout completed update to revision %d (%s): %s", rolloutRevision(p.ro), p.status.StableRS, why)
}

// pauseEnded starts a pause, and reports whether it is over: a person has cleared it, or its time is up.
func (p *rolloutSync) pauseEnded(reason string, pause *pauseStep) bool {
	switch s := &p.status; {
	case len(s.PauseConditions) > 0:
		length, timed := pause.length()
		return timed && p.reached(s.PauseConditions[0].StartTime.Add(length))
	case s.ControllerPause:
		p.info("RolloutResumed", "Rollout is resumed")
		return true
	default:
		s.ControllerPause, s.PauseConditions = true, []pauseCondition{{reason, metav1.NewTime(p.now())}}
		p.info("RolloutPaused", "Rollout is paused (%s)", reason)
		return false
	}
}

func (p *rolloutSync) scaleTo(rs *appsv1.ReplicaSet, size int32) {
	was := replicas(rs.Spec.Replicas)
	if was == size {
		return
	}
	p.replicaSets.edit(byArgo, rs, func(rs *appsv1.ReplicaSet) { rs.Spec.Replicas = &size })
	direction := "up"
	if size < was {
		direction = "down"
	}
	p.info("ScalingReplicaSet", "Scaled %s ReplicaSet %s (revision %d) from %d to %d", direction, rs.Name, rolloutRevision(rs), was, size)
}

// scaleDownOld scales earlier revisions down, after a delay if a router or a selector may still send them traffic.
func (p *rolloutSync) scaleDownOld() {
	for _, rs := range p.sets {
		if rs == p.current || rs == p.stable || replicas(rs.Spec.Replicas) == 0 {
			continue
		}
		deadline, err := time.Parse(time.RFC3339, rs.Annotations[scaleDownAnnotation])
		if delayed := p.ro.routed() || p.ro.Spec.Strategy.BlueGreen != nil; delayed && err != nil {
			p.replicaSets.edit(byArgo, rs, func(rs *appsv1.ReplicaSet) {
				metav1.SetMetaDataAnnotation(&rs.ObjectMeta, scaleDownAnnotation, p.now().Add(scaleDownDelay).UTC().Format(time.RFC3339))
			})
		} else if p.reached(deadline) {
			p.scaleTo(rs, 0)
		}
	}
	for _, rs := range p.sets[:max(0, len(p.sets)-defaultHistoryLimit)] {
		if rs != p.stable && replicas(rs.Spec.Replicas) == 0 {
			p.replicaSets.delete(rs)
			p.deleteAnalyses(rs.Labels[pinLabel])
		}
	}
}

// restart replaces the pods that are older than spec.restartAt, one at a time.
func (p *rolloutSync) restart() {
	at := p.ro.Spec.RestartAt
	if at.Equal(&p.status.RestartedAt) || !p.reached(at.Time) {
		return
	}
	var pods []*corev1.Pod
	for _, rs := range p.sets {
		pods = append(pods, p.pods.ownedBy(rs)...)
	}
	old := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.CreationTimestamp.Before(&at) })
	if old < 0 {
		p.status.RestartedAt = at
	} else if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !isReady(pod) }) {
		p.pods.delete(pods[old])
	}
}
