package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"offtrail/internal/model/laxjson"
	tt "offtrail/internal/testkit/trailtest"
)

// account is a small IAM that knows nothing of offtrail. It applies calls in
// their true order, and so knows what has drifted and what each call met.
type account struct {
	users   map[string]*simulatedUser
	records []tt.Record
	scans   []accountScan
	// met has, by the id of each call, the user's fields just before it.
	met    map[string]fields
	second int
}

// fields are a user's, by the names that diffs give them. They are nil if there is no such user.
type fields map[string]string

// simulatedUser is what has a name, and what would have it but for manual changes.
type simulatedUser struct {
	actual, intended fields
	// id is another each time that it is made.
	id string
}

func (u *simulatedUser) drifted() bool { return !maps.Equal(u.actual, u.intended) }

var userNames = []string{"a", "b"}

func newAccount() *account {
	a := &account{users: map[string]*simulatedUser{}, met: map[string]fields{}, second: 20}
	for _, name := range userNames {
		a.users[name] = &simulatedUser{}
	}
	return a
}

// predate gives the account a user that is older than its log, which shows only that it exists.
func (a *account) predate(name string) {
	made := fields{"name": name, "tags.team": "old", "permissionsBoundary": "arn:aws:iam::aws:policy/Old"}
	a.users[name] = &simulatedUser{actual: made, intended: maps.Clone(made), id: "AIDAOLD"}
	a.write(pipeline, name, "iam:TagUser", `"tags":[{"key":"seen","value":"yes"}]`, "tags.seen", "yes")
	a.second++
}

func (a *account) log(by tt.Caller, name, action, params string) {
	id := fmt.Sprintf("call-%02d", len(a.records)*37%101) // Ids say nothing of order.
	a.met[id] = maps.Clone(a.users[name].actual)
	params = strings.TrimSuffix(fmt.Sprintf(`"userName":%q,%s`, name, params), ",")
	a.records = append(a.records, by.Calls(id, a.second, action, "{"+params+"}"))
}

func (f fields) set(field, value string) {
	if value == "" {
		delete(f, field)
	} else if f != nil {
		f[field] = value
	}
}

func (a *account) write(by tt.Caller, name, action, params, field, value string) {
	a.log(by, name, action, params)
	a.users[name].actual.set(field, value)
	if by == pipeline {
		a.users[name].intended.set(field, value)
	}
}

func (a *account) create(by tt.Caller, name, team string) {
	a.log(by, name, "iam:CreateUser", fmt.Sprintf(`"tags":[{"key":"team","value":%q}]`, team))
	a.users[name].id = fmt.Sprint("AIDA", len(a.records))
	a.records[len(a.records)-1].Response = fmt.Appendf(nil, `{"user":{"userId":%q}}`, a.users[name].id)
	a.replace(by, name, fields{"name": name, "tags.team": team})
}

func (a *account) remove(by tt.Caller, name string) {
	a.log(by, name, "iam:DeleteUser", "")
	a.replace(by, name, nil)
}

func (a *account) replace(by tt.Caller, name string, with fields) {
	a.users[name].actual = with
	if by == pipeline {
		a.users[name].intended = maps.Clone(with)
	}
}

// rename takes a user's drift along. If the new name's own user was deleted by hand, that one is still missed.
func (a *account) rename(by tt.Caller, from, to string) {
	a.write(by, from, "iam:UpdateUser", fmt.Sprintf(`"newUserName":%q`, to), "name", to)
	moved := a.users[from]
	if missed := a.users[to].intended; missed != nil && by != pipeline {
		moved.intended = missed
	}
	a.users[from], a.users[to] = &simulatedUser{}, moved
}

