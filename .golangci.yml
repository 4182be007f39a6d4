version: "2"

run:
  timeout: 15m

linters:
  enable:
    - bodyclose
    - copyloopvar
    - errchkjson
    - errname
    - errorlint
    - exhaustive
    - gocritic
    - gocyclo
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocyclo:
      min-complexity: 20
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # It takes a function that makes a fake response for a response that was received.
      - {linters: [bodyclose], path: ui/(cli|export)/.*_test\.go}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/signalbox-console/signalbox
