package reach

import (
	"slices"
	"strings"
	"sync"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/policy"
)

// parsed is a policy, less the statements that bear on no path.
type parsed struct {
	policy.Policy
	unread bool
	// bearing is those statements as a value, and holdings is what they may allow.
	bearing  change.Value
	holdings []holding
	denies   bool
}

func (g *Graph) parse(v change.Value) *parsed {
	if g.policies[v] != nil {
		return g.policies[v]
	}
	statements, isPolicy := policy.Parse(string(v))
	p := &parsed{Policy: policy.Policy{}, unread: !isPolicy}
	for _, s := range statements {
		named := slices.DeleteFunc(slices.Clone(actions()), func(action string) bool { return !s.Names(action) })
		if len(named) == 0 && s.Principal == nil {
			continue
		}
		p.Policy, p.denies = append(p.Policy, s), p.denies || !s.Allows()
		for _, action := range named {
			if s.Allows() {
				p.holdings = append(p.holdings, holdingsOf(s, action)...)
			}
		}
	}
	if p.bearing = change.ValueOf(p.Policy); p.unread {
		p.bearing = "unread"
	}
	g.policies[v] = p
	return p
}

func holdingsOf(s policy.Statement, action string) []holding {
	isPattern := func(arn string) bool { return strings.ContainsAny(arn, "*?$") }
	if s.NotResource != nil || slices.ContainsFunc(s.Resource, isPattern) {
		return []holding{{action, ""}}
	}
	all := []holding{{action, someARN}}
	for _, arn := range s.Resource {
		all = append(all, holding{action, arn})
	}
	return all
}

// anyAction is one that only a policy which allows everything allows.
const anyAction = "anything:Else"

// actions are all that some edge asks about.
var actions = sync.OnceValue(func() []string {
	all := strings.Fields(anyAction + ` sts:AssumeRole sts:TagSession iam:UpdateAssumeRolePolicy iam:PassRole iam:CreateInstanceProfile iam:AddRoleToInstanceProfile
		iam:CreateAccessKey iam:DeleteAccessKey iam:CreateLoginProfile iam:UpdateLoginProfile iam:CreateRole iam:CreateUser iam:CreateGroup iam:CreatePolicy
		iam:AddUserToGroup iam:RemoveUserFromGroup iam:CreatePolicyVersion iam:SetDefaultPolicyVersion
		eks:CreateAccessEntry eks:UpdateAccessEntry eks:AssociateAccessPolicy eks:UpdateClusterConfig
		eks:AssociateIdentityProviderConfig eks:CreatePodIdentityAssociation`)
	for _, noun := range []string{"User", "Role", "Group"} {
		for _, call := range []string{"Put*Policy", "Attach*Policy", "Delete*Policy", "Detach*Policy", "Put*PermissionsBoundary", "Delete*PermissionsBoundary"} {
			all = append(all, "iam:"+strings.Replace(call, "*", noun, 1))
		}
	}
	for _, r := range slices.Concat(launchers, takeovers) {
		all = append(all, slices.Concat(r.needs...)...)
	}
	all = append(all, directoryActions...)
	slices.Sort(all)
	return slices.Compact(all)
})

const everything change.Value = `[{"Effect":"Allow","Action":["*"],"Resource":["*"]}]`

// knownByName stands in for the text of a few of AWS's policies, where no scan has read it.
func knownByName(name string) change.Value {
	switch {
	case name == "AdministratorAccess":
		return everything
	case name == "IAMFullAccess":
		return `[{"Effect":"Allow","Action":["iam:*"],"Resource":["*"]}]`
	case name == "PowerUserAccess":
		return `[{"Effect":"Allow","NotAction":["iam:*","organizations:*","account:*"],"Resource":["*"]}]`
	case glob.Any([]string{"*ReadOnlyAccess", "ViewOnlyAccess", "SecurityAudit", "AmazonEC2ContainerRegistryReadOnly", "AWSLambdaBasicExecutionRole"}, name):
		return "[]"
	}
	return ""
}

// document is one of a principal's policies.
type document struct {
	*parsed
	name  string
	grant Grant
	// managed is the record of one of the account's own managed policies.
	managed *Resource
	// arn is a managed policy's, and group that of the group through which the principal has it.
	arn, group string
}

func (g *Graph) document(name string, text change.Value, grant Grant) document {
	return document{parsed: g.parse(text), name: name, grant: grant}
}

func (d document) asPolicy() policy.Document {
	return policy.Document{Name: d.name, Policy: d.Policy, Unread: d.unread}
}

// managedPolicy returns a document that is unread if its text is unknown.
func (g *Graph) managedPolicy(arn string, attached Grant) document {
	text, r := knownByName(policy.AWSName(arn)), g.resources[resource.Key(arn)]
	if r.isThere() && !g.parse(r.Fields["document"]).unread {
		text, attached = r.Fields["document"], latest(attached, r.grant("document"))
	}
	d := g.document("policy "+resource.Name(arn), text, attached)
	if d.arn = arn; r.isThere() && policy.AWSName(arn) == "" {
		d.managed = r
	}
	return d
}

// policiesOf returns those that a user, a group or a role has itself.
func (g *Graph) policiesOf(r *Resource) (all []document) {
	for _, arn := range r.members("attachedPolicies") {
		all = append(all, g.managedPolicy(arn, r.grant("attachedPolicies."+arn)))
	}
	for _, name := range r.members("inlinePolicies") {
		field := "inlinePolicies." + name
		all = append(all, g.document("inline policy "+name, r.Fields[field], r.grant(field)))
	}
	return all
}

// policiesThrough returns those that a group gives a member.
func (g *Graph) policiesThrough(group *Resource, joined Grant) []document {
	all := g.policiesOf(group)
	for i, d := range all {
		all[i].name, all[i].group, all[i].grant = d.name+" of "+resource.Short(group.Resource), group.arn(), latest(d.grant, joined)
	}
	return all
}
