package prometheus

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"

	"github.com/signalbox-console/signalbox/model"
)

// Off as an address means that nothing is measured.
const Off = "off"

// Settings say where Prometheus is and how to ask it. With none, it is looked for. The keys are
// those of the config file: never rename one.
type Settings struct {
	// Address is a URL, NAMESPACE/SERVICE:PORT with an optional path, or [Off].
	Address         string  `yaml:"address"`
	BearerTokenFile string  `yaml:"bearerTokenFile"`
	CAFile          string  `yaml:"caFile"`
	Headers         Headers `yaml:"headers"`
	// Matchers narrow every query, as to one cluster's series in Thanos or Mimir.
	Matchers map[string]string `yaml:"matchers"`
	// Queries replace those of a router.
	Queries []Custom `yaml:"queries"`
}

// Headers are sent with every request.
type Headers map[string]string

// UnmarshalYAML replaces the decoder's error, which would quote a value.
func (h *Headers) UnmarshalYAML(node *yaml.Node) error {
	if node.Decode((*map[string]string)(h)) != nil {
		return fmt.Errorf("line %d: headers must map names to values", node.Line)
	}
	return nil
}

// Custom is a team's own metrics for the releases of some providers.
type Custom struct {
	Providers []string `yaml:"providers"`
	Counter   string   `yaml:"counter"`
	// Histogram is in seconds, unless its name ends in _milliseconds or _ms.
	Histogram   string `yaml:"histogram"`
	StatusLabel string `yaml:"statusLabel"`
	// Failures is an expression for the statuses that are errors.
	Failures string `yaml:"failures"`
	// Labels are expressions, in which {namespace}, {service} and {pods} stand for a backend's.
	Labels map[string]string `yaml:"labels"`
}

// Address is a port of a Service.
type Address struct {
	Service model.Ref
	// Prefix is "" or starts with a slash.
	Port, Prefix string
}

func (a Address) String() string { return a.Service.Path() + ":" + a.Port + a.Prefix }

var (
	serviceAddress = regexp.MustCompile(`^([a-z0-9-]+)/([a-z0-9-]+):([a-z0-9-]+)((?:/[\w-]+)*)/?$`)
	metricName     = regexp.MustCompile(`^[a-zA-Z_:][\w:]*$`)
	labelName      = regexp.MustCompile(`^[a-zA-Z_]\w*$`)
)

// ParseAddress reads NAMESPACE/SERVICE:PORT, with an optional path.
func ParseAddress(text string) (address Address, valid bool) {
	parts := serviceAddress.FindStringSubmatch(text)
	if parts == nil {
		return address, false
	}
	return Address{model.Ref{Kind: model.KindService, Namespace: parts[1], Name: parts[2]}, parts[3], parts[4]}, true
}

// Validate quotes no address or header, which may hold credentials.
func (s Settings) Validate() error {
	_, inCluster := ParseAddress(s.Address)
	parsed, err := url.Parse(s.Address)
	isURL := err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
	switch {
	case s.Address != "" && s.Address != Off && !inCluster && !isURL:
		return errors.New("the address must be an http or https URL, NAMESPACE/SERVICE:PORT, or off")
	case s.Address == "" && (s.BearerTokenFile != "" || len(s.Headers) > 0):
		return errors.New("bearerTokenFile and headers need an address, since a server that is found gets no credentials")
	case s.CAFile != "" && !isURL:
		return errors.New("caFile needs a URL as the address")
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("header %q is not valid", name)
		}
	}
	errs := []error{checkLabels(slices.Collect(maps.Keys(s.Matchers))...)}
	for i, custom := range s.Queries {
		if err := custom.validate(); err != nil {
			errs = append(errs, fmt.Errorf("entry %d of queries: %w", i+1, err))
		}
	}
	return errors.Join(errs...)
}

func (c Custom) validate() error {
	switch {
	case len(c.Providers) == 0, len(c.Labels) == 0, c.StatusLabel == "":
		return errors.New("it needs providers, a counter, a statusLabel and labels")
	case !metricName.MatchString(c.Counter), c.Histogram != "" && !metricName.MatchString(c.Histogram):
		return errors.New("counter and histogram must be the names of metrics")
	}
	for _, expression := range append(slices.Collect(maps.Values(c.Labels)), c.Failures) {
		if _, err := regexp.Compile(expression); err != nil {
			return err
		}
	}
	return checkLabels(append(slices.Collect(maps.Keys(c.Labels)), c.StatusLabel)...)
}

func checkLabels(names ...string) error {
	for _, name := range names {
		if !labelName.MatchString(name) {
			return fmt.Errorf("%q cannot be the name of a label", name)
		}
	}
	return nil
}

// headers reads the token each time, since it may be replaced.
func (s Settings) headers() (http.Header, error) {
	headers := http.Header{}
	for name, value := range s.Headers {
		headers.Set(name, value)
	}
	if s.BearerTokenFile != "" {
		token, err := os.ReadFile(s.BearerTokenFile)
		if err != nil {
			return nil, err
		}
		headers.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	}
	return headers, nil
}

// named is the server that the settings name.
func (c *Client) named() (*Server, error) {
	s := c.settings
	if address, inCluster := ParseAddress(s.Address); inCluster {
		// The API server's proxy strips Authorization.
		headers, err := s.headers()
		through := c.cluster.ToService(address.Service, address.Port, headers.Get("Authorization") != "")
		return newServer(address.String(), "http://prometheus"+address.Prefix, &transport{next: through, getOnly: true, headers: s.headers}), err
	}
	direct := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if s.CAFile != "" {
		certificates, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, err
		}
		direct.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !direct.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, errors.New(s.CAFile + " holds no certificate")
		}
	}
	parsed, err := url.Parse(s.Address)
	if err != nil {
		return nil, errors.New("the address of Prometheus is not valid")
	}
	return newServer(parsed.Host, s.Address, &transport{next: direct, headers: s.headers}), nil
}
