package engine_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"offtrail/internal/engine/event"
	"offtrail/internal/model/change"
	"offtrail/internal/record"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

// weighing is a story, and what its last change must amount to in whichever order the records come.
type weighing struct {
	story    []*event.Event
	severity change.Severity
	says     string
}

func checkWeighings(t *testing.T, config string, weighings map[string]weighing) {
	t.Helper()
	for name, tc := range weighings {
		last, story := tc.story[len(tc.story)-1], slices.Clone(tc.story)
		for range 2 {
			w := newWorld(t, ledgertest.SQLite(t))
			w.configure(config)
			for _, e := range story {
				w.must(w.Add(t.Context(), []*event.Event{e}))
			}
			if c := w.entry(last.ID()).Change; c.Severity != tc.severity || !strings.HasSuffix(c.Summary, tc.says) {
				t.Errorf("%s: got %s %q", name, c.Severity, c.Summary)
			}
			slices.Reverse(story)
		}
	}
}

// calling makes a story of calls such as `iam:CreateGroup {"groupName":"ops"}`, ten seconds apart.
func calling(by tt.Caller, calls ...string) (story []*event.Event) {
	for i, call := range calls {
		action, params, _ := strings.Cut(call, " ")
		story = append(story, parse(by.Calls(fmt.Sprint("c", i), 10*i, action, params))...)
	}
	return story
}

func TestIAMGrantsWeighWhatTheyAllow(t *testing.T) {
	document := func(actions ...string) string {
		quoted, _ := json.Marshal(fmt.Sprintf(`{"Statement":{"Effect":"Allow","Action":%s,"Resource":"*"}}`, string(change.ValueOf(actions))))
		return `"policyDocument":` + string(quoted)
	}
	const own, quarantine = `"policyArn":"arn:aws:iam::111122223333:policy/team/P"`, `"policyArn":"arn:aws:iam::aws:policy/AWSCompromisedKeyQuarantineV3"`
	create := func(actions ...string) string {
		return `iam:CreatePolicy {"policyName":"p",` + document(actions...) + `}`
	}
	attachOwn, join := `iam:AttachRolePolicy {"roleName":"app",`+own+`}`, `iam:AddUserToGroup {"userName":"eli","groupName":"Ops"}`
	root := tt.Caller{Type: "Root", Account: tt.Account, ARN: "arn:aws:iam::" + tt.Account + ":root"}
	checkWeighings(t, testConfig, map[string]weighing{
		"our admin policy":   {calling(dana, create("*"), attachOwn), change.High, "allows every action on every resource"},
		"a way to escalate":  {calling(dana, create("iam:PassRole", "lambda:CreateFunction"), attachOwn), change.High, "can pass any role to Lambda"},
		"a modest policy":    {calling(dana, create("s3:GetObject"), attachOwn), change.Medium, "to role app"},
		"a policy, narrowed": {calling(dana, create("*"), `iam:CreatePolicyVersion {`+own+`,"setAsDefault":true,`+document("s3:GetObject")+`}`, attachOwn), change.Medium, "to role app"},
		"a widened action": {
			calling(dana, create("s3:GetObject"), `iam:CreatePolicyVersion {`+own+`,"setAsDefault":true,`+document("s3:Get*")+`}`), change.Medium, ": allows s3:Get*",
		},
		"a group's policy":     {calling(dana, create("*"), `iam:AttachGroupPolicy {"groupName":"ops",`+own+`}`, join), change.High, "the group allows every action on every resource"},
		"a group's own":        {calling(dana, `iam:PutGroupPolicy {"groupName":"ops","policyName":"p",`+document("iam:CreateAccessKey")+`}`, join), change.High, "can make access keys for other users"},
		"an unknown group":     {calling(dana, join), change.Medium, "to group Ops"},
		"a quarantine, lifted": {calling(dana, `iam:DetachUserPolicy {"userName":"eli",`+quarantine+`}`), change.High, "quarantine of a leaked key"},
		"root's key":           {calling(root, `iam:CreateAccessKey`), change.Critical, "for the root user: no policy limits what root can do with it"},
		"root's MFA":           {calling(root, `iam:DeactivateMFADevice {"userName":"AWS ROOT USER","serialNumber":"s"}`), change.Critical, "from the root user: root's password may now be enough to sign in"},
		"root's key, deleted":  {calling(root, `iam:DeleteAccessKey {"accessKeyId":"k"}`), change.Low, "of the root user"},
		"a new trail":          {calling(dana, `cloudtrail:CreateTrail {"name":"t"}`, `cloudtrail:PutInsightSelectors {"trailName":"t","insightSelectors":[]}`), change.Low, "values restated"},
	})
}

