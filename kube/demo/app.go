package demo

import (
	"cmp"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"
)

// FlaggerNamespace holds Flagger and its loadtester.
const FlaggerNamespace = "flagger-system"

const (
	registry      = "registry.example/"
	servicePort   = 80
	containerPort = 8080
	tickInterval  = 3 * time.Second

	// A Canary's limits, in percent and in milliseconds.
	minSuccessRate, maxDuration = 99, 500
)

// App is a Deployment, a Service with one port named http, and an IngressRoute to a TraefikService with that one backend.
//
// Its pods get ready 3 s after they are created, unless the image's name holds "never-ready", "crash" or "missing".
// With "faulty" they get ready, but a release fails its checks. With "slow" they take 30 s.
type App struct {
	Namespace, Name string
	Image           string // registry.example/NAMESPACE/NAME:1.0.0 if empty
	Replicas        int32  // 2 if zero
}

// Canary puts the App of the same name under Flagger.
type Canary struct {
	Namespace, Name string
	Steps           []int         // if empty, stepWeight 20 and maxWeight 50, which run 20, 40, 60
	Interval        time.Duration // whole seconds; 3 s if zero
	Hooks           []Hook
	Threshold       int  // the failed checks that end a run; 3 if zero
	Metrics         bool // list Flagger's two built-in metrics, which need [Cluster.AddPrometheus]
}

// YAML returns the Canary's manifest.
func (spec Canary) YAML() []byte {
	manifest, _ := yaml.Marshal(spec.object()) // strings and numbers always encode
	return manifest
}

func (spec Canary) object() *canary {
	analysis := canaryAnalysis{
		Interval:  fmt.Sprintf("%ds", cmp.Or(spec.Interval, tickInterval)/time.Second),
		Threshold: cmp.Or(spec.Threshold, 3), StepWeights: spec.Steps, Webhooks: spec.Hooks,
	}
	if len(spec.Steps) == 0 {
		analysis.StepWeight, analysis.MaxWeight = 20, 50
	}
	if spec.Metrics {
		analysis.Metrics = []canaryMetric{
			{"request-success-rate", "1m", thresholdRange{Min: minSuccessRate}},
			{"request-duration", "1m", thresholdRange{Max: maxDuration}},
		}
	}
	return &canary{
		TypeMeta:   metav1.TypeMeta{APIVersion: "flagger.app/v1beta1", Kind: "Canary"},
		ObjectMeta: metav1.ObjectMeta{Namespace: spec.Namespace, Name: spec.Name},
		Spec: canarySpec{
			Provider:  "traefik",
			TargetRef: targetRef{APIVersion: "apps/v1", Kind: "Deployment", Name: spec.Name},
			Service:   canaryService{Port: servicePort, TargetPort: intstr.FromInt32(containerPort)},
			Analysis:  analysis,
		},
	}
}

// AddApp creates an app, and its namespace if need be.
func (c *Cluster) AddApp(app App) error { return c.apply(func() { c.addApp(app) }) }

// AddCanary creates a Canary. Flagger initializes it within two ticks.
func (c *Cluster) AddCanary(spec Canary) error {
	return c.apply(func() { c.canaries.create(byKubectl, spec.object()) })
}

// AddLoadtester creates the loadtester behind [GateURL] and [RollbackURL].
func (c *Cluster) AddLoadtester(replicas int32) error {
	return c.apply(func() { c.addLoadtester(replicas) })
}

// Restore adds the objects of a dump, all before any controller sees one.
func (c *Cluster) Restore(objects []unstructured.Unstructured) error {
	return c.apply(func() {
		for i := range objects {
			c.writer.failed(c.server.Restore(&objects[i]))
		}
		// Keep new pods off the addresses of the restored ones.
		c.podsStarted += len(objects)
	})
}

// SetImage changes a Deployment's image, as a GitOps sync would.
func (c *Cluster) SetImage(namespace, name, image string) error {
	return c.apply(func() { c.setImage(namespace, name, image) })
}

