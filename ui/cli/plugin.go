package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// The names under which kubectl runs a plugin, and asks it for completions.
const (
	pluginProgram    = "kubectl-signalbox"
	completerProgram = "kubectl_complete-signalbox"
)

// adaptToKubectl fits the commands to the name that the program was run under, and
// returns the arguments to run them with.
func adaptToKubectl(root *cobra.Command, program string, args []string) []string {
	switch strings.TrimSuffix(filepath.Base(program), ".exe") {
	case completerProgram:
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	case pluginProgram:
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl signalbox"}
		// A completion script for the plugin would replace kubectl's own.
		root.CompletionOptions.DisableDefaultCmd = true
		for _, cmd := range commandsUnder(root) {
			cmd.Example = strings.ReplaceAll(cmd.Example, "  signalbox ", "  kubectl signalbox ")
		}
	}
	// Given nil, cobra would read os.Args.
	return append([]string{}, args...)
}

// commandsUnder lists a command and all below it.
func commandsUnder(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, commandsUnder(child)...)
	}
	return all
}
