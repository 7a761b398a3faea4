package incident

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/engine/event"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/origin"
)

// Sieve keeps the records of the leads so far.
type Sieve struct{ tracer *tracer }

// WantsCall implements [record.Filter].
func (Sieve) WantsCall(string, string, laxjson.Value) bool { return true }

// WantsVerb implements [record.Filter].
func (Sieve) WantsVerb(string) bool { return true }

// Parse returns nil for another's record.
func (s Sieve) Parse(raw record.Raw) *Find { return s.tracer.sift(raw) }

// Find is a record of theirs, with no more of its text than names.
type Find struct {
	activity Activity
	who      caller
	// lead is nil if only the query selects it.
	lead     *Identity
	selected bool
	openings []opening
}

// Size is roughly the memory that it holds, until its batch has been taken.
func (*Find) Size() int { return 2 << 10 }

// sift alters nothing, so that logs can be read side by side.
func (t *tracer) sift(raw record.Raw) *Find {
	var f *Find
	if raw.Format == record.CloudTrail {
		f = t.siftCall(raw)
	} else {
		f = t.siftRequest(raw)
	}
	if f == nil || !t.Until.IsZero() && !f.activity.Time.Before(t.Until) || f.activity.Time.Before(t.Since) {
		return nil
	}
	f.activity.Shared = f.lead != nil && f.lead.Shared && !f.selected
	if e := event.NewParser(t.eng.Config).Parse(raw); e != nil && e.IsChange() {
		c := e.Facts // The ledger may lack this change.
		for _, s := range e.Reading.Sets {
			c.Diff = append(c.Diff, change.Delta{Field: s.Field, After: s.Value})
		}
		f.activity.ID, f.activity.Resource = c.ID, c.Resource
		f.openings = append(f.openings, openedBy(&c, e.Record)...)
	}
	return f
}

// mayBeTheirs looks at no more than a call's caller, which rules out most.
func (t *tracer) mayBeTheirs(json string) bool {
	link := origin.Link{Identity: cloudtrail.CallerOf(json)}
	who := caller{links: []origin.Link{link}}
	isLead := func(id leadID) bool { return len(t.leads.byID[id]) > 0 }
	return len(t.Addresses)+len(t.Roles) > 0 || slices.ContainsFunc(who.idsOf(0), isLead) ||
		t.leads.hasRoles && strings.Contains(json, `"AssumeRole`) ||
		slices.ContainsFunc(t.Actors, func(actor string) bool { return change.IsActor(actor, origin.Chain{link}.Actor()) })
}

func (t *tracer) siftCall(raw record.Raw) *Find {
	if !t.mayBeTheirs(raw.JSON) {
		return nil
	}
	r := cloudtrail.Parse(raw.JSON)
	r.Time = cmp.Or(r.Time, raw.Time)
	link, sessions := origin.Link{Identity: r.Identity}, sessionOf(r)
	if len(sessions) > 0 {
		grant, _ := origin.GrantOf(r)
		link = grant.To
	}
	deed := &Deed{Action: change.Action{Service: r.Service, Name: r.Name}, Resource: targetOf(r), Outcome: r.Outcome(), SourceIP: r.SourceIP}
	f := t.find(Activity{r.ID, r.Time, deed}, caller{time: r.Time, links: []origin.Link{link}}, cmp.Or(r.Account, raw.Account), r.Region)
	if f == nil && len(sessions) > 0 { // Whoever assumes an opened role is behind a lead, without being one.
		given := origin.Link{Identity: cloudtrail.Identity{Type: cloudtrail.AssumedRole, ARN: sessions[0].Name, Started: r.Time}}
		who := caller{time: r.Time, links: []origin.Link{given, link}}
		if lead, _ := t.leads.behind(who, func(id *Identity) bool { return id.Kind == Role }); lead != nil {
			f = &Find{activity: Activity{r.ID, r.Time, deed}, who: caller{time: r.Time, links: who.links[1:]}, lead: lead}
		}
	}
	if f != nil {
		f.openings = sessions
	}
	return f
}

func (t *tracer) siftRequest(raw record.Raw) *Find {
	if raw.Format == record.Relayed {
		detail := laxjson.Parse(raw.JSON)
		raw.JSON, raw.Cluster = detail.Key("event").Raw(), detail.Key("cluster").String()
	}
	e := kubeaudit.Parse(raw.JSON)
	e.Time = cmp.Or(e.Time, raw.Time)
	cluster := resource.Cluster{Name: raw.Cluster, Account: raw.Account, Region: raw.Region}
	who := caller{e.Time, []origin.Link{{Identity: origin.KubeIdentity(e.User, e.ARN, e.AccessKey)}}, e, cluster}
	object := resource.Object{Cluster: cluster.Name, Namespace: e.Namespace, Kind: e.Kind, Name: cmp.Or(e.Name, "*")}
	deed := &Deed{
		Action:   change.Action{Service: change.Kubernetes, Name: e.Verb},
		Resource: text.When(e.Kind != "", object.Key()+text.When(e.Subresource != "", "/"+e.Subresource)),
		Outcome:  e.Outcome(), SourceIP: e.SourceIP,
	}
	f := t.find(Activity{e.ID, e.Time, deed}, who, raw.Account, raw.Region)
	if f != nil {
		f.openings = openedByRequest(e, cluster)
	}
	return f
}

// find returns nil unless a lead is behind a record, or the query asks about its caller and would select it.
func (t *tracer) find(a Activity, who caller, account, region string) *Find {
	link := who.links[0]
	a.Identity = cmp.Or(link.ARN, origin.Chain{link}.Actor())
	asChange := &change.Change{
		ID: a.ID, Time: a.Time, Account: account, Region: region, Cluster: who.cluster.Name, Action: a.Action, Outcome: a.Outcome, SourceIP: a.SourceIP,
		Session: change.Session{Name: cmp.Or(link.ARN, link.Name), Started: link.Started, AccessKey: link.AccessKey},
		Verdict: change.Verdict{Origin: change.Manual, Actor: origin.Chain{link}.Actor()},
	}
	f := &Find{activity: a, who: who, selected: t.NamesCaller() && t.Match(asChange)}
	if f.lead, _ = t.leads.behind(who, anyLead); f.lead == nil && !f.selected {
		return nil
	}
	return f
}

// namingParams are those that say what a call was on. Any other may hold a secret.
var namingParams = []string{"secretId", "roleArn", "bucketName", "keyId", "userName", "roleName", "policyArn", "clusterName", "functionName", "tableName", "logGroupName", "instanceId", "name"}

func targetOf(r *cloudtrail.Record) string {
	if key := r.Param("key"); r.Service == "s3" && key != "" {
		return r.Param("bucketName") + "/" + key
	}
	return cmp.Or(r.Param(namingParams...), kind.FirstItem(r.Resources).Key("ARN").String())
}
