package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The benchmark's figures hold only for a binary that is built as the lab builds it.
func TestEveryBuildHasTheMakefilesTags(t *testing.T) {
	read := func(path string) string {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	tags := regexp.MustCompile(`(?m)^TAGS := (\S+)`).FindStringSubmatch(read("Makefile"))
	if tags == nil {
		t.Fatal("the Makefile sets no TAGS")
	}
	for _, path := range []string{"Dockerfile", ".goreleaser.yaml", "README.md", "docs/install.md", "e2e/lab/program/source.go"} {
		if !strings.Contains(read(path), tags[1]) {
			t.Errorf("%s does not build with the tags %s", path, tags[1])
		}
	}
}
