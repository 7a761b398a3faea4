// Package logfilter writes the patterns with which CloudWatch Logs picks the watched writes out of an audit log.
package logfilter

import (
	"fmt"
	"slices"
	"strings"

	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/catalog/kube"
)

// MaxLength is CloudWatch Logs' limit on a filter pattern's length.
const MaxLength = 1024

// Cut passes finished writes that were cut short. They are not JSON, so no
// JSON filter sees them. A whole entry ends in a brace, and of the verbs only
// writes start with c, d, p or u. Logs allows no quotes in a regular expression.
const Cut = `%^\{.kind...Event.,.*,.stage...ResponseComplete.,.*,.verb...[cdpu].*[^\}\s]$%`

// Writes returns the filter for finished writes to the watched kinds and the
// extra ones. If their names do not fit, it widens the filter to their beginnings.
func Writes(extra []string) (filter string, widened bool) {
	var plurals []string
	longest := 0
	for _, kind := range slices.Concat(catalog.WatchedKinds(), extra) {
		plural, _, _ := strings.Cut(kind, ".") // The function checks the group.
		plurals, longest = append(plurals, plural), max(longest, len(plural))
	}
	// This ends: one letter of each name always fits.
	for letters := longest; ; letters-- {
		filter = writesTo(anyName(plurals, letters))
		if len(filter) <= MaxLength {
			return filter, letters < longest
		}
	}
}

// anyName is a regular expression for the names, each cut to so many letters.
func anyName(names []string, letters int) string {
	terms := make([]string, len(names))
	for i, name := range names {
		terms[i] = "^" + name + "$"
		if len(name) > letters {
			terms[i] = "^" + name[:letters]
		}
	}
	slices.Sort(terms)
	return "%" + strings.Join(slices.Compact(terms), "|") + "%"
}

func writesTo(resources string) string {
	return fmt.Sprintf(`{ ($.stage = "ResponseComplete" || $.stage = "Panic") && $.verb = %s && (`+
		`($.objectRef.resource = %s && ($.objectRef.subresource NOT EXISTS || $.objectRef.subresource = "scale")) || $.objectRef.resource = "namespaces" || `+
		`($.objectRef.resource = "configmaps" && $.objectRef.namespace = "kube-system" && `+
		`($.objectRef.name = %q || $.verb = "deletecollection"))) }`,
		anyName(kubeaudit.Writes, MaxLength), resources, kube.AWSAuth)
}
