// Package athena writes the query with which Athena reduces a trail to the records that offtrail needs.
package athena

import (
	_ "embed"
	"regexp"
	"strings"
	"text/template"
	"time"

	"offtrail/internal/model/config"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/origin"
	"offtrail/internal/source"
)

// Options says what the query reads, and where it writes.
type Options struct {
	// To is a folder in S3.
	To string
	// Since and Until pick whole days, if they are set.
	Since, Until time.Time
}

//go:embed unload.sql
var unloadSQL string

var unload = template.Must(template.New("").Funcs(template.FuncMap{"quoted": quoted}).Parse(unloadSQL))

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// service is the calls that are taken of one.
type service struct {
	Name string
	// Calls matches their names. EveryWrite adds all that are not marked as reads.
	Calls      string
	EveryWrite bool
}

// Query returns the statement for a config.
func Query(cfg *config.Config, o Options) (string, error) {
	const day = "2006/01/02"
	data := struct {
		To, FirstDay, LastDay string
		Services              []service
	}{o.To, "0000/00/00", "9999/99/99", servicesOf(cfg)}
	if !o.Since.IsZero() {
		data.FirstDay = o.Since.Add(-source.LongestSession).UTC().Format(day)
	}
	if !o.Until.IsZero() {
		data.LastDay = o.Until.Add(time.Hour).UTC().Format(day) // A record may be filed under the next day.
	}
	var query strings.Builder
	err := unload.Execute(&query, data)
	return query.String(), err
}

func servicesOf(cfg *config.Config) (services []service) {
	known := map[string][]string{}
	for _, entry := range catalog.List() {
		name, call, _ := strings.Cut(entry.Action, ":")
		if !glob.IsPattern(call) {
			known[name] = append(known[name], call)
		}
	}
	for _, s := range catalog.WithCalls(catalog.WithOthers(catalog.Watched(cfg), cfg), "sts", origin.SessionCalls...) {
		names := s.Names
		if names == nil { // AWS marks a few of its writes as reads.
			names = known[s.Service]
		}
		alternatives := strings.ReplaceAll(strings.Join(quoteEach(names), "|"), `\*`, ".*")
		// Lambda adds a version to its calls' names.
		services = append(services, service{s.Service, "(?i)^(" + alternatives + ")" + text.When(s.Service != "lambda", "$"), s.Names == nil})
	}
	return services
}

func quoteEach(names []string) (patterns []string) {
	for _, name := range names {
		patterns = append(patterns, regexp.QuoteMeta(name))
	}
	return patterns
}
