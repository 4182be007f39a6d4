package flagger

import (
	"crypto/sha256"
	"fmt"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// fillTarget corrects the status for a target that is not a workload.
func (c *Canary) fillTarget(out *model.ControllerStatus, read model.Reader) {
	switch c.Target().Kind {
	case router.KindKnativeService:
		c.fillKnativeTarget(out, read)
	case model.KindService:
		c.fillServiceTarget(out, read)
	default:
		return
	}
	out.ScaledElsewhere = true
}

// fillKnativeTarget takes the sides from revisions. Flagger makes no Services for them.
func (c *Canary) fillKnativeTarget(out *model.ControllerStatus, read model.Reader) {
	out.Stable, out.Canary, out.AppService, out.ScalesToZero = model.SideRefs{}, model.SideRefs{}, model.Ref{}, true
	service, _ := model.Get[*router.KnativeService](read, c.Target())
	if service == nil {
		return
	}
	out.Template, out.Stable = &service.Template, service.Side(service.Primary)
	if service.Latest != service.Primary {
		out.Canary = service.Side(service.Latest)
	}
}

// fillServiceTarget is for a release of a Service's spec, which Flagger copies. The user runs the
// pods, so each side's are those that its Service selects.
func (c *Canary) fillServiceTarget(out *model.ControllerStatus, read model.Reader) {
	out.Stable.Workload = selectedDeployment(read.Optional(), out.Stable.Service)
	out.Canary.Workload = selectedDeployment(read.Optional(), out.Canary.Service)
	if out.Canary.Workload == out.Stable.Workload {
		out.Canary.Workload = model.Ref{}
	}
	// The target selects the newest pods, and the router does not lead to it.
	if len(out.Routers) > 0 && out.Lifecycle != model.Initializing {
		out.AppService = out.Stable.Service
	}
	target, known := model.Get[*model.Service](read, c.Target())
	if target == nil {
		out.Template = new(model.Template)
		if known {
			read.NoteGap(model.Missing(c.Target()))
		}
		return
	}
	digest := sha256.Sum256(fmt.Append(nil, target.Selector, target.Ports, target.ExternalName))
	out.Template = &model.Template{Digest: fmt.Sprintf("%x", digest), Labels: target.Selector}
	if newest, _ := model.Get[*model.Workload](read.Optional(), selectedDeployment(read.Optional(), target.Ref)); newest != nil {
		out.Template.Images = newest.Template.Images
	}
}

// selectedDeployment is zero unless a Service selects exactly one Deployment.
func selectedDeployment(read model.Reader, ref model.Ref) (only model.Ref) {
	service, _ := model.Get[*model.Service](read, ref)
	if service == nil {
		return only
	}
	deployments, _ := model.List[*model.Workload](read, ref.QueryInNamespace(model.KindDeployment, model.Tag{}))
	for _, deployment := range deployments {
		if !service.Selector.Selects(deployment.Template.Labels) {
			continue
		}
		if !only.IsZero() {
			return model.Ref{}
		}
		only = deployment.Ref
	}
	return only
}
