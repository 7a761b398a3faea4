package kind

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

// Live says how a scan reads a kind. A resource's content is what the AWS CLI prints of it.
// A Kubernetes object needs none, since it is read as the response to a write would be.
type Live struct {
	// Under is the member of an answer that holds one such resource, or a list of them.
	Under string
	// Lists says that such a list has every one of an account or a region, unless it is cut short.
	Lists bool
	// ARN is the path of the resource's in its content, or of the id that ends it.
	ARN string
	// ID and Created, if set, are the paths of its unique id and of the time of its making.
	ID, Created string
	// With, if set, is the member of a second answer that adds to the content. Both have the members in On. Without any, it must follow the first.
	With string
	On   []string
	// Actions are the permissions that reading it takes.
	Actions []string
	// Sets finds the fields in the content, as a rule's does in a call's parameters.
	Sets []Field
	// Noise names the members that change by themselves, and are not kept.
	Noise []string
	// Trim, if set, cuts the other members down to what is worth keeping. It reports false if the resource is not.
	Trim func(members map[string]any) bool
	// ByAWS, if set, picks those that AWS makes and keeps up, often with no record.
	ByAWS func(content laxjson.Value) bool
	// Marks, if set, returns what the content shows of other resources.
	Marks func(*cloudtrail.Record) []Mark
	// Uses, if set, returns the ARNs of what the resource depends on.
	Uses func(*cloudtrail.Record) []string
	// Owner, if set, returns the key of the resource for which AWS keeps this one, or "".
	Owner func(*cloudtrail.Record) string
	// Expected, if set, reports whether a recorded call on something else accounts for its coming.
	Expected func(*Call) bool
}

// Found says what to make of the value that a scan finds in a field.
type Found struct {
	// Moves marks a value that changes by itself.
	Moves bool
	// Optional marks a field that has no value until a call gives it one. AWS may give any other a default.
	Optional bool
	// Respells, if set, reports whether AWS could have made the second value out of the first.
	Respells func(given, live change.Value) bool
	// Follows, if set, reports whether something else that the ledger knows accounts for a difference.
	Follows func(*Call, change.Delta) bool
	// Renamed says that such a difference is only in a member's name.
	Renamed bool
}

// Moving returns the field as one whose value changes by itself.
func (f Field) Moving() Field {
	f.Found.Moves = true
	return f
}

// Optional returns the field as one that has no value until a call gives it one.
func (f Field) Optional() Field {
	f.Found.Optional = true
	return f
}

// Respelled returns the field as one that AWS may give back in another spelling.
func (f Field) Respelled(respells func(given, live change.Value) bool) Field {
	f.Found.Respells = respells
	return f
}

// OrNone returns the field as content has it that leaves it out when it is not set.
func (f Field) OrNone(none change.Value) Field { return f.ElseReset(none) }

// AllAt returns a group as content has it that, where it has the member at path, lists every member of the group.
// Without a path it always does.
func (f Field) AllAt(path string) Field {
	listed := f.Read
	return f.ReadBy(func(r *cloudtrail.Record) []Setting {
		if path != "" && !r.Params.Get(path).Exists() {
			return nil
		}
		return append(listed(r), Setting{Field: f.Name, Value: change.Absent})
	})
}

// Items returns a group with a member for each item of a list. The member is named by
// the item's name, or by the item if that is "". It has the item's value, or is true if that is "".
func (f Field) Items(list, name, value string) Field {
	return f.ReadBy(func(r *cloudtrail.Record) (settings []Setting) {
		for _, item := range r.Params.Get(list).Items() {
			s := Setting{Field: f.Of(item.String()), Value: change.True}
			if name != "" {
				s.Field = f.Of(item.Get(name).String())
			}
			if value != "" {
				s.Value = f.Form.API(item.Get(value))
			}
			settings = append(settings, s)
		}
		return settings
	})
}

// AllRespelled is [Field.respelled] for several.
func AllRespelled(respells func(given, live change.Value) bool, fields ...Field) []Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Found.Respells = respells
	}
	return fields
}

// Scope returns the start of the keys that are listed together, given an ARN up to its last field and any cluster.
func (k *Kind) Scope(place, clusterName string) string {
	_, pattern, _ := strings.Cut(k.Key, ":")
	return place + strings.TrimSuffix(pattern, "*") + text.When(k.Parent != nil, clusterName+"/")
}

// WholeIf returns a group as content has it that lists some members, and all of them if the switch at path is on.
func (f Field) WholeIf(path string) Field {
	return f.ReadBy(func(r *cloudtrail.Record) []Setting {
		if r.Params.Get(path).True() {
			return f.AllAt("").Read(r)
		}
		return f.Read(r)
	})
}
