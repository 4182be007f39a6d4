package inspect_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/inspect"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const causeKey = "kubernetes.io/change-cause"

// pending is a release on a server that allows only what the viewer role does.
type pending struct {
	*testing.T
	stable, canary *appsv1.Deployment
	configs        map[string]corev1.ConfigMap
	// forbidden is a resource that may not be read, and silent one for which no answer comes.
	forbidden, silent string
}

func workload(t *testing.T, kind, name, pod string) *appsv1.Deployment {
	t.Helper()
	w := &appsv1.Deployment{TypeMeta: metav1.TypeMeta{Kind: kind}, ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{}}}
	w.Spec.Template.Labels, w.Spec.Template.Annotations = map[string]string{"app": "cart"}, map[string]string{}
	if err := yaml.UnmarshalStrict([]byte("{"+pod+"}"), &w.Spec.Template.Spec); err != nil {
		t.Fatal(err)
	}
	return w
}

// underFlagger takes two pod specs, and adds what Flagger would.
func underFlagger(t *testing.T, old, next string) pending {
	t.Helper()
	p := pending{T: t, stable: workload(t, "Deployment", "cart-primary", old), canary: workload(t, "Deployment", "cart", next), configs: map[string]corev1.ConfigMap{}}
	primary := &p.stable.Spec.Template
	primary.Labels["app"], primary.Annotations["flagger-id"] = "cart-primary", "abc"
	p.stable.Spec.Selector = &metav1.LabelSelector{MatchLabels: primary.Labels}
	p.canary.Spec.Template.Labels["kustomize.toolkit.fluxcd.io/name"] = "shop"
	for _, config := range flagger.ConfigsOf(&primary.Spec) {
		if *config.Name != "untracked" {
			*config.Name += "-primary"
		}
	}
	return p
}

// underArgo adds what Argo Rollouts would, with canaryMetadata that overwrites a label of the author's.
func underArgo(t *testing.T, old, next string) pending {
	t.Helper()
	p := pending{T: t, stable: workload(t, "ReplicaSet", "cart-a", old), canary: workload(t, "ReplicaSet", "cart-b", next)}
	p.stable.Spec.Template.Labels = map[string]string{"rollouts-pod-template-hash": "a", "role": "web"}
	p.canary.Spec.Template.Labels = map[string]string{"rollouts-pod-template-hash": "b", "role": "canary"}
	p.canary.Annotations["rollout.argoproj.io/ephemeral-metadata"] = `{"labels":{"role":"canary"}}`
	return p
}

func underBoth(t *testing.T, old, next string, test func(pending)) {
	t.Helper()
	t.Run("Flagger", func(t *testing.T) { test(underFlagger(t, old, next)) })
	t.Run("Argo", func(t *testing.T) { test(underArgo(t, old, next)) })
}

func (p pending) serve(r *http.Request) *http.Response {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	var body any
	name, selected := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name=")
	switch last := path.Base(r.URL.Path); {
	case p.silent == last:
		<-r.Context().Done()
		return &http.Response{StatusCode: http.StatusGatewayTimeout, Body: http.NoBody}
	case p.forbidden != "" && strings.Contains(r.URL.Path, p.forbidden):
		w.WriteHeader(http.StatusForbidden)
		return w.Result()
	case last == "configmaps" && selected:
		list := corev1.ConfigMapList{TypeMeta: metav1.TypeMeta{Kind: "ConfigMapList", APIVersion: "v1"}}
		if config, exists := p.configs[name]; exists {
			list.Items = append(list.Items, config)
		}
		body = list
	case last == p.stable.Name:
		body = p.stable
	case last == p.canary.Name:
		body = p.canary
	default:
		p.Errorf("it asked for %s", r.URL)
	}
	if err := json.NewEncoder(w).Encode(body); err != nil {
		p.Error(err)
	}
	return w.Result()
}

func side(w *appsv1.Deployment) model.Side {
	kinds := map[string]model.Kind{"Deployment": model.KindDeployment, "ReplicaSet": model.KindReplicaSet}
	s := model.Side{Workload: ref(kinds[w.Kind], w.Name)}
	for _, c := range slices.Concat(w.Spec.Template.Spec.Containers, w.Spec.Template.Spec.InitContainers) {
		s.Images = append(s.Images, c.Image)
	}
	return s
}

func (p pending) changes() inspect.Changes {
	p.Helper()
	changes := server(p.serve).inspector(p.T).Changes(p.Context(), &model.Release{Stable: side(p.stable), Canary: side(p.canary)})
	if all := fmt.Sprint(changes); strings.Contains(all, "hunter") {
		p.Errorf("a value leaked: %s", all)
	}
	return changes
}

func (p pending) want(summary string) {
	p.Helper()
	if got := p.changes().Summary(); got != summary {
		p.Errorf("\n got %s\nwant %s", got, summary)
	}
}

