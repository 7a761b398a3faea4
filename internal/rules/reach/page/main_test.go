package main

import (
	"os"
	"testing"
)

func TestPageIsCurrent(t *testing.T) {
	if got, err := os.ReadFile(path); err != nil || string(got) != render() {
		t.Errorf("docs/edges.md is stale (read error: %v); run go generate ./internal/rules/...", err)
	}
}
