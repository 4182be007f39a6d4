package actions

import (
	"context"
	"fmt"
	"strings"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// FindRelease finds the one release that a name stands for in a snapshot.
func FindRelease(snapshot *model.Snapshot, wanted model.Ref) (*model.Release, error) {
	var found []*model.Release
	var names []string
	for _, release := range snapshot.Releases {
		if feed.Only(wanted).Includes(release) {
			found = append(found, release)
			names = append(names, fmt.Sprintf("%s in %s", strings.ToLower(release.String()), release.Namespace))
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, BadInput("%s is ambiguous: it can be %s", wanted.Name, strings.Join(names, " or "))
	case snapshot.Unlisted:
		return nil, CannotTell("%s", snapshot.WhyUnlisted)
	case wanted.Namespace == "":
		return nil, BadInput("there is no release %s; `signalbox get -A` lists them", wanted.Name)
	default:
		return nil, BadInput("there is no release %s in namespace %s; `signalbox get -A` lists them", wanted.Name, wanted.Namespace)
	}
}

// Reread fetches one release afresh. No write rests on a cache.
func Reread(ctx context.Context, cluster *kube.Cluster, release model.Ref) (*model.Release, error) {
	return read(ctx, cluster, feed.Only(release))
}

// Measure is [Reread] with the release's traffic, as far as Prometheus answers in time. The release need not exist yet.
func Measure(ctx context.Context, cluster *kube.Cluster, release model.Object) (*model.Release, error) {
	return read(ctx, cluster, feed.Selection{Ref: release.Metadata().Ref, Measure: true, Planned: release})
}

func read(ctx context.Context, cluster *kube.Cluster, selection feed.Selection) (*model.Release, error) {
	snapshot, err := feed.Read(ctx, cluster, selection)
	if err != nil {
		return nil, err
	}
	return FindRelease(snapshot, selection.Ref)
}

// CheckAccess finds what would stop a plan's writes: read-only mode, or a
// permission that the credentials lack.
func CheckAccess(ctx context.Context, cluster *kube.Cluster, permissions ...kube.Permission) ([]Finding, error) {
	var findings []Finding
	if cluster.ReadOnly {
		findings = append(findings, Finding{Severity: Unsafe, Name: "read-only", Message: kube.ErrReadOnly.Error()})
	}
	lacking, err := cluster.MissingPermissions(ctx, permissions...)
	if len(lacking) > 0 {
		findings = append(findings, Forbidden(lacking))
	}
	return findings, err
}

// Forbidden is the finding for permissions that the credentials lack.
func Forbidden(lacking []string) Finding {
	return Finding{
		Severity: Unknown, Name: "forbidden", Message: "you may not " + strings.Join(lacking, ", nor "),
		Fix: "Ask for these permissions, or use another --context",
	}
}
