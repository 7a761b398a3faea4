package engine_test

import (
	"context"
	"iter"
	"net/netip"
	"strings"
	"testing"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/pivot"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/record"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

func (w *world) find(q ledger.Query) []change.Change {
	w.t.Helper()
	found, err := ledger.Collect(w.Find(w.t.Context(), q))
	w.must(err)
	return found
}

func idsOf(changes []change.Change) string {
	var ids []string
	for _, c := range changes {
		ids = append(ids, c.ID)
	}
	return strings.Join(ids, " ")
}

func from(addresses string) []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix(addresses)} }

func TestAKeyOrAnAddressFindsItsChanges(t *testing.T) {
	ledgertest.OnBoth(t, func(t *testing.T, open ledgertest.Open) {
		w, leaked, admin := newWorld(t, open(t)), tt.User("leaked"), tt.Role("admin", "x", 30)
		w.must(w.Upgrade(t.Context(), nil))
		binds := event.Parser{}.Parse(record.Raw{Format: record.Audit, JSON: `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"kube","stage":"ResponseComplete","verb":"create",
			"requestReceivedTimestamp":"2026-12-01T11:00:00Z","stageTimestamp":"2026-12-01T11:00:00Z","sourceIPs":["2001:DB8::1"],"responseStatus":{"code":201},
			"objectRef":{"resource":"clusterrolebindings","apiGroup":"rbac.authorization.k8s.io","name":"x"},
			"user":{"username":"x","extra":{"arn":["` + admin.ARN + `"],"accessKeyId":["` + admin.AccessKey + `"]}}}`})
		w.must(w.Add(t.Context(), []*event.Event{binds}))
		w.add(leaked.Calls("own", 20, "iam:CreateGroup", "").From("192.0.2.66"), admin.Calls("assumed", 4000, "iam:CreateGroup", "").From("192.0.2.6"),
			tt.Role("admin", "x", 900).Calls("namesake", 4001, "iam:CreateGroup", "").From("192.0.2.66"))
		w.add(leaked.Assumes(admin)) // It comes late.

		key := []string{leaked.AccessKey}
		for want, q := range map[string]ledger.Query{
			"own assumed kube":     {AccessKeys: key},
			"kube assumed":         {AccessKeys: key, Newest: true, Limit: 2},
			"assumed":              {AccessKeys: key, Since: tt.At(21), Until: tt.At(4001)},
			"own namesake":         {Addresses: from("192.0.2.66/32")},
			"own assumed namesake": {Addresses: from("192.0.2.0/24")},
			"kube":                 {Addresses: from("2001:db8::1/128")},
			"":                     {AccessKeys: []string{leaked.AccessKey[:6]}},
		} {
			unnoted, err := ledger.Collect(pivot.FindUnnoted(t.Context(), w.Store, q))
			if w.must(err); idsOf(w.find(q)) != want || idsOf(unnoted) != want {
				t.Errorf("got %q, and %q without notes; want %q", idsOf(w.find(q)), idsOf(unnoted), want)
			}
		}
	})
}

// unscanned refuses a query that would read through time.
type unscanned struct {
	ledger.Store
	t *testing.T
}

func (s unscanned) Find(ctx context.Context, q ledger.Query) iter.Seq2[change.Change, error] {
	if index, _ := q.Index(); index == ledger.ByTime {
		s.t.Errorf("%+v uses no index", q)
	}
	return s.Store.Find(ctx, q)
}

func TestAKeyOrAWholeAddressNeedsNoScan(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	w.must(w.Upgrade(t.Context(), nil))
	w.add(dana.Calls("c", 20, "iam:CreateGroup", "").From("192.0.2.66"))
	w.Store = unscanned{w.Store, t}
	if got := idsOf(w.find(ledger.Query{AccessKeys: []string{dana.AccessKey}})) + idsOf(w.find(ledger.Query{Addresses: from("192.0.2.66/32")})); got != "cc" {
		t.Errorf("got %q", got)
	}
}

func TestARunIsLinked(t *testing.T) {
	const agent = "configure-aws-credentials-for-github-actions md/run_id#18 md/attempt#1"
	token := func(issuer, subject string) tt.Record {
		caller := tt.OIDC(subject)
		caller.Provider = "arn:aws:iam::111122223333:oidc-provider/" + issuer
		return caller.Assumes(pipeline).With(agent)
	}
	call := func(caller tt.Caller) tt.Record { return caller.Calls("c", 20, "iam:CreateGroup", "") }
	for name, tc := range map[string]struct {
		records []tt.Record
		want    change.Run
	}{
		"GitHub":         {[]tt.Record{call(pipeline), token("token.actions.githubusercontent.com", "repo:acme@1/infra@2:ref:main")}, change.Run{ID: "18", URL: "https://github.com/acme/infra/actions/runs/18"}},
		"another server": {[]tt.Record{call(pipeline), token("git.example.com/_services/token", "repo:acme/infra:ref:main")}, change.Run{ID: "18"}},
		"not a pipeline": {[]tt.Record{call(pipeline).InConsole(), token("token.actions.githubusercontent.com", "repo:acme/infra:ref:main")}, change.Run{}},
		"escaped":        {[]tt.Record{call(tt.Role("atlantis", "pr-1=2+@-x", 0))}, change.Run{ID: "1=2+@", URL: "https://git.example.com/pull/1%3D2%2B%40"}},
		"a way up":       {[]tt.Record{call(tt.Role("atlantis", "pr-..-x", 0))}, change.Run{}},
	} {
		w := newWorld(t, ledgertest.SQLite(t))
		w.configure(`pipelines:
  - {name: infra, principal: "arn:aws:iam::*:role/ci/*"}
  - {name: atlantis, principal: "arn:aws:iam::*:role/atlantis", session: "pr-*-*", link: "https://git.example.com/pull/{1}"}`)
		for _, r := range tc.records {
			w.add(r)
		}
		if got := w.entry("c").Change.Run; got != tc.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	for _, link := range []string{"http://a.example/{1}", "javascript:x", "https://{1}.example/", "https://a.example{1}"} {
		if _, err := config.Parse([]byte(`pipelines: [{name: a, principal: a, session: "a*", link: "` + link + `"}]`)); err == nil {
			t.Errorf("%s was taken", link)
		}
	}
}
