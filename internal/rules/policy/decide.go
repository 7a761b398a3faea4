package policy

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Answer is no, unknown or yes. "And" is min, and "or" is max.
type Answer int8

// The answers.
const (
	No Answer = iota
	// Unknown rests on something that is known only when the request is made, or on a text that was not read.
	Unknown
	Yes
)

func answerOf(b bool) Answer {
	if b {
		return Yes
	}
	return No
}

func (a Answer) not() Answer { return Yes - a }

// The members of a Principal element.
const (
	AWS       = "AWS"
	Services  = "Service"
	Federated = "Federated"
)

// Request is a call that someone would make.
type Request struct {
	// Principal is the ARN of a role or a user, unless As says that it is a service or an identity provider.
	Principal, As string
	// Action and Resource may be patterns, of which any one match will do. Without a resource, each statement is taken to be on it.
	Action, Resource string
	Context          Context
}

// Document is a policy, and what to call it.
type Document struct {
	Name   string
	Policy Policy
	// Unread says that its text is unknown. It then grants nothing, and may limit anything.
	Unread bool
}

// Policies are those that bear on a request.
type Policies struct {
	Identity []Document
	// Boundary and Session grant nothing, and must allow the request.
	Boundary, Session *Document
	// Controls has the service control policies of each level of an organization. One of each level must allow the request.
	Controls [][]Document
	// ResourceControls can only deny it.
	ResourceControls []Document
	Resource         Document
	// Gatekeeper says that the resource's policy must agree even within one account, as a role's trust and a key's policy must.
	Gatekeeper bool
	// Granted says whether a KMS grant allows the request.
	Granted Answer
}

// Decision is whether a request is allowed.
type Decision struct {
	Allowed Answer
	// Why says what stands in the way, if Allowed is No.
	Why string
	// RestsOn names what could not be judged, if it is Unknown.
	RestsOn []string
	// By is the identity policy that allows the request, if one does.
	By *Document
}

// Reason words why the request is not surely allowed.
func (d Decision) Reason() string {
	return cmp.Or(d.Why, text.When(d.Allowed == Unknown, "it depends on "+text.Join(d.RestsOn)))
}

// finding is an answer, and what it rests on if it is Unknown.
type finding struct {
	Answer
	restsOn []string
}

func (f finding) or(other finding) finding {
	if f.Answer == Unknown && other.Answer == Unknown {
		return finding{Unknown, slices.Concat(f.restsOn, other.restsOn)}
	}
	if other.Answer > f.Answer {
		return other
	}
	return f
}

func (f finding) and(other finding) finding { return f.negated().or(other.negated()).negated() }

func (f finding) negated() finding { return finding{f.not(), f.restsOn} }

// weighing gathers the denials that a request meets.
type weighing struct {
	*Request
	denied finding
	denier string
}

// Decide evaluates a request as IAM would.
func Decide(r Request, p Policies) Decision {
	w := &weighing{Request: &r}
	var d Decision
	var own finding
	for i := range p.Identity {
		found := w.weigh(&p.Identity[i], anyone)
		if found.Answer > own.Answer {
			d.By = &p.Identity[i]
		}
		own = own.or(found)
	}
	granted, lack := w.grant(own, &p)
	if granted.Answer == No && w.denied.Answer != Yes {
		return Decision{Why: lack}
	}
	limited, limiter := w.limits(&p)
	all := granted.and(limited).and(w.denied.negated())
	switch d.Allowed = all.Answer; {
	case w.denied.Answer == Yes:
		d.Why = w.denier + " denies it"
	case limited.Answer == No:
		d.Why = limiter + " does not allow it"
	case all.Answer == Unknown:
		d.RestsOn = set(all.restsOn)
	}
	return d
}

