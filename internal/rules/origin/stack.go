package origin

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

// The stack calls that need telling apart.
const (
	CreateStack      = "CreateStack"
	CreateChangeSet  = "CreateChangeSet"
	ExecuteChangeSet = "ExecuteChangeSet"
)

// StackCalls are the CloudFormation calls that set an execution role to work, or prepare to.
var StackCalls = []string{
	"CancelUpdateStack", "ContinueUpdateRollback", CreateChangeSet, CreateStack, "DeleteStack", ExecuteChangeSet, "RollbackStack", "UpdateStack",
}

// Overlap is how long a stack operation may still be at work after it began.
const Overlap = time.Hour

// Reach is the age past which a stack operation vouches for nothing.
const Reach = 12 * time.Hour

// StackOp is the trace of one of the StackCalls.
type StackOp struct {
	Call    string    `json:"call"`
	EventID string    `json:"event_id"`
	Time    time.Time `json:"time"`
	Account string    `json:"account"`
	Region  string    `json:"region"`
	// Stack is the stack's name. A change set that is executed by its ARN need not give it.
	Stack        string `json:"stack,omitempty"`
	ChangeSet    string `json:"change_set,omitempty"`
	ChangeSetARN string `json:"change_set_arn,omitempty"`
	// Role is the key of the execution role, if the call names one.
	Role string `json:"role,omitempty"`
	// Creates marks the start of a new stack, which has no earlier role.
	Creates bool                `json:"creates,omitempty"`
	Caller  cloudtrail.Identity `json:"caller"`
}

// StackOpOf reads one of the StackCalls. It reports false if the call started nothing of its own.
func StackOpOf(r *cloudtrail.Record) (StackOp, bool) {
	op := StackOp{
		Call: r.Name, EventID: text.Clip(r.ID, 128), Time: r.Time, Account: r.Account, Region: r.Region, Caller: r.Identity,
		Stack: nameIn(r.Param("stackName")), ChangeSet: nameIn(r.Param("changeSetName")),
		Role:    resource.Key(text.Clip(r.Param("roleARN"), 2048)),
		Creates: r.Name == CreateStack || r.Param("changeSetType") == "CREATE",
	}
	if arn := cmp.Or(r.Response.Key("id").String(), r.Param("changeSetName")); strings.HasPrefix(arn, "arn:") {
		op.ChangeSetARN = text.Clip(arn, 2048)
	}
	// A nested stack's operation is part of its parent's.
	return op, r.ErrorCode == "" && !(Link{Identity: r.Identity}).isExecutionRole()
}

// nameIn returns a stack's or change set's name, given that or its ARN.
func nameIn(nameOrARN string) string {
	if parts := strings.Split(nameOrARN, "/"); len(parts) > 1 {
		nameOrARN = parts[1]
	}
	return text.Clip(nameOrARN, 256)
}

func (l Link) isExecutionRole() bool {
	_, session, _ := l.RoleSession()
	return l.InvokedBy == cloudtrail.CloudFormation && session == "AWSCloudFormation"
}

// IsExecutionRole reports whether the caller is CloudFormation in a role of its
// own. Anyone can give a session that name, so a trace to someone else wins.
func (c Chain) IsExecutionRole() bool { return c[0].isExecutionRole() && (len(c) == 1 || c[1].IsAWS()) }

// Lineage is everything that a verdict rests on, besides the config. A change
// keeps it, and so can be judged again after the traces have expired.
type Lineage struct {
	Chain Chain     `json:"chain"`
	Kube  *KubeUser `json:"kubernetes,omitempty"`
	// ClusterRoleOf names the cluster whose own role the caller's is, where that decides the verdict.
	ClusterRoleOf string `json:"cluster_role_of,omitempty"`
	// Stacks has the latest operation that used the execution role, then others that overlap.
	Stacks []StackUse `json:"stacks,omitempty"`
}

// StackUse is a stack operation that used an execution role, and who was behind it.
type StackUse struct {
	Call    string    `json:"call"`
	Stack   string    `json:"stack"`
	EventID string    `json:"event_id"`
	Time    time.Time `json:"time"`
	Chain   Chain     `json:"chain"`
	// Creator is behind the change set that was executed, if that is known.
	Creator Chain `json:"creator,omitempty"`
	// RoleUnknown marks one that may have used the role. It counts only if it is manual.
	RoleUnknown bool `json:"role_unknown,omitempty"`
	// Crowded says that the hour had more operations than were examined.
	Crowded bool `json:"crowded,omitempty"`
}

