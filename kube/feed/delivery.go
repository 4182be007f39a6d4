package feed

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// ReadDelivery finds what delivers one object. The delivery is nil for plain Helm, and if it cannot be read.
func ReadDelivery(ctx context.Context, c *kube.Cluster, kind model.Kind, whole metav1.Object) (origin model.Origin, d *model.Delivery, err error) {
	object := new(decode.Meta(kind, whole))
	r := newReader(c, Selection{Ref: object.Ref})
	for {
		for _, query := range r.world.Ask(func(read model.Reader) {
			var tracking model.Tracking
			tracking, d = model.DeliveryOf(read, object)
			origin = model.OriginOf(read, tracking, d)
		}) {
			r.want(query)
		}
		if len(r.wanted) == 0 {
			// Argo CD may track by a label of the user's choice.
			for _, entry := range whole.GetManagedFields() {
				origin.Tool = cmp.Or(origin.Tool, model.GitOpsToolOf(entry.Manager))
			}
			return origin, d, nil
		}
		if err := r.fetch(ctx); err != nil {
			return model.Origin{}, nil, err
		}
	}
}
