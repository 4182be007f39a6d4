package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { line(a.Out, "signalbox %s", version()) },
	}
}

// version is the tag or the commit that the go command stamped on the binary.
func version() string {
	var stamp string
	if build, has := debug.ReadBuildInfo(); has {
		stamp = build.Main.Version
	}
	return cmp.Or(stamp, "(devel)") + " " + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH
}
