// Package image writes the image of the gate server and the exporter with no container engine, and unpacks it again.
package image

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/match"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Write makes an OCI layout in dir, with one image for all the architectures. binaries maps each to a
// static Linux binary. Nothing in it is dated, so the same binaries give the same digest.
func Write(dir string, binaries map[string]string) (v1.Hash, error) {
	var index v1.ImageIndex = empty.Index
	for _, arch := range slices.Sorted(maps.Keys(binaries)) {
		image, err := imageOf(arch, binaries[arch])
		if err != nil {
			return v1.Hash{}, fmt.Errorf("make the image for %s: %w", arch, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform(arch)}})
	}
	if _, err := layout.Write(dir, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: index})); err != nil {
		return v1.Hash{}, fmt.Errorf("write the image: %w", err)
	}
	return index.Digest()
}

func platform(arch string) *v1.Platform { return &v1.Platform{OS: "linux", Architecture: arch} }

// imageOf has what the Dockerfile's last stage has.
func imageOf(arch, binary string) (v1.Image, error) {
	layer, err := layerOf(binary)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{
		// A number, since the kubelet cannot tell that a name is not root.
		User: "65532:65532", Entrypoint: []string{"/signalbox"}, Cmd: []string{"gate", "serve"}, ExposedPorts: map[string]struct{}{"8080/tcp": {}},
	}})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

func layerOf(binary string) (v1.Layer, error) {
	content, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	// Anyone may run it, since OpenShift picks the user.
	if err := w.WriteHeader(&tar.Header{Name: "signalbox", Mode: 0o555, Size: int64(len(content))}); err != nil {
		return nil, err
	}
	if _, err := w.Write(content); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

// Unpack extracts one architecture of the layout in dir into the directory root, and returns its configuration.
func Unpack(dir, arch, root string) (v1.Config, error) {
	top, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return v1.Config{}, err
	}
	indexes, err := partial.FindIndexes(top, match.MediaTypes(string(types.OCIImageIndex)))
	if err != nil || len(indexes) != 1 {
		return v1.Config{}, errors.Join(fmt.Errorf("%s does not hold one index", dir), err)
	}
	images, err := partial.FindImages(indexes[0], match.Platforms(*platform(arch)))
	if err != nil || len(images) != 1 {
		return v1.Config{}, errors.Join(fmt.Errorf("%s does not hold one image for %s", dir, arch), err)
	}
	config, err := images[0].ConfigFile()
	if err != nil {
		return v1.Config{}, err
	}
	files := mutate.Extract(images[0])
	defer files.Close()
	return config.Config, extract(tar.NewReader(files), root)
}

func extract(archive *tar.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		if err := root.WriteFile(header.Name, content, header.FileInfo().Mode().Perm()); err != nil {
			return err
		}
	}
}
