package inspect

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

const (
	tailLines = 1000
	// controllerTailLines is more, since few of a controller's lines are about any one release.
	controllerTailLines = 20000
	// maxLineBytes is where a line of a log is cut.
	maxLineBytes = 4096

	defaultContainer = "kubectl.kubernetes.io/default-container"
)

// Containers names a pod's containers, init containers included. The first is the
// one that keeps the pod from being ready, or else its default one.
func (i *Inspector) Containers(ctx context.Context, ref model.Ref) ([]string, error) {
	pods, err := i.podsOf(ctx, ref)
	if err != nil {
		return nil, err
	}
	pod, err := i.cluster.Typed.CoreV1().Pods(ref.Namespace).Get(ctx, pods[0].Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	var names []string
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		names = append(names, container.Name)
	}
	if at := slices.Index(names, cmp.Or(firstUnreadyContainer(pod), pod.Annotations[defaultContainer])); at > 0 {
		names = slices.Concat(names[at:], names[:at])
	}
	return names, nil
}

func firstUnreadyContainer(pod *corev1.Pod) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if end := status.State.Terminated; !status.Ready && (end == nil || end.ExitCode != 0) {
			return status.Name
		}
	}
	return ""
}

// Logs passes the end of a container's log to emit, and follows it until the
// container or ctx ends. With previous it reads the run before the last restart.
// Of a controller it follows every pod at once, since any of them may be the leader, and
// masks what the controller quotes of a webhook.
func (i *Inspector) Logs(ctx context.Context, ref model.Ref, container string, previous bool, emit func(line string)) error {
	pods, err := i.podsOf(ctx, ref)
	if err != nil {
		return err
	}
	options := corev1.PodLogOptions{Container: container, Previous: previous, Follow: !previous, TailLines: new(int64(tailLines))}
	if isController(ref) {
		*options.TailLines = controllerTailLines
		show := emit
		emit = func(line string) { show(decode.Redact(line)) }
	}
	errs := make([]error, len(pods))
	var streams sync.WaitGroup
	for at, pod := range pods {
		streams.Go(func() { errs[at] = i.follow(ctx, pod, options, emit) })
	}
	streams.Wait()
	return errors.Join(errs...)
}

func isController(ref model.Ref) bool { return slices.Contains(model.ControllerKinds(), ref.Kind) }

// podsOf lists a controller's pods, of which there is at least one. A pod stands for itself.
func (i *Inspector) podsOf(ctx context.Context, ref model.Ref) (pods []model.Ref, err error) {
	if !isController(ref) {
		return []model.Ref{ref}, nil
	}
	ref.Kind = model.KindDeployment
	deployment, err := i.cluster.Typed.AppsV1().Deployments(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	list, err := i.cluster.Typed.CoreV1().Pods(ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
	if err != nil {
		return nil, fmt.Errorf("list the pods of %s: %w", ref, err)
	}
	for _, pod := range list.Items {
		if pod.Status.Phase == corev1.PodRunning {
			pods = append(pods, ref.Sibling(model.KindPod, pod.Name))
		}
	}
	if len(pods) == 0 {
		return nil, fmt.Errorf("%s has no running pod", ref)
	}
	return pods, nil
}

func (i *Inspector) follow(ctx context.Context, pod model.Ref, options corev1.PodLogOptions, emit func(line string)) error {
	stream, err := i.cluster.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &options).Stream(ctx)
	if err != nil {
		return fmt.Errorf("read the log of %s: %w", pod, err)
	}
	defer stream.Close()
	for reader := bufio.NewReaderSize(stream, maxLineBytes); ; {
		line, err := readLine(reader)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("follow the log of %s: %w", pod, err)
		}
		emit(line)
	}
}

// readLine truncates a long line. If the stream breaks in mid-line, it returns the error.
func readLine(reader *bufio.Reader) (string, error) {
	chunk, err := reader.ReadSlice('\n')
	line := strings.TrimRight(string(chunk), "\r\n")
	if errors.Is(err, bufio.ErrBufferFull) {
		line = strings.ToValidUTF8(line, "") + "…"
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = reader.ReadSlice('\n')
	}
	if errors.Is(err, io.EOF) && line != "" {
		return line, nil
	}
	return line, err
}
