package router

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// KindTrafficSplit is the Service Mesh Interface's route, which Linkerd and OSM read.
const KindTrafficSplit model.Kind = "TrafficSplit"

var smiDriver = driver{
	providers: []string{"smi", "linkerd", "osm"},
	meter:     linkerdMeter,
	forCanary: func(c Canary) model.Router { return SingleObject{KindTrafficSplit, c.Namespace, c.Service} },
	resources: []decode.Resource{
		resource(KindTrafficSplit, "split.smi-spec.io", "trafficsplits", decode.Custom(decodeTrafficSplit), "v1alpha4", "v1alpha3", "v1alpha2", "v1alpha1"),
	},
}

type trafficSplitSpec struct {
	Matches  []objectRef `json:"matches"`
	Backends []struct {
		Service string             `json:"service"`
		Weight  intstr.IntOrString `json:"weight"`
	} `json:"backends"`
}

// decodeTrafficSplit reads an absent weight as 0.
func decodeTrafficSplit(meta model.Meta, doc *decode.Document[trafficSplitSpec, decode.NoStatus]) (model.Object, error) {
	rule := model.Rule{Writers: decode.Writers(doc, "spec", "backends")}
	for _, backend := range doc.Spec.Backends {
		weight, err := smiWeight(backend.Weight.String())
		if err != nil {
			return nil, err
		}
		rule.Targets = append(rule.Targets, model.Target{Service: service(meta.Namespace, backend.Service), Weight: weight})
	}
	// A group may match paths as well as headers, so the rule is not marked selective.
	groups := make([]match, len(doc.Spec.Matches))
	for i, group := range doc.Spec.Matches {
		groups[i].add("group", group.Name)
	}
	rule.Match, _ = anyOf(groups...)
	t := &table{Meta: meta}
	t.add("backends", rule)
	return t, nil
}

// smiWeight reads a number, or v1alpha1's quantity such as "500m". The general
// parser of quantities takes minutes over a large exponent.
func smiWeight(text string) (float64, error) {
	scale := 1.0
	if digits, cut := strings.CutSuffix(text, "m"); cut {
		text, scale = digits, 1e-3
	} else if digits, cut := strings.CutSuffix(text, "k"); cut {
		text, scale = digits, 1e3
	}
	weight, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(weight) || weight < 0 || weight > math.MaxUint32 {
		return 0, errors.New("spec.backends.weight is not a quantity of 0 or more")
	}
	return weight * scale, nil
}

func linkerdMeter(_ model.Route, b model.Backend) prometheus.Meter {
	return meterOf(prometheus.Family{
		Counter: "response_total", Histogram: "response_latency_ms", InMilliseconds: true, Status: "classification", Failures: "failure",
		Fixed: `direction="outbound"`, Labels: []string{"dst_namespace", "dst_service"},
	}, exactly(b.Object.Namespace), exactly(b.Object.Name))
}
