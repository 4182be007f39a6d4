package cli

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

const referenceIntroduction = `# Commands

<!-- Generated from the commands by "go test ./ui/cli -update". Do not edit. -->

RELEASE is NAME, canary/NAME or rollout/NAME. A command that writes shows its plan and asks. With no terminal to ask on,
it needs ~--yes~ or ~--dry-run~.

| Exit status | Meaning |
|---|---|
| 0 | fine; warnings alone leave ~check~ here |
| 1 | a critical hazard, a refusal or a failed release. It outranks 3 |
| 2 | bad usage or input |
| 3 | cannot tell: unreachable, forbidden or timed out |

Every command takes kubectl's connection flags, such as ~--kubeconfig~, ~--context~, ~-n~ and ~--as~. It also takes
~--readonly~, which forbids every write, pod proxy and port-forward included, and ~--log-file FILE~, which appends
signalbox's and client-go's log to a file.
`

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	sh := isolate(t)
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(referenceIntroduction, "~", "`"))
	for _, cmd := range commandsUnder(newApp("signalbox", Streams{}).rootCommand()) {
		fmt.Fprintf(&page, "\n## %s\n\n%s.\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Short)
		if cmd.Example != "" {
			fmt.Fprintf(&page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
		}
		header := "\n| Flag | Meaning |\n|---|---|\n"
		cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
			page.WriteString(header + flagRow(flag))
			header = ""
		})
	}
	sh.golden("../../docs/commands.md", page.String())
}

func flagRow(flag *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(flag)
	name := strings.TrimSpace("--" + flag.Name + " " + strings.TrimSuffix(value, "Array"))
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	switch flag.DefValue {
	case "", "false", "0", "0s", "[]":
	default:
		usage += " (default: `" + flag.DefValue + "`)"
	}
	return fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(name, "|", `\|`), usage)
}

func TestDocumentedCommandLinesParse(t *testing.T) {
	sh := isolate(t)
	pages, err := filepath.Glob("../../docs/*.md")
	sh.ok(err)
	blocks, commands := regexp.MustCompile("(?s)```sh\n.*?```"), regexp.MustCompile(`(?m)(?:^|\| )(?:kubectl )?signalbox ([^|>#&;\\\n]*)`)
	found := 0
	for _, page := range append(pages, "../../README.md") {
		for _, match := range commands.FindAllStringSubmatch(strings.Join(blocks.FindAllString(sh.read(page), -1), "\n"), -1) {
			found++
			root := newApp("signalbox", Streams{}).rootCommand()
			root.InitDefaultCompletionCmd()
			cmd, args, err := root.Find(strings.Fields(regexp.MustCompile(`"[^"]*"|'[^']*'`).ReplaceAllString(match[1], "text")))
			if err == nil {
				err = cmd.ParseFlags(args)
			}
			if err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: signalbox %s: %v", filepath.Base(page), match[1], err)
			}
		}
	}
	if found == 0 {
		t.Error("no command line was found")
	}
}