// writing makes a story of requests such as `dana create clusterroles/app {"rules":[]}`, ten seconds apart.
func writing(requests ...string) (story []*event.Event) {
	groups := map[string]string{"validatingwebhookconfigurations": "admissionregistration.k8s.io", "configmaps": ""}
	for i, request := range requests {
		words := strings.SplitN(request+" {}", " ", 4)
		kind, name, _ := strings.Cut(words[2], "/")
		group, isOther := groups[kind]
		if !isOther {
			group = "rbac.authorization.k8s.io"
		}
		namespace := map[string]string{"roles": "shop", "rolebindings": "shop", "configmaps": "shop"}[kind]
		object := strings.TrimSuffix(words[3], " {}")
		audit := fmt.Sprintf(`{"auditID":"k%d","stage":"ResponseComplete","verb":%q,"requestReceivedTimestamp":%s,"user":{"username":%q},`+
			`"objectRef":{"resource":%q,"apiGroup":%q,"namespace":%q,"name":%q},"responseStatus":{"code":200},"requestObject":%s}`,
			i, words[1], string(change.ValueOf(tt.At(10*i))), words[0], kind, group, namespace, name, object)
		story = append(story, event.Parser{Kinds: []string{"configmaps"}}.Parse(record.Raw{Format: record.Audit, JSON: audit, Envelope: record.Envelope{Cluster: "prod"}}))
	}
	return story
}

func TestKubernetesWritesWeighWhatTheyAllow(t *testing.T) {
	rules := func(verbs, resources string) string {
		return fmt.Sprintf(`"rules":[{"apiGroups":[""],"verbs":%s,"resources":%s}]`, string(change.ValueOf(strings.Split(verbs, "/"))), string(change.ValueOf(strings.Split(resources, "+"))))
	}
	binding := func(role, user string) string {
		return fmt.Sprintf(`{"roleRef":{"kind":"ClusterRole","name":%q},"subjects":[{"kind":"User","name":%q}]}`, role, user)
	}
	const aggregated, hook = `"metadata":{"labels":{"rbac.authorization.k8s.io/aggregate-to-view":"true"}}`, `validatingwebhookconfigurations/h {"metadata":{"name":"h"},"webhooks":[{"name":"h"}]}`
	secrets, pods := rules("list", "secrets"), rules("get", "pods")
	checkWeighings(t, `controllers: [{name: injector, principal: injector}]`, map[string]weighing{
		"every Secret":            {writing(`dana create clusterroles/a {` + secrets + `}`), change.High, "can read every Secret"},
		"one namespace's Secrets": {writing(`dana create roles/a {` + secrets + `}`), change.Medium, "allows list on secrets"},
		"one Secret":              {writing(`dana create clusterroles/a {"rules":[{"apiGroups":[""],"verbs":["get"],"resources":["secrets"],"resourceNames":["tls"]}]}`), change.Medium, "named tls"},
		"every API group":         {writing(`dana create clusterroles/a {"rules":[{"apiGroups":["*"],"verbs":["get"],"resources":["pods"]}]}`), change.High, "in every API group (*)"},
		"widened":                 {writing(`dana create clusterroles/a {`+secrets+`}`, `dana update clusterroles/a {`+rules("list", "secrets+pods")+`}`), change.Medium, ": allows list on pods"},
		"narrowed":                {writing(`dana create clusterroles/a {`+rules("get/delete", "pods")+`}`, `dana update clusterroles/a {`+pods+`}`), change.Medium, ": no longer allows delete on pods"},
		"aggregated":              {writing(`dana create clusterroles/a {`+secrets+`}`, `dana update clusterroles/a {`+aggregated+`,`+secrets+`}`), change.High, `view":true}`},
		"aggregated, harmless":    {writing(`dana create clusterroles/a {` + aggregated + `,` + pods + `}`), change.Medium, "allows get on pods"},
		"a system role":           {writing(`dana update clusterroles/system:discovery {` + pods + `}`), change.High, "Kubernetes' own; allows get on pods"},
		"by its component":        {writing(`system:apiserver update clusterroles/system:discovery {` + pods + `}`), change.Medium, "allows get on pods"},
		"the control plane's":     {writing(`dana create clusterrolebindings/a ` + binding("system:kube-scheduler", "eli")), change.High, "to User/eli"},
		"to its own":              {writing(`dana create clusterrolebindings/a ` + binding("system:kube-scheduler", "system:kube-scheduler")), change.Medium, "kube-scheduler"},
		"a grave role":            {writing(`dana create clusterroles/a {`+secrets+`}`, `dana create clusterrolebindings/b `+binding("a", "eli")), change.High, "that role can read every Secret"},
		"in one namespace":        {writing(`dana create clusterroles/a {`+secrets+`}`, `dana create rolebindings/b `+binding("a", "eli")), change.Medium, "to User/eli"},
		"no change":               {writing(`dana create `+hook, `eli update `+hook), change.Info, "nothing that is watched has changed"},
		"data that is unwatched":  {writing(`dana create configmaps/a {"data":{"a":"1"}}`, `dana update configmaps/a {"data":{"a":"2"}}`), change.Medium, "in cluster prod"},
		"its own webhook":         {writing(`injector create `+hook, `injector delete `+hook), change.Medium, "the controller made it itself"},
		"another's webhook":       {writing(`dana create `+hook, `injector delete `+hook), change.High, "admission no longer applies it"},
	})
}

