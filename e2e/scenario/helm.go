package scenario

import "path/filepath"

// HelmUpgrade installs or upgrades a release from a chart's directory, and returns helm's output.
// The error holds what helm wrote to standard error. It needs Options.Helm.
func (s *Scenario) HelmUpgrade(release, chart string, args ...string) (string, error) {
	s.t.Helper()
	chart, err := filepath.Abs(chart) // helm can take a relative path for REPOSITORY/CHART
	s.must(err)
	return s.Lab.Helm(s.t.Context(), append([]string{"upgrade", "--install", release, chart}, args...)...)
}
