package decode

import (
	"cmp"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/signalbox-console/signalbox/model"
)

const argoName = "argo-rollouts"

// Controllers lists the resources under which rollout controllers are found.
func Controllers() []Resource {
	find := func(kind model.Kind, label string, names ...string) Resource {
		return Resource{
			Kind: kind, APIKind: "Deployment", Group: "apps", Plural: "deployments", Versions: []string{"v1"},
			LabelSelector: label + " in (" + strings.Join(names, ",") + ")",
			Decoder: Typed(func(meta model.Meta, d *appsv1.Deployment) model.Object {
				main, found := controllerContainer(d)
				if !found || !slices.Contains(names, d.Labels[label]) {
					return nil
				}
				return controller(meta, d, main)
			}),
		}
	}
	return []Resource{
		find(model.KindController, "app.kubernetes.io/name", "flagger", argoName),
		find(model.KindKustomizedController, "app", "flagger"),
	}
}

// DefaultSelectorLabels are the labels by which Flagger tells primary pods from
// canary pods, unless -selector-labels is set.
const DefaultSelectorLabels = "app,name,app.kubernetes.io/name"

// controllerContainer tells the controller from its sidecars, and from the dashboard, Prometheus and
// Grafana to which the charts give its labels.
func controllerContainer(d *appsv1.Deployment) (main corev1.Container, found bool) {
	if strings.Contains(d.Labels["app.kubernetes.io/component"], "dashboard") {
		return main, false
	}
	for _, c := range d.Spec.Template.Spec.Containers {
		image, _, _ := strings.Cut(path.Base(c.Image), ":")
		image, _, _ = strings.Cut(image, "@")
		if slices.ContainsFunc([]string{c.Name, image}, func(name string) bool { return name == "flagger" || name == argoName }) {
			return c, true
		}
		if !found && !slices.Contains([]string{"prometheus", "grafana", "loadtester"}, c.Name) && !slices.Contains([]string{"prometheus", "grafana"}, image) {
			main, found = c, true
		}
	}
	return main, found
}

func controller(meta model.Meta, d *appsv1.Deployment, main corev1.Container) *model.Controller {
	c := &model.Controller{Meta: meta, Version: imageTag(main.Image), Watches: flag(main, "namespace", "")}
	if strings.HasPrefix(c.Watches, "$(") {
		// Charts pass the pod's own namespace in a variable.
		c.Watches = meta.Namespace
	}
	if isStored(d) {
		c.Ready = count(d.Status.ReadyReplicas)
	}
	if d.Labels["app.kubernetes.io/name"] == argoName {
		c.Reconciles, c.Watches = model.KindRollout, cmp.Or(c.Watches, meta.Namespace)
		c.Instance = flag(main, "instance-id", "")
		if at := slices.IndexFunc(main.Env, func(v corev1.EnvVar) bool { return v.Name == "ARGO_ROLLOUTS_PROMETHEUS_ADDRESS" }); at >= 0 {
			c.MetricsServer = serviceURL(main.Env[at].Value)
		}
		if args := slices.Concat(main.Command, main.Args); !slices.Contains(args, "--namespaced") && !slices.Contains(args, "--namespaced=true") {
			c.Watches = ""
		}
		return c
	}
	c.Reconciles, c.Provider = model.KindCanary, flag(main, "mesh-provider", "istio")
	c.SelectorLabels = strings.Split(flag(main, "selector-labels", DefaultSelectorLabels), ",")
	c.CopiedLabels = strings.Split(flag(main, "include-label-prefix", ""), ",")
	c.IgnoresConfigs = flag(main, "enable-config-tracking", "true") == "false"
	c.MetricsServer = serviceURL(flag(main, "metrics-server", "http://prometheus:9090"))
	c.RemoteMesh = flag(main, "kubeconfig-service-mesh", "") != ""
	c.IngressPrefix = flag(main, "ingress-annotations-prefix", "")
	return c
}

// flag finds "-name=value" or "-name value", with one dash or two. Helm puts the
// flags in command and Kustomize in args.
func flag(container corev1.Container, name, fallback string) string {
	args := slices.Concat(container.Command, container.Args)
	for i, arg := range slices.Backward(args) {
		key, value, joined := strings.Cut(arg, "=")
		if key != "-"+name && key != "--"+name {
			continue
		}
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if value != "" {
			return value
		}
	}
	return fallback
}

// serviceURL keeps an address only if it cannot hold a credential: plain HTTP, with no user and no query.
func serviceURL(address string) string {
	if !strings.HasPrefix(address, "http://") || strings.ContainsAny(address, "@?#") {
		return ""
	}
	return address
}

func imageTag(image string) string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
	return strings.TrimPrefix(tag, "v")
}