// step makes one call that IAM would accept.
func (a *account) step(t *rapid.T) {
	pick := func(label string, from ...string) string { return rapid.SampledFrom(from).Draw(t, label) }
	by := rapid.SampledFrom([]tt.Caller{dana, pipeline, tt.User("sam")}).Draw(t, "caller")
	name, other := "a", "b"
	if rapid.Bool().Draw(t, "the second user") {
		name, other = other, name
	}
	user, value := a.users[name].actual, pick("value", "x", "y")
	if user == nil {
		a.create(by, name, value)
		return
	}
	policy := "arn:aws:iam::aws:policy/" + value
	switch pick("call", "tag", "untag", "boundary", "policy", "delete", "rename") {
	case "tag":
		a.write(by, name, "iam:TagUser", fmt.Sprintf(`"tags":[{"key":"team","value":%q}]`, value), "tags.team", value)
	case "untag":
		a.write(by, name, "iam:UntagUser", `"tagKeys":["team"]`, "tags.team", "")
	case "boundary":
		a.write(by, name, "iam:PutUserPermissionsBoundary", fmt.Sprintf(`"permissionsBoundary":%q`, policy), "permissionsBoundary", policy)
	case "policy":
		if field := "attachedPolicies." + policy; user[field] == "" {
			a.write(by, name, "iam:AttachUserPolicy", fmt.Sprintf(`"policyArn":%q`, policy), field, "true")
		} else {
			a.write(by, name, "iam:DetachUserPolicy", fmt.Sprintf(`"policyArn":%q`, policy), field, "")
		}
	case "delete":
		a.remove(by, name)
	case "rename":
		if a.users[other].actual == nil {
			a.rename(by, name, other)
		}
	}
}

// accountScan is what get-account-authorization-details printed at a second.
type accountScan struct {
	second int
	users  []string
}

// scan lists the users, in a second of its own.
func (a *account) scan() {
	s := accountScan{second: a.second + 1}
	for _, name := range userNames {
		if user := a.users[name].actual; user != nil {
			s.users = append(s.users, laxjson.With(user.detail(), "UserId", strconv.Quote(a.users[name].id)))
		}
	}
	a.scans, a.second = append(a.scans, s), a.second+2
}

func (f fields) detail() string {
	var tags, policies []string
	var boundary string
	for _, field := range slices.Sorted(maps.Keys(f)) {
		switch group, member, _ := strings.Cut(field, "."); group {
		case "tags":
			tags = append(tags, fmt.Sprintf(`{"Key":%q,"Value":%q}`, member, f[field]))
		case "attachedPolicies":
			policies = append(policies, fmt.Sprintf(`{"PolicyArn":%q}`, member))
		case "permissionsBoundary":
			boundary = fmt.Sprintf(`"PermissionsBoundary":{"PermissionsBoundaryArn":%q},`, f[field])
		}
	}
	return fmt.Sprintf(`{"Path":"/","UserName":%q,"Arn":%q,%s"GroupList":[],"Tags":[%s],"AttachedManagedPolicies":[%s]}`,
		f["name"], tt.User(f["name"]).ARN, boundary, strings.Join(tags, ","), strings.Join(policies, ","))
}

// live makes calls and scans, between a first scan and a last one that comes after every write has shown.
func (a *account) live(t *rapid.T) {
	const hour = 3600
	if rapid.Bool().Draw(t, "a user predates the log") {
		a.predate("a")
	}
	a.second += hour
	a.scan()
	for range rapid.IntRange(1, 10).Draw(t, "calls") {
		a.step(t)
		a.second += rapid.SampledFrom([]int{0, 1, hour}).Draw(t, "pause")
		if rapid.IntRange(0, 2).Draw(t, "scan") == 2 {
			a.scan()
		}
	}
	a.second += hour
	a.scan()
}

// lose takes some of people's records out of the log, and returns them.
func (a *account) lose(t *rapid.T) (lost []tt.Record) {
	var kept []tt.Record
	for _, r := range a.records {
		if r.Caller != pipeline && rapid.Bool().Draw(t, r.ID+" is lost") {
			lost = append(lost, r)
		} else {
			kept = append(kept, r)
		}
	}
	a.records = kept
	return lost
}

func hasRename(records []tt.Record) bool {
	return slices.ContainsFunc(records, func(r tt.Record) bool { return r.Name == "UpdateUser" })
}
