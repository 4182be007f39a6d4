package scenario

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/e2e/image"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

// InstallNamespace is where the printed manifests put both servers.
const InstallNamespace = "signalbox"

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// Image is signalbox's image, unpacked.
type Image struct {
	scenario *Scenario
	root     string
	config   v1.Config
}

// UnpackImage packs the binary under test as `make image` does, and unpacks its layers.
func (s *Scenario) UnpackImage() *Image {
	s.t.Helper()
	binary, err := s.suite.lab.Signalbox()
	s.must(err)
	layout, root := s.t.TempDir(), s.t.TempDir()
	_, err = image.Write(layout, map[string]string{runtime.GOARCH: binary})
	s.must(err)
	config, err := image.Unpack(layout, runtime.GOARCH, root)
	s.must(err)
	// A container runtime makes the mount point too.
	s.must(os.MkdirAll(filepath.Join(root, serviceAccountDir), 0o755))
	return &Image{s, root, config}
}

// Container is a server that runs from the image.
type Container struct {
	*Process
	Address string
	command []string
}

// Run starts the container of an installed Deployment as a kubelet would: with its arguments, the
// image's user or else the one given, a read-only root, no capabilities, and its ServiceAccount's token
// and CA. Only the address differs, since the lab has one network. It needs Options.Alerts.
func (i *Image) Run(deployment, user string) *Container {
	s := i.scenario
	s.t.Helper()
	installed, err := s.Client.AppsV1().Deployments(InstallNamespace).Get(s.t.Context(), deployment, metav1.GetOptions{})
	s.must(err)
	pod := installed.Spec.Template.Spec
	server, err := url.Parse(s.Cluster.Config.Host)
	s.must(err)
	bwrap, err := s.suite.lab.Programs.Path(program.Bubblewrap)
	s.must(err)
	if user == "" {
		user = i.config.User
	}
	uid, gid, _ := strings.Cut(user, ":")
	c := &Container{Process: &Process{scenario: s}, Address: fmt.Sprint("127.0.0.1:", s.suite.lab.Port())}
	c.command = slices.Concat([]string{
		bwrap, "--unshare-user", "--uid", uid, "--gid", gid, "--cap-drop", "ALL", "--die-with-parent", "--clearenv",
		"--ro-bind", i.root, "/", "--ro-bind", s.serviceAccountFiles(pod.ServiceAccountName), serviceAccountDir, "--chdir", "/",
		"--setenv", "KUBERNETES_SERVICE_HOST", server.Hostname(), "--setenv", "KUBERNETES_SERVICE_PORT", server.Port(), "--setenv", "HOME", "/",
	}, i.config.Entrypoint, pod.Containers[0].Args, []string{"--listen=" + c.Address})
	c.Restart()
	return c
}

func (s *Scenario) serviceAccountFiles(name string) (dir string) {
	s.t.Helper()
	token, err := s.Cluster.ServiceAccountToken(s.t.Context(), name, InstallNamespace)
	s.must(err)
	dir = s.t.TempDir()
	s.must(errors.Join(
		os.WriteFile(filepath.Join(dir, "token"), []byte(token), 0o600),
		os.WriteFile(filepath.Join(dir, "ca.crt"), s.Cluster.Config.CAData, 0o600),
	))
	return dir
}

// Restart starts a new process at the same address.
func (c *Container) Restart() {
	c.scenario.t.Helper()
	c.Process = c.scenario.start(exec.Command(c.command[0], c.command[1:]...))
	c.WaitFor("serving")
}
