package change

import (
	"cmp"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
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
