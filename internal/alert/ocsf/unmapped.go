package ocsf

import "offtrail/internal/model/change"

// conclusions has the fields of a change for which the schema has no place, under their usual names.
type conclusions struct {
	change.Verdict
	Action         change.Action      `json:"action"`
	Outcome        change.Outcome     `json:"outcome"`
	Requested      bool               `json:"requested,omitempty"`
	AccountName    string             `json:"account_name,omitempty"`
	Group          string             `json:"account_group,omitempty"`
	Cluster        string             `json:"cluster,omitempty"`
	Channel        change.Channel     `json:"channel"`
	Tool           change.Tool        `json:"tool,omitzero"`
	Run            change.Run         `json:"run,omitzero"`
	Diff           []delta            `json:"diff,omitempty"`
	Partial        bool               `json:"partial,omitempty"`
	Gap            bool               `json:"gap,omitempty"`
	Muted          bool               `json:"muted,omitempty"`
	Deploy         string             `json:"deploy,omitempty"`
	Exception      *change.Exception  `json:"exception,omitempty"`
	Review         *change.Review     `json:"review,omitempty"`
	Overwrites     []change.Overwrite `json:"overwrites,omitempty"`
	Unapproved     []string           `json:"unapproved,omitempty"`
	Reached        string             `json:"reached,omitempty"`
	Unmapped       []string           `json:"also_set,omitempty"`
	Team           string             `json:"team,omitempty"`
	RolesBehind    []string           `json:"roles_behind,omitempty"`
	OtherResources []string           `json:"other_resources,omitempty"`
	OtherAccounts  []string           `json:"other_accounts,omitempty"`
	RenamedTo      string             `json:"renamed_to,omitempty"`
}

// delta has its values as JSON text. An index gives each field one type, and refuses an event that has another.
type delta struct {
	Field  string `json:"field"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

func conclusionsOf(c *change.Change) *conclusions {
	var diff []delta
	for _, d := range c.Diff {
		diff = append(diff, delta{Field: d.Field, Before: string(d.Before), After: string(d.After)})
	}
	return &conclusions{
		Verdict: c.Verdict, Action: c.Action, Outcome: c.Outcome, Requested: c.Requested,
		Group: c.Group, Cluster: c.Cluster, Channel: c.Channel, Tool: c.Tool, Run: c.Run, Diff: diff,
		Partial: c.Partial, Gap: c.Gap, Muted: c.Muted, Deploy: c.Deploy,
		Exception: c.Exception, Review: c.Review, Overwrites: c.Overwrites, Unapproved: c.Unapproved, Reached: c.Reached,
		AccountName: c.AccountName, OtherResources: c.OtherResources, OtherAccounts: c.OtherAccounts, RenamedTo: c.RenamedTo,
		Unmapped: c.Unmapped, Team: c.Team, RolesBehind: c.RolesBehind,
	}
}
