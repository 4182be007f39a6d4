// Package generate writes the manifest of a release for a Deployment that is serving.
package generate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Manifest writes a Canary or a Rollout that keeps what a Deployment's live Service and
// routes do. It refuses if migrate would. The steps are a starting point, with no analysis.
func Manifest(ctx context.Context, cluster *kube.Cluster, deployment model.Ref, kind model.Kind) ([]byte, error) {
	manifest, obstacles, err := write(ctx, cluster, deployment, kind)
	if err == nil && len(obstacles) > 0 {
		return nil, actions.Refuse("no %s can take Deployment %s over as it is. %s `signalbox generate --force` prints the nearest one",
			kind, deployment.Path(), strings.Join(obstacles, " "))
	}
	return manifest, err
}

// Nearest is like [Manifest], but puts what migrate would refuse in comments.
func Nearest(ctx context.Context, cluster *kube.Cluster, deployment model.Ref, kind model.Kind) ([]byte, error) {
	manifest, _, err := write(ctx, cluster, deployment, kind)
	return manifest, err
}

func write(ctx context.Context, cluster *kube.Cluster, deployment model.Ref, kind model.Kind) (manifest []byte, obstacles []string, err error) {
	live, err := readApp(ctx, cluster, deployment)
	if err != nil {
		return nil, nil, err
	}
	build := live.rollout
	if kind == model.KindCanary {
		build = live.canary
	}
	manifest, routed, err := build(ctx)
	if err != nil {
		return nil, nil, err
	}
	var choice []string
	if !routed {
		choice = live.explainUnweighted(ctx, kind)
	}
	obstacles, remarks, err := review(ctx, cluster, manifest)
	if err != nil {
		return nil, nil, err
	}
	var comments bytes.Buffer
	for _, comment := range slices.Concat([]string{"The steps are a starting point, and nothing is analysed yet."}, choice, obstacles, remarks) {
		fmt.Fprintln(&comments, "#", strings.Join(strings.Fields(comment), " "))
	}
	return append(comments.Bytes(), manifest...), obstacles, nil
}

// review runs migrate's own preflight, so that the two cannot disagree. Obstacles lie in
// the app. Remarks are about the cluster's present state, or what could not be checked.
func review(ctx context.Context, cluster *kube.Cluster, manifest []byte) (obstacles, remarks []string, err error) {
	action, err := migrate.Plan(ctx, cluster, migrate.Request{Name: "the manifest", Manifest: bytes.NewReader(manifest)})
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case errors.Is(err, actions.ErrBadInput), errors.Is(err, actions.ErrRefused):
		return []string{err.Error() + "."}, nil, nil
	case err != nil:
		return nil, []string{"Not checked: " + err.Error() + "."}, nil //nolint:nilerr // the manifest is printed with this remark
	}
	for _, finding := range action.Plan().Findings {
		switch {
		case !finding.Blocks(), finding.Name == "read-only":
		case finding.Severity == actions.Unknown, slices.Contains([]string{"controller-down", "quota", "gitops", "not-rolled-out"}, finding.Name):
			remarks = append(remarks, describe(finding))
		default:
			obstacles = append(obstacles, describe(finding))
		}
	}
	return obstacles, remarks, nil
}

func describe(finding actions.Finding) string {
	text := fmt.Sprintf("migrate would refuse (%s): %s", finding.Name, finding.Message)
	if len(finding.Diff) > 0 {
		text += " [" + strings.Join(finding.Diff, "; ") + "]"
	}
	if finding.Fix != "" {
		text += ". " + finding.Fix
	}
	return text + "."
}

func encode[Spec any](kind schema.GroupVersionKind, release model.Ref, spec Spec) ([]byte, error) {
	type metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	}
	encoded, err := yaml.Marshal(struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Metadata   metadata `json:"metadata"`
		Spec       Spec     `json:"spec"`
	}{kind.GroupVersion().String(), kind.Kind, metadata{release.Name, release.Namespace}, spec})
	if err != nil {
		return nil, fmt.Errorf("encode the manifest: %w", err)
	}
	return encoded, nil
}
