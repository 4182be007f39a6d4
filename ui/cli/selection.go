package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// scopeFlags are kubectl's -A and -l.
type scopeFlags struct {
	everywhere bool
	selector   string
}

func (s *scopeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.everywhere, "all-namespaces", "A", false, "Look in every namespace")
	cmd.Flags().StringVarP(&s.selector, "selector", "l", "", "Only releases with these labels, as in -l team=shop")
}

// open connects, makes sure that the cluster can be used, and works out which
// releases the arguments mean.
func (a *app) open(ctx context.Context, scope scopeFlags, args []string) (*kube.Cluster, kube.Selection, error) {
	selection, err := scope.parse(args)
	if err != nil {
		return nil, selection, err
	}
	cluster, err := a.connect()
	if err != nil {
		return nil, selection, err
	}
	if !scope.everywhere {
		selection.Namespace = cluster.Namespace
	}
	return cluster, selection, cluster.Check(ctx)
}

func (s scopeFlags) parse(args []string) (selection kube.Selection, err error) {
	if selection.Labels, err = labels.Parse(s.selector); err != nil {
		return selection, actions.BadInput("-l: %w", err)
	}
	if len(args) > 0 {
		selection.Ref, err = parseRelease(args[0])
	}
	return selection, err
}

// parseRelease reads NAME, canary/NAME or rollout/NAME.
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
			return ref, actions.BadInput("%q is not NAME, canary/NAME or rollout/NAME; for a namespace, write -n %s %s", text, kind, name)
		}
	}
	if len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
		return ref, actions.BadInput("%q cannot be the name of a release", ref.Name)
	}
	return ref, nil
}

// checkNamed makes sure that a release which was asked for by name is there.
func checkNamed(snapshot *model.Snapshot, selection kube.Selection) error {
	if selection.Name == "" || len(snapshot.Releases) > 0 {
		return nil
	}
	_, err := actions.Pick(snapshot, selection.Ref)
	return err
}

// follow hands over each synced snapshot, until ctx ends or seen fails.
func follow(ctx context.Context, cluster *kube.Cluster, selection kube.Selection, seen func(*model.Snapshot) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	feed := cluster.Watch(ctx, selection)
	var snapshot *model.Snapshot
	for first := true; ; {
		var err error
		if snapshot, err = feed.Next(ctx, snapshot); err != nil {
			return nil //nolint:nilerr // the end of ctx is the ordinary way out
		}
		if !snapshot.Synced() {
			continue
		}
		if first {
			if err := checkNamed(snapshot, selection); err != nil {
				return err
			}
			first = false
		}
		if err := seen(snapshot); err != nil {
			return err
		}
	}
}
