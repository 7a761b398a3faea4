package around

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// A call may name a rule by its id alone. The answer that made the rule says which field that is, if the ledger has it.

func ruleMark(id string) string { return kind.FieldName("(rule " + id + ")") }

func groupKey(r *cloudtrail.Record) string {
	id := cmp.Or(r.Param("groupId", "ModifySecurityGroupRulesRequest.GroupId"), kind.FirstItem(answeredRules(r)).Key("groupId").String())
	return text.When(id != "", r.ARN("ec2", SecurityGroupPrefix+id))
}

// ruleEdit is what a call does to the rule with an id. It revokes the rule if it has no permission to give it.
type ruleEdit struct {
	id string
	to []permission
}

func editsByID(r *cloudtrail.Record) (edits []ruleEdit) {
	for _, id := range revokedIDs(r) {
		edits = append(edits, ruleEdit{id: id})
	}
	for _, edit := range r.Params.Get("ModifySecurityGroupRulesRequest.SecurityGroupRule").Items() {
		if to := permissionsIn(edit.Key("SecurityGroupRule")); len(to) > 0 {
			edits = append(edits, ruleEdit{edit.Key("SecurityGroupRuleId").String(), to})
		}
	}
	return edits
}

// revokedIDs returns those of the rules that a call removed without showing them.
func revokedIDs(r *cloudtrail.Record) (ids []string) {
	if len(calledPermissions(r)) > 0 {
		return nil
	}
	for _, item := range itemsOf(r.Params.Key("securityGroupRuleIds")) {
		ids = append(ids, cmp.Or(item.Key("securityGroupRuleId").String(), item.String()))
	}
	return ids
}

// byID is the edit as the drift of a rule that is known only by its id.
func (e ruleEdit) byID() kind.Setting {
	if len(e.to) == 0 {
		return kind.Setting{Field: rulesByID.Of(e.id), Value: change.Absent}
	}
	return kind.Setting{Field: rulesByID.Of(e.id), Value: change.ValueOf(e.to[0].String())}
}

// unknownRules returns the edits of those rules whose fields are not known.
func unknownRules(before kind.Before) kind.Field {
	return rulesByID.ReadBy(func(r *cloudtrail.Record) (settings []kind.Setting) {
		for _, e := range editsByID(r) {
			if !before.Get(ruleMark(e.id)).Present() {
				settings = append(settings, e.byID())
			}
		}
		return settings
	})
}

var byIDAlone = unknownRules(kind.Fields{})

func directionOf(field string) direction {
	if strings.HasPrefix(field, outbound.name) {
		return outbound
	}
	return inbound
}

// knowingRules makes an edit by id one of the rule that it was.
func knowingRules(rule kind.Rule, before kind.Before) kind.Rule {
	known := inbound.field().ReadBy(func(r *cloudtrail.Record) (settings []kind.Setting) {
		for _, e := range editsByID(r) {
			was := before.Get(ruleMark(e.id)).JSON().String()
			if was == "" {
				continue
			}
			now := directionOf(was).settings(e.to, change.True)
			if len(now) == 0 || now[0].Field != was {
				settings = append(settings, kind.Setting{Field: was, Value: change.Absent})
			}
			settings = append(settings, now...)
		}
		return settings
	})
	// The last of the rule's fields is the one for rules that are named by id.
	last := len(rule.Sets) - 1
	rule.Sets = append(slices.Clone(rule.Sets[:last]), unknownRules(before).Checked(rule.Sets[last].Checks...), known.Checked(opensToWorld))
	rule.Marks = func(r *cloudtrail.Record) []kind.Mark { return marksEdits(r, before) }
	return rule
}

func marksRules(r *cloudtrail.Record) []kind.Mark {
	marks := marksEdits(r, kind.Fields{})
	for _, rule := range r.Response.Get("securityGroupRuleSet.items").Items() {
		way := inbound
		if rule.Key("isEgress").True() {
			way = outbound
		}
		marks = append(marks, marksRule(r, rule.Key("securityGroupRuleId").String(), way, permissionsIn(rule))...)
	}
	return marks
}

func marksRule(r *cloudtrail.Record, id string, way direction, is []permission) (marks []kind.Mark) {
	for _, s := range way.settings(is, change.True) {
		marks = append(marks, kind.Mark{Resource: groupKey(r), Setting: kind.Setting{Field: ruleMark(id), Value: change.ValueOf(s.Field)}})
	}
	return marks
}

// marksEdits lets an edit of an unknown rule explain that a rule has gone, and that the one which it gives has come.
func marksEdits(r *cloudtrail.Record, before kind.Before) (marks []kind.Mark) {
	for _, e := range editsByID(r) {
		if was := before.Get(ruleMark(e.id)).JSON().String(); was != "" {
			marks = append(marks, marksRule(r, e.id, directionOf(was), e.to)...)
			continue
		}
		for _, way := range []direction{inbound, outbound} {
			if len(e.to) == 0 && !strings.HasSuffix(strings.ToLower(r.Name), way.name) {
				continue
			}
			marks = append(marks, kind.MayCause(groupKey(r), way.field().Name, change.Absent))
			for _, s := range way.settings(e.to, change.True) {
				marks = append(marks, kind.MayCause(groupKey(r), s.Field, change.True))
			}
		}
	}
	return marks
}

// An edit does not say which way its rule points, so an unknown one counts as inbound.
var editedToWorld = kind.FieldCheck{
	When: "a rule not known to be outbound is opened to the world", Severity: change.High, Techniques: kind.OpensFirewall,
	Test: func(c *kind.Call, d change.Delta) string {
		return text.When(reachesWorld(d.After.JSON().String()), edited.Test(c, d))
	},
}

var edited = kind.FieldCheck{Test: func(_ *kind.Call, d change.Delta) string {
	id, _ := rulesByID.Member(d.Field)
	return id + " now allows " + d.After.JSON().String()
}}
