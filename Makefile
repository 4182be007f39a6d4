GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
GOVULNCHECK := go run golang.org/x/vuln/cmd/govulncheck@v1.10.0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
IMAGE_ARCHS ?= amd64 arm64
SHA256SUM = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
VULNDB ?= https://vuln.go.dev
# kustomize imports Go's plugin package, which makes the linker keep every method. tags_test.go lists
# the other files that name these tags.
TAGS := kustomize_disable_go_plugin_support

.PHONY: dist image vuln build test test-unit test-lab soak conformance lint lab screenshots bench

build:
	go build -tags $(TAGS) -o bin/signalbox .

test: test-unit test-lab

test-unit:
	go test ./...

# Installing comes first and apart: a cold build outlasts go test's timeout, and
# go test would hide the notice that the lab cannot run here. Its cache cannot see
# that these tests depend on the product's source. The main package takes both cores, so it runs alone.
test-lab:
	cd e2e && go run ./cmd/lab -install -all
	cd e2e && go test -count 1 -timeout 40m .
	cd e2e && go test -count 1 -p 2 -timeout 15m $$(go list ./... | grep -v '/e2e$$')

# Simulates healthy runs, and interrupts every plan of migrate and eject at every stage.
soak:
	go test ./model -v -run TestHealthyRuns -healthy-runs 10000
	go test ./actions/migrate -timeout 30m -run TestNoWrite -interleavings 2000
	cd e2e && go run ./cmd/lab -install -all
	cd e2e && SIGNALBOX_SOAK=1 go test -v -timeout 90m -run SurvivesAtEveryStage .

# Holds migrations and verbs to the real controllers, and routes to the real proxies, on generated cases.
conformance:
	cd e2e && go run ./cmd/lab -install -all
	cd e2e && SIGNALBOX_CONFORMANCE=1 go test -v -count 1 -p 1 -timeout 90m -run Conformance ./...

lint:
	go vet ./...
	cd e2e && go vet ./...
	$(GOLANGCI_LINT) run ./...
	cd e2e && $(GOLANGCI_LINT) run ./...

lab:
	cd e2e && go run ./cmd/lab

screenshots:
	cd e2e && go run ./cmd/screenshots ../screenshots

# BENCH takes flags, as in BENCH=-parts=dump,large.
bench:
	@cd e2e && go run ./cmd/bench $(BENCH)

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		export GOOS=$${platform%/*} GOARCH=$${platform#*/} CGO_ENABLED=0; \
		name=signalbox_$(VERSION)_$${GOOS}_$$GOARCH; \
		go build -tags $(TAGS) -trimpath -buildvcs=true -ldflags='-s -w' -o dist/stage/ .; \
		cp LICENSE README.md dist/stage; \
		if [ $$GOOS = windows ]; then (cd dist/stage && zip -q ../$$name.zip *); \
		else (cd dist/stage && tar -czf ../$$name.tar.gz *); fi; \
		rm -r dist/stage; \
	done
	cd dist && $(SHA256SUM) signalbox_* > checksums.txt

# One OCI image for both servers, in dist/image. It needs no container engine.
image:
	rm -rf dist/image dist/linux
	set -e; for arch in $(IMAGE_ARCHS); do \
		GOOS=linux GOARCH=$$arch CGO_ENABLED=0 go build -tags $(TAGS) -trimpath -buildvcs=true -ldflags='-s -w' -o dist/linux/$$arch .; \
	done
	cd e2e && go build -o ../bin/image ./cmd/image
	bin/image dist/image $(addprefix dist/linux/,$(IMAGE_ARCHS))
	rm -r dist/linux

# A check that could not run must not pass for a clean one.
vuln:
	@report=$$($(GOVULNCHECK) -db $(VULNDB) ./... 2>&1); status=$$?; echo "$$report"; \
	case "$$report" in *"fetching vulnerabilities"* | *"creating client"*) \
		echo "NOT CHECKED: the vulnerability database at $(VULNDB) cannot be reached." >&2;; \
	esac; exit $$status
