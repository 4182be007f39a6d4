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

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/model"
)

const (
	tailLines = 1000
	// maxLineBytes is where a line of a log is cut.
	maxLineBytes = 4096

	defaultContainer = "kubectl.kubernetes.io/default-container"
)

// Containers names a pod's containers, init containers included. The first is the
// one that keeps the pod from being ready, or else its default one.
func (i *Inspector) Containers(ctx context.Context, ref model.Ref) ([]string, error) {
	pod, err := i.cluster.Typed.CoreV1().Pods(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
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
func (i *Inspector) Logs(ctx context.Context, pod model.Ref, container string, previous bool, emit func(line string)) error {
	options := corev1.PodLogOptions{Container: container, Previous: previous, Follow: !previous, TailLines: new(int64(tailLines))}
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
