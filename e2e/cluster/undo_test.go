package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"offtrail/internal/engine/view"
	"offtrail/internal/ledger/sqlite"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/rules/kind"
	"offtrail/internal/testkit/testenv"
	"offtrail/internal/testkit/trailtest"
)

const (
	prod  = "arn:aws:eks:" + testenv.Region + ":" + testenv.Account + ":cluster/prod"
	inIAM = "arn:aws:iam::" + testenv.Account + ":"
)

// intrusion is an emulator, and the records of the calls that were made to it.
type intrusion struct {
	t        *testing.T
	emulator aws.Config
	records  []string
}

func (in *intrusion) call(name, action, params string) (key string) {
	output := testenv.Call(in.t, in.emulator, "iam:"+action, params)
	who := trailtest.User(name)
	who.ARN, who.Account, who.AccessKey = inIAM+"user/"+name, testenv.Account, ""
	r := who.Calls(fmt.Sprint("call-", len(in.records)), 0, "iam:"+action, params)
	r.Time = time.Now().UTC().Add(time.Duration(len(in.records))*time.Second - time.Hour).Truncate(time.Second)
	if key = gjson.Get(output, "AccessKey.AccessKeyId").Str; key != "" {
		r.Response = fmt.Appendf(nil, `{"accessKey":{"accessKeyId":%q}}`, key)
	}
	in.records = append(in.records, r.JSON())
	return key
}

func trusts(accounts ...string) string {
	var statements []string
	for _, account := range accounts {
		statements = append(statements, `{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"AWS":"arn:aws:iam::`+account+`:root"}}`)
	}
	return strconv.Quote(`{"Version":"2012-10-17","Statement":[` + strings.Join(statements, ",") + `]}`)
}

func (c cluster) undoesAnIntrusion(t *testing.T) {
	in := &intrusion{t: t, emulator: testenv.Moto(t)}
	c.endpoint = *in.emulator.BaseEndpoint
	sam, mallory := user{Name: "sam", ARN: inIAM + "user/sam"}, user{Name: "legacy", ARN: inIAM + "user/legacy"}
	const reads = `"{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"s3:GetObject\",\"Resource\":\"*\"}]}"`
	const addSubject = `patch clusterrolebinding staff --type json -p [{"op":"add","path":"/subjects/-","value":{"kind":"User","name":"%s"}}]`

	in.call("sam", "CreateRole", `{"roleName":"App","assumeRolePolicyDocument":`+trusts(testenv.Account)+`}`)
	in.call("sam", "CreatePolicy", `{"policyName":"Reads","policyDocument":`+reads+`}`)
	in.call("sam", "CreateUser", `{"userName":"clerk"}`)
	in.call("sam", "CreateGroup", `{"groupName":"clerks"}`)
	c.run(t, sam, "", "create namespace kept")
	c.run(t, sam, "", "label namespace kept pod-security.kubernetes.io/enforce=restricted")
	c.run(t, sam, "", "create clusterrolebinding staff --clusterrole view --user sam")
	c.run(t, sam, "", "-n kept create rolebinding readers --clusterrole view --serviceaccount kept:web")
	c.run(t, sam, `{"apiVersion":"networking.k8s.io/v1","kind":"NetworkPolicy","metadata":{"name":"deny","namespace":"kept"},"spec":{"podSelector":{}}}`, "create -f -")
	want := c.scanned(t)

	in.call("legacy", "CreateUser", `{"userName":"Backup"}`)
	in.call("legacy", "CreateAccessKey", `{"userName":"Backup"}`)
	in.call("legacy", "CreateLoginProfile", `{"userName":"Backup","password":"sample-Passw0rd"}`)
	in.call("Backup", "AddUserToGroup", `{"userName":"Backup","groupName":"clerks"}`)
	in.call("Backup", "UpdateAssumeRolePolicy", `{"roleName":"App","policyDocument":`+trusts(testenv.Account, "666666666666")+`}`)
	in.call("Backup", "DeletePolicy", `{"policyArn":"`+inIAM+`policy/Reads"}`)
	in.call("Backup", "UpdateUser", `{"userName":"clerk","newUserName":"lost"}`)
	c.run(t, mallory, "", "create clusterrolebinding backdoor --clusterrole cluster-admin --user ghost")
	c.run(t, user{Name: "ghost"}, "", fmt.Sprintf(addSubject, "ghost"))
	c.run(t, mallory, "", "label namespace kept pod-security.kubernetes.io/enforce- owned=yes")
	c.run(t, mallory, "", "-n kept delete rolebinding/readers networkpolicy/deny")

	in.call("sam", "UpdateAssumeRolePolicy", `{"roleName":"App","policyDocument":`+trusts(testenv.Account, "666666666666", "444455556666")+`}`)
	c.run(t, sam, "", fmt.Sprintf(addSubject, "colleague"))
	want[inIAM+"role/app"]["trustPolicy"] = kind.DocumentIn(laxjson.Parse(trusts(testenv.Account, "444455556666")))
	want["k8s:prod/-/clusterrolebindings.rbac.authorization.k8s.io/staff"]["subjects"] = `["User/colleague","User/sam"]`

	c.ledger = filepath.Join(t.TempDir(), "incident.db")
	var log string
	testenv.Eventually(t, "the last request is logged", func() bool {
		content, _ := os.ReadFile(c.AuditLog) // It is read again.
		log = string(content[:strings.LastIndexByte(string(content), '\n')+1])
		return strings.Contains(log, "colleague")
	})
	c.offtrail(t, "ingest", "--cluster", prod, fileWith(t, log), fileWith(t, strings.Join(in.records, "\n")))
	script := c.offtrail(t, "undo", "--actor", "legacy", "--onward")
	run := fmt.Sprintf(`PATH=%s:"$PATH" KUBECONFIG=%s sh %s 2>&1 >/dev/null`, filepath.Dir(testenv.Tool(t, "kubectl")), c.Kubeconfig(t, sam, prod), fileWith(t, script))
	for _, attempt := range []string{"first", "second"} {
		complaints := testenv.Shell(t, in.emulator, run+" || true")
		if diff := cmp.Diff(want, c.scanned(t)); diff != "" {
			t.Fatalf("after the %s run (-want +got):\n%s\n%s\n%s", attempt, diff, complaints, script)
		}
	}
}

// scanned returns every resource of the emulator and the cluster, as a scan into a new ledger has it.
func (c cluster) scanned(t *testing.T) map[string]kind.Fields {
	c.ledger = filepath.Join(t.TempDir(), "scanned.db")
	iam := testenv.Shell(t, aws.Config{BaseEndpoint: &c.endpoint}, "aws iam get-account-authorization-details --filter User Role Group LocalManagedPolicy")
	list := c.run(t, pipeline, "", "get "+watchedKinds+" --all-namespaces -o json")
	c.offtrail(t, "scan", "--from", fileWith(t, iam), "--from", fileWith(t, list), "--at", "0s", "--cluster", prod)
	store, err := sqlite.Open(t.Context(), c.ledger, time.Now)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	all := map[string]kind.Fields{}
	for r, err := range view.All(t.Context(), store) {
		if err != nil {
			t.Fatal(err)
		}
		all[r.Resource] = r.State.Values()
	}
	return all
}
