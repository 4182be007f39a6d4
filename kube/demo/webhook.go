package demo

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// confirm calls the hooks of one type in order, and returns the name of the first that refuses.
func (t *tick) confirm(kind HookType) (refusing string, ok bool) {
	for _, hook := range t.cd.Spec.Analysis.Webhooks {
		if hook.Type != kind {
			continue
		}
		if !t.call(hook) {
			return hook.Name, false
		}
		t.info("%s check %s passed", strings.ToUpper(string(kind[:1]))+string(kind[1:]), hook.Name)
	}
	return "", true
}

func (t *tick) rollbackRequested() bool {
	for _, hook := range t.cd.Spec.Analysis.Webhooks {
		if hook.Type != Rollback {
			continue
		}
		if t.call(hook) {
			t.warn("Rollback check %s passed", hook.Name)
			return true
		}
		t.info("Rollback hook %s not signaling a rollback", hook.Name)
	}
	return false
}

// call delivers a hook to the Service that its URL names, whose ready pods take turns to answer.
// Any other URL is unreachable, which Flagger cannot tell from a closed gate.
func (t *tick) call(hook Hook) bool {
	address, err := url.Parse(hook.URL)
	if err != nil {
		return false
	}
	host := strings.TrimSuffix(strings.TrimSuffix(address.Hostname(), ".cluster.local"), ".svc")
	name, namespace, qualified := strings.Cut(host, ".")
	if !qualified {
		namespace = FlaggerNamespace
	}
	service := t.services.get(namespace, name)
	if service == nil {
		return false
	}
	pods := slices.DeleteFunc(t.selected(service), func(pod *corev1.Pod) bool { return !isReady(pod) || !isLoadtester(pod) })
	if len(pods) == 0 {
		return false
	}
	t.turns[t.cd.UID]++
	status, _ := t.loadtesters.answer(pods[t.turns[t.cd.UID]%len(pods)], address.Path, t.cd.Namespace, t.cd.Name)
	return status <= http.StatusAccepted
}
