// Package change defines what offtrail concludes from one record. The JSON
// names here are a public contract: add to them, never rename or remove.
package change

import (
	"net/netip"
	"strings"
	"time"

	"offtrail/internal/model/resource"
)

// Change is one write to something that offtrail watches.
type Change struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Order places the change among those of the same time.
	Order   Order  `json:"order,omitempty"`
	Account string `json:"account,omitempty"`
	// AccountName is what its organization calls it. It is found when the change is read, and never stored.
	AccountName string `json:"account_name,omitempty"`

	// Group is the config's group that the account is in.
	Group    string `json:"account_group,omitempty"`
	Region   string `json:"region,omitempty"`
	Action   Action `json:"action"`
	Resource string `json:"resource,omitempty"`
	Cluster  string `json:"cluster,omitempty"`
	// OtherResources and OtherAccounts are those that it concerns too: the group that a user joins, the account that a grant is into.
	OtherResources []string `json:"other_resources,omitempty"`
	OtherAccounts  []string `json:"other_accounts,omitempty"`
	// RenamedTo is the key that it gave its resource.
	RenamedTo string  `json:"renamed_to,omitempty"`
	Outcome   Outcome `json:"outcome"`
	Error     string  `json:"error,omitempty"`
	// Requested marks a call that only started an update, which may still fail.
	Requested bool `json:"requested,omitempty"`

	Verdict
	Principal string  `json:"principal,omitempty"`
	Session   Session `json:"session,omitzero"`
	// KeysBehind are the access keys by which the session was reached, nearest first.
	KeysBehind []string `json:"access_keys_behind,omitempty"`
	// RolesBehind are the keys of the roles by which it was reached.
	RolesBehind []string `json:"roles_behind,omitempty"`
	SourceIP    string   `json:"source_ip,omitempty"`
	Channel     Channel  `json:"channel"`
	Tool        Tool     `json:"tool,omitzero"`
	// Run is the pipeline's run, as its caller claims.
	Run Run `json:"run,omitzero"`

	Summary string  `json:"summary"`
	Diff    []Delta `json:"diff,omitempty"`
	// Unmapped names what a manual update also set, or may have, that its diff does not show.
	Unmapped   []string   `json:"unmapped,omitempty"`
	Severity   Severity   `json:"severity"`
	Techniques Techniques `json:"techniques,omitempty"`
	Alert      bool       `json:"alert"`
	// Partial marks a change known only from an export that did not hold all of its record. The full record replaces it.
	Partial bool `json:"partial,omitempty"`
	// Gap marks a change whose audit entry was truncated.
	Gap bool `json:"gap,omitempty"`
	// Silent marks a scan's sight of a resource that found nothing, or nothing that a record does not now explain. It is listed nowhere.
	Silent bool `json:"silent,omitempty"`
	// Muted marks a change of nothing but muted fields.
	Muted bool `json:"muted,omitempty"`
	// Deploy names the operation on offtrail's own stack that the change was part of.
	Deploy string `json:"deploy,omitempty"`
	// Exception is the one that was in force for the resource.
	Exception *Exception `json:"exception,omitempty"`
	// Review is set once the change is acknowledged, or its drift resolved.
	Review *Review `json:"review,omitempty"`
	// Overwrites lists the manual changes that a pipeline's change undid.
	Overwrites []Overwrite `json:"overwrites,omitempty"`
	// Unapproved lists the versions of a pipeline's tool that the config does not approve.
	Unapproved []string `json:"unapproved,omitempty"`

	// Team is whose the resource was. It is found when the change is read, and never stored.
	Team string `json:"team,omitempty"`
	// Reached says how a search that follows leads came to the change. It is never stored.
	Reached string `json:"reached,omitempty"`
}

// Run is one run of a pipeline.
type Run struct {
	ID  string `json:"id,omitempty"`
	URL string `json:"url,omitempty"`
}

// Overwrite names a manual change to a field.
type Overwrite struct {
	Field  string `json:"field"`
	Change string `json:"change"`
	Actor  string `json:"actor"`
}

// Verdict says whose change it was, and why.
type Verdict struct {
	Origin   Origin `json:"origin"`
	Pipeline string `json:"pipeline,omitempty"`
	// Verified is set on pipeline changes only.
	Verified *bool    `json:"verified,omitempty"`
	Reasons  []string `json:"reasons,omitempty"`
	Actor    string   `json:"actor,omitempty"`
	// Controller names the configured controller behind a service change.
	Controller string `json:"controller,omitempty"`
}

