package flagger

import (
	"crypto/sha256"
	"fmt"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// claimTarget corrects the claim for the targets that are not workloads.
func (c *Canary) claimTarget(claim *model.ControllerStatus, read model.Reader) {
	switch c.Target().Kind {
	case router.KindKnativeService:
		c.claimKnative(claim, read)
	case model.KindService:
		c.claimService(claim, read)
	default:
		return
	}
	claim.ScaledElsewhere = true
}

// claimKnative takes the sides from revisions. Flagger makes no Services for them.
func (c *Canary) claimKnative(claim *model.ControllerStatus, read model.Reader) {
	claim.Stable, claim.Canary, claim.Entry, claim.ScalesToZero = model.SideRefs{}, model.SideRefs{}, model.Ref{}, true
	service, _ := model.Get[*router.KnativeService](read, c.Target())
	if service == nil {
		return
	}
	claim.Template, claim.Stable = &service.Template, service.Side(service.Primary)
	if service.Latest != service.Primary {
		claim.Canary = service.Side(service.Latest)
	}
}

// claimService is for a release of a Service's spec, which Flagger copies. The
// pods are the user's to run, so each side's are whichever its Service selects.
func (c *Canary) claimService(claim *model.ControllerStatus, read model.Reader) {
	claim.Stable.Workload = selectedDeployment(read.Optional(), claim.Stable.Service)
	claim.Canary.Workload = selectedDeployment(read.Optional(), claim.Canary.Service)
	if claim.Canary.Workload == claim.Stable.Workload {
		claim.Canary.Workload = model.Ref{}
	}
	// The target selects the newest pods, to which a router sends nobody.
	if len(claim.Routers) > 0 && claim.Lifecycle != model.Initializing {
		claim.Entry = claim.Stable.Service
	}
	target, known := model.Get[*model.Service](read, c.Target())
	if target == nil {
		if claim.Template = new(model.Template); known {
			read.Unknown(model.Missing(c.Target()))
		}
		return
	}
	digest := sha256.Sum256(fmt.Append(nil, target.Selector, target.Ports, target.ExternalName))
	claim.Template = &model.Template{Digest: fmt.Sprintf("%x", digest), Labels: target.Selector}
	if newest, _ := model.Get[*model.Workload](read.Optional(), selectedDeployment(read.Optional(), target.Ref)); newest != nil {
		claim.Template.Images = newest.Template.Images
	}
}

// selectedDeployment is zero unless exactly one Deployment stands behind a Service.
func selectedDeployment(read model.Reader, ref model.Ref) (only model.Ref) {
	service, _ := model.Get[*model.Service](read, ref)
	if service == nil {
		return only
	}
	deployments, _ := model.List[*model.Workload](read, ref.Beside(model.KindDeployment, model.Tag{}))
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
