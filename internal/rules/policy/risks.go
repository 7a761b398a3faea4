package policy

import (
	"slices"
	"strings"

	"offtrail/internal/model/resource"
)

func (s Statement) onEverything() bool {
	return s.NotResource != nil || slices.ContainsFunc(s.Resource, func(r string) bool {
		parts := strings.SplitN(r, ":", 6)
		if len(parts) < 6 {
			return strings.HasSuffix(r, "*")
		}
		_, name, _ := strings.Cut(parts[5], "/")
		return isAnything(parts[5]) || parts[2] == "iam" && isAnything(name)
	})
}

// isAnything reports whether a pattern has nothing but wildcards, however it spells them.
func isAnything(pattern string) bool {
	return strings.Contains(pattern, "*") && strings.Trim(pattern, "*?") == ""
}

// Broad words the policy's admin and wildcard grants.
func (p Policy) Broad() []string {
	var found []string
	for _, s := range p {
		if !s.Allows() {
			continue
		}
		where := " on " + strings.Join(s.Resource, ", ")
		if s.onEverything() {
			where = " on every resource"
		}
		if s.NotAction != nil && !p.forbids("*") {
			found = append(found, "all but "+strings.Join(s.NotAction, ", ")+where)
		}
		for _, action := range s.Action {
			service, name, _ := strings.Cut(strings.ToLower(action), ":")
			switch whole := name == "" || isAnything(name); {
			case !whole || p.forbids(action):
			case isAnything(service):
				found = append(found, "every action"+where)
			case s.onEverything():
				found = append(found, action+where)
			}
		}
	}
	return set(found)
}

// IsAdmin reports whether the policy allows everything, and denies nothing.
func (p Policy) IsAdmin() bool {
	return p.allowsAll() && !slices.ContainsFunc(p, func(s Statement) bool { return !s.Allows() })
}

func (p Policy) allowsAll() bool {
	return slices.ContainsFunc(p, func(s Statement) bool {
		isAll := func(action string) bool { return isAnything(strings.Replace(action, ":", "", 1)) }
		return s.Allows() && slices.ContainsFunc(s.Action, isAll) && slices.ContainsFunc(s.Resource, isAnything) && len(s.Condition) == 0
	})
}

// CapsNothing reports whether, as a boundary, the policy leaves its holder free to come by any permission.
// A Deny of something else is no cap.
func (p Policy) CapsNothing() bool {
	deniesAWay := func(s Statement) bool {
		return !s.Allows() && slices.ContainsFunc(ways, func(w way) bool { return slices.ContainsFunc(w.actions, s.Names) })
	}
	return p.allowsAll() && !slices.ContainsFunc(p, deniesAWay)
}

// Admits reports whether a key's or a bucket's policy may let a service make a call.
func (p Policy) Admits(service, action string) bool {
	return Decide(Request{Principal: service, As: Services, Action: action}, Policies{Resource: Document{Policy: p}}).Allowed != No
}

// Denials words the policy's Deny statements.
func (p Policy) Denials() []string {
	var found []string
	for _, s := range p {
		if !s.Allows() {
			found = append(found, s.Action...)
			if s.NotAction != nil {
				found = append(found, "all but "+strings.Join(s.NotAction, ", "))
			}
		}
	}
	return set(found)
}

// Grants lists the actions that the policy allows, and the principals that it allows them to.
func (p Policy) Grants() []string {
	var found []string
	for _, s := range p {
		if s.Allows() && len(s.Principal) == 0 {
			found = append(found, s.Action...)
		}
		for _, principals := range s.Principal {
			for _, principal := range principals {
				if s.Allows() {
					found = append(found, strings.TrimPrefix(resource.Account(principal)+":"+resource.Short(principal), ":"))
				}
			}
		}
	}
	return set(found)
}

// KeepsDenials reports whether the policy has every Deny of an earlier one, or one that differs only in denying more actions.
func (p Policy) KeepsDenials(earlier Policy) bool {
	return !slices.ContainsFunc(earlier, func(old Statement) bool {
		return !old.Allows() && !slices.ContainsFunc(p, func(s Statement) bool {
			deniesAll := !slices.ContainsFunc(old.Action, func(action string) bool { return !Covers(s.Action, action) })
			s.Action = old.Action
			return deniesAll && s.key() == old.key()
		})
	})
}
