package router

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

const (
	albPrefix = "alb.ingress.kubernetes.io"
	// albAction as a backend's port means that the backend's name is that of an action annotation.
	albAction = "use-annotation"
)

var albDriver = driver{providers: []string{"alb"}, resources: ingressResources}

// ALB routes by the actions of an Ingress of the AWS Load Balancer Controller.
// Action is the one that the release drives. Prefix may be empty for the usual one.
type ALB struct{ Namespace, Ingress, Action, Prefix string }

// Split implements [model.Router].
func (a ALB) Split(read model.Reader) model.Split {
	return splitBy(read, []model.Ref{ingressRef(a.Namespace, a.Ingress)}, func(in *ingress) model.Split { return a.split(read, in) })
}

func (a ALB) split(read model.Reader, in *ingress) model.Split {
	t := &table{Meta: in.Meta}
	for _, group := range in.byBackend() {
		rule, err := a.rule(in, group)
		// Only this release's action has to be valid. Others may belong to other apps.
		if own := group[0].backend.name == a.Action; err != nil && own {
			return malformed(read, in.Ref, err)
		} else if err != nil || !own && a.Action != "" && rule.Fault.Message != "" {
			continue
		}
		for at := range rule.Targets {
			a.checkTarget(read, in, &rule.Targets[at])
		}
		t.add("path", rule)
	}
	return t.split()
}

// checkTarget follows the controller, which builds nothing for an Ingress if one Service is of no use to it.
func (a ALB) checkTarget(read model.Reader, in *ingress, target *model.Target) {
	target.DropsRule = true
	service, _ := model.Get[*model.Service](read.Optional(), target.Service)
	if service != nil && service.Internal && in.annotations[cmp.Or(a.Prefix, albPrefix)+"/target-type"].value == "instance" {
		target.Broken = "is not a NodePort or LoadBalancer Service, as target-type: instance requires"
	}
}

func (a ALB) rule(in *ingress, paths []ingressPath) (model.Rule, error) {
	backend := paths[0].backend
	if backend.port != albAction {
		return in.singleBackendRule(paths), nil
	}
	prefix := cmp.Or(a.Prefix, albPrefix)
	key := prefix + "/actions." + backend.name
	rule := in.ruleFor(paths)
	rule.Name = backend.name
	var action albActionSpec
	written, exists := in.annotations[key]
	if !exists {
		rule.Fault = model.Fault{
			Severity: model.Critical, Message: fmt.Sprintf("%s answers 503, as it has no action %s", in.Ref, backend.name),
			Cause:  "A path uses that action, and the annotation " + key + " is missing",
			Remedy: "Let the rollout controller write it, and stop whatever removes it",
		}
		return rule, nil
	}
	// The decoder's error could quote the annotation.
	if json.Unmarshal([]byte(written.value), &action) != nil {
		return model.Rule{}, fmt.Errorf("annotation %s is not an action", key)
	}
	targets, err := action.targets(in.Namespace)
	if err != nil {
		return model.Rule{}, fmt.Errorf("annotation %s %w", key, err)
	}
	rule.Writers, rule.Targets = written.writers, targets
	if in.annotations[prefix+"/conditions."+backend.name].value != "" {
		rule.When = both(rule.When, model.Condition{{Tests: []model.Test{undecidable("its conditions annotation", backend.name)}, Rank: model.Rank{4: 1}}})
	}
	if selected := albUserMatch(in.annotations[prefix+"/conditions."+backend.name].value); selected.selective {
		rule.Match, rule.Selective = anyOf(selected)
	}
	return rule, nil
}

// albActionSpec also reads the capitalised keys that Argo Rollouts writes.
type albActionSpec struct {
	TargetGroupARN string `json:"targetGroupARN"`
	ForwardConfig  struct {
		TargetGroups []struct {
			ServiceName    string             `json:"serviceName"`
			ServicePort    intstr.IntOrString `json:"servicePort"`
			TargetGroupARN string             `json:"targetGroupARN"`
			Weight         *uint32            `json:"weight"`
		} `json:"targetGroups"`
	} `json:"forwardConfig"`
}

// targets requires weights unless there is one target group, as the controller does.
func (a albActionSpec) targets(namespace string) ([]model.Target, error) {
	const outside = "is an AWS target group, not a Service"
	if a.TargetGroupARN != "" {
		return []model.Target{{Service: service(namespace, a.TargetGroupARN), Weight: 1, WhyExternal: outside}}, nil
	}
	var targets []model.Target
	for _, group := range a.ForwardConfig.TargetGroups {
		if group.Weight == nil && len(a.ForwardConfig.TargetGroups) > 1 {
			return nil, errors.New("has a target group with no weight")
		}
		target := model.Target{
			Service: service(namespace, cmp.Or(group.ServiceName, group.TargetGroupARN)),
			Port:    port(group.ServicePort), Weight: float64(ptr.Deref(group.Weight, 1)),
		}
		if group.ServiceName == "" {
			target.WhyExternal = outside
		}
		targets = append(targets, target)
	}
	return targets, nil
}

// albUserMatch describes the conditions that select some users. If they cannot be read, the rule
// is not selective, so its share still counts.
func albUserMatch(annotation string) (selected match) {
	var conditions []struct {
		Field  string `json:"field"`
		Header struct {
			Name   string   `json:"httpHeaderName"`
			Values []string `json:"values"`
		} `json:"httpHeaderConfig"`
	}
	if json.Unmarshal([]byte(annotation), &conditions) != nil {
		return selected
	}
	for _, condition := range conditions {
		switch condition.Field {
		case "http-header":
			selected.addSelective("header", condition.Header.Name, equals(strings.Join(condition.Header.Values, "|")))
		case "query-string", "source-ip":
			selected.addSelective("by", condition.Field, pattern{})
		}
	}
	return selected
}
