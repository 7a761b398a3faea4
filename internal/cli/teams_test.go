package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tt "offtrail/internal/testkit/trailtest"
)

const teamsConfig = `
pipelines: [{name: infra, principal: "arn:aws:iam::111122223333:role/deploy"}]
controllers: [{name: karpenter, principal: "arn:aws:iam::111122223333:role/karpenter"}]
teams:
  - {name: search, tags: {Squad: "find*"}}
  - {name: platform, resources: ["*:cluster/prod"]}
`

const oneDay = 24 * 60 * 60

func tagged(who tt.Caller, id string, second int, role, key, value string) tt.Record {
	return who.Calls(id, second, "iam:TagRole", fmt.Sprintf(`{"roleName":%q,"tags":[{"key":%q,"value":%q}]}`, role, key, value))
}

// quarter has a habit, a controller, a retagging, a sweep over like roles, and an unlisted workload. It ends at the start of the records' time.
func quarter(t *testing.T) desk {
	d, deploy, dana, al := newDesk(t), tt.Role("deploy", "ci", -100*oneDay), tt.Person("dana@example.com"), tt.Person("al@example.com")
	d.write("offtrail.yaml", teamsConfig)
	records := []tt.Record{
		tagged(deploy, "own-api", -90*oneDay, "api", "Team", "payments"), tagged(deploy, "own-index", -90*oneDay, "index", "squad", "finders"),
		tagged(al, "retag", -3*oneDay, "api", "Team", "nobody"),
		al.Calls("admin", -2*oneDay, "iam:AttachRolePolicy", `{"roleName":"index","policyArn":"arn:aws:iam::aws:policy/AdministratorAccess"}`),
		tagged(al, "after-admin", -2*oneDay+5, "index", "a", "b"),
		tagged(tt.Role("cost-bot", "run-1", -oneDay), "bot", -oneDay, "billed", "cost", "1"),
	}
	for week := range 12 {
		at := -(7*week + 1) * oneDay
		sizes := func(n int) string {
			return fmt.Sprintf(`{"name":"prod","nodegroupName":"batch","scalingConfig":{"maxSize":%d}}`, n)
		}
		records = append(records,
			dana.Calls(fmt.Sprint("raise-", week), at, "eks:UpdateNodegroupConfig", sizes(20)),
			deploy.Calls(fmt.Sprint("lower-", week), at-4*oneDay, "eks:UpdateNodegroupConfig", sizes(5)),
			tagged(dana, fmt.Sprint("sweep-", week), -10*oneDay+week, fmt.Sprint("legacy-", week), "audited", "yes"))
	}
	for n := range 150 {
		session := tt.Role("karpenter", fmt.Sprint(1790000000000+n), -n-1)
		records = append(records, session.Calls(fmt.Sprint("profile-", n), -n, "iam:CreateInstanceProfile", fmt.Sprintf(`{"instanceProfileName":"prod_%d"}`, n)))
	}
	d.ingest(records...)

	return d
}

func TestTheWeeklyReview(t *testing.T) {
	t.Parallel()
	d := quarter(t)
	for command, wants := range map[string][]string{
		"changes --team payments":                {"retag", "own-api"},
		"changes --team SEARCH":                  {"admin"},
		"changes --team platform --by origin":    {"manual    12", "pipeline  12"},
		"changes --by actor -o jsonl":            {`{"actor":"karpenter","count":150}`},
		"changes":                                {"150 changes: offtrail changes --origin service --since 2026-12-01T08:57:31Z --until 2026-12-01T09:00:01Z", "raise-0"},
		"drift --team payments -o jsonl":         {`role/api"`, `"team":"payments"`},
		"drift --team nobody -o jsonl":           {`role/api"`},
		"drift --team search -o jsonl":           {`"severity":"high"`, "aws iam detach-role-policy"},
		"drift":                                  {"12 roles: legacy-0, legacy-1, legacy-2, 9 more", "next: aws eks update-nodegroup-config"},
		"drift --resource role/billed":           {"controllers:", "role/cost-bot"},
		"drift --by team":                        {"(none)    13"},
		"drift --at 2026-11-24 --resource batch": {"open", "5 → 20"},
		"drift --forecast --at 2026-12-01":       {"nodegroup/prod/batch", "resized on Mondays", `"the same as last week"`},
		"drift --forecast --at 2026-09-15":       {"too little history"},
		"inventory --team search":                {"role/index"},
		"init --stdout":                          {`{name: "finders", tags: {squad: "finders"}}`},
		"report --format markdown":               {"## Trend", "| 2026-11-23 | ", "| platform | 12 | 50% | 3d | 1 |"},
		"drift --team paymnets":                  {"never seen a resource of team paymnets", "no all-clear"},
	} {
		out := d.try("", command)
		for _, want := range wants {
			if !strings.Contains(out.stdout+out.stderr, want) {
				t.Errorf("%s lacks %q:\n%s%s", command, want, out.stdout, out.stderr)
			}
		}
	}
	if first := strings.Split(d.try("", "drift").stdout, "\n")[1]; !strings.HasPrefix(first, "high") {
		t.Errorf("the first row is %s", first)
	}
	if all := d.column("id", "changes --origin service --since 2026-12-01T08:57:31Z --until 2026-12-01T09:00:01Z"); len(all) != 150 {
		t.Errorf("the folded line's command lists %d", len(all))
	}
}

func TestARoleIsFoundAnywhereInTheChain(t *testing.T) {
	t.Parallel()
	d, glass, beyond := newDesk(t), tt.Role("emergency/Break-Glass", "x", 1), tt.Role("admin", "y", 2)
	d.ingest(tt.User("sam").Assumes(glass), glass.Assumes(beyond), tagged(beyond, "far", 3, "a", "k", "v"), tagged(tt.Role("break-glass-2", "z", 0), "other", 4, "b", "k", "v"))
	for _, role := range []string{"break-glass", tt.RoleARN("emergency/Break-Glass"), "admin"} {
		if got := d.column("id", "changes --role "+role); !slices.Equal(got, []string{"far"}) {
			t.Errorf("--role %s lists %q", role, got)
		}
	}
}
