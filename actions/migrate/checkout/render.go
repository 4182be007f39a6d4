package checkout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

var (
	// remote matches what kustomize would download or clone. Its group leaves out credentials and the query.
	remote = regexp.MustCompile(`(?i)^(?:git::)?(?:[a-z]+://(?:[^/]*@)?|[a-z][a-z0-9-]*@|(github\.com[/:]))([^?]*)`)
	// A built-in plugin's configuration can name a URL to load, too.
	builtin   = regexp.MustCompile(`apiVersion\W+builtin\b`)
	pluginURL = regexp.MustCompile(`(?i)https?://[^\s"']+`)
)

// overlay holds the edits in memory, by file name.
type overlay map[string]content

func (o overlay) with(name string, c content) overlay {
	next := overlay{}
	maps.Copy(next, o)
	next[name] = c
	return next
}

type id struct{ group, kind, namespace, name string }

type kustomization struct {
	file string
	types.Kustomization
}

// render is a build of the checkout with some edits. It is also the file system that kustomize reads.
type render struct {
	// The embedded file system is empty, so a method that is not defined here cannot reach the disk.
	filesys.FileSystem
	checkout *Checkout
	edits    overlay
	// listing stands in for the kustomization file of a plain directory.
	listing []byte
	// refusal is kept because kustomize drops some errors, and quotes files in others.
	refusal error

	read           []string
	kustomizations []kustomization
	// objects holds each one as JSON.
	objects map[id]string
}

func (c *Checkout) render(edits overlay) (r *render, err error) {
	r = &render{FileSystem: filesys.MakeFsInMemory(), checkout: c, edits: edits, objects: map[id]string{}}
	failed := fmt.Errorf("kustomize cannot build %s: look for invalid YAML, a missing file or an object given twice", c.rel(c.dir))
	defer func() {
		// kustomize panics on some malformed manifests.
		if recover() != nil {
			err = failed
		}
	}()
	if !hasKustomization(c.dir) {
		if err := r.list(); err != nil {
			return nil, err
		}
	}
	options := krusty.MakeDefaultOptions()
	// As in Flux. ReadFile keeps the build inside the checkout.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(r, c.dir)
	if err != nil || r.refusal != nil {
		return nil, cmp.Or(r.refusal, failed)
	}
	for _, resource := range built.Resources() {
		data, err := resource.MarshalJSON()
		if err != nil {
			return nil, failed
		}
		r.objects[id{resource.GetGvk().Group, resource.GetKind(), resource.GetNamespace(), resource.GetName()}] = string(data)
	}
	return r, nil
}

func hasKustomization(dir string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool { return exists(filepath.Join(dir, name)) })
}

func (r *render) list() error {
	dir := r.checkout.dir
	var names, resources []string
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == dir:
			return err
		case !entry.IsDir():
			names = append(names, name)
		case !r.checkout.recurse || entry.Name() == ".git":
			return fs.SkipDir
		case hasKustomization(name):
			resources = append(resources, "."+name[len(dir):])
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(r.edits))))) {
		if _, edited := r.edits[name]; !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) || (edited && !r.isListed(name)) {
			continue
		}
		s, err := r.source(name)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(s.objects(), func(o object) bool { return idOf(o.node).kind != "" && idOf(o.node).name != "" }) {
			resources = append(resources, "."+name[len(dir):])
		}
	}
	r.listing, err = json.Marshal(types.Kustomization{Resources: resources, MetaData: &types.ObjectMeta{}})
	return err
}

// isListed reports whether a file is delivered with no kustomization naming it.
func (r *render) isListed(name string) bool {
	for dir := filepath.Dir(name); dir != r.checkout.dir; dir = filepath.Dir(dir) {
		if !r.checkout.recurse || hasKustomization(dir) {
			return false
		}
	}
	return true
}

func (c *Checkout) current(edits overlay, name string) (content, error) {
	if edited, ok := edits[name]; ok {
		return edited, nil
	}
	return c.read(name)
}

func (r *render) source(name string) (*source, error) {
	file, err := r.checkout.current(r.edits, name)
	if err != nil {
		return &source{}, err
	}
	s, err := parse(file.text)
	if err != nil {
		return s, fmt.Errorf("%s %w", r.checkout.rel(name), err)
	}
	return s, nil
}

