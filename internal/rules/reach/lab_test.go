package reach_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
	"offtrail/internal/rules/reach"
)

const (
	home    = "111122223333"
	iamARN  = "arn:aws:iam::" + home + ":"
	prod    = "arn:aws:eks:eu-west-1:" + home + ":cluster/prod"
	admin   = "attachedPolicies.arn:aws:iam::aws:policy/AdministratorAccess"
	issuer  = "oidc.eks.eu-west-1.amazonaws.com/id/1"
	eksARN  = "arn:aws:eks:eu-west-1:" + home + ":"
	rbacAPI = ".rbac.authorization.k8s.io/"
)

// lab is some resources. Each is a key, and its fields as names and values in turn.
type lab [][]string

func allow(actions, on string, more ...string) string {
	return statement("Allow", actions, on, more...)
}

func statement(effect, actions, on string, more ...string) string {
	if on != "*" && !strings.HasPrefix(on, "arn:") {
		on = iamARN + on
	}
	return fmt.Sprintf(`{"Effect":%q,"Action":%s,"Resource":%q%s}`, effect, string(change.ValueOf(strings.Fields(actions))), on, strings.Join(more, ""))
}

func when(operator, key, value string) string {
	return fmt.Sprintf(`,"Condition":{%q:{%q:%q}}`, operator, key, value)
}

func document(statements ...string) string {
	return string(policy.Value("[" + strings.Join(statements, ",") + "]"))
}

func trusts(as, who string, more ...string) string {
	return document(fmt.Sprintf(`{"Effect":"Allow","Action":["sts:AssumeRole*","sts:TagSession"],"Principal":{%q:%q}%s}`, as, who, strings.Join(more, "")))
}

// kim is the user whom each case is about.
func kim(statements ...string) []string {
	return []string{iamARN + "user/kim", "inlinePolicies.own", document(statements...)}
}

func adminRole(trust string, fields ...string) []string {
	return append([]string{iamARN + "role/admin", admin, "true", "trustPolicy", trust, "(profiles)", "[]"}, fields...)
}

func service(name string) string { return trusts("Service", name+".amazonaws.com") }

// reaches returns how each principal reaches a target: "escalates", with a ? if that is uncertain.
func (l lab) reaches(target string) map[string]string {
	g := reach.New(func(n reach.Node) bool { return n.Name == target })
	g.Listed(iamARN + "role/")
	for _, spec := range l {
		r := &reach.Resource{Place: drift.Place{Resource: spec[0], Account: home, Region: "eu-west-1"}, Fields: kind.Fields{"tags.*": change.Absent}}
		if resource.IsObject(spec[0]) {
			r.Cluster = "prod"
		}
		for pair := range slices.Chunk(spec[1:], 2) {
			r.Fields[pair[0]] = change.Value(pair[1])
		}
		g.Set(r)
	}
	found := map[string]string{}
	for _, a := range g.Update() {
		found[a.Principal.Name] = a.Path.Reach().String() + text.When(!a.Path.Certain(), "?")
	}
	return found
}

type labCase struct {
	name, want string
	lab
}