func TestWhatAGrantLeadsTo(t *testing.T) {
	const arn = "arn:aws:iam::111122223333:policy/p"
	create := func(statements string) string {
		return `iam:CreatePolicy {"policyName":"p","policyDocument":` + policyOf(statements) + `}`
	}
	put := func(name, statements string) string {
		return `iam:PutUserPolicy {"userName":"eli","policyName":"` + name + `","policyDocument":` + policyOf(statements) + `}`
	}
	deny := func(action string) string { return `{"Effect":"Deny","Action":"` + action + `","Resource":"*"}` }
	const reads = `{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}`
	fenced := put("f", `{"Effect":"Allow","Action":"iam:AttachRolePolicy","Resource":"*","Condition":{"ArnEquals":{"iam:PolicyARN":"`+arn+`"}}}`)
	bound := `iam:PutRolePermissionsBoundary {"roleName":"app","permissionsBoundary":"` + arn + `"}`
	attachTo := func(role string) string {
		return `iam:AttachRolePolicy {"roleName":"` + role + `","policyArn":"` + arn + `"}`
	}
	rewrite := `iam:CreatePolicyVersion {"policyArn":"` + arn + `","setAsDefault":true,"policyDocument":` + policyOf(reads) + `}`
	const quarantine, set = "AWSExposedCredentialPolicy_DO_NOT_REMOVE", `"permissionSetArn":"arn:aws:sso:::permissionSet/i/ps-1"`
	checkWeighings(t, testConfig, map[string]weighing{
		"fenced to our admin policy": {calling(dana, create(allowAll), fenced), change.High, "can give roles any permission"},
		"fenced to a modest one":     {calling(dana, create(reads), fenced), change.Medium, "allows iam:AttachRolePolicy"},
		"an admin's Deny, dropped":   {calling(dana, put("a", allowAll+","+deny("s3:*")), put("a", allowAll)), change.High, "allows every action on every resource"},
		"a boundary with a decoy":    {calling(dana, create(allowAll+","+deny("sdb:*")), bound), change.High, "no cap on its permissions"},
		"a boundary that caps":       {calling(dana, create(allowAll+","+deny("iam:*")), bound), change.Medium, "to policy/p"},
		"a pipeline's policy":        {calling(dana, create(""), attachTo("legacy"), rewrite), change.Critical, "and has this policy; allows s3:GetObject"},
		"another role's policy":      {calling(dana, create(""), attachTo("app"), rewrite), change.Medium, "allows s3:GetObject"},
		"a quarantine, inline":       {calling(dana, put(quarantine, deny("iam:*"))), change.High, "when a key has leaked"},
		"a quarantine, emptied":      {calling(dana, put(quarantine, deny("iam:*")), put(quarantine, deny("sdb:*"))), change.High, "rewrites AWS's quarantine of a leaked key"},
		"a quarantine, deleted":      {calling(dana, `iam:DeleteUserPolicy {"userName":"eli","policyName":"`+quarantine+`"}`), change.High, "lifts AWS's quarantine of a leaked key"},
		"another's password":         {calling(tt.User("sam"), `iam:UpdateLoginProfile {"userName":"eli"}`), change.High, "someone other than the caller"},
		"one's own password":         {calling(tt.User("sam"), `iam:UpdateLoginProfile {"userName":"Sam"}`), change.Info, "of user Sam"},
		"another's key":              {calling(tt.User("sam"), `iam:CreateAccessKey {"userName":"eli"}`), change.High, "someone other than the caller"},
		"a permission set's own": {
			calling(dana, `sso:PutInlinePolicyToPermissionSet {`+set+`,"inlinePolicy":`+policyOf(allowAll)+`}`, `sso:CreateAccountAssignment {`+set+`,"principalId":"u"}`),
			change.High, "allows every action on every resource",
		},
		"a permission set's boundary": {
			calling(dana, `sso:PutPermissionsBoundaryToPermissionSet {`+set+`,"permissionsBoundary":{"managedPolicyArn":"arn:aws:iam::aws:policy/AdministratorAccess"}}`),
			change.High, "no cap on its permissions",
		},
	})
}

