package report

import (
	"github.com/signalbox-console/signalbox/actions/trace"
	"github.com/signalbox-console/signalbox/model"
)

// Trace is what `trace -o json` prints. Its fields are public interface.
type Trace struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Method     string `json:"method"`
	Host       string `json:"host"`
	Path       string `json:"path"`
	routeJSON
	Why        string           `json:"why"`
	Release    *releaseNameJSON `json:"release"`
	Pods       []podGroupJSON   `json:"pods"`
	Others     []losingRuleJSON `json:"others"`
	Failures   []string         `json:"failures"`
	Unknown    []gapJSON        `json:"unknown"`
	NotChecked []gapJSON        `json:"notChecked"`
	Answers    []trace.Answer   `json:"answers"`
}

type releaseNameJSON struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

type podGroupJSON struct {
	Backend string   `json:"backend"`
	Owner   string   `json:"owner"`
	Images  []string `json:"images"`
	Ready   []string `json:"ready"`
}

type losingRuleJSON struct {
	Object    string `json:"object"`
	Namespace string `json:"namespace"`
	Rule      string `json:"rule"`
	Match     string `json:"match"`
	Why       string `json:"why"`
}

// NewTrace leaves out the request's query and headers, which may hold credentials.
func NewTrace(request *model.Request, t *model.Trace, answers []trace.Answer) Trace {
	out := Trace{
		APIVersion: apiVersion, Kind: "Trace", Method: request.Method, Host: request.Host, Path: request.Path, Why: t.Why,
		routeJSON: routeJSON{Entries: []entryJSON{}, Backends: []backendJSON{}}, Pods: []podGroupJSON{},
		Failures: append([]string{}, t.Failures...), Unknown: each(t.Unknown, newGap), NotChecked: each(t.NotChecked, newGap),
		Answers: append([]trace.Answer{}, answers...),
		Others: each(t.Others, func(r model.LosingRule) losingRuleJSON {
			return losingRuleJSON{Object: r.Object.String(), Namespace: r.Object.Namespace, Rule: r.Rule, Match: r.Match, Why: r.Why}
		}),
	}
	if !t.Release.IsZero() {
		out.Release = &releaseNameJSON{Kind: t.Release.Kind.Short(), Namespace: t.Release.Namespace, Name: t.Release.Name}
	}
	if t.Route == nil {
		return out
	}
	out.routeJSON = newRoute(*t.Route)
	for _, b := range t.Route.Backends {
		for _, group := range b.Groups {
			out.Pods = append(out.Pods, podGroupJSON{
				Backend: b.Name, Owner: group.Owner.String(), Images: append([]string{}, group.Images...),
				Ready: each(group.Pods, func(pod *model.Pod) string { return pod.Name }),
			})
		}
	}
	return out
}