func check(t *testing.T, principal, target string, cases []labCase, common ...[]string) {
	t.Helper()
	for _, c := range cases {
		if got := slices.Concat(lab(common), c.lab).reaches(target)[principal]; got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestPathsToAnAccount(t *testing.T) {
	const own, root = iamARN + "policy/own", iamARN + "root"
	nobody := service("events")
	boss := []string{iamARN + "user/boss", admin, "true", "consoleAccess", "true"}
	bounded := func(user []string, boundary ...string) lab {
		return lab{append(user, "permissionsBoundary", `"`+own+`"`), {own, "document", document(boundary...)}}
	}
	control := func(statements ...string) []string {
		return []string{"arn:aws:organizations::999900001111:policy/p-1", "type", `"SERVICE_CONTROL_POLICY"`, "content", document(statements...), "targets." + home, "true"}
	}
	cases := []labCase{
		{"everything", "holds", lab{kim(allow("*", "*"))}},
		{"all but IAM", "", lab{kim(`{"Effect":"Allow","NotAction":"iam:*","Resource":"*"}`)}},
		{"all of IAM", "escalates", lab{kim(allow("iam:*", "*"))}},
		{"everything, if with MFA", "holds?", lab{kim(allow("*", "*", when("Bool", "aws:MultiFactorAuthPresent", "true")))}},
		{"everything, less IAM", "", lab{kim(allow("*", "*"), statement("Deny", "iam:*", "*"))}},
		{"a control policy denies IAM", "", lab{kim(allow("*", "*")), control(statement("Deny", "iam:*", "*"))}},
		{"a control policy denies regions", "holds", lab{kim(allow("*", "*")), control(statement("Deny", "*", "*", when("StringNotEquals", "aws:RequestedRegion", "eu-west-1")))}},
		{"named by a trust", "assumes", lab{kim(), adminRole(trusts("AWS", iamARN+"user/kim"))}},
		{"named, and denied", "", lab{kim(statement("Deny", "sts:*", "*")), adminRole(trusts("AWS", iamARN+"user/kim"))}},
		{"allowed, and not trusted", "", lab{kim(allow("sts:AssumeRole", "*")), adminRole(nobody)}},
		{"allowed on another spelling", "", lab{kim(allow("sts:AssumeRole", "role/admin")), adminRole(trusts("AWS", root), "(spelling)", `"Admin"`)}},
		{"allowed on its path", "assumes", lab{kim(allow("sts:AssumeRole", "role/ops/*")), adminRole(trusts("AWS", root), "path", `"/ops/"`)}},
		{"an external id", "assumes", lab{kim(), adminRole(trusts("AWS", iamARN+"user/kim", when("StringEquals", "sts:ExternalId", "x")))}},
		{"a tag that it lacks", "", lab{kim(), adminRole(trusts("AWS", "*", when("StringEquals", "aws:PrincipalTag/team", "ops")))}},
		{"rewrites a trust", "escalates", lab{kim(allow("iam:UpdateAssumeRolePolicy", "*")), adminRole(nobody)}},
		{"rewrites a reserved trust", "", lab{kim(allow("iam:UpdateAssumeRolePolicy", "*")), adminRole(nobody, "path", `"/aws-reserved/sso.amazonaws.com/"`)}},
		{"puts its own policy", "escalates", lab{kim(allow("iam:PutUserPolicy", "user/${aws:username}"))}},
		{"puts another's", "", lab{kim(allow("iam:PutUserPolicy", "user/sam")), {iamARN + "user/sam"}}},
		{"puts another's, and has their key", "escalates", lab{kim(allow("iam:PutUserPolicy iam:CreateAccessKey", "user/sam")), {iamARN + "user/sam"}}},
		{"attaches only a weak policy", "", lab{kim(allow("iam:AttachUserPolicy", "*", when("ArnEquals", "iam:PolicyARN", "arn:aws:iam::aws:policy/ReadOnlyAccess")))}},
		{"grants under a boundary", "", bounded(kim(allow("iam:PutUserPolicy", "*")), allow("iam:PutUserPolicy s3:*", "*"))},
		{"grants, and lifts the boundary", "escalates", bounded(kim(allow("iam:PutUserPolicy", "*")), allow("iam:PutUserPolicy iam:DeleteUserPermissionsBoundary", "*"))},
		{"grants its group", "escalates", lab{append(kim(allow("iam:AttachGroupPolicy", "*")), "groups.dev", "true"), {iamARN + "group/dev"}}},
		{"grants a group that it is not in", "", lab{kim(allow("iam:AttachGroupPolicy", "*")), {iamARN + "group/dev"}}},
		{"joins a group", "escalates", lab{kim(allow("iam:AddUserToGroup", "*")), {iamARN + "group/admins", admin, "true"}}},
		{"joins a group that assumes", "escalates", lab{
			kim(allow("iam:AddUserToGroup", "*")), {iamARN + "group/ops", "inlinePolicies.p", document(allow("sts:AssumeRole", "*"))}, adminRole(trusts("AWS", root)),
		}},
		{"rewrites its policy", "escalates", lab{{iamARN + "user/kim", "attachedPolicies." + own, "true"}, {own, "document", document(allow("iam:CreatePolicyVersion", "*"))}}},
		{"rewrites no policy of its own", "", lab{kim(allow("iam:CreatePolicyVersion", "*")), {own, "document", "[]"}}},
		{"switches to an old version", "escalates?", lab{
			{iamARN + "user/kim", "attachedPolicies." + own, "true"}, {own, "document", document(allow("iam:SetDefaultPolicyVersion", "*")), "versions.v1", document(allow("*", "*"))},
		}},
		{"makes a key", "escalates", lab{kim(allow("iam:CreateAccessKey", "*")), boss}},
		{"makes a third key", "", lab{kim(allow("iam:CreateAccessKey", "*")), append(boss, "accessKeys.a", `"Active"`, "accessKeys.b", `"Active"`)}},
		{"resets a password", "escalates", lab{kim(allow("iam:UpdateLoginProfile", "*")), boss}},
		{"makes a second password", "", lab{kim(allow("iam:CreateLoginProfile", "*")), boss}},
		{"makes a group and joins it", "escalates", lab{kim(allow("iam:CreateGroup iam:PutGroupPolicy iam:AddUserToGroup", "group/new-*"))}},
		{"makes a group that it cannot join", "", lab{kim(allow("iam:CreateGroup iam:PutGroupPolicy", "group/new-*"), allow("iam:AddUserToGroup", "group/old-*"))}},
		{"becomes a role that makes a user and a group", "escalates", lab{
			kim(), {iamARN + "role/hr", "trustPolicy", trusts("AWS", iamARN+"user/kim"), "inlinePolicies.p",
				document(allow("iam:CreateUser iam:CreateAccessKey", "user/new-*"), allow("iam:CreateGroup iam:AttachGroupPolicy iam:AddUserToGroup", "group/*"))},
		}},
		{"becomes a role that makes a user among the administrators", "escalates", lab{
			kim(), {iamARN + "group/admins", admin, "true"}, {iamARN + "role/hr", "trustPolicy", trusts("AWS", iamARN+"user/kim"), "inlinePolicies.p",
				document(allow("iam:CreateUser iam:CreateAccessKey", "user/new-*"), allow("iam:AddUserToGroup", "group/*"))},
		}},
		{"makes a role", "escalates", lab{kim(allow("iam:CreateRole iam:AttachRolePolicy", "role/app-*"))}},
		{"makes a role, and grants another", "", lab{kim(allow("iam:CreateRole", "role/app-*"), allow("iam:AttachRolePolicy", "role/web-*"))}},
		{"makes a role with a boundary", "", lab{kim(allow("iam:CreateRole iam:AttachRolePolicy", "*", when("StringEquals", "iam:PermissionsBoundary", own)))}},
		{"empowers a role that it assumes", "escalates", lab{kim(allow("iam:PutRolePolicy", "*")), {iamARN + "role/idle", "trustPolicy", trusts("AWS", iamARN+"user/kim")}}},
		{"assumes a role that empowers it", "escalates", lab{
			kim(), {iamARN + "role/desk", "trustPolicy", trusts("AWS", iamARN+"user/kim"), "inlinePolicies.p", document(allow("iam:AttachUserPolicy", "*"))},
		}},
		{"passes a role that has no profile", "", lab{kim(allow("iam:PassRole ec2:RunInstances", "*")), adminRole(service("ec2"))}},
		{"passes a role in a profile", "escalates", lab{kim(allow("iam:PassRole ec2:RunInstances", "*")), adminRole(service("ec2"), "(profiles)", `["p"]`)}},
		{"passes only to another service", "", lab{
			kim(allow("cloudformation:CreateStack", "*"), allow("iam:PassRole", "*", when("StringEquals", "iam:PassedToService", "ec2.amazonaws.com"))), adminRole(service("cloudformation")),
		}},
		{"makes a function that it cannot run", "", lab{kim(allow("iam:PassRole lambda:CreateFunction", "*")), adminRole(service("lambda"))}},
		{"edits a function", "escalates?", lab{kim(allow("lambda:UpdateFunctionCode", "*")), adminRole(service("lambda"))}},
		{"a policy whose text is unknown", "", lab{{iamARN + "user/kim", "attachedPolicies." + own, "true"}}},
		{"by way of another account", "assumes", lab{
			kim(allow("sts:AssumeRole", "arn:aws:iam::444455556666:role/hop")), adminRole(trusts("AWS", "arn:aws:iam::444455556666:role/hop")),
			{"arn:aws:iam::444455556666:role/hop", "trustPolicy", trusts("AWS", root), "inlinePolicies.p", document(allow("sts:AssumeRole", "*"))},
		}},
	}
	for name, actions := range map[string]string{
		"lambda": "lambda:CreateFunction lambda:AddPermission", "cloudformation": "cloudformation:CreateStack", "codebuild": "codebuild:CreateProject codebuild:StartBuild",
		"ecs-tasks": "ecs:RegisterTaskDefinition ecs:RunTask", "glue": "glue:UpdateJob glue:CreateTrigger", "sagemaker": "sagemaker:CreateTrainingJob",
		"datapipeline": "datapipeline:*", "tasks.apprunner": "apprunner:CreateService", "bedrock-agentcore": "bedrock-agentcore:*",
	} {
		cases = append(cases, labCase{"passes a role to " + name, "escalates", lab{kim(allow("iam:PassRole "+actions, "*")), adminRole(service(name))}},
			labCase{"passes " + name + " a role that does not trust it", "", lab{kim(allow("iam:PassRole "+actions, "*")), adminRole(nobody)}})
	}
	check(t, iamARN+"user/kim", root, cases)
}

func TestOutsidersAreNamed(t *testing.T) {
	const github = "token.actions.githubusercontent.com"
	for trust, want := range map[string]map[string]string{
		trusts("AWS", "*"): {"*": "assumes"},
		trusts("AWS", "*", when("StringEquals", "aws:PrincipalAccount", "999999999999")):                 {"arn:aws:iam::999999999999:root": "assumes"},
		trusts("AWS", "*", when("StringEquals", "aws:PrincipalOrgID", "o-1")):                            {"*": "assumes?"},
		trusts("AWS", "arn:aws:iam::999999999999:role/vendor"):                                           {"arn:aws:iam::999999999999:root": "assumes"},
		trusts("Federated", iamARN+"oidc-provider/"+github, when("StringLike", github+":sub", "repo:*")): {"repo:*": "assumes"},
		trusts("Federated", iamARN+"saml-provider/okta"):                                                 {iamARN + "saml-provider/okta": "assumes"},
		service("ec2"): {},
	} {
		want[iamARN+"role/admin"] = "holds"
		if got := (lab{adminRole(trust)}).reaches(iamARN + "root"); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", trust, got, want)
		}
	}
}

func cluster(mode string, fields ...string) []string {
	return append([]string{prod, "accessConfig.authenticationMode", `"` + mode + `"`, "(issuer)", `"` + issuer + `"`}, fields...)
}

func entry(fields ...string) []string {
	return append([]string{eksARN + "access-entry/prod/user/" + home + "/kim"}, fields...)
}

func accessPolicy(name, scope string) []string {
	return entry("accessPolicies.arn:aws:eks::aws:cluster-access-policy/AmazonEKS"+name+"Policy", scope)
}

// may gives the group dev some rules, each "VERBS GROUP:RESOURCES", in a namespace or, with -, everywhere.
func may(namespace string, rules ...string) lab {
	var written []string
	for _, rule := range rules {
		verbs, on, _ := strings.Cut(rule, " ")
		group, resources, _ := strings.Cut(on, ":")
		written = append(written, string(change.ValueOf(map[string][]string{"verbs": strings.Split(verbs, ","), "apiGroups": {group}, "resources": strings.Split(resources, ",")})))
	}
	return lab{
		{"k8s:prod/-/clusterroles" + rbacAPI + "dev", "rules", "[" + strings.Join(written, ",") + "]"},
		{"k8s:prod/" + namespace + "/" + text.When(namespace == "-", "cluster") + "rolebindings" + rbacAPI + "dev", "roleRef", `"ClusterRole/dev"`, "subjects", `["Group/dev"]`},
		entry("kubernetesGroups", `["dev"]`),
	}
}

func TestPathsToACluster(t *testing.T) {
	const rbac = "rbac.authorization.k8s.io:"
	masters := []string{"k8s:prod/kube-system/configmaps/aws-auth", "mapUsers", `[{"userarn":"` + iamARN + `user/kim","groups":["system:masters"]}]`}
	bound := []string{"k8s:prod/-/clusterrolebindings" + rbacAPI + "sre", "roleRef", `"ClusterRole/cluster-admin"`, "subjects", `["Group/sre","ServiceAccount/ci/deploy"]`}
	check(t, iamARN+"user/kim", prod, []labCase{
		{"aws-auth", "holds", lab{masters}},
		{"aws-auth, under an entry", "", lab{masters, entry()}},
		{"aws-auth, left over", "", lab{masters, cluster("API")}},
		{"the creator", "holds", lab{cluster("CONFIG_MAP", "(creator)", `"`+iamARN+`user/kim"`)}},
		{"an admin policy", "holds", lab{accessPolicy("ClusterAdmin", `"cluster"`)}},
		{"an edit policy over a pattern", "escalates", lab{accessPolicy("Edit", `["kube-*"]`)}},
		{"an edit policy elsewhere", "", lab{accessPolicy("Edit", `["shop"]`)}},
		{"an edit policy beside an admin's service account", "escalates", lab{accessPolicy("Edit", `["ci"]`), bound}},
		{"a policy that reads Secrets", "escalates?", lab{accessPolicy("AdminView", `"cluster"`)}},
		{"an unknown policy", "escalates?", lab{accessPolicy("Novel", `"cluster"`)}},
		{"makes an entry, and no more", "", lab{kim(allow("eks:CreateAccessEntry", "*"))}},
		{"makes an entry in a bound group", "escalates", lab{kim(allow("eks:CreateAccessEntry", "*")), bound}},
		{"makes an entry where there are none", "", lab{kim(allow("eks:CreateAccessEntry eks:AssociateAccessPolicy", "*")), cluster("CONFIG_MAP")}},
		{"turns entries on", "escalates", lab{kim(allow("eks:*", "*")), cluster("CONFIG_MAP")}},
		{"associates only a weak policy", "", lab{
			entry(), kim(allow("eks:AssociateAccessPolicy", "*", when("StringLike", "eks:policyArn", "*AmazonEKSViewPolicy"))),
		}},
		{"brings an issuer", "escalates", lab{kim(allow("eks:AssociateIdentityProviderConfig", "*")), bound}},
		{"edits aws-auth", "escalates", may("kube-system", "patch :configmaps")},
		{"edits aws-auth, left over", "", append(may("kube-system", "patch :configmaps"), cluster("API"))},
		{"writes bindings", "", may("-", "create "+rbac+"clusterrolebindings")},
		{"binds", "escalates", may("-", "create "+rbac+"clusterrolebindings", "bind "+rbac+"clusterroles")},
		{"escalates", "escalates", may("-", "escalate,patch "+rbac+"clusterroles")},
		{"impersonates groups alone", "", may("-", "impersonate :groups")},
		{"impersonates", "escalates", may("-", "impersonate :groups,users")},
		{"mints tokens", "escalates", may("kube-system", "create :serviceaccounts/token")},
		{"makes token Secrets", "escalates", may("kube-system", "create,get :secrets")},
		{"execs", "escalates?", may("kube-system", "create :pods/exec")},
		{"approves certificates", "", may("-", "* certificates.k8s.io:*")},
		{"escapes to a node", "", append(may("shop", "create :pods"), []string{eksARN + "nodegroup/prod/web", "nodeRole", `"` + iamARN + `role/node"`}, []string{iamARN + "role/node"})},
	}, cluster("API_AND_CONFIG_MAP"), kim())
}

func TestPathsOutOfACluster(t *testing.T) {
	irsa := func(more ...string) []string {
		return adminRole(trusts("Federated", iamARN+"oidc-provider/"+issuer, more...))
	}
	association := []string{eksARN + "podidentityassociation/prod/a-1", "namespace", `"shop"`, "serviceAccount", `"api"`, "roleArn", `"` + iamARN + `role/admin"`}
	nodes := []string{eksARN + "nodegroup/prod/web", "nodeRole", `"` + iamARN + `role/admin"`}
	check(t, iamARN+"user/kim", iamARN+"root", []labCase{
		{"IRSA", "escalates", lab{irsa(when("StringEquals", issuer+":sub", "system:serviceaccount:shop:api"))}},
		{"IRSA in another namespace", "", lab{irsa(when("StringLike", issuer+":sub", "system:serviceaccount:pay:*"))}},
		{"IRSA with no subject", "escalates", lab{irsa()}},
		{"Pod Identity", "escalates", lab{association, adminRole(service("pods.eks"))}},
		{"Pod Identity without trust", "", lab{association, adminRole(service("ec2"))}},
		{"Pod Identity for another namespace", "", lab{
			association, adminRole(trusts("Service", "pods.eks.amazonaws.com", when("StringEquals", "aws:RequestTag/kubernetes-namespace", "pay"))),
		}},
		{"the node", "escalates?", lab{nodes, adminRole(service("ec2"))}},
		{"the node, from a confined namespace", "", lab{nodes, adminRole(service("ec2")), {"k8s:prod/-/namespaces/shop", "labels.pod-security.kubernetes.io/enforce", `"baseline"`}}},
	}, append(may("shop", "create apps:deployments"), cluster("API"), kim())...)
}