func (p pending) diff(reveal bool) string {
	p.Helper()
	diff, err := server(p.serve).inspector(p.T).Diff(p.Context(), side(p.stable).Workload, side(p.canary).Workload, reveal)
	if err != nil {
		p.Fatal(err)
	}
	return diff
}

func app(fields string) string { return "containers: [{name: app, " + fields + "}]" }

func TestEachKindOfChangeIsNamed(t *testing.T) {
	three := func(app, proxy, setup string) string {
		return fmt.Sprintf("containers: [{name: app, %s}, {name: proxy, %s}], initContainers: [{name: setup, %s}]", app, proxy, setup)
	}
	for name, c := range map[string]struct{ old, next, want string }{
		"nothing":                 {app("image: a:1"), app("image: a:1"), "none found"},
		"an image":                {app("image: r.example/a:1"), app("image: r.example/a:2"), "only the image"},
		"every image":             {three("image: a:1", "image: p:1", "image: s:1"), three("image: a:2", "image: p:2", "image: s:2"), "only the images"},
		"a registry":              {app("image: x/a:1"), app("image: y/a:1"), "only the image"},
		"a registry behind a tag": {app("image: x/a:1"), app("image: y/a:2"), "image x/a:1 → y/a:2"},
		"an image that another container has": {
			three("image: a:2", "image: p:1", "image: a:1"), three("image: a:2", "image: p:1", "image: a:2"), "setup: image a:1 → a:2",
		},
		"env beside a sidecar's image": {
			three("env: [{name: A, value: hunter1}]", "image: p:1", ""), three("env: [{name: A, value: hunter2}]", "image: p:2", ""), "app: env A changed",
		},
		"containers":     {app(""), three("", "", ""), "container proxy added; init container setup added"},
		"a sidecar goes": {"containers: [{name: app}, {name: proxy}]", app(""), "container proxy removed"},
		"order":          {"initContainers: [{name: a}, {name: b}]", "initContainers: [{name: b}, {name: a}]", "init container order changed"},
		"env": {
			app("env: [{name: A, value: hunter1}, {name: B, value: hunter2}, {name: SAME, value: hunter3}]"),
			app("env: [{name: SAME, value: hunter3}, {name: B, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: C, value: hunter4}]"),
			"env A removed, B changed, C added",
		},
		"env order": {app("env: [{name: A}, {name: B}]"), app("env: [{name: B}, {name: A}]"), "env order changed"},
		"resources": {
			app("resources: {requests: {cpu: 100m}, limits: {memory: 128Mi}}"), app("resources: {limits: {memory: 256Mi}}"),
			"cpu request 100m → none, memory limit 128Mi → 256Mi",
		},
		"the same amount": {app("resources: {limits: {memory: 1Ki}}"), app("resources: {limits: {memory: '1024'}}"), "none found"},
		"fields": {
			app("args: [hunter1]") + ", hostname: hunter2", app("args: [hunter3]") + ", serviceAccountName: hunter4",
			"args changed, hostname removed, serviceAccountName added",
		},
		"an empty field": {app(""), app("") + ", securityContext: {}", "none found"},
		"controls":       {app(""), app(`env: [{name: "A\e[2J\nB"}]`), "env A\uFFFD[2J B added"},
	} {
		t.Run(name, func(t *testing.T) { underBoth(t, c.old, c.next, func(p pending) { p.want(c.want) }) })
	}
}

func TestTheAuthorsLabelsAndAnnotationsCount(t *testing.T) {
	underBoth(t, app(""), app(""), func(p pending) {
		p.canary.Spec.Template.Labels["tier"], p.canary.Spec.Template.Annotations["checksum"] = "hunter1", "hunter2"
		p.want("label tier added; annotation checksum added")
	})
}

const configured = `containers: [{name: app, envFrom: [{configMapRef: {name: settings}}, {configMapRef: {name: untracked}}, {secretRef: {name: untracked}}],
	env: [{name: KEY, valueFrom: {secretKeyRef: {name: keys, key: k}}}]}], volumes: [{name: v, configMap: {name: settings}}]`

func withSettings(t *testing.T, old, next map[string]string) pending {
	t.Helper()
	p := underFlagger(t, configured, configured)
	p.configs["settings-primary"] = corev1.ConfigMap{Data: old}
	p.configs["settings"] = corev1.ConfigMap{Data: next, BinaryData: map[string][]byte{"logo": {1}}}
	return p
}

