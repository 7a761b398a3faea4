package columns

import (
	"slices"
	"strings"

	"offtrail/internal/record"
)

// kind says how a member's value is read.
type kind int

const (
	plain    kind = iota
	instant       // a time
	account       // an account's id
	group         // a struct whose members are in the schema
	document      // a struct or list of any shape, which the judging needs
	extra         // the same, which it can do without
)

// member is a place in a record.
type member struct {
	path string
	kind kind
}

// schema describes a format's records as columns.
type schema struct {
	format record.Format
	// members are by the Key of their path, or of another name that they go by.
	members map[string]member
	// name is the member by which the format is recognised, with one of alongside.
	name      string
	alongside []string
	// identity and time are the members that say who and when.
	identity, time string
	// needed members make a record partial if no column has them.
	needed []string
	// usual members do too, unless the export leaves out what is empty, and the row is a whole record.
	usual []string
	// ofWhole are members that every record has, and that nobody would select all of.
	ofWhole []string
}

var schemas = []*schema{trail, audit}

var trail = &schema{
	format: record.CloudTrail, name: "eventName", alongside: []string{"eventSource", "eventTime", "eventID", "userIdentity", "awsRegion"},
	identity: "userIdentity", time: "eventTime",
	needed:  []string{"eventID", "awsRegion", "userIdentity", "requestParameters"},
	usual:   []string{"recipientAccountId", "responseElements", "errorCode", "userAgent", "sourceIPAddress"},
	ofWhole: []string{"eventVersion", "eventType", "userAgent", "sourceIPAddress"},
	members: describe(map[kind]string{
		plain: `eventVersion eventID eventSource eventName awsRegion sourceIPAddress userAgent errorCode errorMessage requestID
			readOnly eventType eventCategory managementEvent sharedEventID sessionCredentialFromConsole vpcEndpointId apiVersion` +
			below("userIdentity", `type principalId arn accessKeyId userName invokedBy identityProvider credentialId
				onBehalfOf.userId onBehalfOf.identityStoreArn`) +
			below("userIdentity.sessionContext", `sourceIdentity assumedRoot ec2RoleDelivery sessionCredentialFromConsole
				attributes.mfaAuthenticated webIdFederationData.federatedProvider`) +
			below("userIdentity.sessionContext.sessionIssuer", "type principalId arn userName"),
		instant:  "eventTime userIdentity.sessionContext.attributes.creationDate",
		account:  "recipientAccountId userIdentity.accountId userIdentity.sessionContext.sessionIssuer.accountId",
		group:    "error",
		document: "requestParameters responseElements",
		extra:    "resources additionalEventData serviceEventDetails",
	}, map[string]string{
		// The console's download, and what a query calls a column that it selects from a struct.
		"User name": "userIdentity.userName", "AWS access key": "userIdentity.accessKeyId", "accessKeyId": "userIdentity.accessKeyId",
		"arn": "userIdentity.arn", "principalId": "userIdentity.principalId", "invokedBy": "userIdentity.invokedBy",
		"Resource type": "resources.0.type", "Resource name": "resources.0.name",
		// What SIEMs rename.
		"error.kind": "errorCode", "awsEventId": "eventID", "eventTypeName": "eventType",
		"sessionCreationDate": "userIdentity.sessionContext.attributes.creationDate",
		"sessionIssuerArn":    "userIdentity.sessionContext.sessionIssuer.arn",
	}),
}

var audit = &schema{
	format: record.Audit, name: "verb", alongside: []string{"auditID", "objectRef", "requestURI"},
	identity: "user", time: "requestReceivedTimestamp",
	needed:  []string{"auditID", "user", "objectRef", "requestURI", "responseStatus"},
	usual:   []string{"requestObject", "responseObject", "userAgent", "sourceIPs"},
	ofWhole: []string{"level", "stage", "sourceIPs"},
	members: describe(map[kind]string{
		plain: "kind apiVersion level auditID stage verb requestURI userAgent user.username user.uid impersonatedUser.username responseStatus.code" +
			below("objectRef", "resource subresource namespace name apiGroup apiVersion"),
		instant:  "requestReceivedTimestamp stageTimestamp",
		document: "requestObject responseObject",
		extra:    "sourceIPs annotations user.groups" + below("user.extra", "arn canonicalArn accessKeyId sessionName"),
	}, nil),
}

func below(parent, names string) (paths string) {
	for name := range strings.FieldsSeq(names) {
		paths += " " + parent + "." + name
	}
	return paths
}

// describe indexes members, the groups that hold them, and their other names.
func describe(paths map[kind]string, aliases map[string]string) map[string]member {
	members := map[string]member{}
	for k, list := range paths {
		for path := range strings.FieldsSeq(list) {
			members[Key(path)] = member{path, k}
			for i, c := range path {
				if c == '.' {
					members[Key(path[:i])] = member{path[:i], group}
				}
			}
		}
	}
	for alias, path := range aliases {
		members[Key(alias)] = member{path, members[Key(path)].kind}
	}
	return members
}

// top is the record's own member that holds m.
func (m member) top() string {
	name, _, _ := strings.Cut(m.path, ".")
	return name
}

// find returns the member that a column is or lies within, and the rest of the column's path.
func (s *schema) find(name string) (m member, rest string, ok bool) {
	const longest = 200 // more than any member's name
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:min(end, longest)], '.') {
		if m, ok := s.members[Key(name[:end])]; ok {
			return m, strings.TrimPrefix(name[end:], "."), true
		}
	}
	return member{}, "", false
}

// recognise returns the schema that some columns follow, and what comes before each of
// their names, as "detail." does where a query has flattened an EventBridge event.
func recognise(row Row) (_ *schema, prefix string) {
	const maxTries = 16 // Each looks through the whole row.
	for _, s := range schemas {
		tries := 0
		for _, cell := range row {
			prefix = cell.Name[:strings.LastIndexByte(cell.Name, '.')+1]
			if Key(cell.Name[len(prefix):]) != Key(s.name) || IsCallers(prefix) {
				continue
			}
			if tries < maxTries && s.hasCompany(row, prefix) {
				return s, prefix
			}
			tries++
		}
	}
	return nil, ""
}

func (s *schema) hasCompany(row Row, prefix string) bool {
	for _, cell := range row {
		name, within := strings.CutPrefix(cell.Name, prefix)
		if m, _, ok := s.find(name); within && ok && slices.Contains(s.alongside, m.top()) {
			return true
		}
	}
	return false
}

// Foreign returns the cells of a row that are no part of the record in it: what its shipper added.
// It reports whether there is a record in it.
func (r Row) Foreign() (_ Row, isRecord bool) {
	s, prefix := recognise(r)
	return slices.DeleteFunc(slices.Clone(r), func(c Cell) bool {
		if name, within := strings.CutPrefix(c.Name, prefix); s != nil && within {
			if _, _, own := s.find(name); own {
				return true
			}
		}
		return IsCallers(c.Name)
	}), s != nil
}
