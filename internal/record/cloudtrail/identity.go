package cloudtrail

import (
	"cmp"
	"strings"
	"time"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// The identity types that matter to a verdict.
const (
	Root               = "Root"
	IAMUser            = "IAMUser"
	AssumedRole        = "AssumedRole"
	FederatedUser      = "FederatedUser"
	AWSAccount         = "AWSAccount"
	AWSService         = "AWSService"
	IdentityCenterUser = "IdentityCenterUser"
	SAMLUser           = "SAMLUser"
	WebIdentityUser    = "WebIdentityUser"
)

// Identity is who made a call. The ledger stores it.
type Identity struct {
	Type        string `json:"type,omitempty"`
	ARN         string `json:"arn,omitempty"`
	Account     string `json:"account,omitempty"`
	PrincipalID string `json:"principal_id,omitempty"`
	AccessKey   string `json:"access_key_id,omitempty"`
	// Issuer is the role, with its path, or the user that issued the session.
	Issuer  string    `json:"issuer,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Name is a user's name, or a token's subject.
	Name           string `json:"name,omitempty"`
	Provider       string `json:"provider,omitempty"`
	SourceIdentity string `json:"source_identity,omitempty"`
	InvokedBy      string `json:"invoked_by,omitempty"`
	// AssumedRoot marks a session of the root user that AssumeRoot began.
	AssumedRoot bool `json:"assumed_root,omitempty"`
	// Console is set by the record's flag, or by a console's user agent.
	Console bool `json:"console,omitempty"`
	// Doubtful marks an identity of which an export gave only a part, or text that can be read in two ways.
	Doubtful bool `json:"doubtful,omitempty"`
}

func parseIdentity(v laxjson.Value) Identity {
	var id Identity
	for key, v := range v.Members() {
		switch key {
		case "type":
			id.Type = field(v)
		case "arn":
			id.ARN = field(v)
		case "accountId":
			id.Account = text.Clip(accountID(v), maxField)
		case "principalId":
			id.PrincipalID = field(v)
		case "accessKeyId":
			id.AccessKey = field(v)
		case "userName":
			id.Name = field(v)
		case "identityProvider":
			id.Provider = field(v)
		case "invokedBy":
			id.InvokedBy = field(v)
		case "onBehalfOf":
			id.Name = cmp.Or(id.Name, field(v.Key("userId")))
		case "sessionContext":
			id.readSession(v)
		}
	}
	id.Account = cmp.Or(id.Account, resource.Account(id.ARN))
	return id
}

func (id *Identity) readSession(context laxjson.Value) {
	for key, v := range context.Members() {
		switch key {
		case "sessionIssuer":
			id.Issuer = field(v.Key("arn"))
		case "attributes":
			id.Started = v.Key("creationDate").Time()
		case "assumedRoot":
			id.AssumedRoot = v.True()
		case "sourceIdentity":
			id.SourceIdentity = field(v)
		case "sessionCredentialFromConsole":
			id.Console = v.True()
		}
	}
}

// maxField is more than AWS allows any name, and keeps a chain of identities small.
const maxField = 700

func field(v laxjson.Value) string { return text.Clip(v.String(), maxField) }

// RoleSession returns the role's name and the session's, if this is a role session.
func (id Identity) RoleSession() (role, session string, ok bool) {
	_, rest, ok := strings.Cut(id.ARN, ":assumed-role/")
	role, session, _ = strings.Cut(rest, "/")
	return role, session, ok
}

// IsAWS reports whether this is AWS acting as itself.
func (id Identity) IsAWS() bool {
	return id.Type == AWSService || id.Type == "" && id.InvokedBy != ""
}

// IsServiceLinked reports whether this is a session of a role that only AWS can assume.
func (id Identity) IsServiceLinked() bool {
	return strings.HasPrefix(resource.Short(id.Issuer), "role/aws-service-role/")
}

// IsIdentityCenter reports whether this is a person signed in through Identity Center.
func (id Identity) IsIdentityCenter() bool {
	role, _, _ := id.RoleSession()
	return id.Type == IdentityCenterUser || strings.HasPrefix(role, "AWSReservedSSO_")
}

// Principal returns the role that issued the session, or the user. Where the
// record does not name the issuer, the role's ARN lacks its path.
func (id Identity) Principal() string {
	if id.Issuer != "" {
		return id.Issuer
	}
	if role, _, ok := id.RoleSession(); ok {
		prefix, _, _ := strings.Cut(id.ARN, ":assumed-role/")
		return strings.Replace(prefix, ":sts:", ":iam:", 1) + ":role/" + role
	}
	return id.ARN
}

// CallerOf reads no more of a record than who made the call.
func CallerOf(json string) Identity { return parseIdentity(laxjson.Parse(json).Key("userIdentity")) }
