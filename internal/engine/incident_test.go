package engine_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/incident"
	"offtrail/internal/iac/restore"
	"offtrail/internal/ledger"
	"offtrail/internal/record"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

func (w *world) onward(leaked tt.Caller) *incident.Incident {
	in, err := incident.Trace(w.t.Context(), w.Engine, incident.Question{Query: ledger.Query{AccessKeys: []string{leaked.AccessKey}}, Onward: true})
	w.must(err)
	return in
}

// undoing returns each command, and each reason that there is none.
func (w *world) undoing(leaked tt.Caller) (lines []string) {
	steps, err := restore.Plan(w.t.Context(), w.Store, w.onward(leaked))
	w.must(err)
	for _, s := range steps {
		lines = append(lines, s.Command+s.Cannot)
	}
	return lines
}

func trusting(principals ...string) string {
	var statements []string
	for _, p := range principals {
		statements = append(statements, `{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"AWS":`+p+`}}`)
	}
	return strconv.Quote(`{"Statement":[` + strings.Join(statements, ",") + `]}`)
}

// writeTo is a write to cluster prod.
func writeTo(id string, second int, user, verb, ref, object string) *event.Event {
	json := fmt.Sprintf(`{"auditID":%q,"verb":%q,"stage":"ResponseComplete","user":%s,"objectRef":%s,"requestObject":%s,"responseStatus":{"code":200},"requestReceivedTimestamp":%q}`,
		id, verb, user, ref, object, tt.At(second).Format(time.RFC3339))
	return event.Parser{}.Parse(record.Raw{Format: record.Audit, JSON: json, Envelope: record.Envelope{Cluster: "prod", Account: tt.Account, Region: tt.Region}})
}

func binds(id string, second int, user, verb, name string, subjects ...string) *event.Event {
	return writeTo(id, second, user, verb, `{"resource":"clusterrolebindings","apiGroup":"rbac.authorization.k8s.io","name":"`+name+`"}`,
		`{"metadata":{"name":"`+name+`"},"roleRef":{"kind":"ClusterRole","name":"view"},"subjects":[`+strings.Join(subjects, ",")+`]}`)
}

func inCluster(c tt.Caller) string {
	return fmt.Sprintf(`{"username":"mapped","extra":{"arn":[%q],"accessKeyId":[%q]}}`, c.ARN, c.AccessKey)
}

func TestOnwardGoesIntoAClusterAndOutAgain(t *testing.T) {
	w, leaked := newWorld(t, ledgertest.SQLite(t)), tt.User("leaked")
	byIRSA, byPod, untraced, otherPods := tt.Role("irsa", "a", 50), tt.Role("pod", "eks-b", 50), tt.Role("irsa", "c", 51), tt.Role("irsa", "d", 52)
	irsa := strconv.Quote(`{"Statement":[{"Effect":"Allow","Action":"sts:AssumeRoleWithWebIdentity","Principal":{"Federated":"x"},` +
		`"Condition":{"StringLike":{"x:sub":"system:serviceaccount:shop:*"}}}]}`)
	w.add(
		tt.User("sam").Calls("irsa", 1, "iam:CreateRole", `{"roleName":"irsa","assumeRolePolicyDocument":`+irsa+`}`),
		tt.User("sam").Calls("tie", 2, "eks:CreatePodIdentityAssociation", `{"name":"prod","associationId":"a-1","namespace":"shop","serviceAccount":"web","roleArn":"`+tt.RoleARN("pod")+`"}`),
		leaked.Calls("entry", 10, "eks:CreateAccessEntry", `{"name":"prod","principalArn":"`+tt.User("mule").ARN+`"}`),
		tt.User("mule").Calls("outside-the-cluster", 11, "iam:CreateGroup", ""),
		tt.Role("irsa", "early", 3).Calls("too-early", 4, "iam:CreateGroup", ""),
		tt.OIDC("system:serviceaccount:shop:web").Assumes(byIRSA), byIRSA.Calls("by-irsa", 60, "iam:CreateGroup", ""),
		tt.Service("pods.eks.amazonaws.com").Assumes(byPod), byPod.Calls("by-pod", 61, "iam:CreateGroup", ""),
		untraced.Calls("untraced", 62, "iam:CreateGroup", ""),
		tt.OIDC("system:serviceaccount:shop:other").Assumes(otherPods), otherPods.Calls("another-account", 63, "iam:CreateGroup", ""),
	)
	w.must(w.Add(t.Context(), []*event.Event{
		binds("bind", 20, inCluster(tt.User("mule")), "create", "a", `{"kind":"ServiceAccount","namespace":"shop","name":"web"}`, `{"kind":"Group","name":"crew"}`),
		binds("as-group", 21, `{"username":"x","groups":["crew"]}`, "create", "b"),
		binds("unrelated", 22, `{"username":"y","groups":["staff"]}`, "create", "c"),
	}))
	in := w.onward(leaked)
	if got := idsOf(in.Changes); got != "entry bind as-group by-irsa by-pod untraced" {
		t.Fatalf("got %s", got)
	}
	if got := in.Changes[4].Reached; got != "through role/pod, by Pod Identity the role of service account shop/web, bound by a in bind; this use may be another's" {
		t.Errorf("by-pod was reached %q", got)
	}
}