// Scale changes a Deployment's replicas, as a GitOps sync would: the field manager is kustomize-controller.
func (c *Cluster) Scale(namespace, name string, replicas int32) error {
	return c.apply(func() { c.scale(namespace, name, replicas) })
}

// Phase returns a Canary's phase, which is empty if there is no such Canary.
func (c *Cluster) Phase(namespace, name string) Phase {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status(namespace, name).Phase
}

func (c *Cluster) status(namespace, name string) canaryStatus {
	return cmp.Or(c.canaries.get(namespace, name), &canary{}).Status
}

func (c *Cluster) apply(edit func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	return c.writer.flush()
}

func (app App) deployment() *appsv1.Deployment {
	image := cmp.Or(app.Image, registry+app.Namespace+"/"+app.Name+":1.0.0")
	return newDeployment(app.Namespace, app.Name, "app", image, cmp.Or(app.Replicas, 2))
}

func (c *Cluster) addApp(app App) {
	d := app.deployment()
	c.addDeployment(d)
	c.expose(d)
	meta := metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name}
	c.routers.create(byKubectl, newTraefikService(meta, backend{Name: app.Name, Port: intstr.FromInt32(servicePort), Weight: new(int32(100))}))
	c.addEntry(d.Namespace, d.Name)
}

func (c *Cluster) addFlagger() {
	d := newDeployment(FlaggerNamespace, "flagger", "app.kubernetes.io/name", registry+"fluxcd/flagger:1.44.0", 1)
	d.Spec.Template.Spec.Containers[0].Command = []string{"./flagger", "-log-level=info", "-mesh-provider=traefik"}
	c.addDeployment(d)
}

func (c *Cluster) addLoadtester(replicas int32) {
	d := newDeployment(FlaggerNamespace, loadtesterName, "app", registry+"fluxcd/"+loadtesterName+":0.37.0", replicas)
	c.addDeployment(d)
	c.expose(d)
}

func newDeployment(namespace, name, label, image string, replicas int32) *appsv1.Deployment {
	selector := map[string]string{label: name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: selector},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: selector},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: selector},
				Spec: corev1.PodSpec{Containers: []corev1.Container{{
					Name: name, Image: image,
					Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: containerPort, Protocol: corev1.ProtocolTCP}},
					ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{
						HTTPGet: &corev1.HTTPGetAction{Path: "/readyz", Port: intstr.FromInt32(containerPort)},
					}},
				}}},
			},
		},
	}
}

func (c *Cluster) addNamespace(name string) {
	if c.namespaces.get("", name) == nil {
		c.namespaces.create(byKubectl, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
}

func (c *Cluster) addDeployment(d *appsv1.Deployment) {
	c.addNamespace(d.Namespace)
	c.deployments.create(byKubectl, d)
}

func (c *Cluster) expose(d *appsv1.Deployment) {
	c.services.create(byKubectl, &corev1.Service{ObjectMeta: d.ObjectMeta, Spec: corev1.ServiceSpec{
		Type:     corev1.ServiceTypeClusterIP,
		Selector: d.Spec.Selector.MatchLabels,
		Ports:    []corev1.ServicePort{{Name: "http", Protocol: corev1.ProtocolTCP, Port: servicePort, TargetPort: intstr.FromInt32(containerPort)}},
	}})
}

func (c *Cluster) setImage(namespace, name, image string) {
	c.sync(namespace, name, func(d *appsv1.Deployment) {
		if containers := d.Spec.Template.Spec.Containers; len(containers) > 0 {
			containers[0].Image = image
		}
	})
}

func (c *Cluster) scale(namespace, name string, replicas int32) {
	c.sync(namespace, name, func(d *appsv1.Deployment) { d.Spec.Replicas = &replicas })
}

func (c *Cluster) sync(namespace, name string, change func(*appsv1.Deployment)) {
	d := c.deployments.get(namespace, name)
	if d == nil {
		c.writer.failed(fmt.Errorf("edit Deployment %s/%s: not found", namespace, name))
		return
	}
	c.deployments.edit(byGitOps, d, change)
}
