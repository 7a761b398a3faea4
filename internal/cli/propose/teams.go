package propose

import (
	"context"
	"slices"
	"strings"

	"offtrail/internal/engine/team"
	"offtrail/internal/engine/view"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
)

// ownerTags are the keys, besides team, by which people say whose a resource is. The first that is in use is taken.
var ownerTags = []string{"squad", "owning-team", "owner-team", "team-name", "teamname", "group", "owner"}

// taggedTeam is one that tags suggest.
type taggedTeam struct {
	name, tag string
	resources int
}

// teamsIn returns the teams that resources' tags and labels name.
func teamsIn(ctx context.Context, store ledger.Store) (teams []taggedTeam, _ error) {
	byTag := map[string]counts{}
	for r, err := range view.All(ctx, store) {
		if err != nil {
			return nil, err
		}
		for key, value := range team.TagsOf(r.State.Values()) {
			if (key == config.TeamTag || slices.Contains(ownerTags, key)) && value != "" && !strings.ContainsAny(value, "@*") {
				if byTag[key] == nil {
					byTag[key] = counts{}
				}
				byTag[key][value]++
			}
		}
	}
	tags := []string{config.TeamTag}
	if i := slices.IndexFunc(ownerTags, func(tag string) bool { return byTag[tag] != nil }); i >= 0 {
		tags = append(tags, ownerTags[i])
	}
	for _, tag := range tags {
		for _, name := range byTag[tag].top() {
			teams = append(teams, taggedTeam{name, tag, byTag[tag][name]})
		}
	}
	return teams, nil
}

func (p *Proposal) writeTeams(line func(string, ...any)) {
	if len(p.teams) > 0 {
		line("")
		line("teams: # add resources, namespaces or accounts for what has no tag")
	}
	for _, t := range p.teams {
		name := change.ValueOf(t.name) // A JSON value is a YAML value, and safely quoted.
		line("  - {name: %s, tags: {%s: %s}} # %s", string(name), t.tag, string(name), text.Count(t.resources, "resource"))
	}
}
