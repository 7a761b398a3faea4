package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
	"offtrail/internal/rules/survey"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

// many joins that many copies of a format, each with its number.
func many(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func bindingTo(role, metadata, subjects string) string {
	return fmt.Sprintf(`{"metadata":{%s},"roleRef":{"kind":"ClusterRole","name":%q},"subjects":[%s]}`, metadata, role, subjects)
}

const eliAsSubject, everyVerb = `{"kind":"User","name":"eli"}`, `{"apiGroups":[""],"verbs":["*"],"resources":["secrets"]}`

func TestPaddingAnObjectLowersNoSeverity(t *testing.T) {
	long, flood := `"annotations":{"a":"`+strings.Repeat("z", 250<<10)+`"}`, `"annotations":{`+many(20_000, `"key-%d":"z"`)+`}`
	bulkyRules := `"rules":[` + many(900, `{"apiGroups":[""],"verbs":["get"],"resources":["thing-%d"]}`) + `,` + everyVerb + `]`
	hooks := func(extra int, first string) string {
		return `validatingwebhookconfigurations/h {"metadata":{},"webhooks":[` + first + many(extra, `{"name":"pad-%d","failurePolicy":"Fail"}`) + `]}`
	}
	const strict, lax = `{"name":"gate","failurePolicy":"Fail"},`, `{"name":"gate","failurePolicy":"Ignore"},`
	const binds, aggregated = "dana create clusterrolebindings/b ", `"metadata":{"labels":{"rbac.authorization.k8s.io/aggregate-to-view":"true"}}`
	checkWeighings(t, "", map[string]weighing{
		"a long annotation":    {writing(binds + bindingTo("cluster-admin", long, eliAsSubject)), change.High, "grants cluster-admin to User/eli"},
		"many annotations":     {writing(binds + bindingTo("cluster-admin", flood, eliAsSubject)), change.High, "grants cluster-admin to User/eli"},
		"raises none either":   {writing(binds + bindingTo("view", long, eliAsSubject)), change.Medium, "grants view to User/eli"},
		"many subjects":        {writing(binds + bindingTo("cluster-admin", "", many(9000, `{"kind":"User","name":"u%d"}`))), change.High, "subjects too large to be judged"},
		"a verb as a secret":   {writing(`dana create clusterroles/a {"rules":[{"apiGroups":[""],"verbs":["--password","*"],"resources":["pods"]}]}`), change.High, "on pods"},
		"a group's namespace":  {writing(binds + bindingTo("view", "", `{"kind":"Group","namespace":"x","name":"system:unauthenticated"}`)), change.High, "Group/system:unauthenticated"},
		"a large role, bound":  {writing(`dana create clusterroles/a {`+bulkyRules+`}`, binds+bindingTo("a", "", eliAsSubject)), change.High, "that role is too large to be judged"},
		"a long name, bound":   {writing(binds + bindingTo(strings.Repeat("n", 1000), "", eliAsSubject)), change.High, "…"},
		"a large role, merged": {writing(`dana create clusterroles/a {`+bulkyRules+`}`, `dana update clusterroles/a {`+aggregated+`,`+bulkyRules+`}`), change.High, `view":true}`},
		"a decoy webhook":      {writing("dana create "+hooks(1, strict), "dana update "+hooks(2, lax)), change.High, "it refuses less than it did"},
		"a webhook, added":     {writing("dana create "+hooks(1, strict), "dana update "+hooks(2, strict)), change.Medium, `"name":"pad-1"}`},
		"outgrown webhooks":    {writing("dana create "+hooks(1200, strict), "dana update "+hooks(1200, "")), change.High, "too large to be compared"},
	})
}

func TestATruncatedEntryWeighsWhatItCouldHaveDone(t *testing.T) {
	const start = `{"auditID":"k","stage":"ResponseComplete","verb":"create","user":{"username":"dana"},`
	for fragment, want := range map[string]change.Severity{
		start + `"objectRef":{"resource":"clusterrolebindings","apiGroup":"rbac.authorization.k8s.io","name":"b"},"requestObject":{"meta`: change.High,
		start + `"requestURI":"/apis/rbac.authorization.k8s.io/v1/clusterrolebindings?pad=zzzz`:                                           change.High,
		start + `"objectRef":{"resource":"configmaps","name":"c"},"requestObject":{"meta`:                                                 change.Medium,
	} {
		w := newWorld(t, ledgertest.SQLite(t))
		w.must(w.Add(t.Context(), []*event.Event{event.Parser{Kinds: []string{"configmaps"}}.Parse(record.Raw{Format: record.CutAudit, JSON: fragment})}))
		if c := w.entry("k").Change; c.Severity != want {
			t.Errorf("got %s %q", c.Severity, c.Summary)
		}
	}
}

func TestAPaddedRecordFitsAndIsJudgedAlikeAgain(t *testing.T) {
	padded := bindingTo("cluster-admin", `"annotations":{`+many(40, `"key-%d":"`+strings.Repeat("z", 6000)+`"`)+`}`, eliAsSubject)
	ledgertest.OnBoth(t, func(t *testing.T, open ledgertest.Open) {
		w := newWorld(t, open(t))
		w.must(w.Add(t.Context(), writing("dana create clusterrolebindings/b "+padded+`,"responseObject":`+padded)))
		_, err := w.Rejudge(t.Context(), engine.RejudgeOptions{})
		w.must(err)
		if e := w.entry("k0"); len(e.Record) > 200<<10 || !strings.HasSuffix(e.Change.Summary, "grants cluster-admin to User/eli") {
			t.Errorf("%d bytes, and %q", len(e.Record), e.Change.Summary)
		}
	})
}

func policyOf(statements string) string {
	return string(change.ValueOf(`{"Statement":[` + statements + `]}`))
}

const allowAll = `{"Effect":"Allow","Action":"*","Resource":"*"}`

func TestPaddingACallLowersNoSeverity(t *testing.T) {
	create := `iam:CreatePolicy {"policyName":"p","policyDocument":` + policyOf(allowAll) + `}`
	attach := func(to, path string) string {
		return fmt.Sprintf(`iam:Attach%sPolicy {"%sName":"x","policyArn":"arn:aws:iam::111122223333:policy/%sp"}`, to, strings.ToLower(to), path)
	}
	longPath := strings.Repeat("a/", 250)
	crowded := []string{create}
	for i := range 12 {
		crowded = append(crowded, fmt.Sprintf(`iam:AttachGroupPolicy {"groupName":"x","policyArn":"arn:aws:iam::111122223333:policy/a%d"}`, i))
	}
	const join = `iam:AddUserToGroup {"userName":"eli","groupName":"x"}`
	trail := strings.Repeat("t", 128)
	checkWeighings(t, "", map[string]weighing{
		"a long path":         {calling(dana, create, attach("Role", longPath)), change.High, "allows every action on every resource"},
		"a group's long path": {calling(dana, create, attach("Group", longPath), join), change.High, "allows every action on every resource"},
		"a path like AWS's":   {calling(dana, create, attach("Role", ":aws:policy/")), change.High, "allows every action on every resource"},
		"a crowded group":     {calling(dana, append(crowded, attach("Group", ""), join)...), change.High, "there was too much to read"},
		"an unlogged bucket":  {calling(dana, `s3:PutBucketPolicy {"omitted":true,"reason":"requestParameters too large"}`), change.High, "too large to be logged"},
		"a trail's long name": {calling(dana, `cloudtrail:CreateTrail {"name":"`+trail+`","s3BucketName":"b"}`, `s3:DeleteBucket {"bucketName":"b"}`), change.High, "nowhere to deliver logs"},
		"a long Sid": {
			calling(dana, `iam:PutRolePolicy {"roleName":"x","policyName":"p","policyDocument":`+policyOf(`{"Sid":"`+strings.Repeat("z", 210<<10)+`"},`+allowAll)+`}`),
			change.High, "too large to be logged",
		},
	})
}

func TestADiffKeepsItsGravestFields(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	ranges := many(250, `{"cidrIp":"10.0.%d.0/24"}`) + `,{"cidrIp":"0.0.0.0/0"}`
	w.add(dana.Calls("c", 0, "ec2:AuthorizeSecurityGroupIngress", `{"groupId":"sg-1","ipPermissions":{"items":[{"ipProtocol":"-1","ipRanges":{"items":[`+ranges+`]}}]}}`))
	if diff := w.entry("c").Change.Diff; len(diff) != 200 || diff[0].Field != "ingress.all from 0.0.0.0/0" {
		t.Errorf("%d fields, the first %s", len(diff), diff[0])
	}
}

func TestAScanJudgesWhatIsPadded(t *testing.T) {
	role := func(rules string) string {
		return `{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","metadata":{"name":"a"},"rules":[` + rules + `]}`
	}
	user := func(document string) string {
		return `{"UserDetailList":[{"Arn":"arn:aws:iam::111122223333:user/eli","UserPolicyList":[{"PolicyName":"p","PolicyDocument":` + document + `}]}]}`
	}
	const harmless = `{"apiGroups":[""],"verbs":["get"],"resources":["thing-%d"]}`
	for _, tc := range []struct{ before, after, says string }{
		{role(""), role(many(900, harmless) + "," + everyVerb), "allows * on secrets"},
		{role(""), role(many(4000, harmless) + "," + everyVerb), "rules too large to be judged"},
		{user(policyOf("")), user(policyOf(strings.Repeat("\n", 120<<10) + allowAll)), "allows every action on every resource"},
	} {
		w := newWorld(t, ledgertest.SQLite(t))
		for i, answer := range []string{tc.before, tc.after} {
			survey := survey.Survey{Now: func() time.Time { return tt.At(7200 * i) }, Account: tt.Account, Region: tt.Region, Cluster: "prod"}
			w.must(survey.Add(laxjson.Parse(answer)))
			w.must(w.AddListings(t.Context(), survey.Listings()))
		}
		if found := w.changes(); len(found) != 1 || found[0].Severity != change.High || !strings.Contains(found[0].Summary, tc.says) {
			t.Errorf("want %q, got %.600s", tc.says, change.ValueOf(found))
		}
	}
}
