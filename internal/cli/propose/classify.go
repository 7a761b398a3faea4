package propose

import (
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// entry is a principal that looks like a pipeline or a controller.
type entry struct {
	*evidence
	name         string
	isController bool
	// grounds says why it looks like one.
	grounds string
	// vouched has those of its assumers that bear that out.
	vouched []string
	// doubts say why it is only written as a comment.
	doubts []string
}

// classify reports false if nothing suggests that a principal is more than a person's.
func (e *evidence) classify() (entry, bool) {
	isRole := strings.Contains(e.principal, ":role/")
	if e.changes == 0 || glob.IsPattern(e.principal) || !isRole && len(e.people) > 0 {
		return entry{}, false
	}
	found, ok := e.traced()
	if !ok {
		found, ok = e.suggested()
	}
	if grave := e.grave.top(); len(grave) > 0 {
		found.doubts = append(found.doubts, "it made a grave change, so see 'offtrail show "+text.ShellWord(e.firstGrave)+"': "+e.grave.String())
	}
	return found, ok
}

// traced returns the entry of a role that a usual controller or a CI system is known to have assumed.
func (e *evidence) traced() (entry, bool) {
	for _, u := range usual {
		vouched := slices.DeleteFunc(e.assumedBy.top(), func(name string) bool { return !u.vouchesFor(e.assumers[name]) })
		if len(vouched) == 0 {
			continue
		}
		found := entry{evidence: e, name: u.name, isController: true, grounds: "STS shows that a usual controller assumed it", vouched: vouched}
		if odd := slices.DeleteFunc(e.calls.top(), func(call string) bool { return glob.Any(u.calls, call) }); len(odd) > 0 {
			found.doubts = []string{u.name + " does not call " + odd[0]}
		}
		return found, true
	}
	found, owners := entry{evidence: e, name: e.ownName(), grounds: "STS shows that a CI system assumed it"}, map[string]bool{}
	for _, name := range e.assumedBy.top() {
		if owner := ciOwner(e.assumers[name]); owner != "" && !glob.IsPattern(name) {
			found.vouched, owners[owner] = append(found.vouched, name), true
		}
	}
	if len(owners) > 1 {
		found.doubts = []string{"its jobs have several owners: " + strings.Join(slices.Sorted(maps.Keys(owners)), ", ")}
	}
	return found, len(owners) > 0
}

// suggested returns the entry of a principal that only looks like a pipeline or a controller.
func (e *evidence) suggested() (entry, bool) {
	found := entry{evidence: e, name: e.ownName(), doubts: []string{"anyone can make one that looks so"}}
	isAWS, isAccount := strings.HasPrefix(e.principal, "arn:"), strings.HasPrefix(e.principal, pod)
	like, isUsual := resembled(e.principal, e.tools, e.assumedBy)
	infrastructure := e.channels["terraform"]+e.channels["pulumi"]+e.channels["cloudformation"] > 0
	switch {
	case !isAWS && !isAccount:
	case isAccount && namedLikeAPipeline(e.principal):
		found.grounds = "a service account named like a delivery tool"
	case isUsual:
		found.name, found.isController, found.grounds = like.name, true, "named like a usual controller, or using its tool"
	case isAccount:
		found.isController, found.grounds = true, "a service account"
	case anyMatch(ciSubjects, e.assumedBy):
		found.grounds = "assumed with a token like a CI system's, from another issuer"
	case len(e.people) > 0:
		// Without a trace to a CI system, its other sessions may be people too.
	case anyMatch(ciSessions, e.sessions):
		found.grounds = "its sessions are named as a CI system names them"
	case namedLikeAPipeline(e.principal) && (infrastructure || len(e.assumedBy) > 0):
		found.grounds = "named like a pipeline, and never seen in a person's hands"
	case anyMatch(workloads, e.assumedBy):
		found.isController, found.grounds = !infrastructure, "assumed by a workload"
	}
	return found, found.grounds != ""
}

func (e *evidence) ownName() string {
	name := strings.ToLower(resource.Name(e.principal))
	if rest, ok := strings.CutPrefix(name, pod); ok {
		return strings.ReplaceAll(rest, ":", "-")
	}
	return name
}

// doubtHandMade doubts each role whose trust was written by anyone but an entry that is beyond doubt: its writer chose who would assume it.
func doubtHandMade(entries []entry, trusts map[string][]trustWrite) {
	isSound := func(principal string) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.principal == principal && e.doubts == nil })
	}
	for again := true; again; {
		again = false
		for i, e := range entries {
			writes := trusts[resource.Key(e.principal)]
			byHand := slices.IndexFunc(writes, func(w trustWrite) bool { return !isSound(w.credited) })
			if e.doubts == nil && byHand >= 0 {
				entries[i].doubts = []string{writes[byHand].actor + " chose who can assume it, so see 'offtrail show " + text.ShellWord(writes[byHand].change) + "'"}
				again = true
			}
		}
	}
}
