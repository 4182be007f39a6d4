package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/trace"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/offline/dump"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/report"
)

// traceFlags are those that the command and the console share.
type traceFlags struct {
	method  string
	headers []string
	send    int
}

func (f *traceFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVarP(&f.method, "request", "X", http.MethodGet, "The request's `METHOD`")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "A header, as `'NAME: VALUE'`. Host overrides the URL's")
	flags.IntVar(&f.send, "send", 0, fmt.Sprintf("Also make `N` real requests, at most %d and %d a second, and count the answers", trace.MaxRequests, trace.Rate))
}

// traced is where a request would go, and what it got when it was sent.
type traced struct {
	*model.Trace
	request *model.Request
	answers []trace.Answer
}

// run traces with read, and then sends.
func (f *traceFlags) run(ctx context.Context, address string, readOnly bool, read func(*model.Request) (*model.Snapshot, error)) (traced, error) {
	request, err := trace.NewRequest(f.method, address, f.headers)
	if err := cmp.Or(err, trace.CheckCount(f.send)); err != nil {
		return traced{}, err
	}
	if f.send > 0 && readOnly && request.Method != http.MethodGet && request.Method != http.MethodHead {
		return traced{}, fmt.Errorf("%w, so --send takes only GET and HEAD", kube.ErrReadOnly)
	}
	result := traced{request: trace.Describe(request)}
	snapshot, err := read(result.request)
	if err != nil {
		return traced{}, err
	}
	result.Trace, result.answers = snapshot.Trace, trace.Send(ctx, request, f.send)
	return result, nil
}

func (a *app) traceCommand() *cobra.Command {
	var flags traceFlags
	var files []string
	output := format{allowed: []string{formatJSON, formatYAML}}
	cmd := &cobra.Command{
		Use:   "trace URL",
		Short: "Show where a request would go: exit 1 if it would fail, 3 if it cannot tell",
		Example: `  signalbox trace https://shop.example.com/cart -H 'Cookie: beta=always'
  signalbox trace http://localhost:8000/cart -H 'Host: shop.example.com' --send 200`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			read, readOnly, err := a.traceReader(cmd.Context(), files)
			if err != nil {
				return err
			}
			result, err := flags.run(cmd.Context(), args[0], readOnly, read)
			if err != nil {
				return err
			}
			if !output.structured() {
				result.print(a.Out)
			} else if err := encode(output, a.Out, report.NewTrace(result.request, result.Trace, result.answers)); err != nil {
				return err
			}
			return result.status()
		},
	}
	flags.addTo(cmd.Flags())
	cmd.Flags().StringArrayVarP(&files, "filename", "f", nil, "Read a file, a folder or - (standard input) instead of a cluster")
	cmd.Flags().VarP(&output, "output", "o", "Output format")
	return cmd
}

// traceReader looks in every namespace, since a URL names none, unless -n is given.
func (a *app) traceReader(ctx context.Context, files []string) (read func(*model.Request) (*model.Snapshot, error), readOnly bool, err error) {
	namespace := a.config.Namespace()
	if len(files) > 0 {
		return func(request *model.Request) (*model.Snapshot, error) {
			if slices.ContainsFunc(files, a.isRecording) {
				return nil, actions.BadInput("a recording does not keep the rules that a trace needs")
			}
			loaded, err := dump.Load(files, a.In, feed.Selection{Ref: model.Ref{Namespace: namespace}, Request: request})
			if err != nil {
				return nil, actions.BadInput("%w", err)
			}
			return loaded.Snapshot, nil
		}, a.config.ReadOnly, nil
	}
	cluster, err := a.connect()
	if err != nil {
		return nil, false, err
	}
	return func(request *model.Request) (*model.Snapshot, error) {
		return readTrace(ctx, cluster, namespace, request)
	}, cluster.ReadOnly, nil
}

func readTrace(ctx context.Context, cluster *kube.Cluster, namespace string, request *model.Request) (*model.Snapshot, error) {
	return feed.Read(ctx, cluster, feed.Selection{Ref: model.Ref{Namespace: namespace}, Request: request})
}

