// Package organization_test follows a new user's first day, in an emulated organization with a real cluster.
package organization_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/rogpeppe/go-internal/testscript"

	"offtrail/internal/cli"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/testkit/manualtest"
	"offtrail/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"offtrail": func() { os.Exit(cli.Main()) }})
}

var dana = testenv.KubeUser{Name: "dana"}

// world is a management account, a member with the cluster prod, and a member that refuses the role.
type world struct {
	aws, member        aws.Config
	memberID, closedID string
	cluster            *testenv.Cluster
	endpoint, dir      string
	kubeconfig         string
}

func TestTheFirstDay(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a kube-apiserver")
	}
	w := newWorld(t)
	t.Run("a cluster that refuses is a gap, and an account that does is named", w.namesWhatIsClosed)
	t.Run("the README's commands fill a ledger", w.followsTheREADME)
	t.Run("the manual's commands work on it", w.followsTheManual)
	t.Run("a cluster is read in pages, as kubectl lists it", w.agreesWithKubectl)
}

func (w *world) namesWhatIsClosed(t *testing.T) {
	said := w.run(t, 1, "offtrail scan --organization --region us-east-1 --ledger closed.db")
	wantAll(t, said, "cluster prod: its objects were not all read, since it refuses the scan's role", "scan --policy --cluster prod",
		w.closedID+" sandbox: all of it: AssumeRole answered AccessDenied")
	wantAll(t, w.run(t, 0, "offtrail inventory --account payments --ledger closed.db"), w.memberID+":role/in-member")

	_, err := organizations.NewFromConfig(w.aws).CloseAccount(t.Context(), &organizations.CloseAccountInput{AccountId: &w.closedID})
	must(t, err)
	w.run(t, 1, "offtrail scan --organization --region us-east-1 --ledger closed.db --exit-code")
	w.kubectl(t, w.run(t, 0, "offtrail scan --policy --cluster prod"), "apply -f -")
	w.run(t, 0, "offtrail scan --organization --region us-east-1 --ledger closed.db --exit-code")
}

func (w *world) followsTheREADME(t *testing.T) {
	w.kubectl(t, "", "create clusterrolebinding by-hand --clusterrole cluster-admin --user mallory")
	w.kubectl(t, "", "create secret generic hidden --from-literal password=hunter2")
	w.shipAuditLog(t, "by-hand")
	commands := manualtest.README(t).Blocks("sh")[1]
	said := w.run(t, 0, commands)
	wantAll(t, said, "every enabled region in 2 accounts", "user mallory", "prod: clusterrolebindings/by-hand", w.memberID+" payments", "group/in-trail")

	found := w.run(t, 0, "offtrail changes --resource '*/by-hand' --account payments --output jsonl")
	wantAll(t, found, `"action":"k8s:create"`, `"actor":"dana"`, `"region":"us-east-1"`, `"cluster":"prod"`, `"account_name":"payments"`)
	wantAll(t, w.run(t, 0, "offtrail changes --by account"), w.memberID+" payments")
	w.run(t, 0, "offtrail access --to payments")
	wantAll(t, w.run(t, 1, "offtrail access --to nobodys"), "knows no account or cluster nobodys")
	plan := filepath.Join(testenv.Root(t), "events", "plan.json")
	wantAll(t, w.run(t, 1, "offtrail plan --account nobodys "+plan), "--account nobodys: use an account id")
	w.run(t, 0, "offtrail plan --account payments "+plan)
	if again := w.run(t, 0, "offtrail ingest --audit-logs --since 7d"); !regexp.MustCompile(`0 new changes.*\nSkipped 2\d unchanged logs`).MatchString(again) {
		t.Errorf("it does not go on from where it was:\n%s", again)
	}
	if log, err := os.ReadFile(w.cluster.AuditLog); err != nil || regexp.MustCompile(`/secrets[^\n]*"scanner"`).Match(log) {
		t.Errorf("the scan asked for Secrets: %v", err)
	}
}

func (w *world) agreesWithKubectl(t *testing.T) {
	const count = 5000
	w.cluster.CreateMany(t, "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles", count, func(n int) string {
		return fmt.Sprintf(`{"metadata":{"name":"r%d"},"rules":[{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}]}`, n)
	})
	w.kubectl(t, "", "-n kube-system create configmap aws-auth --from-literal mapUsers=[]")
	served := strings.Fields(w.kubectl(t, "", "api-resources -o name"))
	kinds := slices.DeleteFunc(catalog.WatchedKinds(), func(kind string) bool { return !slices.Contains(served, kind) })
	list := w.kubectl(t, "", "get "+strings.Join(kinds, ",")+",configmaps --all-namespaces -o json")
	must(t, os.WriteFile(filepath.Join(w.dir, "list.json"), []byte(list), 0o600))
	arn := "arn:aws:eks:us-east-1:" + w.memberID + ":cluster/prod"
	w.kubeconfig = w.cluster.Kubeconfig(t, dana, arn)
	w.run(t, 0, "offtrail scan --from list.json --at 0s --ledger listed.db --cluster "+arn)
	w.run(t, 0, "offtrail scan --ledger read.db --context "+arn)

	pages := func(ledger string) string {
		return w.run(t, 0, `offtrail export --ledger `+ledger+` 2>/dev/null | grep -E '"offtrail_export":"(content|page)"' | grep -v '"page":{}' | sort -u`)
	}
	if listed, read := pages("listed.db"), pages("read.db"); listed != read || strings.Count(read, "\n") < count {
		t.Errorf("kubectl's list gives %d lines, and the server %d", strings.Count(listed, "\n"), strings.Count(read, "\n"))
	}

	w.kubectl(t, "", "delete clusterrolebinding by-hand")
	wantAll(t, w.run(t, 2, "offtrail scan --exit-code --ledger read.db --context "+arn), "by-hand in cluster prod gone", ": 1 change that no record explains")
	w.kubeconfig = w.cluster.Kubeconfig(t, testenv.KubeUser{Name: "nobody", Plain: true}, arn)
	wantAll(t, w.run(t, 1, "offtrail scan --ledger read.db --context "+arn), "no new difference", "Forbidden")
}
