package demo

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

const loadtesterName = "flagger-loadtester"

// URLs of the loadtester that [Cluster.AddLoadtester] adds, for a [Hook].
const (
	GateURL     = "http://" + loadtesterName + "." + FlaggerNamespace + "/gate/check"
	RollbackURL = "http://" + loadtesterName + "." + FlaggerNamespace + "/rollback/check"
)

// gateKey names one gate. Each pod keeps its own, so a new pod starts with every gate closed.
type gateKey struct {
	pod             types.UID
	family          string // "gate" or "rollback"
	namespace, name string
}

// loadtesters holds the gates of every loadtester pod.
type loadtesters struct {
	mu   sync.Mutex
	open map[gateKey]bool
}

func isLoadtester(pod *corev1.Pod) bool { return runsImage(pod.Spec, loadtesterName) }

// serve answers the API server's pod proxy.
func (l *loadtesters) serve(pod *corev1.Pod, port, path string, body []byte) (int, string) {
	if !isLoadtester(pod) || isCreating(pod) || port != "" && port != strconv.Itoa(containerPort) {
		return http.StatusServiceUnavailable, "error trying to reach service: connection refused"
	}
	var payload types.NamespacedName
	if err := json.Unmarshal(body, &payload); err != nil {
		return http.StatusBadRequest, ""
	}
	return l.answer(pod, path, payload.Namespace, payload.Name)
}

func (l *loadtesters) answer(pod *corev1.Pod, path, namespace, name string) (int, string) {
	family, verb, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	key := gateKey{pod.UID, family, namespace, name}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch path {
	case "/gate/open", "/gate/close", "/rollback/open", "/rollback/close":
		l.open[key] = verb == "open"
		return http.StatusAccepted, ""
	case "/gate/check", "/rollback/check", "/gate/approve", "/gate/halt":
		if verb == "approve" || verb == "check" && l.open[key] {
			return http.StatusOK, "Approved"
		}
		return http.StatusForbidden, "Forbidden"
	}
	return http.StatusNotFound, "the simulated loadtester runs no tasks"
}