func TestAConfigMapAloneSaysWhyTheReleaseStarted(t *testing.T) {
	p := withSettings(t, map[string]string{"gone": "hunter1", "level": "hunter2", "same": "hunter3"}, map[string]string{"level": "hunter4\n- x", "new": "", "same": "hunter3"})
	p.canary.Annotations[causeKey] = "log more\n+ fake"
	p.want("ConfigMap settings: gone removed, level changed, new added")
	const want = "  Cause: log more + fake\n  \n" + `  ConfigMap settings:
-   gone: <masked>
-   level: <masked>
+   level: <masked> (changed)
+   new: <masked>
`
	if d := cmp.Diff(want, p.diff(false)); d != "" {
		t.Error(d)
	}
	if got := p.diff(true); !strings.Contains(got, "-   level: hunter2\n+   level: |-\n+     hunter4\n+     - x\n") || strings.Contains(got, "hunter3") {
		t.Errorf("revealed:\n%s", got)
	}
	p.configs["settings-primary"] = corev1.ConfigMap{Data: p.configs["settings"].Data, BinaryData: map[string][]byte{"logo": {2}}}
	p.want("ConfigMap settings: logo changed")
	delete(p.configs, "settings")
	p.want("ConfigMap settings: level removed, logo removed, new removed, same removed")
}

func TestASecretIsSuspectedOnlyIfNothingElseDiffers(t *testing.T) {
	p := withSettings(t, nil, nil)
	p.want("Secret keys may have changed")
	if got := p.diff(true); !strings.Contains(got, "may differ: keys\n") {
		t.Errorf("the diff is:\n%s", got)
	}
	p.canary.Spec.Template.Spec.Containers[0].Image = "a:2"
	p.want("only the image")

	two := app("envFrom: [{secretRef: {name: a}}, {secretRef: {name: b}}]")
	underFlagger(t, two, two).want("one of these Secrets may have changed: a, b")
	underArgo(t, configured, configured).want("none found")
}

func TestWhatCannotBeReadIsSaid(t *testing.T) {
	p := withSettings(t, nil, nil)
	p.canary.Spec.Template.Spec.Hostname, p.forbidden = "x", "configmaps"
	p.want("ConfigMap settings unread (forbidden); hostname added")
	if got := p.diff(false); !strings.Contains(got, "+   hostname: x") || !strings.Contains(got, "ConfigMap settings is unread: forbidden") {
		t.Errorf("the diff is:\n%s", got)
	}
	underFlagger(t, configured, configured).want("ConfigMap settings unread (its copy is missing); Secret keys may have changed")
	underBoth(t, app(""), app(""), func(p pending) {
		p.forbidden = "apps"
		p.want("pod templates unread (forbidden)")
	})
	synctest.Test(t, func(t *testing.T) {
		p, start := withSettings(t, nil, nil), time.Now()
		p.silent = "configmaps"
		if got := p.changes().Summary(); !strings.Contains(got, "settings unread") || time.Since(start) > 5*time.Second {
			t.Errorf("got %q after %s", got, time.Since(start))
		}
	})
}

func TestTheCauseIsOneMaskedLine(t *testing.T) {
	for cause, want := range map[string]string{
		"":                                  "",
		"roll\nout \x1b[2J":                 "roll out \uFFFD[2J",
		"kubectl set image app=a:2":         "kubectl set image app=a:2",
		"kubectl set env -e=DB=a hunter2":   "kubectl set env -e=DB=<masked>",
		`kubectl patch {"value":"hunter2"}`: `kubectl patch {"value":<masked>`,
		"kubectl set env GONE=hunter2":      "kubectl set env GONE=<masked>",
		"deploy --token=hunter2":            "deploy --token=<masked>",
		strings.Repeat("界", 99):             strings.Repeat("界", 29) + "…",
	} {
		underBoth(t, app(""), app("env: [{name: DB}]"), func(p pending) {
			p.stable.Annotations[causeKey], p.canary.Annotations[causeKey] = "earlier", cause
			if got := p.changes().BriefCause(); got != want {
				p.Errorf("got %q, want %q", got, want)
			}
			if strings.Contains(p.diff(false), "hunter") || !strings.Contains(p.diff(true), model.Printable(cause)) {
				p.Errorf("masked:\n%srevealed:\n%s", p.diff(false), p.diff(true))
			}
		})
	}
	underBoth(t, app(""), app(""), func(p pending) {
		p.stable.Annotations[causeKey], p.canary.Annotations[causeKey] = "earlier", "earlier"
		if got := p.changes().BriefCause(); got != "earlier (same as stable)" {
			p.Errorf("got %q", got)
		}
	})
}

func TestASummaryKeepsToThreeLinesAndCountsTheRest(t *testing.T) {
	for _, letter := range []string{"X", "界"} {
		for length := 1; length < 90; length += 4 {
			p := withSettings(t, nil, map[string]string{"level": "hunter2"})
			c := &p.canary.Spec.Template.Spec.Containers[0]
			for n := range 200 {
				c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint(strings.Repeat(letter, length), n)})
			}
			c.Args = []string{"hunter2"}
			got := p.changes().Summary()
			more := fmt.Sprintf(" and %d more", 202-len(regexp.MustCompile("added|changed").FindAllString(got, -1)))
			if len(text.Plain.Line(got).Wrap(60)) > 3 || !strings.HasSuffix(got, "ConfigMap settings: level added; args added"+more) {
				t.Errorf("got %s", got)
			}
		}
	}
}