func TestAnUntiedBucketOrKeyMattersOnceItLetsInAnOutsider(t *testing.T) {
	to := func(principal, condition string) string {
		return policyOf(`{"Effect":"Allow","Action":"*","Principal":` + principal + `,"Condition":{"StringEquals":{` + condition + `}}}`)
	}
	bucket := func(policy string) string {
		return `s3:PutBucketPolicy {"bucketName":"b","bucketPolicy":` + policy + `}`
	}
	key := func(policy string) string { return `kms:PutKeyPolicy {"keyId":"k","policy":` + policy + `}` }
	const config = `{accounts: [{name: ours, ids: ["444455556666", "*"]}], deploy: {organization: o-a1b2c3d4e5}}`
	checkWeighings(t, config, map[string]weighing{
		"to everyone":       {calling(dana, bucket(to(`"*"`, ""))), change.Medium, "trusts everyone"},
		"to a stranger":     {calling(dana, key(to(`{"AWS":"999999999999"}`, ""))), change.Medium, "trusts account 999999999999 (999999999999)"},
		"to a named one":    {calling(dana, bucket(to(`{"AWS":"444455556666"}`, ""))), change.Info, ""},
		"to the org":        {calling(dana, bucket(to(`"*"`, `"aws:PrincipalOrgID":"o-a1b2c3d4e5"`))), change.Info, ""},
		"to another org":    {calling(dana, bucket(to(`"*"`, `"aws:PrincipalOrgID":"o-zzzzzzzzzz"`))), change.Medium, "every account of o-zzzzzzzzzz"},
		"to its own":        {calling(dana, key(to(`"*"`, `"kms:CallerAccount":"111122223333"`))), change.Info, ""},
		"as it was":         {calling(dana, bucket(to(`"*"`, "")), bucket(to(`"*"`, ""))), change.Info, ""},
		"no longer to them": {calling(dana, bucket(to(`"*"`, "")), `s3:DeleteBucketPolicy {"bucketName":"b"}`), change.Info, ""},
	})
}

