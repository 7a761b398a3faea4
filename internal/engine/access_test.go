package engine_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"offtrail/internal/engine/access"
	histories "offtrail/internal/engine/history"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/reach"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

// tangle makes a call that may open or close a path among a few principals, two accounts and a cluster.
func tangle(t *rapid.T, id string, second int) tt.Record {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "choice") }
	account, role, user := pick(tt.Account, tt.Account, "444455556666"), pick("a", "b", "c"), pick("u", "v")
	arn := func() string {
		return "arn:aws:iam::" + pick(tt.Account, tt.Account, "444455556666") + ":" + pick("root", "role/a", "role/b", "role/c", "user/u", "user/v")
	}
	policy := func() string {
		action := pick("sts:AssumeRole", "sts:AssumeRole", "iam:PutRolePolicy", "iam:AttachUserPolicy", "iam:AddUserToGroup", "iam:CreateAccessKey", "eks:*", "s3:*", "*")
		return strconv.Quote(fmt.Sprintf(`{"Statement":[{"Effect":%q,"Action":%q,"Resource":%q}]}`, pick("Allow", "Allow", "Allow", "Deny"), action, pick("*", "*", arn())))
	}
	entry := `"name":"prod","principalArn":"arn:aws:iam::` + account + `:role/` + role + `"`
	managed := `"policyArn":"arn:aws:iam::` + account + `:policy/p"`
	calls := map[string]func() string{
		"iam:PutRolePolicy":  func() string { return `"roleName":"` + role + `","policyName":"own","policyDocument":` + policy() },
		"iam:PutUserPolicy":  func() string { return `"userName":"` + user + `","policyName":"own","policyDocument":` + policy() },
		"iam:PutGroupPolicy": func() string { return `"groupName":"g","policyName":"own","policyDocument":` + policy() },
		"iam:AttachRolePolicy": func() string {
			return `"roleName":"` + role + `",` + pick(managed, `"policyArn":"arn:aws:iam::aws:policy/AdministratorAccess"`)
		},
		"iam:DetachRolePolicy": func() string {
			return `"roleName":"` + role + `","policyArn":"arn:aws:iam::aws:policy/AdministratorAccess"`
		},
		"iam:CreatePolicyVersion": func() string { return managed + `,"setAsDefault":true,"policyDocument":` + policy() },
		"iam:AddUserToGroup":      func() string { return `"userName":"` + user + `","groupName":"g"` },
		"iam:RemoveUserFromGroup": func() string { return `"userName":"` + user + `","groupName":"g"` },
		"iam:UpdateAssumeRolePolicy": func() string {
			return `"roleName":"` + role + `","policyDocument":` + strconv.Quote(`{"Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"AWS":"`+arn()+`"}}]}`)
		},
		"eks:AssociateAccessPolicy": func() string {
			return entry + `,"accessScope":{"type":"cluster"},"policyArn":"arn:aws:eks::aws:cluster-access-policy/AmazonEKS` + pick("ClusterAdmin", "Edit", "AdminView") + `Policy"`
		},
		"eks:DeleteAccessEntry": func() string { return entry },
	}
	action := pick(append(slices.Sorted(maps.Keys(calls)), "iam:UpdateAssumeRolePolicy", "iam:PutRolePolicy")...)
	r := dana.Calls(id, second, action, "{"+calls[action]()+"}")
	r.Account = account
	return r
}

// afresh builds a graph from nothing but the resources as they were at a time, and returns who reaches what, and whether certainly.
func (w *world) afresh(at time.Time) map[string]bool {
	g := reach.New(func(reach.Node) bool { return true })
	every := func(tx *ledger.Tx) []string { return histories.Subjects(tx, "", "") }
	for r, err := range histories.Each(w.t.Context(), w.Store, every, func(h *histories.History) *reach.Resource {
		state := h.StateAt(at)
		r := &reach.Resource{Place: h.Place(), Gone: state.Gone() && !state.IsThere(), Fields: kind.Fields{}}
		if !r.Gone && !state.IsThere() {
			return nil
		}
		for name, field := range state {
			if field.Value.Known() {
				r.Fields[name] = field.Value
			}
		}
		return r
	}) {
		if w.must(err); r != nil {
			g.Set(r)
		}
	}
	found := map[string]bool{}
	for _, a := range g.Update() {
		found[a.Principal.Name+" → "+a.Target.Name] = a.Path.Certain()
	}
	return found
}

