package lab

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

// Namespace is a Kubernetes namespace with controllers and a proxy that watch it alone, so that
// their versions coexist and one namespace's changes never delay another's.
type Namespace struct {
	Name       string
	Cluster    *Cluster
	Dir        string // holds the logs of its programs
	Operator   string // a user in the group Operators
	Kubeconfig string // the Operator's, with this namespace as its default

	adminKubeconfig    string
	traefikPort        int
	traefikMetricsPort int
	prometheus         *prometheus // nil unless the stack has one
	processes          []*sandbox.Process
}

// CreateNamespace creates a namespace in which nothing runs yet.
func (c *Cluster) CreateNamespace(ctx context.Context, name string) (*Namespace, error) {
	_, err := c.Client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("create namespace %s: %w", name, err)
	}
	n := &Namespace{Name: name, Cluster: c, Dir: c.path("namespaces/" + name), Operator: "operator-" + name}
	if err := os.MkdirAll(n.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("create directory of namespace %s: %w", name, err)
	}
	if n.adminKubeconfig, err = c.tokenKubeconfig("admin", name, c.Config.BearerToken); err != nil {
		return nil, err
	}
	if n.Kubeconfig, err = c.UserKubeconfig(n.Operator, name, Operators); err != nil {
		return nil, err
	}
	return n, nil
}

// Stop kills the namespace's controllers, proxy and Prometheus. Its objects and pods stay.
func (n *Namespace) Stop() {
	for _, process := range n.processes {
		process.Kill()
	}
	if n.prometheus != nil {
		_ = n.prometheus.supplier.Close()
	}
}

// Kubectl runs kubectl in this namespace as the administrator, and returns its standard output.
func (n *Namespace) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	return n.client(ctx, program.Kubectl, stdin, args)
}

// Helm is [Namespace.Kubectl] for helm. It needs Options.Helm.
func (n *Namespace) Helm(ctx context.Context, args ...string) (string, error) {
	return n.client(ctx, program.Helm, "", args)
}

func (n *Namespace) client(ctx context.Context, id program.ID, stdin string, args []string) (string, error) {
	path, err := n.Cluster.lab.Programs.Path(id)
	if err != nil {
		return "", err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = []string{"KUBECONFIG=" + n.adminKubeconfig, "HOME=" + n.Cluster.dir, lazyGC}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	process, err := sandbox.Start(cmd)
	if err != nil {
		return "", err
	}
	if err := process.Wait(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w: %s", id, strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.String(), nil
}

// Apply runs kubectl apply on the manifests, so that objects look as a user's would. The
// flag has kubectl make its patch from compiled types, which is cheaper than from OpenAPI.
func (n *Namespace) Apply(ctx context.Context, manifests ...string) error {
	_, err := n.Kubectl(ctx, strings.Join(manifests, "\n---\n"), "apply", "--filename=-", "--openapi-patch=false")
	return err
}

// Read decodes an object into a pointer to a struct that has the fields of interest, with JSON tags.
func (n *Namespace) Read(ctx context.Context, resource schema.GroupVersionResource, name string, into any) error {
	return read(ctx, n.Cluster.Dynamic.Resource(resource).Namespace(n.Name), name, into)
}

func read(ctx context.Context, resource dynamic.ResourceInterface, name string, into any) error {
	object, err := resource.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)
}

func (n *Namespace) run(ctx context.Context, d daemon) error {
	_, err := n.start(ctx, d)
	return err
}

func (n *Namespace) start(ctx context.Context, d daemon) (*sandbox.Process, error) {
	d.log, d.env = filepath.Join(n.Dir, string(d.program)+".log"), append(d.env, lazyGC)
	process, err := n.Cluster.lab.start(ctx, d)
	if err == nil {
		n.processes = append(n.processes, process)
	}
	return process, err
}
