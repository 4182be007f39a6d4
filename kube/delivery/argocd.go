package delivery

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// RespectIgnored is the sync option without which a sync overwrites the fields that are ignored.
const RespectIgnored = "RespectIgnoreDifferences=true"

const settingsName = "argocd-cm"

type applicationSource struct {
	URL       string `json:"repoURL"`
	Path      string `json:"path"`
	Chart     string `json:"chart"`
	Directory struct {
		Recurse bool `json:"recurse"`
	} `json:"directory"`
}

type applicationSpec struct {
	Source     applicationSource   `json:"source"`
	Sources    []applicationSource `json:"sources"`
	Ignore     []ignoreDifference  `json:"ignoreDifferences"`
	SyncPolicy struct {
		Automated *struct {
			Enabled  *bool `json:"enabled"`
			SelfHeal bool  `json:"selfHeal"`
		} `json:"automated"`
		Options []string `json:"syncOptions"`
	} `json:"syncPolicy"`
}

// revisions has one for each source.
type revisions struct {
	Revision  string   `json:"revision"`
	Revisions []string `json:"revisions"`
}

func (r revisions) of(source int) string {
	if source < len(r.Revisions) {
		return r.Revisions[source]
	}
	return r.Revision
}

type applicationStatus struct {
	SourceType string `json:"sourceType"`
	Sync       struct {
		revisions
		Status string `json:"status"`
	} `json:"sync"`
	History    []revisions `json:"history"`
	Conditions []struct {
		Type string `json:"type"`
	} `json:"conditions"`
	Operation struct {
		Phase string `json:"phase"`
	} `json:"operationState"`
	Resources []struct {
		model.Ref
		RequiresPruning bool `json:"requiresPruning"`
	} `json:"resources"`
}

func decodeApplication(object model.Meta, doc *decode.Document[applicationSpec, applicationStatus]) (model.Object, error) {
	spec, status := doc.Spec, doc.Status
	d := newDelivery(object, doc, model.ArgoCD)
	// A source with neither only supplies values to another.
	sources := append(slices.Clone(spec.Sources), spec.Source)
	at := max(0, slices.IndexFunc(sources, func(s applicationSource) bool { return s.Path != "" || s.Chart != "" }))
	source := sources[at]
	d.Repository, d.Path, d.Recurses = repositoryURL(source.URL), cmp.Or(source.Chart, source.Path), source.Directory.Recurse
	d.IsChart = source.Chart != "" || status.SourceType == "Helm"
	if len(status.History) > 0 {
		d.Commit = status.History[len(status.History)-1].of(at)
	}
	if automated := spec.SyncPolicy.Automated; automated != nil {
		d.Automated = ptr.Deref(automated.Enabled, true)
		d.Suspended, d.CorrectsDrift = !d.Automated, automated.SelfHeal
	} else {
		d.Suspended = len(d.Suspension.For) > 0
	}
	d.Applying, d.Failure = status.Operation.Phase == "Running", status.failure()
	d.AppliesIgnored = !slices.Contains(spec.SyncPolicy.Options, RespectIgnored)
	for _, rule := range spec.Ignore {
		d.Ignores = append(d.Ignores, rule.rule())
	}
	for _, resource := range status.Resources {
		if !resource.RequiresPruning {
			d.Objects = append(d.Objects, resource.Ref)
		}
	}
	return d, nil
}

func (s applicationStatus) failure() string {
	for _, condition := range s.Conditions {
		if strings.HasSuffix(condition.Type, "Error") {
			return condition.Type
		}
	}
	if phase := s.Operation.Phase; s.Sync.Status != "Synced" && (phase == "Failed" || phase == "Error") {
		return "SyncFailed"
	}
	return ""
}

type ignoreDifference struct {
	Kind        string   `json:"kind"`
	Group       string   `json:"group"`
	Name        string   `json:"name"`
	Namespace   string   `json:"namespace"`
	Pointers    []string `json:"jsonPointers"`
	Expressions []string `json:"jqPathExpressions"`
	Managers    []string `json:"managedFieldsManagers"`
}

var (
	// jqFilter is a part of an expression that only picks items of a list.
	jqFilter = regexp.MustCompile(`select\((?:[^()]|\([^()]*\))*\)`)
	jqKey    = regexp.MustCompile(`\.(\w+)|"([^"]+)"`)
)

func (i ignoreDifference) rule() model.IgnoreRule {
	rule := model.IgnoreRule{Paths: pointerPaths(i.Pointers), Managers: i.Managers}
	for _, expression := range i.Expressions {
		for part := range strings.SplitSeq(jqFilter.ReplaceAllString(expression, ""), ",") {
			var keys []string
			for _, key := range jqKey.FindAllStringSubmatch(part, -1) {
				keys = append(keys, key[1]+key[2])
			}
			if len(keys) > 0 {
				rule.Paths = append(rule.Paths, keys)
			}
		}
	}
	rule.Selects = func(object *model.Meta, group string) bool {
		isKind, _ := path.Match(i.Kind, object.Kind.Short())
		inGroup, _ := path.Match(i.Group, group)
		return isKind && inGroup && cmp.Or(i.Name, object.Name) == object.Name && cmp.Or(i.Namespace, object.Namespace) == object.Namespace
	}
	return rule
}

func decodeSettings(object model.Meta, config *corev1.ConfigMap) model.Object {
	if object.Name != settingsName {
		return nil
	}
	settings := &model.ArgoCDSettings{Meta: object}
	for key, text := range config.Data {
		subject, is := strings.CutPrefix(key, "resource.customizations.ignoreDifferences.")
		var written ignoreDifference
		if !is || yaml.Unmarshal([]byte(text), &written) != nil {
			continue
		}
		written.Group, written.Kind = "", subject
		if group, kind, has := strings.Cut(subject, "_"); has {
			written.Group, written.Kind = group, kind
		} else if subject == "all" {
			written.Group, written.Kind = "*", "*"
		}
		settings.Ignores = append(settings.Ignores, written.rule())
	}
	return settings
}
