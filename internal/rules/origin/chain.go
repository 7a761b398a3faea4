// Package origin decides whose a change is: a pipeline's, a service's, or a
// person's. It fails closed, and docs/verdicts.md has its rules.
package origin

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

// Chain is a caller, then whoever assumed its role, and so on back.
type Chain []Link

// Link is one identity in a chain.
type Link struct {
	cloudtrail.Identity
	Assumed Assumption `json:"assumed,omitzero"`
	// TokenOf is the access key that asked for the link's own, if that is a user's temporary one.
	TokenOf string `json:"token_of,omitempty"`
}

// Actor returns the person or workload furthest back.
func (c Chain) Actor() string {
	last := c[len(c)-1]
	if last.IsAWS() && len(c) > 1 {
		// The service alone would not say which function or project it was.
		role, session, _ := c[len(c)-2].RoleSession()
		return last.name() + " (" + role + "/" + session + ")"
	}
	return last.name()
}

func (l Link) name() string {
	_, session, isRole := l.RoleSession()
	switch {
	case l.IsAWS():
		return cmp.Or(l.InvokedBy, "AWS")
	case isRole && l.IsIdentityCenter():
		return session // Identity Center chooses it, not the caller.
	case l.Type == cloudtrail.FederatedUser:
		return cmp.Or(l.Issuer, l.ARN)
	case l.Type == cloudtrail.AWSAccount:
		return "account " + l.Account + " (" + l.PrincipalID + ")"
	}
	return cmp.Or(l.ARN, l.Name, l.PrincipalID, "unknown")
}

// String describes the link for a reason or a listing.
func (l Link) String() string {
	role, session, isRole := l.RoleSession()
	switch {
	case l.IsIdentityCenter():
		return "Identity Center user " + l.name()
	case isRole:
		return "role " + role + " (session " + session + ")"
	case l.Type == cloudtrail.Root:
		return "the root user of " + l.Account
	case l.IsIAMUser() && l.Type == cloudtrail.AWSAccount:
		return "IAM user " + l.PrincipalID + " of account " + l.Account
	case l.IsIAMUser():
		return "IAM user " + cmp.Or(resource.Name(l.Principal()), l.Name)
	case l.Type == cloudtrail.SAMLUser:
		return "SAML user " + l.name()
	case l.Type == KubernetesUser:
		return "Kubernetes user " + l.name()
	case l.Type == cloudtrail.WebIdentityUser:
		return "OIDC subject " + l.name()
	}
	return l.name()
}

// IsIAMUser reports whether this is an IAM user, or a token that one was issued.
func (l Link) IsIAMUser() bool {
	ofAnotherAccount := l.Type == cloudtrail.AWSAccount && strings.HasPrefix(l.PrincipalID, "AIDA")
	return l.Type == cloudtrail.IAMUser || l.Type == cloudtrail.FederatedUser || ofAnotherAccount
}

// IsPerson reports whether no config could make this identity anything but a person.
func (l Link) IsPerson() bool {
	// Whoever assumed root is the next link. Another account's root has that account's id for its own.
	isRoot := l.Type == cloudtrail.Root && !l.AssumedRoot || l.Type == cloudtrail.AWSAccount && l.PrincipalID != "" && l.PrincipalID == l.Account
	return l.IsIdentityCenter() || l.Type == cloudtrail.SAMLUser || isRoot
}

// EKS is that service's name in invokedBy.
const EKS = "eks.amazonaws.com"

// MayBeClusterRole returns the role under which EKS made a call, if no record shows who assumed it.
func (c Chain) MayBeClusterRole() (role string, ok bool) {
	return c[0].Principal(), len(c) == 1 && c[0].InvokedBy == EKS && c[0].Traceable()
}

// is reports whether the link's principal matches a pattern.
func (l Link) is(pattern string) bool {
	if l.Type == KubernetesUser { // An access entry can give a user any name, even an ARN.
		return !strings.HasPrefix(pattern, "arn:") && glob.Match(pattern, l.Name)
	}
	if _, _, isRole := l.RoleSession(); isRole && l.Issuer == "" {
		return MatchesPathless(pattern, l.Principal())
	}
	return l.Principal() != "" && glob.MatchFold(pattern, l.Principal())
}

// MatchesPathless reports whether a pattern matches an IAM ARN whose path is
// unknown. It compares the pattern's last segment, unless that is a bare *,
// which would then match every name.
func MatchesPathless(pattern, arn string) bool {
	kind, path, ok := strings.Cut(pattern, "/")
	if name := resource.Name(path); ok && strings.Trim(name, "*") != "" {
		pattern = kind + "/" + name
	}
	return glob.MatchFold(pattern, arn)
}

// Links returns the caller, and everyone behind it or behind its stack operations.
func (l Lineage) Links() []Link {
	links := slices.Clone(l.Chain)
	for _, use := range l.Stacks {
		links = slices.Concat(links, use.Chain, use.Creator)
	}
	return links
}

// KeysBehind returns the access keys of all but the caller, nearest first.
func (l Lineage) KeysBehind() (keys []string) {
	for _, link := range l.Links() {
		for _, key := range []string{link.AccessKey, link.TokenOf} {
			if key != "" && key != l.Chain[0].AccessKey && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// RolesBehind returns the keys of the roles of all but the caller, nearest first.
func (l Lineage) RolesBehind() (roles []string) {
	for i, link := range l.Links() {
		if _, _, isRole := link.RoleSession(); isRole && i > 0 {
			roles = text.Including(roles, resource.Key(link.Principal()))
		}
	}
	return roles
}
