// Command image packs static Linux binaries of signalbox into one OCI image, for `make image`.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/signalbox-console/signalbox/e2e/image"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: image DIR BINARY...\nEach binary is named for its architecture, as in bin/arm64.")
		os.Exit(2)
	}
	dir, binaries := os.Args[1], map[string]string{}
	for _, path := range os.Args[2:] {
		binaries[filepath.Base(path)] = path
	}
	digest, err := image.Write(dir, binaries)
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
	fmt.Printf("%s holds %s. Push it with:\n  skopeo copy --all oci:%[1]s docker://REGISTRY/signalbox:TAG\n", dir, digest)
}
