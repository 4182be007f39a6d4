package feed

import (
	"context"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// ReadDelivery finds what delivers one object. The delivery is nil for plain Helm, and if it cannot be read.
func ReadDelivery(ctx context.Context, c *kube.Cluster, object *model.Meta) (origin model.Origin, d *model.Delivery, err error) {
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
			return origin, d, nil
		}
		if err := r.fetch(ctx); err != nil {
			return model.Origin{}, nil, err
		}
	}
}
