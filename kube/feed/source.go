package feed

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// sourceAfter is the state of a scope once reading it has ended in err.
func sourceAfter(c *kube.Cluster, scope model.Scope, err error) model.Source {
	resource := c.Resource(scope.Kind)
	source := model.Source{Resource: resource.Name(), BestEffort: resource.BestEffort}
	switch {
	case err == nil:
		source.State = model.Live
	case errors.Is(err, kube.ErrNotInstalled):
		source.State = model.Absent
	case errors.Is(err, kube.ErrUnreachable):
		source.State, source.Detail = model.Unreachable, err.Error()
	case apierrors.IsForbidden(err):
		where := "in all namespaces"
		if scope.Namespace != "" {
			where = "in " + scope.Namespace
		}
		source.State, source.Detail = model.Forbidden, fmt.Sprintf("no permission to list and watch %s %s", resource.Name(), where)
	default:
		source.State, source.Detail = model.Unreachable, fmt.Sprintf("reading %s failed: %s", resource.Name(), kube.ErrorMessage(err))
	}
	return source
}