func (u StackUse) String() string {
	return u.Call + " on stack " + cmp.Or(u.Stack, "(not logged)") + " by " + u.Chain.Actor() + " at " + u.Time.Format(time.RFC3339)
}

// maxUses bounds what a change keeps in a busy account.
const maxUses = 8

// Notable cuts a list of uses, latest first, to those worth keeping: the
// latest, then one for each other actor, manual ones first.
func Notable(cfg *config.Config, uses []StackUse) []StackUse {
	uses = slices.DeleteFunc(uses, func(use StackUse) bool {
		s, _ := judge{cfg}.use(use)
		// What a handler begins is part of another operation, and vouches for nothing.
		return use.RoleUnknown && s.origin != change.Manual || judge{cfg}.isHandlers(use.Chain)
	})
	if len(uses) == 0 {
		return nil
	}
	var manual, expected []StackUse
	seen := map[string]bool{}
	for i, use := range uses {
		s, actor := judge{cfg}.use(use)
		switch key := string(s.origin) + actor; {
		case i == 0 || seen[key]:
			seen[key] = true
		case s.origin == change.Manual:
			seen[key], manual = true, append(manual, use)
		default:
			seen[key], expected = true, append(expected, use)
		}
	}
	kept := slices.Concat(uses[:1], manual, expected)
	return kept[:min(len(kept), maxUses)]
}

// use judges one operation. A change set is manual if its creator or its executor was.
func (j judge) use(u StackUse) (s standing, actor string) {
	s = j.stand(u.Chain)
	switch {
	case u.Call != ExecuteChangeSet || s.origin == change.Manual:
	case u.Creator == nil:
		s.verified = false
		s = s.because("No record shows who created the change set.")
	default:
		creator := j.stand(u.Creator)
		if creator.origin == change.Manual {
			return creator.after(sentence("its change set was created by %s", u.Creator.Actor())), u.Creator.Actor()
		}
		s.verified = s.verified && creator.verified
	}
	return s, u.Chain.Actor()
}

// stacks judges a call that an execution role made at a time.
func (j judge) stacks(l Lineage, at time.Time) (standing, string) {
	if len(l.Stacks) == 0 {
		s := j.stand(l.Chain).because("CloudFormation made the call, and no record shows who started the stack operation.")
		s.open = true
		return s, l.Chain.Actor()
	}
	s, actor := j.operations(l.Stacks, at)
	return s.after(sentence("CloudFormation made the call after %s", l.Stacks[0])), actor
}

// operations judges the stack operations, latest first, that may be behind a call at a time.
func (j judge) operations(uses []StackUse, at time.Time) (standing, string) {
	latest := uses[0]
	s, actor := j.use(latest)
	for _, other := range uses[1:] {
		if o, otherActor := j.use(other); s.origin != change.Manual && o.origin == change.Manual {
			s, actor = o.after(sentence("but %s began in the hour before, and may be behind it", other)), otherActor
		}
	}
	if latest.RoleUnknown {
		s.open = true
		s = s.because("No record shows which role that stack uses, and no other operation of the hour is known to have used this one.")
	}
	if latest.Crowded {
		s.verified = false
		s = s.because("The hour before had too many stack operations for all to be examined.")
	}
	// If the latest operation is an old one, the record of this one has yet to come.
	s.open = s.open || at.Sub(latest.Time) > Overlap
	return s, actor
}

// Missing is the record of a session's start that a lineage lacks: the account that logged it, and when, if that is known.
type Missing struct {
	Account string
	Time    time.Time
}

// Missing returns the records that would take its chains further back.
func (l Lineage) Missing() (all []Missing) {
	for _, c := range l.chains() {
		if len(c) == 0 {
			continue
		}
		switch last := c[len(c)-1]; {
		case last.Traceable() && !last.isExecutionRole():
			all = append(all, Missing{last.Account, last.Started})
		case last.Type == cloudtrail.AWSAccount && len(c) > 1: // The caller's own account logs who it was.
			all = append(all, Missing{last.Account, c[len(c)-2].Assumed.Time})
		}
	}
	return all
}

func (l Lineage) chains() []Chain {
	chains := []Chain{l.Chain}
	for _, use := range l.Stacks {
		chains = append(chains, use.Chain, use.Creator)
	}
	return chains
}

// Grants returns those from which the lineage would be traced again.
func (l Lineage) Grants() (grants []Grant) {
	for _, chain := range l.chains() {
		for i := 1; i < len(chain); i++ {
			grants = append(grants, Grant{Session: chain[i-1].ARN, AccessKey: chain[i-1].AccessKey, To: chain[i]})
		}
	}
	return grants
}
