package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

const (
	settingsFormat   = 1
	maxSettingsBytes = 1 << 20
)

// settings is the config file. Users' files depend on these keys: add to them, and
// never rename or remove one.
type settings struct {
	Format     int                 `yaml:"format"`
	ReadOnly   []string            `yaml:"readOnlyContexts"`
	Contexts   []string            `yaml:"contexts"`
	Drain      *drainSetting       `yaml:"drain"`
	Mute       []muteSetting       `yaml:"mute"`
	Prometheus []prometheusSetting `yaml:"prometheus"`

	path string
}

// prometheusSetting is for some contexts, or for all if it names none.
type prometheusSetting struct {
	Contexts            []string `yaml:"contexts"`
	prometheus.Settings `yaml:",inline"`
}

type muteSetting struct {
	Code      codeSetting `yaml:"code"`
	Namespace string      `yaml:"namespace"`
	Release   string      `yaml:"release"`
}

type codeSetting model.Code

func (c *codeSetting) UnmarshalYAML(node *yaml.Node) error {
	if !slices.Contains(model.Codes(), model.Code(node.Value)) {
		codes := each(model.Codes(), func(code model.Code) string { return string(code) })
		return fmt.Errorf("line %d: %q is not a hazard's code; the codes are %s", node.Line, node.Value, strings.Join(codes, ", "))
	}
	*c = codeSetting(node.Value)
	return nil
}

type drainSetting struct{ time.Duration }

func (d *drainSetting) UnmarshalYAML(node *yaml.Node) (err error) {
	if d.Duration, err = time.ParseDuration(node.Value); err != nil || d.Duration < 0 {
		return fmt.Errorf("line %d: drain must be a duration, such as 45s or 2m", node.Line)
	}
	return nil
}

// settingsPath follows the XDG rules on every system. It is "" if there is no home.
func settingsPath() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "signalbox", "config.yaml")
}

// loadSettings fails on a file that it cannot use in full: going on without it
// would make a read-only context writable.
func loadSettings(path string) (settings, error) {
	file, err := os.Open(path)
	// A dangling symlink is an error, not an absent file.
	if _, linkErr := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && linkErr != nil {
		return settings{}, nil
	}
	if err != nil {
		return settings{}, actions.BadInput("read the config file: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSettingsBytes+1))
	if err != nil {
		return settings{}, actions.BadInput("read the config file: %w", err)
	}
	s, err := parseSettings(text)
	if err != nil {
		return settings{}, actions.BadInput("%s: %w", path, err)
	}
	s.path = path
	return s, nil
}

func parseSettings(text []byte) (s settings, err error) {
	if len(text) > maxSettingsBytes {
		return s, fmt.Errorf("the file is over the limit of %d MiB", maxSettingsBytes>>20)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	switch err := decoder.Decode(&s); {
	case errors.Is(err, io.EOF):
		return s, nil
	case s.Format > settingsFormat:
		return s, fmt.Errorf("it has format %d, which needs a newer signalbox", s.Format)
	case err != nil:
		return s, err
	case s.Format != settingsFormat:
		return s, fmt.Errorf("it needs the line `format: %d`", settingsFormat)
	}
	if at := slices.IndexFunc(s.Mute, func(m muteSetting) bool { return m.Code == "" }); at >= 0 {
		return s, fmt.Errorf("entry %d of mute has no code", at+1)
	}
	for i, entry := range s.Prometheus {
		if err := entry.Validate(); err != nil {
			return s, fmt.Errorf("entry %d of prometheus: %w", i+1, err)
		}
	}
	for {
		var rest yaml.Node
		switch err := decoder.Decode(&rest); {
		case errors.Is(err, io.EOF):
			return s, nil
		case err != nil:
			return s, err
		case rest.Content[0].Tag != "!!null":
			return s, fmt.Errorf("line %d: a second document starts here; remove the ---", rest.Line)
		}
	}
}

func (s settings) isReadOnly(context string) bool { return matchesContext(s.ReadOnly, context) }

// prometheusFor takes the first entry for a context. Another address, from the flag, gets none of its credentials.
func (s settings) prometheusFor(context, address string) (chosen prometheus.Settings) {
	applies := func(entry prometheusSetting) bool {
		return len(entry.Contexts) == 0 || matchesContext(entry.Contexts, context)
	}
	if at := slices.IndexFunc(s.Prometheus, applies); at >= 0 {
		chosen = s.Prometheus[at].Settings
	}
	if address != "" && address != chosen.Address {
		return prometheus.Settings{Address: address, Matchers: chosen.Matchers, Queries: chosen.Queries}
	}
	return chosen
}

// matchesContext lets * match a slash too, unlike path.Match, since EKS's contexts have one.
func matchesContext(patterns []string, context string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return regexp.MustCompile("^" + strings.Join(each(strings.Split(pattern, "*"), quoteText), ".*") + "$").MatchString(context)
	})
}

// quoteText replaces invalid UTF-8, on which regexp would panic.
func quoteText(text string) string { return regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD")) }

func (s settings) mutes() []model.Mute {
	return each(s.Mute, func(m muteSetting) model.Mute {
		return model.Mute{Code: model.Code(m.Code), Namespace: m.Namespace, Release: m.Release}
	})
}

// drain is nil if the file sets none, and the router's default applies.
func (s settings) drain() *time.Duration {
	if s.Drain == nil {
		return nil
	}
	return &s.Drain.Duration
}

// presetDrain gives --drain the config file's value, if the command has the flag and was not given it.
func (a *app) presetDrain(cmd *cobra.Command) error {
	if flag := cmd.Flags().Lookup("drain"); flag == nil || flag.Changed {
		return nil
	}
	s, err := a.settings()
	if err != nil || s.drain() == nil {
		return err
	}
	return cmd.Flags().Set("drain", s.drain().String())
}

// connectWith connects, read-only if the config file lists the context.
func (a *app) connectWith(config kube.Config) (*kube.Cluster, error) {
	s, err := a.settings()
	if err != nil {
		return nil, err
	}
	config.ReadOnlyIn = s.isReadOnly
	cluster, err := config.Connect(feed.Resources())
	if err != nil {
		return nil, err
	}
	cluster.Prometheus = prometheus.New(cluster, s.prometheusFor(cluster.Context, a.prometheus))
	return cluster, nil
}

// explainReadOnly names the config file, if it and not the flag forbade a write.
func (a *app) explainReadOnly(err error) error {
	if errors.Is(err, kube.ErrReadOnly) && !a.config.ReadOnly {
		if s, _ := a.settings(); len(s.ReadOnly) > 0 {
			return fmt.Errorf("%w\nreadOnlyContexts in %s sets it for this context", err, s.path)
		}
	}
	return err
}