// tracer implements [ui.Tracer].
type tracer struct {
	target
	simulated bool
}

// Trace implements [ui.Tracer].
func (s tracer) Trace(ctx context.Context, typed string) (string, error) {
	var flags traceFlags
	parser := pflag.NewFlagSet("trace", pflag.ContinueOnError)
	parser.SetOutput(io.Discard)
	flags.addTo(parser)
	args, err := shlex.Split(typed)
	if err != nil || parser.Parse(args) != nil || parser.NArg() != 1 {
		return "", actions.BadInput("write trace URL [-H 'NAME: VALUE'] [-X METHOD] [--send N]")
	}
	if flags.send > 0 && s.simulated {
		return "", actions.BadInput("the demo has no proxy to send requests to")
	}
	result, err := flags.run(ctx, parser.Arg(0), s.cluster.ReadOnly, func(request *model.Request) (*model.Snapshot, error) {
		return readTrace(ctx, s.cluster, s.selection.Namespace, request)
	})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	result.print(&text)
	return text.String(), nil
}

func (t traced) status() error {
	switch {
	case len(t.Failures) > 0, slices.ContainsFunc(t.answers, trace.Answer.Failed):
		return exitError(exitHarm)
	case len(t.Unknown) > 0, t.Route == nil:
		return exitError(exitCannotTell)
	default:
		return nil
	}
}

func (t traced) print(out io.Writer) {
	facts := [][]string{{"Request:", t.request.Method + " " + t.request.Host + t.request.Path}}
	var backends [][]string
	if route := t.Route; route != nil {
		facts = append(facts,
			[]string{"Entry:", strings.Join(slices.Compact(each(route.Entries, func(e model.Entry) string { return e.Object.String() })), ", ")},
			[]string{"Rule:", fmt.Sprintf("%s of %s in %s", route.Rule, route.Object, route.Object.Namespace)},
			[]string{"Takes:", cmp.Or(route.Match, "every request")},
			[]string{"Why:", t.Why})
		for _, b := range route.Backends {
			images := each(b.Groups, func(g model.PodGroup) string { return strings.Join(each(g.Images, path.Base), ", ") })
			backends = append(backends, []string{b.Name, string(b.Role), backendShare(b), b.Ready.String(), cmp.Or(b.Problem, strings.Join(images, "; "))})
		}
		if len(backends) == 0 && len(t.Failures) == 0 {
			facts = append(facts, []string{"Answer:", "the proxy's own, such as a redirect"})
		}
	}
	if !t.Release.IsZero() {
		facts = append(facts, []string{"Release:", t.Release.Kind.Short() + " " + t.Release.Path()})
	}
	table(out, facts)
	section(out, []string{"BACKEND", "ROLE", "SHARE", "READY", "IMAGE"}, backends)
	total := 0
	for _, answer := range t.answers {
		total += answer.Count
	}
	section(out, []string{"SENT", "SHARE", "STATUS", "ANSWER"}, each(t.answers, func(a trace.Answer) []string {
		return []string{strconv.Itoa(a.Count), share(model.Known(100 * float64(a.Count) / float64(total))), strings.TrimPrefix(strconv.Itoa(a.Status), "0"), a.Text}
	}))
	notes := slices.Concat(
		each(t.Failures, func(failure string) string { return "fails: " + failure }),
		each(t.Others, func(r model.LosingRule) string {
			return fmt.Sprintf("also matches: %s of %s, but %s", r.Rule, r.Object, r.Why)
		}),
		each(t.Unknown, func(gap model.Gap) string { return "unknown: " + gap.String() }),
	)
	if t.Route == nil {
		notes = append(notes, each(t.NotChecked, func(gap model.Gap) string { return "not checked: " + gap.String() })...)
	}
	for i, note := range notes {
		if i == 0 {
			line(out, "")
		}
		line(out, "%s", note)
	}
}
