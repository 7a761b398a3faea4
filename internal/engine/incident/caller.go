package incident

import (
	"cmp"
	"strings"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/origin"
)

// caller is who made one call or request.
type caller struct {
	time time.Time
	// links are the caller, and then whoever is known to be behind it.
	links []origin.Link
	// request and cluster are set for a request to a cluster.
	request *kubeaudit.Event
	cluster resource.Cluster
}

func callerOf(entry *ledger.Entry) caller {
	who := caller{time: entry.Change.Time, links: entry.Context.Lineage.Links()}
	if entry.Change.Action.IsKubernetes() {
		who.request, who.cluster = kubeaudit.Parse(entry.Record), entry.Change.InCluster()
	}
	return who
}

// idsOf returns all by which one link could be a lead, the most exact first.
func (who caller) idsOf(i int) []leadID {
	link := who.links[i]
	principal := resource.Key(link.Principal())
	ids := []leadID{keyID(link.TokenOf), keyID(link.AccessKey), sessionID(link.ARN), outsiderID(link.Account, link.Assumed.Role), principalID(principal)}
	if !change.IsLongTermKey(link.AccessKey) { // A sign-in has a temporary key, or none.
		ids = append(ids, leadID{Password, principal}, leadID{tokens, principal})
	}
	if link.Type == cloudtrail.WebIdentityUser {
		ids = append(ids, leadID{ClusterUser, link.Name})
	}
	if isLast := i == len(who.links)-1; isLast || who.links[i+1].InvokedBy == podIdentity {
		ids = append(ids, podRoleID(principal))
	}
	if i > 0 || who.request == nil {
		return ids
	}
	ids = append(ids, mappedID(principal), leadID{ClusterUser, who.request.User})
	if pod := who.request.Pod(); pod != "" {
		namespace, _, _ := strings.Cut(strings.TrimPrefix(who.request.User, serviceAccountPrefix), ":")
		ids = append(ids, leadID{Pod, namespace + "/" + pod})
	}
	for _, group := range who.request.Groups() {
		ids = append(ids, leadID{ClusterGroup, group})
	}
	return ids
}

// podIdentity is the service that assumes a role for a pod.
const podIdentity = "pods.eks.amazonaws.com"

// mayUse reports whether a link that has a lead's id is that lead, given when and where it acts.
func (who caller) mayUse(i int, id leadID, lead *Identity) bool {
	link := who.links[i]
	// CloudTrail's times are whole seconds.
	if who.time.Before(lead.since.Truncate(time.Second)) {
		return false
	}
	switch {
	case id.kind == Session:
		return who.isSession(link, lead)
	case id.kind == User && lead.Kind == Role && !link.Started.IsZero():
		return !link.Started.Before(lead.since.Add(-origin.Skew)) // A session from before a trust was opened owes nothing to that.
	case lead.Cluster != "" && who.request != nil && i == 0:
		return who.cluster.Name == "" || lead.place.MayBe(who.cluster)
	}
	return true
}

// isSession goes by name and time for the calls that do not carry their session's key.
func (who caller) isSession(link origin.Link, lead *Identity) bool {
	if link.AccessKey != "" && lead.AccessKey != "" && !link.Console && link.InvokedBy == "" {
		return link.AccessKey == lead.AccessKey
	}
	if !link.Started.IsZero() {
		return link.Started.Sub(lead.Time).Abs() <= origin.Skew
	}
	return who.time.Sub(lead.Time).Abs() <= longestSession
}

const longestSession = 12 * time.Hour

// identityOf returns a link as an identity, or nil if it is a service or nobody known.
func (who caller) identityOf(i int) (leadID, *Identity) {
	link := who.links[i]
	id := &Identity{Time: cmp.Or(link.Started, link.Assumed.Time, who.time), Principal: link.Principal(), AccessKey: link.AccessKey}
	_, _, isRole := link.RoleSession()
	switch {
	case change.IsLongTermKey(link.AccessKey):
		id.Name, id.Kind = link.AccessKey, Key
	case link.Console && !isRole && link.ARN != "":
		id.Name, id.Kind, id.AccessKey = link.ARN, Password, ""
		return leadID{Password, resource.Key(link.ARN)}, id
	case link.ARN != "":
		id.Name, id.Kind = link.ARN, Session
	case link.Type == origin.KubernetesUser || strings.HasPrefix(link.Name, serviceAccountPrefix):
		o := clusterUser(link.Name, who.cluster)
		o.Time = id.Time
		return o.id, o.Identity
	default:
		return leadID{}, nil
	}
	if id.AccessKey == "" {
		return sessionID(id.Name), id
	}
	return keyID(id.AccessKey), id
}

// servedBy returns the service account that a request shows an entered pod to have.
func (who caller) servedBy(lead *Identity, record string) []opening {
	if lead.Kind != Pod || who.request == nil {
		return nil
	}
	o := clusterUser(who.request.User, who.cluster)
	o.Time, o.Record, o.Reached = lead.Time, record, o.Reached+", that of "+lead.Reached
	return []opening{o}
}
