package reach

// Reach is how plainly someone has a target. A path has that of its least plain step.
type Reach int

// The reaches, plainest first.
const (
	Holds Reach = iota
	Assumes
	Escalates
)

func (r Reach) String() string { return [...]string{"holds", "assumes", "escalates"}[r] }

// MarshalText writes its name.
func (r Reach) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// Edge is one way by which an identity gets to be another, or an administrator.
type Edge struct {
	Area  string
	Reach Reach
	// Says completes a sentence whose subject is where the step starts. {to} is where it ends, and {it} what it goes by.
	Says string
	// Needs is what must be so, for the list of edges.
	Needs string
	// Assuming, if set, is something that the ledger never sees. Such an edge is always uncertain.
	Assuming string
}

// Edges lists every edge, in the order in which this file declares them.
var Edges []*Edge

func edge(area string, reach Reach, says, needs string) *Edge {
	Edges = append(Edges, &Edge{Area: area, Reach: reach, Says: says, Needs: needs})
	return Edges[len(Edges)-1]
}

func (e *Edge) assuming(what string) *Edge {
	e.Assuming = what
	return e
}

// The areas.
const (
	inIAM     = "In IAM"
	intoKube  = "From IAM into a cluster"
	inKube    = "Inside a cluster"
	outOfKube = "From a cluster into IAM"
)