func TestATrailIsNarrowed(t *testing.T) {
	basic := func(selector string) string {
		return `cloudtrail:PutEventSelectors {"trailName":"t","eventSelectors":[{` + selector + `}]}`
	}
	buckets := func(arns string) string {
		return basic(`"dataResources":[{"type":"AWS::S3::Object","values":[` + arns + `]}]`)
	}
	delivery := func(statements string) string {
		return `s3:PutBucketPolicy {"bucketName":"b","bucketPolicy":` + policyOf(statements) + `}`
	}
	trailMay := func(effect, action string) string {
		return `{"Effect":"` + effect + `","Principal":{"Service":"cloudtrail.amazonaws.com"},"Action":"` + action + `"}`
	}
	const create, a, b = `cloudtrail:CreateTrail {"name":"t","s3BucketName":"b"}`, `"arn:aws:s3:::a/"`, `"arn:aws:s3:::b/"`
	checkWeighings(t, "", map[string]weighing{
		"KMS":             {calling(dana, basic(""), basic(`"excludeManagementEventSources":["kms.amazonaws.com"]`)), change.High, "a key can be disabled unseen"},
		"the Data API":    {calling(dana, basic(""), basic(`"excludeManagementEventSources":["rdsdata.amazonaws.com"]`)), change.Medium, "rdsdata.amazonaws.com"},
		"to one bucket":   {calling(dana, buckets(`"arn:aws:s3"`), buckets(a)), change.Medium, "startsWith arn:aws:s3:::a/"},
		"by one bucket":   {calling(dana, buckets(a+","+b), buckets(a)), change.Medium, "startsWith arn:aws:s3:::b/"},
		"one more bucket": {calling(dana, buckets(a), buckets(a+","+b)), change.Low, ""},
		"every bucket":    {calling(dana, buckets(a), buckets(`"arn:aws:s3:::"`)), change.Low, ""},
		"a first bucket":  {calling(dana, basic(""), buckets(a)), change.Low, ""},
		"it can deliver":  {calling(dana, create, delivery(trailMay("Allow", "s3:Put*"))), change.Medium, ""},
		"it can only ask": {calling(dana, create, delivery(trailMay("Allow", "s3:GetBucketAcl"))), change.High, ""},
		"it is denied":    {calling(dana, create, delivery(trailMay("Allow", "s3:*")+","+trailMay("Deny", "s3:PutObject"))), change.High, ""},
	})
}

func TestWaysToClusterAdmin(t *testing.T) {
	gathers := func(selector string) string {
		return `dana create clusterroles/a {"aggregationRule":{"clusterRoleSelectors":[` + selector + `]}}`
	}
	edit := func(scope string) string {
		return `eks:AssociateAccessPolicy {"name":"prod","principalArn":"arn:aws:iam::111122223333:role/x","policyArn":"arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy",` +
			`"accessScope":{"type":"namespace","namespaces":["` + scope + `"]}}`
	}
	maps := func(roles string) []*event.Event {
		audit := `{"auditID":"k","verb":"update","user":{"username":"dana"},"objectRef":{"resource":"configmaps","namespace":"kube-system","name":"aws-auth"},` +
			`"requestObject":{"metadata":{},"data":{"mapRoles":` + string(change.ValueOf(roles)) + `}}}`
		return []*event.Event{event.Parser{}.Parse(record.Raw{Format: record.Audit, JSON: audit})}
	}
	checkWeighings(t, "", map[string]weighing{
		"by its label":          {writing(gathers(`{"matchLabels":{"kubernetes.io/bootstrapping":"rbac-defaults"}}`)), change.High, "the rules of cluster-admin"},
		"by a label it lacks":   {writing(gathers(`{"matchExpressions":[{"key":"x","operator":"DoesNotExist"}]}`)), change.High, "the rules of cluster-admin"},
		"by another's label":    {writing(gathers(`{"matchLabels":{"team":"shop"}}`)), change.Medium, ""},
		"edit everywhere":       {writing(`dana create clusterrolebindings/b ` + bindingTo("edit", "", eliAsSubject)), change.High, "grants edit to User/eli"},
		"edit in the shop":      {writing(`dana create rolebindings/b ` + bindingTo("edit", "", eliAsSubject)), change.Medium, "grants edit to User/eli"},
		"EKS's, in kube-system": {calling(dana, edit("kube-*")), change.High, "it can run pods in namespaces kube-*"},
		"EKS's, in the shop":    {calling(dana, edit("shop")), change.Medium, "over namespaces shop"},
		"a key's case":          {maps("- {rolearn: r, Groups: ['system:masters']}"), change.High, "maps r to system:masters"},
		"a key, twice":          {maps(`- {rolearn: r, Groups: [a], groups: ["system:\x6dasters"]}`), change.High, "maps r to system:masters"},
		"a group as a secret":   {maps(`[{"rolearn":"r","groups":["--password","system:masters"]}]`), change.High, ""},
		"an ordinary group":     {maps("- {rolearn: r, groups: [devs]}"), change.Medium, "maps r to devs"},
	})
}
