package kind

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Concerns is what a call concerns besides its own resource, so that a filter on any of it finds the call.
type Concerns struct{ Resources, Accounts []string }

// Concerns reads that from the resources that the call's fields name, before or after.
func (r *Reading) Concerns(account string, diff []change.Delta, before Before) Concerns {
	c := Concerns{Resources: []string{r.RenamedTo, EntryPrincipal(r.Resource)}}
	for _, other := range r.Others {
		c.Resources = append(c.Resources, other.Resource)
	}
	for _, s := range r.Sets {
		c.addField(r.Resource, s.Field, s.Value)
	}
	for _, d := range diff {
		c.addField(r.Resource, d.Field, d.Before)
	}
	if id, isAccount := strings.CutPrefix(resource.LocalName(r.Resource), "organizations:account/"); isAccount {
		c.Accounts = append(c.Accounts, id)
	}
	if r.reachesAccounts() {
		for field, value := range before.All() {
			if value.Present() {
				c.addAccount(field)
			}
		}
	}
	return Concerns{others(c.Resources, r.Resource), others(c.Accounts, account)}
}

// reachesAccounts reports whether the call alters what holds in each account that its resource has been given to.
func (r *Reading) reachesAccounts() bool {
	name := resource.LocalName(r.Resource)
	isShared := strings.HasPrefix(name, "sso:permissionSet/") || strings.HasPrefix(name, "organizations:policy/")
	givesToOne := func(s Setting) bool { return accountIn(s.Field) != "" }
	return isShared && r.Life != Creates && !slices.ContainsFunc(r.Sets, givesToOne)
}

// namedMembers are the groups of fields whose members are IAM's names, and what each names.
var namedMembers = map[string]string{"groups": "group/", "roles": "role/"}

func (c *Concerns) addField(key, field string, value change.Value) {
	group, member, _ := strings.Cut(field, ".")
	if group == "tags" || group == "labels" {
		return
	}
	c.addAccount(field)
	if a, _ := resource.ParseARN(key); a.Service == "iam" && namedMembers[group] != "" {
		a.Resource = namedMembers[group] + member
		member = a.String()
	}
	for _, name := range []string{member, text.When(strings.HasPrefix(string(value), `"arn:`), value.JSON().String())} {
		if strings.HasPrefix(name, "arn:") {
			c.Resources = append(c.Resources, text.Clip(text.Line(resource.Key(name)), 900))
		}
	}
}

func (c *Concerns) addAccount(field string) { c.Accounts = append(c.Accounts, accountIn(field)) }

// accountIn returns the account that a field gives its resource to, or "".
func accountIn(field string) string {
	group, member, _ := strings.Cut(field, ".")
	id, _, _ := strings.Cut(member, "/")
	return text.When((group == "assignments" || group == "targets") && resource.IsAccount(id), id)
}

// EntryPrincipal returns the key of the role or user that an access entry is for, or "" if the key is something else.
func EntryPrincipal(key string) string {
	a, _ := resource.ParseARN(key)
	parts := strings.Split(a.Resource, "/")
	if a.Service != "eks" || parts[0] != "access-entry" || len(parts) != 5 {
		return ""
	}
	return "arn:" + a.Partition + ":iam::" + parts[3] + ":" + parts[2] + "/" + parts[4]
}

// others returns some names in order, each once, without one of them.
func others(names []string, own string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || name == own })
	slices.Sort(names)
	return slices.Compact(names)
}
