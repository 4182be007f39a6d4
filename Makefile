GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build test test-unit test-lab soak lint lab screenshots bench

build:
	go build -o bin/signalbox .

test: test-unit test-lab

test-unit:
	go test ./...

# Installing comes first and apart: a cold build outlasts go test's patience, and
# go test would hide the notice that the lab cannot run here.
test-lab:
	cd e2e && go run ./cmd/lab -install -all
	cd e2e && go test -p 1 -timeout 30m ./...

# Kills every plan of migrate and eject at every stage. A plan is some twenty apps, so one runs at a time.
soak:
	cd e2e && go run ./cmd/lab -install -all
	cd e2e && SIGNALBOX_SOAK=1 go test -v -parallel 1 -timeout 60m -run Survives .

lint:
	go vet ./...
	cd e2e && go vet ./...
	$(GOLANGCI_LINT) run ./...
	cd e2e && $(GOLANGCI_LINT) run ./...

lab:
	cd e2e && go run ./cmd/lab

screenshots:
	cd e2e && go run ./cmd/screenshots ../screenshots

# BENCH takes flags, as in BENCH=-churn=20m.
bench:
	@cd e2e && go run ./cmd/bench $(BENCH)
