package router

import (
	"cmp"
	"crypto/md5" //nolint:gosec // Knative names objects by it
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// KindKnativeService is both a workload and its router.
const KindKnativeService model.Kind = "Service.serving.knative.dev"

var knativeDriver = driver{
	providers: []string{"knative"},
	forCanary: func(c Canary) model.Router { return Knative{c.Namespace, c.Target} },
	resources: []decode.Resource{resource(KindKnativeService, "serving.knative.dev", "services", decode.Custom(decodeKnativeService), "v1")},
}

// Knative routes by the traffic that a Knative Service reports in its status.
type Knative struct{ Namespace, Name string }

// KnativeService is a Knative Service that Flagger drives.
type KnativeService struct {
	model.Meta
	Template model.Template
	// Primary and Latest name revisions. They are equal between runs.
	Primary, Latest string

	traffic []knativeTraffic
	// ingressLag is Knative's reason, if the ingress may not have that traffic yet.
	ingressLag string
	writers    model.Writers
}

// Split implements [model.Router].
func (k Knative) Split(read model.Reader) model.Split {
	ref := model.Ref{Kind: KindKnativeService, Namespace: k.Namespace, Name: k.Name}
	return splitBy(read, []model.Ref{ref}, func(s *KnativeService) model.Split {
		if len(s.traffic) == 0 {
			read.NoteGap(model.Gap{Source: ref.String(), Cause: model.CauseMissing, Detail: "Knative reports no traffic for " + k.Name})
			return model.Split{Partial: true}
		}
		rule := model.Rule{Object: &s.Meta, Writers: s.writers, Name: "traffic"}
		for _, traffic := range s.traffic {
			rule.Targets = append(rule.Targets, s.target(read, traffic))
		}
		if s.ingressLag != "" {
			read.NoteGap(model.Gap{
				Source: ref.String(), Cause: model.CauseExternal, Detail: "Knative's ingress may not have the traffic of " + k.Name + " yet: " + s.ingressLag,
			})
		}
		return model.Split{Rules: []model.Rule{rule}, Partial: s.ingressLag != ""}
	})
}

// target reads an absent percentage as 0.
func (s *KnativeService) target(read model.Reader, traffic knativeTraffic) model.Target {
	side := s.Side(traffic.RevisionName)
	target := model.Target{Service: side.Service, Name: traffic.RevisionName, Weight: float64(traffic.Percent), Role: model.RoleOther}
	switch {
	case traffic.RevisionName == s.Primary:
		target.Role = model.RoleStable
		return target
	case traffic.LatestRevision, traffic.RevisionName == s.Latest:
		target.Role = model.RoleCanary
	}
	// The activator buffers requests for a revision at zero, so this is not an empty backend.
	if pods, _ := model.Get[*model.Workload](read.Optional(), side.Workload); pods != nil && pods.Desired.IsKnownZero() {
		target.WhyExternal = "is scaled to zero, behind Knative's activator"
	}
	return target
}

// Side names the objects that Knative makes for a revision. Its private Service
// leads to its pods; the public one may lead to the activator.
func (s *KnativeService) Side(revision string) model.SideRefs {
	if revision == "" {
		return model.SideRefs{}
	}
	return model.SideRefs{
		Workload: s.Sibling(model.KindDeployment, knativeChildName(revision, "-deployment")),
		Service:  s.Sibling(model.KindService, knativeChildName(revision, "-private")),
	}
}

// knativeChildName shortens a name with a digest where it would not fit a label.
func knativeChildName(parent, suffix string) string {
	const longest = 63
	if len(parent)+len(suffix) <= longest {
		return parent + suffix
	}
	return fmt.Sprintf("%s%x%s", parent[:longest-2*md5.Size-len(suffix)], md5.Sum([]byte(parent)), suffix) //nolint:gosec // only a name
}

type knativeSpec struct {
	Template corev1.PodTemplateSpec `json:"template"`
}

type knativeStatus struct {
	Latest     string             `json:"latestCreatedRevisionName"`
	Traffic    []knativeTraffic   `json:"traffic"`
	Conditions []metav1.Condition `json:"conditions"`
}

// ingressLag is needed because Knative reports traffic before it programs the ingress. Other faults,
// such as a revision that is not ready, leave both the report and the ingress as they were.
func (s knativeStatus) ingressLag() string {
	for _, condition := range s.Conditions {
		if condition.Type != "RoutesReady" {
			continue
		}
		switch condition.Reason {
		case "IngressNotConfigured", "Uninitialized", "NotOwned":
			return condition.Reason
		}
	}
	return ""
}

type knativeTraffic struct {
	RevisionName   string `json:"revisionName"`
	LatestRevision bool   `json:"latestRevision"`
	Percent        uint32 `json:"percent"`
}

func decodeKnativeService(meta model.Meta, doc *decode.Document[knativeSpec, knativeStatus]) (model.Object, error) {
	return &KnativeService{
		Meta: meta, Template: decode.Template(&doc.Spec.Template),
		Primary: cmp.Or(doc.Annotations["flagger.app/primary-revision"], doc.Status.Latest), Latest: doc.Status.Latest,
		traffic: doc.Status.Traffic, ingressLag: doc.Status.ingressLag(), writers: decode.Writers(doc, "spec", "traffic"),
	}, nil
}
