package decode_test

import (
	"slices"
	"testing"

	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

func TestAnEndpointIsReadyOnlyIfServingAndNotTerminating(t *testing.T) {
	builtins := decode.Builtins()
	resource := builtins[slices.IndexFunc(builtins, func(r decode.Resource) bool { return r.Kind == model.KindEndpointSlice })]
	yes, no := new(true), new(false)
	for name, c := range map[string]struct {
		conditions discoveryv1.EndpointConditions
		ready      bool
	}{
		"no conditions":            {ready: true},
		"ready and serving":        {discoveryv1.EndpointConditions{Ready: yes, Serving: yes, Terminating: no}, true},
		"published though crashed": {discoveryv1.EndpointConditions{Ready: yes, Serving: no}, false},
		"published while it stops": {discoveryv1.EndpointConditions{Ready: yes, Serving: yes, Terminating: yes}, false},
	} {
		slice, _ := resource.Decode(&discoveryv1.EndpointSlice{
			Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"10.0.0.1"}, Conditions: c.conditions}},
		}).(*model.EndpointSlice)
		if got := slice.Endpoints[0].Ready; got != c.ready {
			t.Errorf("%s: ready is %t", name, got)
		}
	}
}
