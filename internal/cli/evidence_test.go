package cli_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	tt "offtrail/internal/testkit/trailtest"
)

// month is a story of thirty days in two accounts. Each day has a read, and one has a manual change.
type month struct {
	account string
	day     int
}

var monthAccounts = []string{tt.Account, otherAccount}

// records returns those of the days and accounts that are kept.
func (m month) records(keep func(account string, day int) bool) (all []tt.Record) {
	ci := tt.User("ci")
	for _, account := range monthAccounts {
		for today := range 30 {
			id, second := fmt.Sprint(account, "-", today), today*day
			records := []tt.Record{ci.Calls("read-"+id, second, "s3:ListBuckets", "")}
			records[0].ReadOnly = true
			if today%10 == 0 {
				records = append(records, ci.Calls("apply-"+id, second, "iam:CreateGroup", `{"groupName":"g`+id+`"}`))
			}
			if account == m.account && today == m.day {
				records = append(records, tt.User("dana").Calls("by-hand", second, "iam:CreateGroup", `{"groupName":"admins"}`))
			}
			for _, r := range records {
				if keep(account, today) {
					all = append(all, in(account, "us-east-1", r))
				}
			}
		}
	}
	return all
}

func TestNoGatePassesWhatALossHides(t *testing.T) {
	t.Parallel()
	const (
		strict = `pipelines: [{name: ci, principal: "arn:aws:iam::*:user/ci"}]`
		lax    = `pipelines: [{name: all, principal: "arn:aws:iam::*:user/*"}]`
		scope  = " --exit-code --account 111122223333,444455556666 --since 2026-12-01 --until 2026-12-31"
	)
	statuses := func(d desk) []int {
		return []int{d.try("", "drift"+scope).status, d.try("", "report --format audit"+scope).status}
	}
	everything := func(string, int) bool { return true }

	clean := newDesk(t)
	clean.write("offtrail.yaml", strict)
	clean.ingest(month{}.records(everything)...)
	if got := statuses(clean); !slices.Equal(got, []int{0, 0}) {
		t.Fatalf("a whole month with no manual change gives %v", got)
	}

	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := month{monthAccounts[random.IntN(2)], random.IntN(22)}
		from, to := max(m.day-random.IntN(8), 0), m.day+8
		for loss, keep := range map[string]func(string, int) bool{
			"nothing":     everything,
			"an account":  func(account string, _ int) bool { return account != m.account },
			"over a week": func(account string, day int) bool { return account != m.account || day < from || day >= to },
			"the end":     func(_ string, day int) bool { return day < m.day },
		} {
			d, want := newDesk(t), []int{1, 1}
			if loss == "nothing" {
				want = []int{2, 2}
			}
			d.write("offtrail.yaml", strict)
			d.ingest(m.records(keep)...)
			if got := statuses(d); !slices.Equal(got, want) {
				t.Errorf("%+v, with %s lost: the gates give %v, want %v", m, loss, got, want)
			}
		}

		d := newDesk(t)
		d.write("offtrail.yaml", lax)
		d.ingest(m.records(everything)...)
		d.write("offtrail.yaml", strict)
		if got := statuses(d); !slices.Equal(got, []int{2, 2}) {
			t.Errorf("%+v, with a stricter config since: the gates give %v", m, got)
		}
	}
}

func TestARestoredLedgerKnowsWhatItSaw(t *testing.T) {
	t.Parallel()
	d, ci := newDesk(t), tt.Role("ci", "run", 0)
	d.ingest(month{}.records(func(account string, day int) bool { return account == tt.Account && (day < 5 || day > 20) })...)
	d.ingest(tt.Person("dana@example.com").Assumes(ci))
	d.feed(d.run("export"), "import - --ledger copy.db")

	const gate = "drift --exit-code --actor nobody --since 2026-12-01 --until 2026-12-31"
	if was, now := d.try("", gate), d.try("", gate+" --ledger copy.db"); was != now || !strings.Contains(was.stderr, "2026-12-06 to 2026-12-21") {
		t.Errorf("the ledger says %+v, and its copy %+v", was, now)
	}
	d.feed(ci.Calls("later", 60, "iam:CreateGroup", `{"groupName":"x"}`).JSON(), "ingest - --ledger copy.db")
	if got := d.column("actor", "changes --session later --ledger copy.db"); !slices.Equal(got, []string{"dana@example.com"}) {
		t.Errorf("the copy puts a change in an earlier session down to %q", got)
	}
}

func TestAClustersNameJoinsOnlyItsOneCluster(t *testing.T) {
	t.Parallel()
	const (
		event = `{"auditID":%q,"stage":"ResponseComplete","requestURI":"/apis","verb":%q,"requestReceivedTimestamp":"2026-12-01T%s:00:00Z","user":{"username":"sam"},` +
			`"objectRef":{"resource":"clusterrolebindings","apiGroup":"rbac.authorization.k8s.io","name":"debug"},"responseStatus":{"code":200}}`
		here  = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
		there = "arn:aws:eks:us-west-2:444455556666:cluster/prod"
	)
	d := newDesk(t)
	d.feed(fmt.Sprintf(event, "made", "create", "09"), "ingest - --cluster "+here)
	d.feed(fmt.Sprintf(event, "gone", "delete", "10"), "ingest - --cluster prod")
	if open := d.column("resource", "drift"); open != nil {
		t.Errorf("with one cluster of the name, %q is open", open)
	}
	d.ingest(in(otherAccount, "us-west-2", tt.User("sam").Calls("namesake", 0, "eks:CreateCluster", `{"name":"prod"}`)))
	if open := d.column("status", "drift --resource debug --cluster "+here); len(open) == 0 {
		t.Error("a deletion in either of two clusters closed the drift of one")
	}
	d.feed(fmt.Sprintf(event, "gone", "delete", "10"), "ingest - --cluster "+here)
	if open := d.column("resource", "drift --resource debug --cluster "+here+","+there); open != nil {
		t.Errorf("once the deletion is placed, %q is open", open)
	}
}

func TestAClosedAccountIsNotMissed(t *testing.T) {
	const member, day = "444455556666", 86400
	d, kim := newDesk(t), tt.User("kim")
	d.ingest(in(member, tt.Region, kim.Calls("last", 0, "iam:CreateGroup", `{"groupName":"g"}`)))
	question := "changes --account " + member + " --until " + tt.At(30*day).Format(time.RFC3339)
	isMissed := func() bool { return strings.Contains(d.try("", question).stderr, "nothing from account "+member) }
	if !isMissed() {
		t.Error("a month of silence passed")
	}
	d.ingest(kim.Calls("closed", day, "organizations:CloseAccount", `{"accountId":"`+member+`"}`))
	if isMissed() {
		t.Error("the days after it was closed are missed")
	}
}
