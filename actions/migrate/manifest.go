package migrate

import (
	"cmp"
	"fmt"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/manifest"
	"github.com/signalbox-console/signalbox/model"
)

// wanted is the release that a manifest asks for.
type wanted struct {
	manifest.Document
	canary *flagger.Canary
	// others are the file's other objects, which a migration leaves alone.
	others []string
}

func readManifest(request Request, defaultNamespace string) (*wanted, error) {
	canaries := kube.Resource(model.KindCanary)
	w := &wanted{}
	err := manifest.Parse(request.Name, request.Manifest, func(document manifest.Document) error {
		switch object := document.Object; {
		case object.GroupVersionKind().GroupKind() != canaries.GroupKind():
			w.others = append(w.others, fmt.Sprintf("%s/%s", object.GetKind(), object.GetName()))
		case w.Object != nil:
			return fmt.Errorf("%s: a second Canary; migrate one at a time", document.Where())
		default:
			w.Document = document
		}
		return nil
	})
	if err != nil {
		return nil, actions.BadInput("%w", err)
	}
	if w.Object == nil {
		return nil, actions.BadInput("%s holds no Canary; give the flagger.app manifest that you would apply", request.Name)
	}
	if w.Object.GetName() == "" {
		return nil, actions.BadInput("%s: the Canary has no metadata.name", w.Where())
	}
	namespace := cmp.Or(w.Object.GetNamespace(), request.Namespace, defaultNamespace)
	if request.Namespace != "" && request.Namespace != namespace {
		return nil, actions.BadInput("%s: the Canary is in namespace %s, but -n says %s", w.Where(), namespace, request.Namespace)
	}
	w.Object.SetNamespace(namespace)
	// A manifest may be an export of another cluster's Canary.
	w.Object.SetResourceVersion("")
	w.Object.SetUID("")
	w.Object.SetManagedFields(nil)
	delete(w.Object.Object, "status")

	switch decoded := canaries.Decode(w.Object).(type) {
	case *flagger.Canary:
		w.canary = decoded
	case *model.Malformed:
		return nil, actions.BadInput("%s: %s", w.Where(), decoded.Problem)
	}
	if w.canary.Spec.Service.Port == 0 {
		return nil, actions.BadInput("%s: spec.service.port is missing", w.Where())
	}
	return w, nil
}
