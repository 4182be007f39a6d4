package kube_test

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/klog/v2"

	"github.com/signalbox-console/signalbox/kube"
)

func TestClientGosLogHoldsNoCredential(t *testing.T) {
	var log strings.Builder
	kube.LogTo(&log)
	defer kube.DiscardLogs()
	klog.Errorf("refreshing credentials: %v", "https://user:hunter2@login.invalid/token?code=hunter2")
	klog.ErrorS(errors.New("get https://hunter2@cluster.invalid"), "Request failed")
	klog.Background().V(8).Info("Request", "headers", "Authorization: Bearer hunter2")
	if text := log.String(); strings.Count(text, ".invalid") != 2 || strings.Contains(text, "hunter2") {
		t.Errorf("the log is:\n%s", text)
	}
}