func (r *render) refuse(err error) error {
	r.refusal = cmp.Or(r.refusal, err)
	return err
}

// CleanedAbs splits a name into its directory and, unless it is one, its file.
func (r *render) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name, err := r.checkout.resolve(name)
	if err != nil {
		return "", "", r.refuse(err)
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return filesys.ConfirmedDir(name), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(name)), filepath.Base(name), nil
}

// ReadFile reads through the edits, and notes the file.
func (r *render) ReadFile(name string) ([]byte, error) {
	if r.listing != nil && name == filepath.Join(r.checkout.dir, konfig.DefaultKustomizationFileName()) {
		return r.listing, nil
	}
	dir, base, err := r.CleanedAbs(name)
	if err != nil || base == "" {
		return nil, fs.ErrNotExist
	}
	resolved := dir.Join(base)
	file, err := r.checkout.current(r.edits, resolved)
	switch {
	case err != nil:
		return nil, r.refuse(err)
	case !file.present:
		return nil, fs.ErrNotExist
	case builtin.MatchString(file.text):
		if err := r.requireLocal(resolved, pluginURL.FindAllString(file.text, -1)); err != nil {
			return nil, err
		}
	}
	if slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name)) {
		return r.readKustomization(resolved, file.text)
	}
	if !slices.Contains(r.read, resolved) {
		r.read = append(r.read, resolved)
	}
	return []byte(strings.TrimPrefix(file.text, "\ufeff")), nil
}

func (r *render) requireLocal(file string, references []string) error {
	for _, reference := range references {
		if match := remote.FindStringSubmatch(reference); match != nil {
			return r.refuse(fmt.Errorf("%s uses the remote resource %s, which is not fetched: %s", r.checkout.rel(file), match[1]+match[2], byHand))
		}
	}
	return nil
}

func (r *render) readKustomization(file, text string) ([]byte, error) {
	var k types.Kustomization
	if k.Unmarshal([]byte(text)) != nil {
		return nil, r.refuse(fmt.Errorf("%s is not a valid kustomization", r.checkout.rel(file)))
	}
	k.FixKustomization()
	if len(k.HelmCharts) > 0 {
		return nil, r.refuse(fmt.Errorf("%s inflates the Helm chart %s: %s", r.checkout.rel(file), k.HelmCharts[0].Name, byHand))
	}
	// kustomize would print a warning about these two fields on every build.
	for _, old := range slices.Backward(k.PatchesStrategicMerge) { //nolint:staticcheck // People still use the old field.
		patch := types.Patch{Path: string(old)}
		if strings.Contains(patch.Path, "kind") && strings.Contains(patch.Path, ": ") {
			patch = types.Patch{Patch: string(old)}
		}
		k.Patches = slices.Insert(k.Patches, 0, patch)
	}
	if common := k.CommonLabels; len(common) > 0 { //nolint:staticcheck // People still use the old field.
		k.Labels = append(k.Labels, types.Label{Pairs: common, IncludeSelectors: true})
	}
	// Without MetaData, one whose only field is "resources: []" would come out empty, which is an error.
	k.PatchesStrategicMerge, k.CommonLabels, k.MetaData = nil, nil, cmp.Or(k.MetaData, &types.ObjectMeta{}) //nolint:staticcheck // They are converted above.
	if err := r.requireLocal(file, references(&k)); err != nil {
		return nil, err
	}
	r.kustomizations = append(r.kustomizations, kustomization{file, k})
	return json.Marshal(k)
}

// references lists everything that a kustomization loads.
func references(k *types.Kustomization) []string {
	all := slices.Concat(k.Resources, k.Components, k.Crds, k.Configurations, k.Generators, k.Transformers, k.Validators, []string{k.OpenAPI["path"]})
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // People still use the old field.
		all = append(all, patch.Path)
	}
	for _, replacement := range k.Replacements {
		all = append(all, replacement.Path)
	}
	var sources []string
	for _, generator := range k.ConfigMapGenerator {
		sources = slices.Concat(sources, generator.FileSources, generator.EnvSources)
	}
	for _, generator := range k.SecretGenerator {
		sources = slices.Concat(sources, generator.FileSources, generator.EnvSources)
	}
	for _, source := range sources {
		_, path, _ := strings.Cut(source, "=")
		all = append(all, source, path)
	}
	return all
}