func TestSpansAreThoseOfAGraphBuiltAfreshAtEveryInstant(t *testing.T) {
	spansSeen := 0
	check(t, 60, func(rt *rapid.T) {
		var records []tt.Record
		for i := range rapid.IntRange(8, 30).Draw(rt, "calls") {
			records = append(records, tangle(rt, fmt.Sprint("c", i), 10*i+10))
		}
		w := newWorld(t, ledgertest.SQLite(t))
		w.receiveShuffled(rt, arrivalsOf(records...))
		for _, onlyCertain := range []bool{false, true} {
			a, err := access.Ask(t.Context(), w.Store, access.Question{Since: tt.At(0), OnlyCertain: onlyCertain})
			w.must(err)
			spansSeen += len(a.Rows)
			for _, r := range records {
				want, got := w.afresh(r.Time), map[string]bool{}
				maps.DeleteFunc(want, func(_ string, certain bool) bool { return onlyCertain && !certain })
				for _, span := range a.Rows {
					if !span.Since.After(r.Time) && (span.Until.IsZero() || span.Until.After(r.Time)) {
						got[span.Principal+" → "+span.Target] = true
					}
					if span.Since.Equal(r.Time) && span.OpenedBy != r.ID || span.Until.Equal(r.Time) && span.ClosedBy != r.ID {
						rt.Fatalf("%+v does not name %s", span, r.ID)
					}
				}
				if diff := cmp.Diff(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))); diff != "" {
					rt.Fatalf("after %s: %s\nof\n%s", r.ID, diff, (&account{records: records}).story())
				}
			}
		}
	})
	if spansSeen < 200 {
		t.Errorf("the stories had only %d spans", spansSeen)
	}
}

func TestOneChangeThatLetsManyInIsOneAlertAndAnImportIsNone(t *testing.T) {
	const trust = `"{\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"sts:AssumeRole\",\"Principal\":{\"AWS\":\"111122223333\"}}]}"`
	const assumes = `"{\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"sts:AssumeRole\",\"Resource\":\"*\"}]}"`
	for _, live := range []bool{true, false} {
		w := newWorld(t, ledgertest.SQLite(t))
		w.Live = live
		w.add(pipeline.Calls("admin", 20, "iam:AttachRolePolicy", `{"roleName":"admin","policyArn":"arn:aws:iam::aws:policy/AdministratorAccess"}`),
			pipeline.Calls("trust", 21, "iam:UpdateAssumeRolePolicy", `{"roleName":"admin","policyDocument":`+trust+`}`))
		for i := range 50 {
			w.add(pipeline.Calls(fmt.Sprint("join", i), 22, "iam:AddUserToGroup", fmt.Sprintf(`{"userName":"u%d","groupName":"staff"}`, i)))
		}
		w.add(dana.Calls("opens", 30, "iam:PutGroupPolicy", `{"groupName":"staff","policyName":"p","policyDocument":`+assumes+`}`),
			dana.Calls("again", 40, "iam:PutUserPolicy", `{"userName":"u1","policyName":"p","policyDocument":`+assumes+`}`))
		w.now = w.now.Add(2 * time.Minute)
		w.must(errors.Join(access.AnnounceGains(t.Context(), w.Engine), access.AnnounceGains(t.Context(), w.Engine)))
		notices := w.notices()
		if !live && len(notices) == 0 {
			continue
		}
		if !live || len(notices) != 1 || notices[0].Severity != change.High || !strings.HasPrefix(notices[0].Title, "50 principals can now administer account") ||
			!strings.Contains(notices[0].Lines[0], "opens") || !strings.Contains(notices[0].Lines[1], "can assume role/admin") {
			t.Errorf("live %v: %+v", live, notices)
		}
	}
}