// grant combines what the caller's own policies and the resource's allow.
func (w *weighing) grant(own finding, p *Policies) (granted finding, lack string) {
	named := w.weigh(&p.Resource, w.namesCaller).or(finding{p.Granted, []string{"a grant's constraints"}})
	if w.As != "" {
		return named, p.Resource.Name + " does not admit it"
	}
	delegated := w.weigh(&p.Resource, w.namesAccount)
	switch account := resource.Account(w.Resource); {
	case account != "" && account != resource.Account(w.Principal):
		return own.and(named.or(delegated)), "across accounts, both the caller's policy and " + p.Resource.Name + " must allow it"
	case p.Gatekeeper && own.Answer != No:
		return named.or(own.and(delegated)), p.Resource.Name + " admits neither the caller nor its account"
	}
	return own.or(named), "no policy allows it"
}

// limits says whether the policies that grant nothing let the request through, and names one that does not.
func (w *weighing) limits(p *Policies) (all finding, limiter string) {
	all.Answer = Yes
	limit := func(name string, found finding) {
		if all = all.and(found); found.Answer == No {
			limiter = cmp.Or(limiter, name)
		}
	}
	if p.Boundary != nil {
		limit(p.Boundary.Name, w.cap(p.Boundary).or(w.passesBoundary(p)))
	}
	if p.Session != nil {
		limit(p.Session.Name, w.cap(p.Session))
	}
	for _, level := range p.Controls {
		var found finding
		for i := range level {
			found = found.or(w.cap(&level[i]))
		}
		limit("a service control policy", found)
	}
	for i := range p.ResourceControls {
		w.weigh(&p.ResourceControls[i], anyone)
	}
	return all, limiter
}

func (w *weighing) cap(doc *Document) finding {
	if doc.Unread {
		return finding{Unknown, []string{"the text of " + doc.Name}}
	}
	return w.weigh(doc, anyone)
}

// passesBoundary is for a resource's policy that names a user of its own account, or everyone.
func (w *weighing) passesBoundary(p *Policies) finding {
	if resource.Account(w.Resource) != resource.Account(w.Principal) {
		return finding{}
	}
	isUser := strings.HasPrefix(resource.Short(w.Principal), "user/")
	return w.weigh(&p.Resource, func(s Statement) bool {
		return slices.Contains(s.Principal[AWS], "*") || isUser && w.namesCaller(s)
	})
}

func anyone(Statement) bool { return true }

// weigh returns whether those of a document's statements that concern the caller allow the request, and notes their denials.
func (w *weighing) weigh(doc *Document, concerns func(Statement) bool) (allowed finding) {
	for _, s := range doc.Policy {
		if !s.Names(w.Action) || !concerns(s) {
			continue
		}
		switch applies := s.applies(w.Request); {
		case s.Allows():
			allowed = allowed.or(applies)
		case applies.Answer != No:
			if applies.Answer > w.denied.Answer {
				w.denier = doc.Name
			}
			w.denied = w.denied.or(applies)
		}
	}
	return allowed
}

// applies says whether a statement that names a request's action is on its resource, and its conditions hold.
func (s Statement) applies(r *Request) finding {
	on := finding{Answer: s.isOn(r)}
	switch on.Answer {
	case No:
		return on
	case Unknown:
		on.restsOn = []string{"a policy variable"}
	case Yes:
	}
	holds, undecided := s.holds(r)
	return on.and(finding{holds, undecided})
}

func (r *Request) namesCaller(s Statement) bool {
	names := func(principals map[string][]string) bool {
		isCaller := func(name string) bool { return strings.EqualFold(name, r.Principal) }
		return slices.Contains(principals[AWS], "*") || slices.ContainsFunc(principals[cmp.Or(r.As, AWS)], isCaller)
	}
	return names(s.Principal) || s.NotPrincipal != nil && !names(s.NotPrincipal)
}

func (r *Request) namesAccount(s Statement) bool {
	return slices.ContainsFunc(s.Principal[AWS], func(principal string) bool {
		return IsWholeAccount(principal) && AccountOf(principal) == resource.Account(r.Principal)
	})
}

// AccountOf returns the account of a principal's ARN or id. Everyone's is "*".
func AccountOf(principal string) string { return cmp.Or(resource.Account(principal), principal) }

// IsWholeAccount reports whether a principal stands for all whom an account allows.
func IsWholeAccount(principal string) bool {
	return principal == "*" || resource.Short(principal) == "root" || len(principal) == 12 && resource.IsAccount(principal)
}