func TestAnOpenedRoleIsFollowedFromThenOnAndItsRegularsAreSpared(t *testing.T) {
	w, leaked := newWorld(t, ledgertest.SQLite(t)), tt.User("leaked")
	old, outsiders, regulars := tt.Role("ops", "old", 0), tt.Role("ops", "out", 20), tt.Role("ops", "sam", 21)
	outsider := tt.Caller{Type: "AWSAccount", Account: "666666666666", Principal: "AIDAOUT"}
	w.add(
		tt.User("sam").Calls("made", 1, "iam:CreateRole", `{"roleName":"ops","assumeRolePolicyDocument":`+trusting(`"111122223333"`)+`}`),
		leaked.Calls("open", 10, "iam:UpdateAssumeRolePolicy", `{"roleName":"ops","policyDocument":`+trusting(`"111122223333"`, `"666666666666"`)+`}`),
		old.Calls("old-session", 30, "iam:CreateGroup", `{"groupName":"old"}`),
		outsider.Assumes(outsiders), outsiders.Calls("theirs", 31, "iam:CreateGroup", `{"groupName":"theirs"}`),
		tt.User("sam").Assumes(regulars), regulars.Calls("sams", 32, "iam:CreateGroup", `{"groupName":"sams"}`),
	)
	in := w.onward(leaked)
	if idsOf(in.Changes) != "open theirs sams" || in.Changes[1].Reached != "through account 666666666666, let into role/ops in open" ||
		!strings.HasSuffix(in.Changes[2].Reached, "may be another's") {
		t.Fatalf("got %+v", in.Changes)
	}
	script := strings.Join(w.undoing(leaked), "\n")
	if !strings.Contains(script, "delete-group --group-name theirs") || strings.Contains(script, "group-name sams") || !strings.Contains(script, "more likely the work of user/sam") {
		t.Errorf("got\n%s", script)
	}
}

