package app

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// CheckSelector stops the run if a Service's selector is not what the migration set.
func (a *App) CheckSelector(ctx context.Context, name string, want model.Labels) error {
	service, err := a.Service(ctx, name)
	if err != nil || service == nil || want.Selects(service.Spec.Selector) {
		return err
	}
	return SelectorOverwritten(service)
}

// SelectorOverwritten stops a run because another writer has set a Service's selector.
func SelectorOverwritten(service *corev1.Service) error {
	return actions.Refuse("%s; stop it from managing that field", WhoSetSelector(service))
}

// WhoSetSelector says which other writer gave a Service the selector that it has.
func WhoSetSelector(service *corev1.Service) string {
	writer, writers := "another writer", decode.Writers(service, "spec", "selector")
	if at := slices.IndexFunc(writers, func(w string) bool { return w != kube.FieldManager }); at >= 0 {
		writer = writers[at]
	}
	return fmt.Sprintf("%s set the selector of Service %s back to %s", writer, service.Name, model.Labels(service.Spec.Selector))
}

// ServiceWatch sees every version of a Service. A controller can restore a selector
// between two reads, so only a watch tells that it was wrong, and who wrote it.
type ServiceWatch struct {
	name    string
	unread  []*corev1.Service
	changes watch.Interface
}

// WatchService starts from the Service as it is now. Call Stop when done.
func (a *App) WatchService(ctx context.Context, name string) (*ServiceWatch, error) {
	client, options := a.Cluster.Typed.CoreV1().Services(a.Ref.Namespace), metav1.ListOptions{FieldSelector: "metadata.name=" + name}
	list, err := client.List(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("read Service %s: %w", name, err)
	}
	w := &ServiceWatch{name: name}
	for i := range list.Items {
		w.unread = append(w.unread, &list.Items[i])
	}
	// With no version, the server waits for its cache to catch up, which on etcd 3.4 it may never do.
	options.ResourceVersion = list.ResourceVersion
	if w.changes, err = client.Watch(ctx, options); err != nil {
		return nil, fmt.Errorf("watch Service %s: %w", name, err)
	}
	return w, nil
}

// Versions returns those that have come since the last call, and does not wait.
func (w *ServiceWatch) Versions() ([]*corev1.Service, error) {
	versions := w.unread
	w.unread = nil
	for {
		select {
		case change, open := <-w.changes.ResultChan():
			service, is := change.Object.(*corev1.Service)
			switch {
			case !open:
				return versions, fmt.Errorf("watch Service %s: the server ended it", w.name)
			case change.Type == watch.Error || !is:
				return versions, fmt.Errorf("watch Service %s: %w", w.name, apierrors.FromObject(change.Object))
			}
			versions = append(versions, service)
		default:
			return versions, nil
		}
	}
}

// Stop ends the watch.
func (w *ServiceWatch) Stop() { w.changes.Stop() }
