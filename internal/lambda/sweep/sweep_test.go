package sweep_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/scans"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/survey"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

// account answers sweep's questions as CloudTrail and EKS would.
type account struct {
	history              []tt.Record
	stopped, auditLogOff bool
	groupRemade          bool
	// auditEntry is in the cluster's log, 200 seconds in.
	auditEntry string

	// organizationTrail makes the trail one whose selectors are refused.
	organizationTrail bool
	// subscribed has the addresses on every topic.
	subscribed []string
	// members are the other accounts whose role can be assumed, by id.
	members map[string]*account
	// longestRead, if set, is the most history that can be read in one run.
	longestRead time.Duration
}

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for id, member := range a.members {
		if strings.Contains(r.Header.Get("Authorization"), "Credential="+id) {
			member.ServeHTTP(w, r)
			return
		}
	}
	target := r.Header.Get("X-Amz-Target")
	switch target[strings.LastIndex(target, ".")+1:] + r.FormValue("Action") {
	case "AssumeRole":
		if id := resource.Account(r.FormValue("RoleArn")); a.members[id] != nil {
			fmt.Fprintf(w, `<R><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>`+
				`<Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></R>`, id)
			return
		}
		http.Error(w, `<R><Error><Code>AccessDenied</Code><Message>no such role</Message></Error></R>`, http.StatusForbidden)
	case "ListSubscriptionsByTopic":
		fmt.Fprint(w, `<R><ListSubscriptionsByTopicResult><Subscriptions>`)
		for _, address := range a.subscribed {
			fmt.Fprintf(w, `<member><SubscriptionArn>arn:1</SubscriptionArn><Protocol>email</Protocol><Endpoint>%s</Endpoint></member>`, address)
		}
		fmt.Fprint(w, `</Subscriptions></ListSubscriptionsByTopicResult></R>`)
	case "DescribeSubscriptionFilters":
		if !a.groupRemade {
			fmt.Fprint(w, `{"subscriptionFilters":[{"filterName":"offtrail-writes"},{"filterName":"offtrail-cut"}]}`)
		}
	case "FilterLogEvents":
		var in struct{ StartTime, EndTime int64 }
		_ = json.NewDecoder(r.Body).Decode(&in)
		if at := tt.At(200).UnixMilli(); a.auditEntry != "" && at >= in.StartTime && at <= in.EndTime {
			fmt.Fprintf(w, `{"events":[{"timestamp":%d,"message":%q}]}`, at, a.auditEntry)
		}

	case "DescribeTrails":
		fmt.Fprintf(w, `{"trailList":[{"Name":"main","TrailARN":"arn","HomeRegion":"us-east-1","IncludeGlobalServiceEvents":true,"IsOrganizationTrail":%t}]}`, a.organizationTrail)
	case "GetTrailStatus":
		fmt.Fprintf(w, `{"IsLogging":%t}`, !a.stopped)
	case "GetEventSelectors":
		if a.organizationTrail {
			http.Error(w, `{"__type":"TrailNotFoundException"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, `{"EventSelectors":[{"ReadWriteType":"All","IncludeManagementEvents":true}]}`)
	case "LookupEvents":
		var in struct {
			StartTime, EndTime float64
			LookupAttributes   [1]struct{ AttributeValue string }
		}
		var out struct{ Events []map[string]string }
		_ = json.NewDecoder(r.Body).Decode(&in)
		if a.longestRead > 0 && in.EndTime-in.StartTime > a.longestRead.Seconds() {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		for _, record := range a.history {
			at, wanted := float64(record.Time.Unix()), in.LookupAttributes[0].AttributeValue
			if at >= in.StartTime && at <= in.EndTime && (wanted == record.Name || wanted == "sts.amazonaws.com" && record.Name == "AssumeRole" || wanted == fmt.Sprint(record.ReadOnly)) {
				out.Events = append(out.Events, map[string]string{"CloudTrailEvent": record.JSON()})
			}
		}
		_ = json.NewEncoder(w).Encode(out)
	default:
		fmt.Fprintf(w, `{"cluster":{"logging":{"clusterLogging":[{"types":["audit"],"enabled":%t}]}}}`, !a.auditLogOff)
	}
}

func rigIn(t *testing.T, a *account) *rig {
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	r := newRig(t, ledgertest.Fake(), "ledger")
	r.sweep.AWS = ledgertest.Fake()
	r.sweep.AWS.BaseEndpoint, r.sweep.AWS.HTTPClient = &server.URL, server.Client()
	return r
}

func heartbeatFrom(account, region string) string {
	return fmt.Sprintf(`{"source":"aws.events","detail-type":"Scheduled Event","account":%q,"region":%q,"detail":{}}`, account, region)
}

// run sweeps every so many minutes, with the hub's heartbeat, and returns what was published.
func (r *rig) run(times, minutes int) string {
	r.messages = nil
	for range times {
		r.deliver(heartbeatFrom(tt.Account, "us-east-1"))
		_, err := r.sweep.Handle(r.t.Context(), struct{}{})
		must(r.t, err)
		r.drain()
		r.now = r.now.Add(time.Duration(minutes) * time.Minute)
	}
	var said []string
	for _, m := range r.messages {
		said = append(said, m.Kind+" "+m.Change.ID+strings.Join(m.Lines, ", "))
	}
	slices.Sort(said)
	return strings.Join(said, "\n")
}

func TestGapsHeal(t *testing.T) {
	group := func(by tt.Caller, id string, second int) tt.Record {
		return by.Calls(id, second, "iam:CreateGroup", `{"groupName":"`+id+`"}`)
	}
	borrowed := tt.Role("ci", "run", 200)
	delivered, imported := group(borrowed, "borrowed", 210), group(tt.User("c"), "imported", 200)
	r := rigIn(t, &account{history: []tt.Record{
		group(tt.User("a"), "before-offtrail", -60), group(tt.User("b"), "missed", 200), imported, delivered, tt.Person("dana@example.com").Assumes(borrowed),
	}})
	r.deliver(delivered.Envelope())
	importer := *r.sweep.Engine
	importer.Live = false
	must(t, importer.Add(t.Context(), []*event.Event{eventtest.Parse(imported.JSON())}))

	want := "change borrowed\nchange missed\nuntraced-session pipeline infra, as " + borrowed.ARN + ", in change borrowed"
	if got := r.run(3, 25); got != want {
		t.Errorf("got\n%s", got)
	}
}

// hurried is always about to run out of time, so that no test has to wait for it to.
type hurried struct{ context.Context }

func (hurried) Deadline() (time.Time, bool) { return time.Now().Add(999 * time.Millisecond), true }

func TestBusyAccountsHealInShorterSpans(t *testing.T) {
	r := rigIn(t, &account{longestRead: 3 * time.Minute, history: []tt.Record{tt.User("b").Calls("missed", 150, "iam:CreateGroup", "")}})
	r.run(1, 25)
	r.deliver(heartbeatFrom(tt.Account, "us-east-1"))
	_, err := r.sweep.Handle(hurried{t.Context()}, struct{}{})
	must(t, err)
	if got := r.run(1, 1); got != "change missed" {
		t.Errorf("got %q", got)
	}
}

func TestAlertsThatNotifyMissedAreSent(t *testing.T) {
	r := rigIn(t, &account{})
	r.deliver(tt.User("sam").Calls("c", 0, "iam:CreateGroup", "").Envelope())
	r.stream = nil // The stream keeps only a day.
	if got := r.run(4, 1); got != "change c" {
		t.Errorf("got %q", got)
	}
}

func TestBlindnessIsToldOnceAndAgainIfItReturns(t *testing.T) {
	a := &account{}
	r := rigIn(t, a)
	const blind = "audit-filter-gone 111122223333 us-east-1: log group /aws/eks/prod/cluster lacks offtrail-writes and offtrail-cut\n" +
		"audit-log-off 111122223333 us-east-1: cluster prod has its audit log off\ntrail-not-logging 111122223333 us-east-1: trail main is stopped"
	for _, want := range []string{"", blind, "", blind} {
		a.stopped, a.auditLogOff, a.groupRemade = want != "", want != "", want != ""
		if got := r.run(2, 5); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSilentForwardersAreNamed(t *testing.T) {
	r := rigIn(t, &account{})
	r.configure(`deploy: {accounts: ["444455556666"], member_role: false}`)
	r.deliver(heartbeatFrom("777788889999", "eu-west-1"))
	if got := r.run(2, 25); got != "silent-forwarder 444455556666 us-east-1 has never sent a heartbeat, 777788889999 eu-west-1 has been silent for 25m" {
		t.Errorf("got %q", got)
	}
}

func (r *rig) configure(yaml string) {
	cfg, err := config.Parse([]byte(yaml))
	must(r.t, err)
	r.sweep.Engine.Config = cfg
}

func TestOnlyTheSitesThatMustExistAreMissed(t *testing.T) {
	r := rigIn(t, &account{})
	r.configure(`{deploy: {regions: [eu-central-1], accounts: ["444455556666", "777788889999"], member_role: false}, kubernetes: {clusters: [{name: a, account: "777788889999"}, {name: b, region: eu-west-1}]}}`)
	r.run(1, 25)
	r.deliver(heartbeatFrom(tt.Account, "eu-central-1"), heartbeatFrom("444455556666", "us-east-1"),
		`{"source":"offtrail.relay","account":"777788889999","region":"us-east-1","detail":{"heartbeat":true}}`)
	if got := r.run(1, 5); got != "silent-forwarder 111122223333 eu-west-1 relay has never sent a heartbeat" {
		t.Errorf("got %q", got)
	}
}

func TestAnOrganizationsTrailMayKeepItsSelectorsToItself(t *testing.T) {
	if got := rigIn(t, &account{organizationTrail: true}).run(2, 5); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestASubscriptionThatGoesIsToldPastEveryFilter(t *testing.T) {
	a := &account{subscribed: []string{"security@example.com", "prod@example.com"}}
	r := rigIn(t, a)
	r.configure(`alerts: {subscriptions: [{email: Security@example.com}, {email: prod@example.com, clusters: [prod], min_severity: critical}]}`)
	topics := &r.sweep.Publisher.Topics
	*topics = append(*topics, (*topics)[0], (*topics)[0])
	(*topics)[1].OnlyForAll, (*topics)[2].Filter.Accounts = true, []string{"444455556666"}
	if got := r.run(2, 5); got != "" {
		t.Errorf("got %q", got)
	}
	a.subscribed = a.subscribed[1:]
	const gone = "subscription-gone security@example.com no longer gets alerts, security@example.com no longer gets alarms"
	if got := r.run(2, 5); got != strings.Repeat(gone+"\n", 2)+gone {
		t.Errorf("got %q, want it once on each of three topics", got)
	}
}

func TestOtherAccountsAreHealedAndCheckedThroughTheirRole(t *testing.T) {
	lost := tt.User("b").Calls("missed", 200, "iam:CreateGroup", `{"groupName":"g"}`)
	hub := &account{members: map[string]*account{"900000000017": {stopped: true}, "900000000019": {history: []tt.Record{lost}}}}
	r := rigIn(t, hub)
	r.configure(`deploy: {organization: o-a1b2c3d4e5}`)
	var beats []string
	for i := range 20 { // More than are visited at once.
		id := fmt.Sprint(900000000000 + i)
		if beats = append(beats, heartbeatFrom(id, "us-east-1")); i != 3 && hub.members[id] == nil {
			hub.members[id] = &account{}
		}
	}
	for _, want := range []string{
		"account-unreachable 900000000003 us-east-1: AccessDenied: no such role\ntrail-not-logging 900000000017 us-east-1: trail main is stopped",
		"change missed",
	} {
		r.deliver(beats...)
		if got := r.run(1, 25); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALostSessionIsFetchedHoweverLongBeforeItsChangeItBegan(t *testing.T) {
	first, borrowed := tt.Role("hop", "h", -7200), tt.Role("ci", "run", -5400)
	r := rigIn(t, &account{history: []tt.Record{tt.Person("dana@example.com").Assumes(first), first.Assumes(borrowed)}})
	r.deliver(borrowed.Calls("late", 210, "iam:CreateGroup", `{"groupName":"g"}`).Envelope())
	said := r.run(3, 25)
	entries, _, err := r.clean.Read(t.Context(), []string{"late"}, nil)
	if must(t, err); entries[0].Change.Actor != "dana@example.com" || !strings.Contains(said, "change late") {
		t.Errorf("it is %s's, and sweep said %q", entries[0].Change.Actor, said)
	}
}

func TestALostAuditEventIsFetched(t *testing.T) {
	r := rigIn(t, &account{auditEntry: `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"lost","stage":"ResponseComplete","verb":"delete",` +
		`"requestURI":"/api/v1/namespaces/shop","user":{"username":"dana"},"objectRef":{"resource":"namespaces","name":"shop"},"responseStatus":{"code":200},` +
		`"requestReceivedTimestamp":"` + tt.At(200).Format(time.RFC3339) + `"}`})
	said := r.run(3, 25)
	entries, _, err := r.clean.Read(t.Context(), []string{"lost"}, nil)
	if must(t, err); said != "change lost" || entries[0].Change.Where() != tt.Account+" us-east-1" || entries[0].Change.Cluster != "prod" {
		t.Errorf("sweep said %q, and stored %+v", said, entries)
	}
}

func TestAnOrganizationsAccountThatNeverBeatIsNamedOnce(t *testing.T) {
	r := rigIn(t, &account{})
	r.configure(`deploy: {organization: o-a1b2c3d4e5}`)
	const scope = "arn:aws:organizations::" + tt.Account + ":account/"
	must(t, scans.NoteAccounts(t.Context(), r.clean, survey.Listing{Scope: scope, Time: r.now, Items: map[string]string{
		scope + tt.Account: `{"State":"ACTIVE"}`, scope + "444455556666": `{"State":"ACTIVE"}`, scope + "777788889999": `{"State":"SUSPENDED"}`,
	}}))
	if got := r.run(5, 20*60); got != "silent-forwarder 444455556666 us-east-1 has never sent a heartbeat" {
		t.Errorf("got %q", got)
	}
}

func TestTheEndOfAnAcknowledgementIsTold(t *testing.T) {
	r := rigIn(t, &account{})
	ack := func(id string, hours int) {
		review := change.Review{Reason: "load test", Until: r.now.Add(time.Duration(hours) * time.Hour)}
		_, err := r.sweep.Engine.Decide(t.Context(), "sam", engine.Request{Ack: &engine.Acknowledgement{Changes: []string{id}, Review: review}})
		must(t, err)
		r.now = r.now.Add(time.Second)
	}
	for _, id := range []string{"ends", "extended"} {
		r.deliver(tt.User("dana").Calls(id, 0, "iam:CreateGroup", `{"groupName":"`+id+`"}`).Envelope())
		ack(id, 1)
	}
	ack("extended", 9)
	if early := r.run(2, 40); strings.Contains(early, "expired") {
		t.Errorf("before its end: %s", early)
	}
	if got := r.run(3, 1); strings.Count(got, "exception-expired sam owned it until") != 1 || !strings.Contains(got, "group/ends: expired") {
		t.Errorf("got %q", got)
	}
}

func TestGatesSayThatMembersAreNotRead(t *testing.T) {
	r := rigIn(t, &account{})
	r.deliver(heartbeatFrom("444455556666", "us-east-1"))
	for yaml, lacks := range map[string]bool{`deploy: {organization: o-a1b2c3d4e5}`: false, `deploy: {organization: o-a1b2c3d4e5, member_role: false}`: true} {
		r.configure(yaml)
		assessed, err := evidence.Check(t.Context(), r.sweep.Engine, evidence.Question{})
		if must(t, err); strings.Contains(fmt.Sprint(assessed.Lacks), "account 444455556666 is neither scanned nor healed") != lacks {
			t.Errorf("%s: got %v", yaml, assessed.Lacks)
		}
	}
}
