package migrate_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/model"
)

// The images of the app. The second arrives in mid-run.
const released, unreleased = "cart:1", "cart:2"

// neighbour names every object of another app.
const neighbour = "neighbour"

func (s *interleaving) perhapsFault(odds int) {
	if s.faults == 0 || s.random.IntN(odds) != 0 {
		return
	}
	s.faults--
	pods := slices.DeleteFunc(s.pods(), isNeighbours)
	if len(pods) == 0 {
		return
	}
	victim, siblings := siblingsOf(pods[s.random.IntN(len(pods))], pods)
	switch s.random.IntN(12) {
	case 0, 1:
		s.logf("the pods of %s fail", victim)
		s.fail(siblings)
	case 2:
		s.logf("one pod of %s fails", victim)
		s.fail(siblings[:1])
	case 3:
		s.logf("the pods of %s restart", victim)
		s.replace(siblings)
	case 4:
		s.logf("signalbox is killed")
		s.running.kill()
	case 5, 6:
		s.addNeighbour()
	case 7:
		s.scaleUp()
	case 8:
		s.setImage(unreleased)
	case 9, 10:
		s.secondOperator(s.random.IntN(3) > 0)
	default:
		delay := time.Duration(s.random.Int64N(int64(podStartup)))
		s.logf("signalbox stalls for %s", delay)
		time.Sleep(delay)
	}
	settle()
}

func (s *interleaving) failYoungestPods() {
	s.failAfterStage = -1
	if pods := slices.DeleteFunc(s.pods(), isNeighbours); len(pods) > 0 {
		youngest := slices.MaxFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		victim, siblings := siblingsOf(youngest, pods)
		s.logf("the youngest pods, of %s, fail", victim)
		s.fail(siblings)
		settle()
	}
}

// siblingsOf picks the pods that have the same owner as one of them.
func siblingsOf(member corev1.Pod, pods []corev1.Pod) (owner string, siblings []corev1.Pod) {
	owner = metav1.GetControllerOf(&member).Name
	return owner, slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return metav1.GetControllerOf(&pod).Name != owner })
}

// settle returns once the simulated controllers have nothing left to do at this instant.
func settle() { time.Sleep(time.Nanosecond) }

func (s *interleaving) pods() []corev1.Pod {
	pods, err := s.admin.Typed.CoreV1().Pods(namespace).List(s.Context(), metav1.ListOptions{})
	s.ok(err)
	return pods.Items
}

func isReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (s *interleaving) fail(pods []corev1.Pod) {
	for _, pod := range slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !isReady(pod) }) {
		for i := range pod.Status.Conditions {
			if pod.Status.Conditions[i].Type == corev1.PodReady {
				pod.Status.Conditions[i].Status = corev1.ConditionFalse
			}
		}
		pod.ResourceVersion = ""
		_, err := s.admin.Typed.CoreV1().Pods(namespace).UpdateStatus(s.Context(), &pod, metav1.UpdateOptions{})
		s.ok(ignoreGone(err))
	}
}

func (s *interleaving) replace(pods []corev1.Pod) {
	for _, pod := range pods {
		s.ok(ignoreGone(s.admin.Typed.CoreV1().Pods(namespace).Delete(s.Context(), pod.Name, metav1.DeleteOptions{})))
	}
}

// heal does what an operator would before trying again. thoroughly also removes what a plan refuses for.
func (s *interleaving) heal(thoroughly bool) {
	if thoroughly {
		s.ok(ignoreGone(s.admin.Dynamic.Resource(deployments()).Namespace(namespace).Delete(s.Context(), neighbour, metav1.DeleteOptions{})))
		s.setImage(released)
	}
	s.replace(slices.DeleteFunc(s.pods(), isReady))
	time.Sleep(podStartup)
	if !thoroughly {
		return
	}
	// A new image may have begun a release.
	_, err := s.admin.Dynamic.Resource(rollouts()).Namespace(namespace).
		Patch(s.Context(), app, types.MergePatchType, []byte(`{"status": {"promoteFull": true}}`), metav1.PatchOptions{}, "status")
	s.ok(ignoreGone(err))
	time.Sleep(4 * podStartup)
}

func isNeighbours(pod corev1.Pod) bool { return strings.HasPrefix(pod.Name, neighbour) }

// addNeighbour starts another app on the label of the app's own pods, or on that of its primary.
func (s *interleaving) addNeighbour() {
	label := []string{app, app, app + "-primary"}[s.random.IntN(3)]
	if _, err := s.admin.Typed.AppsV1().Deployments(namespace).Get(s.Context(), neighbour, metav1.GetOptions{}); err == nil {
		return
	}
	s.logf("a neighbour starts, with app=%s", label)
	s.create("deployments", fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {replicas: 1,
		selector: {matchLabels: {app: %[2]s}},
		template: {metadata: {labels: {app: %[2]s, role: worker}}, spec: {containers: [{name: app, image: %[1]s}]}}}}`, neighbour, label))
}

// scaleUp grows the side that had the traffic at the start, for as long as it has pods.
func (s *interleaving) scaleUp() {
	client, err := s.admin.Client(s.Context(), model.Ref{Kind: s.serving.Kind, Namespace: namespace})
	s.ok(err)
	workload, err := client.Get(s.Context(), s.serving.Name, metav1.GetOptions{})
	s.ok(ignoreGone(err))
	if err != nil || !s.look().servedBy(s.serving) {
		return
	}
	s.size += 2
	s.logf("%s is scaled to %d", s.serving, s.size)
	s.ok(unstructured.SetNestedField(workload.Object, int64(s.size), "spec", "replicas"))
	_, err = client.Update(s.Context(), workload, metav1.UpdateOptions{})
	s.ok(err)
}

func (s *interleaving) setImage(image string) {
	d, err := s.admin.Typed.AppsV1().Deployments(namespace).Get(s.Context(), app, metav1.GetOptions{})
	s.ok(ignoreGone(err))
	if err == nil && d.Spec.Template.Spec.Containers[0].Image != image {
		s.logf("the Deployment gets %s", image)
		s.ok(s.sim.SetImage(namespace, app, image))
	}
}

// secondOperator runs the same command or its undo, while the first is alive or suspended past its Lease.
func (s *interleaving) secondOperator(suspend bool) {
	s.logf("a second operator starts; the first is suspended: %t", suspend)
	if first := s.running; suspend {
		first.awake <- struct{}{}
		defer func() { <-first.awake }()
	}
	_ = s.attempt(s.undoing() || s.random.IntN(2) == 0)
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
