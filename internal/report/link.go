package report

import (
	"net/url"
	"regexp"

	"offtrail/internal/model/change"
)

// listLink addresses the page's list under one filter, which page/script/filters.js names.
func listLink(filter, value string) string {
	return "#" + url.Values{filter: {value}}.Encode()
}

// changeLink addresses one change, open.
func changeLink(id string) string {
	return "#" + url.Values{"id": {id}, "open": {id}}.Encode()
}

// httpsURL has no user's name to disguise its host, and nothing that ends a link in Markdown.
var httpsURL = regexp.MustCompile(`^https://[\w.-]+(:\d+)?([/?#][\w.~:/?#@!$&'()*+,;=%\[\]-]*)?$`)

// runLink returns the page of the change's run, or "" if it has none that is safe to link.
func runLink(c *change.Change) string {
	if !httpsURL.MatchString(c.Run.URL) {
		return ""
	}
	return c.Run.URL
}
