// Package catalog lists the kinds of resource, and finds the rule by which a record is read.
// Each family of kinds has a package below it, and package kind has what they are made of.
package catalog

import (
	"slices"
	"strings"

	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog/own"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/origin"
)

// Source is what to watch of one service.
type Source struct {
	Service string
	// Names lists the calls, or patterns of them. It is nil where every write is a change.
	Names []string
	// Global marks a service whose events arrive only in the partition's home region.
	Global bool
}

// Watched lists the calls that may be changes under a config. [Parts] and [SecretCalls] list the rest.
func Watched(cfg *config.Config) []Source {
	sources := registered.watched(cfg.Unwatched)
	for _, w := range cfg.Watch {
		service, calls := w.Split()
		sources = WithCalls(sources, service, calls)
	}
	return sources
}

// WithOthers adds to the watched calls those that say who set CloudFormation to work,
// and those that matter on a few resources only. The parser picks those out,
// since a filter could not: a denied call names its resource only in its error.
func WithOthers(watched []Source, cfg *config.Config) []Source {
	sources := WithCalls(watched, "cloudformation", origin.StackCalls...)
	for _, part := range own.Parts {
		sources = WithCalls(sources, part.Service, part.Calls...)
	}
	if len(cfg.TrustMaterial) > 0 {
		sources = WithCalls(sources, "secretsmanager", SecretCalls()...)
	}
	return sources
}

// WithCalls returns sources that also have some calls to a service.
func WithCalls(sources []Source, service string, calls ...string) []Source {
	sources = slices.Clone(sources)
	i := slices.IndexFunc(sources, func(s Source) bool { return s.Service == service })
	if i < 0 {
		i, sources = len(sources), append(sources, Source{Service: service, Names: []string{}})
	}
	switch names := slices.Concat(sources[i].Names, calls); {
	case sources[i].Names == nil:
	case slices.Contains(calls, "*"):
		sources[i].Names = nil
	default:
		slices.Sort(names)
		sources[i].Names = slices.Compact(names)
	}
	return sources
}

// SecretCalls lists the calls to Secrets Manager that are changes on a declared secret.
func SecretCalls() []string { return registered.service("secretsmanager").names() }

// Watches reports whether a call can be a change. readOnly is the record's field of that name.
func Watches(serviceName, name string, readOnly laxjson.Value) bool {
	s := registered.service(serviceName)
	switch {
	case s == nil || name == "":
		return false
	case s.rules[cloudtrail.CallName(serviceName, name)] != nil:
		return true
	}
	return unlisted[s.name] != nil && !readOnly.True() && !isRead(name, readOnly)
}

// isRead goes by the name, since old records have no readOnly and some reports log as writes.
func isRead(name string, readOnly laxjson.Value) bool {
	reads := []string{"Generate", "Get", "List", "Describe", "Simulate", "AccessKubernetesApi"}
	if readOnly.False() {
		reads = reads[:1]
	}
	return slices.ContainsFunc(reads, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Read returns what a record says by itself, or nil if it is outside the scope.
// The record must be one that [Wants] accepts.
func Read(r *cloudtrail.Record, scope kind.Scope) *kind.Reading {
	rule, readAs := ruleFor(r, scope)
	if rule == nil {
		return nil
	}
	reading := rule.Read(r)
	reading.ReadAs = readAs
	return reading
}
