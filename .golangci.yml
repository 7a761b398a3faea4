version: "2"

run:
  timeout: 30m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - gosec
    - intrange
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        cdk-stays-in-infra:
          files: ["$all", "!**/infra/**"]
          deny:
            - pkg: github.com/aws/aws-cdk-go
              desc: neither the CLI nor a function may link the CDK
        # Imports point down the list of folders in docs/architecture.md.
        cli:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - pkg: offtrail/internal/testkit
        report:
          files: ["**/internal/report/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/testkit
        lambda:
          files: ["**/internal/lambda/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/testkit
        health:
          files: ["**/internal/health/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/testkit
        iac:
          files: ["**/internal/iac/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/health
            - pkg: offtrail/internal/testkit
        load:
          files: ["**/internal/load/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/health
            - pkg: offtrail/internal/iac
            - pkg: offtrail/internal/testkit
        source:
          files: ["**/internal/source/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/health
            - pkg: offtrail/internal/iac
            - pkg: offtrail/internal/load
            - pkg: offtrail/internal/testkit
            - pkg: offtrail/internal/engine
            - pkg: offtrail/internal/alert
            - pkg: offtrail/internal/ledger
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/health
            - pkg: offtrail/internal/iac
            - pkg: offtrail/internal/load
            - pkg: offtrail/internal/source
            - pkg: offtrail/internal/testkit
            - {pkg: github.com/aws/aws-sdk-go-v2/service, desc: the engine does no I/O of its own}
        alert:
          files: ["**/internal/alert/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/health
            - pkg: offtrail/internal/iac
            - pkg: offtrail/internal/load
            - pkg: offtrail/internal/source
            - pkg: offtrail/internal/engine
            - pkg: offtrail/internal/testkit
        ledger:
          files: ["**/internal/ledger/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/health
            - pkg: offtrail/internal/iac
            - pkg: offtrail/internal/load
            - pkg: offtrail/internal/source
            - pkg: offtrail/internal/engine
            - pkg: offtrail/internal/alert
            - pkg: offtrail/internal/testkit
        rules:
          files: ["**/internal/rules/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/health
            - pkg: offtrail/internal/iac
            - pkg: offtrail/internal/load
            - pkg: offtrail/internal/source
            - pkg: offtrail/internal/engine
            - pkg: offtrail/internal/alert
            - pkg: offtrail/internal/ledger
            - pkg: offtrail/internal/testkit
            - {pkg: github.com/aws/aws-sdk-go-v2/service, desc: the engine does no I/O of its own}
        record:
          files: ["**/internal/record/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/health
            - pkg: offtrail/internal/iac
            - pkg: offtrail/internal/load
            - pkg: offtrail/internal/source
            - pkg: offtrail/internal/engine
            - pkg: offtrail/internal/alert
            - pkg: offtrail/internal/ledger
            - pkg: offtrail/internal/rules
            - pkg: offtrail/internal/testkit
            - {pkg: github.com/aws/aws-sdk-go-v2/service, desc: the engine does no I/O of its own}
        model:
          files: ["**/internal/model/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/report
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/health
            - pkg: offtrail/internal/iac
            - pkg: offtrail/internal/load
            - pkg: offtrail/internal/source
            - pkg: offtrail/internal/engine
            - pkg: offtrail/internal/alert
            - pkg: offtrail/internal/ledger
            - pkg: offtrail/internal/rules
            - pkg: offtrail/internal/record
            - pkg: offtrail/internal/testkit
            - {pkg: github.com/aws/aws-sdk-go-v2/service, desc: the engine does no I/O of its own}
        rules-survey:
          files: ["**/internal/rules/survey/**", "!$test"]
          deny:
            - pkg: offtrail/internal/rules/reach
        rules-drift:
          files: ["**/internal/rules/drift/**", "!$test"]
          deny:
            - pkg: offtrail/internal/rules/reach
            - pkg: offtrail/internal/rules/survey
        rules-catalog:
          files: ["**/internal/rules/catalog/**", "!$test"]
          deny:
            - pkg: offtrail/internal/rules/reach
            - pkg: offtrail/internal/rules/survey
            - pkg: offtrail/internal/rules/drift
        rules-kind:
          files: ["**/internal/rules/kind/**", "!$test"]
          deny:
            - pkg: offtrail/internal/rules/reach
            - pkg: offtrail/internal/rules/survey
            - pkg: offtrail/internal/rules/drift
            - pkg: offtrail/internal/rules/catalog
        rules-below-kind:
          files: ["**/internal/rules/origin/**", "**/internal/rules/rbac/**", "**/internal/rules/policy/**", "!$test"]
          deny:
            - pkg: offtrail/internal/rules/reach
            - pkg: offtrail/internal/rules/survey
            - pkg: offtrail/internal/rules/drift
            - pkg: offtrail/internal/rules/catalog
            - pkg: offtrail/internal/rules/kind
        infra:
          files: ["**/infra/**", "!$test"]
          deny:
            - pkg: offtrail/internal/cli
            - pkg: offtrail/internal/lambda
            - pkg: offtrail/internal/health
            - pkg: offtrail/internal/iac
            - pkg: offtrail/internal/source
            - pkg: offtrail/internal/engine
            - pkg: offtrail/internal/alert
            - pkg: offtrail/internal/load
            - pkg: offtrail/internal/report
        functions:
          files: ["**/functions/**", "**/internal/lambda/**", "!$test"]
          deny:
            - {pkg: offtrail/internal/ledger/sqlite, desc: no function may link SQLite}
            - {pkg: offtrail/internal/source/parquet, desc: no function may link Parquet}
    gosec:
      excludes:
        - G204 # running a program with arguments from variables, never through a shell
        - G304 # opening a file that the user names
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (_test\.go$|^e2e/|^internal/testkit/testenv/)
        linters: [gosec]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [offtrail]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
