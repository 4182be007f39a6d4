package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/offline/dump"
	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
)

// scopeFlags are kubectl's -A, -l and -f.
type scopeFlags struct {
	allNamespaces bool
	selector      string
	// readGates is set by the commands that show the state of a loadtester's gates.
	readGates bool
	// wholeRecording is set by the commands that cover all of a recording, not just its last frame.
	wholeRecording bool
	// mustBeRecording refuses any other kind of file.
	mustBeRecording bool
	files           []string
}

func (s *scopeFlags) addTo(cmd *cobra.Command) {
	s.addFiltersTo(cmd)
	cmd.Flags().StringArrayVarP(&s.files, "filename", "f", nil, "Read a file, a folder, a recording or - (standard input) instead of a cluster")
}

func (s *scopeFlags) addFiltersTo(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Look in every namespace")
	cmd.Flags().StringVarP(&s.selector, "selector", "l", "", "Only releases with these labels, as in -l team=shop")
}

// listing is the releases that a command line selects, at one moment.
type listing struct {
	// context names the kubeconfig context, or the files.
	context   string
	selection feed.Selection
	snapshot  *model.Snapshot
	// recording is nil unless the snapshot comes from one.
	recording *recording.Recording
}

// list reads the cluster, or the files, once.
func (a *app) list(ctx context.Context, scope scopeFlags, args []string) (listing, error) {
	read := a.readCluster
	if len(scope.files) > 0 {
		read = a.readFiles
	}
	v, err := read(ctx, scope, args)
	if err != nil {
		return v, err
	}
	return v, checkNamed(v.snapshot, v.selection)
}

func (a *app) readCluster(ctx context.Context, scope scopeFlags, args []string) (listing, error) {
	ts, err := a.openAll(ctx, scope, args)
	if err != nil {
		return listing{}, err
	}
	snapshot, err := ts.read(ctx)
	return listing{context: ts.contexts(), selection: ts.selection(), snapshot: snapshot}, err
}

func (a *app) readFiles(_ context.Context, scope scopeFlags, args []string) (listing, error) {
	selection, err := a.selectInFiles(scope, args)
	if err != nil {
		return listing{}, err
	}
	if at := slices.IndexFunc(scope.files, func(path string) bool { return scope.mustBeRecording || a.isRecording(path) }); at >= 0 {
		if len(scope.files) > 1 {
			return listing{}, actions.BadInput("%s is a recording, which cannot be read together with other files", scope.files[at])
		}
		v, err := a.readRecording(scope.files[at], selection)
		if err == nil && scope.wholeRecording {
			v.snapshot = v.recording.Sum()
		}
		return v, err
	}
	loaded, err := dump.Load(scope.files, a.In, selection)
	if err != nil {
		return listing{}, actions.BadInput("%w", err)
	}
	return listing{context: strings.Join(scope.files, ", "), selection: selection, snapshot: loaded.Snapshot}, nil
}

// selectInFiles selects every namespace, unless -n is given.
func (a *app) selectInFiles(scope scopeFlags, args []string) (feed.Selection, error) {
	selection, err := a.selection(scope, args)
	if !scope.allNamespaces {
		selection.Namespace = cmp.Or(selection.Namespace, a.config.Namespace())
	}
	return selection, err
}

// open connects, makes sure that the cluster can be used, and works out which
// releases the arguments select.
func (a *app) open(ctx context.Context, args []string) (*kube.Cluster, feed.Selection, error) {
	cluster, selection, err := a.prepare(scopeFlags{}, args)
	if err != nil {
		return nil, selection, err
	}
	return cluster, selection, feed.CheckInstalled(ctx, cluster)
}

// prepare is the part of open that makes no request.
func (a *app) prepare(scope scopeFlags, args []string) (*kube.Cluster, feed.Selection, error) {
	selection, err := a.selection(scope, args)
	if err != nil {
		return nil, selection, err
	}
	cluster, err := a.connect()
	if err != nil {
		return nil, selection, err
	}
	if !scope.allNamespaces {
		selection.Namespace = cmp.Or(selection.Namespace, cluster.Namespace)
	}
	return cluster, selection, nil
}

// selection is what the command line selects, with the hazards that the config file mutes.
func (a *app) selection(scope scopeFlags, args []string) (feed.Selection, error) {
	selection, err := scope.parse(args)
	if err != nil {
		return selection, err
	}
	if given := a.config.Namespace(); given != "" && cmp.Or(selection.Namespace, given) != given {
		return selection, actions.BadInput("%s is in namespace %s, but -n says %s", args[0], selection.Namespace, given)
	}
	s, err := a.settings()
	selection.Mutes, selection.Measure, selection.ReadExported = s.mutes(), true, true
	return selection, err
}

func (s scopeFlags) parse(args []string) (selection feed.Selection, err error) {
	if selection.Labels, err = labels.Parse(s.selector); err != nil {
		return selection, actions.BadInput("-l: %w", err)
	}
	selection.ReadGates = s.readGates
	if len(args) > 0 {
		selection.Ref, err = parseRelease(args[0])
	}
	return selection, err
}

// parseRelease reads NAME, NAMESPACE/NAME, canary/NAME or rollout/NAME.
func parseRelease(text string) (model.Ref, error) {
	ref := model.Ref{Name: text}
	if kind, name, qualified := strings.Cut(text, "/"); qualified {
		ref.Name = name
		switch resource, _, _ := strings.Cut(strings.ToLower(kind), "."); resource {
		case "canary", "canaries":
			ref.Kind = model.KindCanary
		case "rollout", "rollouts", "ro":
			ref.Kind = model.KindRollout
		default:
			if ref.Namespace = kind; len(validation.IsDNS1123Label(kind)) > 0 {
				return ref, actions.BadInput("%q is not NAME, NAMESPACE/NAME, canary/NAME or rollout/NAME", text)
			}
		}
	}
	if len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
		return ref, actions.BadInput("%q cannot be the name of a release", ref.Name)
	}
	return ref, nil
}

// checkNamed makes sure that a release which was asked for by name is there.
func checkNamed(snapshot *model.Snapshot, selection feed.Selection) error {
	if selection.Name == "" || len(snapshot.Releases) > 0 {
		return nil
	}
	_, err := actions.FindRelease(snapshot, selection.Ref)
	return err
}