var (
	isAdmin       = edge(inIAM, Holds, "has {it}, which allows everything", "a policy that allows every action, with no Deny, boundary or control policy in the way of IAM's")
	assumesRole   = edge(inIAM, Assumes, "can assume {to}{it}", "the role's trust and, unless that names the caller in its own account, sts:AssumeRole")
	federates     = edge(inIAM, Assumes, "can sign in to {to} through {it}", "a trust in an OIDC or SAML provider that is not known to be gone")
	isAssigned    = edge(inIAM, Assumes, "is assigned {it}, which is {to}", "an Identity Center assignment")
	isInDirectory = edge(inIAM, Holds, "is in {to}", "a recorded membership of an Identity Center group")
	rewritesTrust = edge(inIAM, Escalates, "can rewrite the trust of {to}", "iam:UpdateAssumeRolePolicy on a role that AWS does not reserve")
	makesKey      = edge(inIAM, Escalates, "can make a key for {to}", "iam:CreateAccessKey and, if the user has two, iam:DeleteAccessKey")
	setsPassword  = edge(inIAM, Escalates, "can set the password of {to}", "iam:CreateLoginProfile if the user has none, else iam:UpdateLoginProfile")
	grantsItself  = edge(inIAM, Escalates, "can give itself any policy, with {it}", "iam:Put…Policy or iam:Attach…Policy, on itself or on one of its groups")
	joinsGroup    = edge(inIAM, Escalates, "can join {it}", "iam:AddUserToGroup, held by a user")
	makesGroup    = edge(inIAM, Escalates, "can make {it}, give it any policy and join it", "iam:CreateGroup, a grant on it and iam:AddUserToGroup, held by a user")
	rewritesOwn   = edge(inIAM, Escalates, "can rewrite {it}", "iam:CreatePolicyVersion on one of its own policies, or on its boundary")
	liftsLimit    = edge(inIAM, Escalates, "can rid itself of {it}", "a call that removes its boundary, or a policy or a group that has a Deny")
	restoresOld   = edge(inIAM, Escalates, "can switch back to {it}", "iam:SetDefaultPolicyVersion").assuming("that the old version is still there")
	empowers      = edge(inIAM, Escalates, "can be given any policy by {it}", "a grant on a user or a role, and one step from the one who grants to it, or back")
	makesAdmin    = edge(inIAM, Escalates, "can make {it} and give it any policy", "iam:CreateRole, or iam:CreateUser with a key or a password; a grant on it, or on a group that it can be put in; no forced boundary")
	passesRole    = edge(inIAM, Escalates, "can pass {to} to {it}", "iam:PassRole, a trust in the service, and the calls that run something there")
	entersRunning = edge(inIAM, Escalates, "can take over what runs as {to}, with {it}", "a trust in the service, and a call that alters or enters what runs there").
			assuming("that something runs with the role")
	editsDirectory = edge(inIAM, Escalates, "can hand out permission sets, with {it}", "Identity Center's calls, in an account that has a permission set").
			assuming("that it can sign in to Identity Center, or has someone who can")
	administers = edge(inIAM, Escalates, "has administrators, who can take {to}", "whatever an administrator may do, control policies permitting")

	isMapped     = edge(intoKube, Holds, "is mapped to {to} by {it}", "an access entry, or aws-auth in a mode that reads it and where no entry wins")
	picksName    = edge(intoKube, Assumes, "can name its session so that {it} makes it {to}", "{{SessionName}} in a mapped user name or group")
	madeCluster  = edge(intoKube, Holds, "made the cluster, and so administers it", "the record of CreateCluster")
	makesEntry   = edge(intoKube, Escalates, "can give itself {it}", "eks:AssociateAccessPolicy; eks:CreateAccessEntry if it has no entry; eks:UpdateClusterConfig in CONFIG_MAP mode")
	takesName    = edge(intoKube, Escalates, "can give its access entry the name of {to}", "eks:CreateAccessEntry or eks:UpdateAccessEntry, and a bound name that is not reserved")
	bringsIssuer = edge(intoKube, Escalates, "can bring its own issuer, and claim to be {to}", "eks:AssociateIdentityProviderConfig")
	isNode       = edge(intoKube, Escalates, "is a node's role, and so can get the tokens of {to}", "a node group's role").assuming("that such a pod runs on the node")

	isClusterAdmin = edge(inKube, Holds, "has {it}, which allows everything", "system:masters, or a binding or an access policy for the whole cluster")
	isInGroup      = edge(inKube, Holds, "is in {to}", "nothing: Kubernetes puts it there")
	isInSystem     = edge(inKube, Escalates, "is in kube-system, whose service accounts lead to cluster-admin", "nothing more")
	editsAuthMap   = edge(inKube, Escalates, "can edit aws-auth, through {it}", "update or patch on it, or create if there is none, in a mode that reads it")
	binds          = edge(inKube, Escalates, "can bind itself to any role, through {it}", "bind on an admin role, and creating bindings")
	escalatesRole  = edge(inKube, Escalates, "can add to a role of its own, through {it}", "escalate, and update or patch on a role that it holds")
	impersonates   = edge(inKube, Escalates, "can impersonate {to}, through {it}", "impersonate; for a group, on a user too")
	runsPod        = edge(inKube, Escalates, "can run a pod as {to}, through {it}", "creating pods, or creating or editing a workload, in the namespace")
	mintsToken     = edge(inKube, Escalates, "can mint a token of {to}, through {it}", "create on serviceaccounts/token")
	makesSecret    = edge(inKube, Escalates, "can make a token Secret for {to}, through {it}", "creating and reading Secrets")
	readsSecrets   = edge(inKube, Escalates, "can read the Secrets beside {to}, through {it}", "get, list or watch on Secrets").assuming("that a token is stored there")
	entersPod      = edge(inKube, Escalates, "can enter the pods of {to}, through {it}", "exec, attach, ephemeral containers, patching pods, or nodes/proxy").
			assuming("that such a pod is running")
	hooksPods = edge(inKube, Escalates, "can alter new pods of {to}, through {it}", "writing a mutating webhook configuration").assuming("that such a pod is made")
	mayHaveIt = edge(inKube, Escalates, "has {it}, which may lead to {to}", "an access policy that offtrail does not know").assuming("what the access policy grants")
	ownsAll   = edge(inKube, Escalates, "has administrators, who can run a pod as {to}", "cluster-admin")

	usesIRSA        = edge(outOfKube, Assumes, "can assume {to} through IRSA", "a trust in the cluster's issuer that takes the subject")
	usesPodIdentity = edge(outOfKube, Assumes, "gets {to} through Pod Identity", "an association, and a trust in pods.eks.amazonaws.com")
	escapesToNode   = edge(outOfKube, Escalates, "can get onto a node, and so take {to}, through {it}", "pods where Pod Security allows them the host, PersistentVolumes, or nodes/proxy").
			assuming("that nothing else keeps pods from the node")
)