func TestUndoingKeepsOthersWorkAndHidesNoneOfTheirs(t *testing.T) {
	leaked, sam := tt.User("leaked"), tt.User("sam")
	trust := func(who tt.Caller, second int, principals ...string) tt.Record {
		return who.Calls(fmt.Sprint("trust-", second), second, "iam:UpdateAssumeRolePolicy", `{"roleName":"ops","policyDocument":`+trusting(principals...)+`}`)
	}
	const own, evil, partner = `"111122223333"`, `"666666666666"`, `"444455556666"`
	for name, tc := range map[string]struct {
		records     []tt.Record
		want, never string
	}{
		"a colleague's statement stays": {[]tt.Record{trust(leaked, 10, own, evil), trust(sam, 20, own, evil, partner)}, "444455556666", "666666666666"},
		"around a colleague":            {[]tt.Record{trust(leaked, 10, own, evil), trust(sam, 20, own, evil, partner), trust(leaked, 30, evil)}, "444455556666", "666666666666"},
		"one statement, edited by both": {[]tt.Record{trust(leaked, 10, `[`+own+`,`+evil+`]`), trust(sam, 20, `[`+own+`,`+evil+`,`+partner+`]`)}, "still has AWS", "update-assume"},
		"a colleague has put it right":  {[]tt.Record{trust(leaked, 10, own, evil), trust(sam, 20, partner)}, "update-access-key", "update-assume"},
		"deleted after an edit":         {[]tt.Record{trust(leaked, 10, evil), leaked.Calls("d", 20, "iam:DeleteRole", `{"roleName":"ops"}`)}, "create-role --role-name ops", "666666666666"},
		"a colleague has deleted it":    {[]tt.Record{trust(leaked, 10, evil), sam.Calls("d", 20, "iam:DeleteRole", `{"roleName":"ops"}`)}, "update-access-key", "--role-name"},
		"made and deleted": {[]tt.Record{
			leaked.Calls("m", 10, "iam:CreateUser", `{"userName":"x"}`), leaked.Calls("d", 20, "iam:DeleteUser", `{"userName":"x"}`),
		}, "update-access-key", "user-name x"},
		"made and renamed": {[]tt.Record{
			leaked.Calls("m", 10, "iam:CreateUser", `{"userName":"x"}`), leaked.Calls("r", 20, "iam:UpdateUser", `{"userName":"x","newUserName":"y"}`),
		}, "delete-user --user-name y", "user-name x"},
		"a call that is not mapped": {[]tt.Record{leaked.Calls("u", 10, "iam:NewTrick", `{"roleName":"ops"}`)}, "not know what that call set", "update-role"},
	} {
		w := newWorld(t, ledgertest.SQLite(t))
		w.add(append(tc.records, sam.Calls("made", 1, "iam:CreateRole", `{"roleName":"ops","assumeRolePolicyDocument":`+trusting(own)+`}`))...)
		if got := strings.Join(w.undoing(leaked), "\n"); !strings.Contains(got, tc.want) || strings.Contains(got, tc.never) {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestNamesStayTextInTheScript(t *testing.T) {
	const name = `a';touch${IFS}PWNED;'$(touch PWNED)` + "`touch PWNED`"
	w, leaked := newWorld(t, ledgertest.SQLite(t)), tt.User("leaked")
	w.add(leaked.Calls("role", 1, "iam:CreateRole", `{"roleName":`+strconv.Quote(name)+`}`), leaked.Calls("two\nlines", 2, "iam:CreateUser", `{"userName":"a\ntouch PWNED"}`))
	w.must(w.Add(t.Context(), []*event.Event{binds("bind", 3, inCluster(leaked), "create", name)}))
	steps, err := restore.Plan(t.Context(), w.Store, w.onward(leaked))
	w.must(err)
	fakes := `aws() { [ "$1" = sts ] && echo ` + tt.Account + ` || printf '%s\n' "$@"; }; kubectl() { printf '%s\n' "$@"; }` + "\n"
	cmd := exec.CommandContext(t.Context(), "sh", "-c", fakes+restore.Script(steps))
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	if made, _ := os.ReadDir(cmd.Dir); err != nil || len(made) > 0 || strings.Count(string(output), name+"\n") != 2 {
		t.Errorf("%v, made %v:\n%s", err, made, output)
	}
	cmd = exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(fakes, tt.Account, "444455556666", 1)+restore.Script(steps))
	if output, err = cmd.CombinedOutput(); err == nil || strings.Contains(string(output), "--role-name") {
		t.Errorf("in another account: %v\n%s", err, output)
	}
}

func TestOnwardFollowsWhatWasMade(t *testing.T) {
	w, leaked := newWorld(t, ledgertest.SQLite(t)), tt.User("leaked")
	stolen, signedIn := tt.User("backup"), tt.User("sam")
	stolen.AccessKey, signedIn.AccessKey = "AKIANEW", "ASIACONSOLE"
	makesKey := leaked.Calls("key", 10, "iam:CreateAccessKey", `{"userName":"backup"}`)
	makesKey.Response = []byte(`{"accessKey":{"accessKeyId":"AKIANEW","status":"Active"}}`)
	door, beyond := tt.Role("door", "x", 50), tt.Role("admin", "y", 60)
	w.add(
		signedIn.Calls("before", 5, "iam:CreateGroup", ""), makesKey,
		leaked.Calls("refused", 11, "iam:CreateRole", `{"roleName":"other"}`).Fails("AccessDenied"), tt.Role("other", "x", 0).Calls("unmade", 70, "iam:CreateGroup", ""),
		tt.User("backup").Calls("its-own-key", 20, "iam:CreateGroup", ""),
		stolen.Calls("role", 30, "iam:CreateRole", `{"roleName":"Door"}`), stolen.Calls("password", 31, "iam:UpdateLoginProfile", `{"userName":"sam"}`),
		signedIn.Calls("console", 40, "iam:CreateGroup", ""), tt.User("sam").Calls("sams-key", 41, "iam:CreateGroup", ""),
		door.Assumes(beyond), beyond.Calls("deep", 70, "iam:CreateGroup", ""),
	)
	all := w.onward(leaked).Changes
	if idsOf(all) != "key refused role password console deep" {
		t.Fatalf("got %s", idsOf(all))
	}
	for i, want := range []string{"", "", "through key AKIANEW of user/backup, made in key", "through key", "through the password of user/sam, set in password", "through role/door, made in role"} {
		if !strings.HasPrefix(all[i].Reached, want) || want == "" && all[i].Reached != "" {
			t.Errorf("%s was reached %q", all[i].ID, all[i].Reached)
		}
	}
}

func TestOnwardIsNotShakenOff(t *testing.T) {
	w, leaked := newWorld(t, ledgertest.SQLite(t)), tt.User("leaked")
	token := tt.User("svc")
	token.AccessKey = "ASIATOKEN"
	makesKey := leaked.Calls("key", 30, "iam:CreateAccessKey", `{"userName":"svc"}`)
	makesKey.Response = []byte(`{"accessKey":{"accessKeyId":"AKIANEW","status":"Active"}}`)
	w.add(
		leaked.Calls("user", 10, "iam:CreateUser", `{"userName":"first"}`),
		tt.User("second").Calls("namesake", 11, "iam:CreateGroup", ""),
		tt.User("admin").Calls("rename", 12, "iam:UpdateUser", `{"userName":"first","newUserName":"Second"}`),
		tt.User("Second").Calls("renamed", 13, "iam:CreateGroup", ""),
		leaked.Calls("enable", 20, "iam:UpdateAccessKey", `{"userName":"old","accessKeyId":"AKIAold","status":"Active"}`),
		leaked.Calls("disable", 21, "iam:UpdateAccessKey", `{"userName":"off","accessKeyId":"AKIAoff","status":"Inactive"}`),
		tt.User("old").Calls("revived", 22, "iam:CreateGroup", ""), tt.User("off").Calls("disabled", 23, "iam:CreateGroup", ""),
		token.Calls("earlier-token", 29, "iam:CreateGroup", ""), makesKey, token.Calls("token", 31, "iam:CreateGroup", ""),
	)
	all := w.onward(leaked).Changes
	if idsOf(all) != "user renamed enable disable revived key token" {
		t.Fatalf("got %s", idsOf(all))
	}
	for i, want := range map[int]string{
		1: "through user/first, made in user",
		4: "through key AKIAold of user/old, enabled in enable",
		6: "through a temporary key that may come from key AKIANEW of user/svc, made in key; this use may be another's",
	} {
		if all[i].Reached != want {
			t.Errorf("%s was reached %q", all[i].ID, all[i].Reached)
		}
	}
}
