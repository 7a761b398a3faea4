.DEFAULT_GOAL := build
.PHONY: build demo test tools lint bench dist clean

# These are the settings of a release and of the functions. With them everywhere, each package is compiled once for all.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# Build the CLI into bin/offtrail.
build:
	go build -o bin/offtrail ./cmd/offtrail

# Run the sample story into a fresh SQLite ledger. Needs only Go.
demo: build
	@rm -f demo.db demo.db-shm demo.db-wal
	bin/offtrail scan --from events/account.json --at 2026-12-01T08:00:00Z --ledger demo.db
	bin/offtrail scan --from events/entries.json --at 2026-12-01T12:00:00Z --ledger demo.db
	bin/offtrail ingest events/story --config events/offtrail.yaml --ledger demo.db

# Run every test. Go's test cache cannot see the programs that tests build and start.
test: tools
	go run ./scripts/test -count=1 -timeout=30m ./...

# Install the emulators, a Kubernetes API server, Terraform, Trino, OCSF's validator, and the CLIs of AWS and the CDK into .tools.
tools:
	@scripts/tools.sh moto aws cdk rie kube terraform ocsf trino chromium

lint:
	@scripts/tools.sh lint
	go vet ./...
	.tools/lint/bin/golangci-lint run ./...

# Measure against the targets in docs/performance.md. TRAIL names a folder of gzipped CloudTrail files.
bench:
	@scripts/tools.sh duckdb s5cmd rie
	go test -v ./bench -run '^$$' -bench . -benchtime 1x -timeout 2h -args -trail '$(TRAIL)'

# Build the release archives into dist/.
dist:
	scripts/dist.sh dist

clean:
	rm -rf dist bin cdk.out demo.db demo.db-shm demo.db-wal
