package change

import (
	"cmp"
	"regexp"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Who returns the actor as short as a line of text can have it.
func (c *Change) Who() string { return ShortActor(c.Actor) }

// ShortActor returns an actor without the service and account of its ARN.
func ShortActor(actor string) string {
	return strings.TrimPrefix(resource.Short(actor), "assumed-role/")
}

// Through says by what way the change was made: "terraform 1.13.3 (provider 6.14.1) from 203.0.113.10".
func (c *Change) Through() string {
	if c.Action == Observed {
		return "no known call; a scan found it"
	}
	way := strings.TrimSpace(cmp.Or(c.Tool.Name, string(c.Channel)) + " " + c.Tool.Version)
	if c.Tool.ProviderVersion != "" {
		way += " (provider " + c.Tool.ProviderVersion + ")"
	}
	if c.Channel == CloudShell && c.Tool.Name != "" {
		way += " in CloudShell"
	}
	if c.SourceIP != "" && !strings.HasSuffix(c.SourceIP, ".amazonaws.com") {
		way += " from " + c.SourceIP
	}
	return way
}

// Result words the outcome.
func (c *Change) Result() string {
	switch {
	case c.Requested:
		return "requested (EKS accepted the update, which may still fail)"
	case c.Error != "":
		return string(c.Outcome) + " (" + c.Error + ")"
	}
	return string(c.Outcome)
}

// Ruling words the verdict: "manual", "pipeline infra (verified)".
func (v Verdict) Ruling() string {
	switch {
	case v.IsVerified():
		return "pipeline " + v.Pipeline + " (verified)"
	case v.Origin == Pipeline:
		return "pipeline " + v.Pipeline + " (unverified)"
	case v.Controller != "":
		return "service (controller " + v.Controller + ")"
	}
	return string(v.Origin)
}

// IsActor reports whether a name or a pattern stands for an actor, by its whole or its short name.
func IsActor(nameOrPattern, actor string) bool {
	return glob.MatchFold(nameOrPattern, actor) || glob.MatchFold(nameOrPattern, Handle(actor))
}

// sessionInActor finds the name of a role's session: "…:assumed-role/ROLE/SESSION" or "SERVICE (ROLE/SESSION)".
var sessionInActor = regexp.MustCompile(`^(arn:.*:assumed-role/[^/]+)/.*$|^(\S+ \([^/]+)/.*(\))$`)

// Workload returns the actor as all its sessions have it: a controller's name, or else a role without the session.
func (c *Change) Workload() string {
	return cmp.Or(c.Controller, sessionInActor.ReplaceAllString(c.Actor, "$1$2$3"))
}

// Brief returns as little of an actor as tells it from others, for a column.
func Brief(actor string) string {
	const most = 40
	name := strings.Replace(strings.Replace(ShortActor(actor), ".amazonaws.com", "", 1), "system:serviceaccount:", "sa:", 1)
	if len(name) > most {
		name = strings.Replace(ShortActor(sessionInActor.ReplaceAllString(actor, "$1$2$3")), ".amazonaws.com", "", 1)
	}
	if len(name) > most {
		name = text.Clip(name, most/2+3) + strings.ToValidUTF8(name[len(name)-most/2+1:], "")
	}
	return name
}
