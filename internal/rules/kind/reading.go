package kind

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
)

// Reading is what one record says by itself, whatever came before it.
type Reading struct {
	Target
	Effect
	// Others has the further resources of a call that touches several.
	Others []Touched
	// Vague says that the record lacks the call's parameters, or that they do not say what it made.
	Vague bool
	// MayHaveFailed says that an export left out whether the call succeeded, so that it must close no drift.
	MayHaveFailed bool
	// RenamedTo is the key that the resource has from now on, if the call changes it.
	RenamedTo string
	// Async marks a call that only starts an update.
	Async bool
	Marks []Mark
	// Uses has the ARNs of what the resource depends on.
	Uses []string
	// ReadAs is what the stored record must have as its member of that name.
	ReadAs string
	// Sight is set if the record is a scan's.
	Sight *Sight

	Rule    *Rule
	Record  *cloudtrail.Record
	Kube    *kubeaudit.Event
	outcome change.Outcome
	// Kind is set for a sight, and for a Kubernetes object.
	Kind *Kind
	// Offered has each name and value in full, where Sets may have them shortened.
	Offered []Offer
	// ties and names are set by [Reading.Tied].
	ties  Ties
	names map[string]string
}

// Touched is a resource, and what a call does to it.
type Touched struct {
	Target
	Effect
}

// Offer is a value that a call sets, with the checks to make on it.
type Offer struct {
	Setting
	Checks []FieldCheck
}

// add adds a setting, within the limits on what is kept.
func (r *Reading) add(s Setting, checks []FieldCheck, room *int) {
	r.Offered = append(r.Offered, Offer{s, checks})
	s.Field = FieldName(s.Field)
	if len(s.Value) > *room {
		s.Value = change.Digest(string(s.Value))
	}
	r.Sets, *room = append(r.Sets, s), max(*room-len(s.Value), 64)
}

func (rule *Rule) Read(r *cloudtrail.Record) *Reading {
	reading := &Reading{
		Target: rule.On.Target(r), Effect: Effect{Life: rule.Life}, Async: rule.Async,
		Rule: rule, Record: r, outcome: r.Outcome(),
	}
	room := maxSetBytes
	for _, field := range rule.Sets {
		for _, setting := range field.Read(r) {
			reading.add(setting, field.Checks, &room)
		}
	}
	for _, other := range rule.On.others(r) {
		reading.Others = append(reading.Others, Touched{other, Effect{Life: rule.Life, Sets: slices.Clone(reading.Sets)}})
	}
	reading.MayHaveFailed = strings.Contains(r.Lacks, "errorCode")
	reading.Vague = !LogsParameters(r) || r.Params.Key("templateArn").Exists()
	reading.noteRename()
	if rule.Also != nil {
		reading.Others = append(reading.Others, rule.Also(r)...)
	}
	if rule.Uses != nil {
		reading.Uses = rule.Uses(r)
	}
	if rule.Marks != nil {
		reading.Marks = append(reading.Marks, rule.Marks(r)...)
	}
	return reading
}

// noteRename finds where a call that sets an IAM resource's name takes it.
func (r *Reading) noteRename() {
	i := slices.IndexFunc(r.Sets, func(s Setting) bool { return s.Field == NameField })
	if i < 0 || r.Life == Creates || r.Record.Service != "iam" || r.Resource == "" {
		return
	}
	r.Sets[i].Was = change.ValueOf(resource.Name(r.Rule.On.Find(r.Record)))
	r.MarkAs(FormerName(resource.Name(r.Resource)))
	if key := resource.Key(r.Resource + "/" + r.Sets[i].Value.String()); key != r.Resource {
		r.RenamedTo = text.Clip(text.Line(key), 900)
	}
}

// Mark is what a call shows of a resource other than its own, such as that a
// log group is a trail's. Later calls on that resource find it in Before.
type Mark struct {
	// Resource is a resource key.
	Resource string
	Setting
}

// NameField is the field by setting which a call renames an IAM resource.
const NameField = "name"

// Under returns what the record says by another rule.
func (r *Reading) Under(rule Rule) *Reading {
	reading := rule.Read(r.Record)
	reading.MayHaveFailed, reading.ReadAs = r.MayHaveFailed, r.ReadAs
	return reading
}

// Knowing returns the reading in the light of what its resource was.
func (r *Reading) Knowing(before Before) *Reading {
	return r.Under(r.Rule.Knowing(*r.Rule, before)).Tied(r.ties, r.names)
}
