package policy

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/text"
)

// Wildcards words the grants that allow a request, or may, along with more.
func Wildcards(r Request, p Policies) (words []string) {
	note := func(doc Document, concerns func(Statement) bool, broad func(Statement) string) {
		for _, s := range doc.Policy {
			if !s.Allows() || !s.Names(r.Action) || !concerns(s) || s.applies(&r).Answer == No {
				continue
			}
			if action := r.broadAction(s); action+broad(s) != "" {
				words = append(words, strings.TrimSpace(doc.Name+" allows "+cmp.Or(action, r.Action)+" "+broad(s)))
			}
		}
	}
	for _, doc := range p.Identity {
		note(doc, anyone, r.broadResource)
	}
	note(p.Resource, r.namesCaller, broadPrincipal)
	return set(words)
}

func (r *Request) broadAction(s Statement) string {
	if s.NotAction != nil {
		return "every action but " + text.Join(s.NotAction)
	}
	for _, action := range s.Action {
		if strings.ContainsAny(action, "*?") && covers(action, r.Action, true) {
			return action
		}
	}
	return ""
}

// randomSuffix is how AWS says to write the end of a secret's ARN. It matches no other name.
const randomSuffix = "-??????"

func (r *Request) broadResource(s Statement) string {
	if s.NotResource != nil {
		return "on every resource but " + text.Join(s.NotResource)
	}
	for _, pattern := range s.Resource {
		if strings.ContainsAny(strings.TrimSuffix(pattern, randomSuffix), "*?") && like(widest(pattern), r.Resource) {
			return "on " + pattern
		}
	}
	return ""
}

func broadPrincipal(s Statement) string {
	isPinned := s.confines("aws:PrincipalArn", func(arn string) bool { return !strings.ContainsAny(arn, "*?") })
	return text.When(!isPinned && (s.NotPrincipal != nil || slices.Contains(s.Principal[AWS], "*")), "to any principal")
}