// IsVerified reports whether the verdict was traced to an entry of assumed_by.
func (v Verdict) IsVerified() bool { return v.Verified != nil && *v.Verified }

// Session identifies the sign-in, role session or access key behind a call.
type Session struct {
	Name      string    `json:"name"`
	Started   time.Time `json:"started,omitzero"`
	AccessKey string    `json:"access_key_id,omitempty"`
}

// Tool is the program that made a call, by its own account.
type Tool struct {
	Name            string `json:"name"`
	Version         string `json:"version,omitempty"`
	ProviderVersion string `json:"provider_version,omitempty"`
}

// Origin is the heart of a verdict.
type Origin string

// The origins.
const (
	Manual   Origin = "manual"
	Pipeline Origin = "pipeline"
	Service  Origin = "service"
)

// Origins lists every origin.
var Origins = []Origin{Manual, Pipeline, Service}

// Outcome says whether a call took effect.
type Outcome string

// The outcomes. Succeeded means accepted: an EKS update may still fail afterwards.
const (
	Succeeded Outcome = "succeeded"
	Denied    Outcome = "denied"
	Failed    Outcome = "failed"
)

// Outcomes lists every outcome.
var Outcomes = []Outcome{Succeeded, Denied, Failed}

// Channel is the way by which a call was made.
type Channel string

// The channels.
const (
	Console        Channel = "console"
	CloudShell     Channel = "cloudshell"
	CLI            Channel = "cli"
	Terraform      Channel = "terraform"
	CloudFormation Channel = "cloudformation"
	Pulumi         Channel = "pulumi"
	Eksctl         Channel = "eksctl"
	Kubectl        Channel = "kubectl"
	Helm           Channel = "helm"
	SDK            Channel = "sdk"
	Unknown        Channel = "unknown"
)

// Handle returns the short name by which people know an actor: "dana" for
// dana@example.com, "sam" for arn:aws:iam::111122223333:user/sam.
func Handle(actor string) string {
	actor, _, _ = strings.Cut(actor, " (")
	if strings.HasPrefix(actor, "arn:") {
		actor = actor[strings.LastIndexAny(actor, ":/")+1:]
	}
	if name, _, isMail := strings.Cut(actor, "@"); isMail && name != "" && !strings.Contains(name, ":") {
		actor = name
	}
	return strings.ToLower(actor)
}

// AccessKeys returns every key in the change's chain, its own first.
func (c *Change) AccessKeys() []string {
	if c.Session.AccessKey == "" {
		return c.KeysBehind
	}
	return append([]string{c.Session.AccessKey}, c.KeysBehind...)
}

// IsLongTermKey reports whether an access key lasts until someone disables it.
func IsLongTermKey(key string) bool { return strings.HasPrefix(key, "AKIA") }

// Address returns the caller's. It is not valid where the record names a service instead.
func (c *Change) Address() netip.Addr {
	address, _ := netip.ParseAddr(c.SourceIP)
	return address.Unmap().WithZone("")
}

// SameSession reports whether two changes came from one session. A name and a
// second do not show that, since callers choose the name and may share the second.
func (c *Change) SameSession(other *Change) bool {
	a, b := c.Session, other.Session
	switch {
	case a.Name != b.Name:
		return false
	case a.AccessKey != "" && a.AccessKey == b.AccessKey:
		return true
	}
	return a.Started.Equal(b.Started) && c.Actor == other.Actor && (c.changesKeys() || other.changesKeys()) && (!a.Started.IsZero() || a.AccessKey == b.AccessKey)
}

// changesKeys reports whether the call's key may not be its session's, as with the console and a service that acts for its caller.
func (c *Change) changesKeys() bool {
	byService := c.SourceIP != "" && !c.Address().IsValid()
	return c.Session.AccessKey == "" || c.Channel == Console || c.Channel == CloudShell || byService
}

// Roles returns the key of every role in the change's chain, its own first.
func (c *Change) Roles() []string {
	if own := resource.PrincipalKey(c.Session.Name); strings.Contains(own, ":role/") {
		return append([]string{own}, c.RolesBehind...)
	}
	return c.RolesBehind
}
