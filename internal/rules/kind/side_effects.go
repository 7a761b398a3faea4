package kind

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
)

// A call does more than its record says, and a scan must not blame a stranger for the rest.
// A descriptor declares what is known of that in one of three ways:
//
//   - [Field.OrUnforeseen], for a field of the call's own resource that takes a value which the record lacks;
//   - [MayCause], for what the next scan of some resource may find;
//   - [Field.Following], for a field that AWS keeps in step with something else.
//
// Any other call that may have had side effects leaves a [Suspect].

// OrUnforeseen returns the field as a call sets it that, where it applies and says nothing of the field, may still alter it.
func (f Field) OrUnforeseen(applies func(*cloudtrail.Record) bool) Field {
	given := f.Read
	return f.ReadBy(func(r *cloudtrail.Record) []Setting {
		if settings := given(r); len(settings) > 0 || !applies(r) {
			return settings
		}
		return []Setting{{Field: f.Name, Withheld: true}}
	})
}

const (
	causePrefix = "(may "
	// AnyValue stands for whatever a scan finds.
	AnyValue change.Value = `"(any)"`
	// Exists is the field that says whether a resource does.
	Exists = "(exists)"
)

// MayCause says that a call may have given a value to the fields of a resource that match a pattern. The next scan settles it.
func MayCause(key, fields string, value change.Value) Mark {
	return Mark{Resource: key, Setting: Setting{Field: FieldName(causePrefix + fields + ")"), Value: value}}
}

// IsCause reports whether a field is one that [MayCause] left.
func IsCause(mark string) bool { return strings.HasPrefix(mark, causePrefix) }

// Causes reports whether a mark accounts for a field's having a value.
func Causes(mark Setting, field string, value change.Value) bool {
	fields, isCause := strings.CutPrefix(mark.Field, causePrefix)
	return isCause && glob.Match(fields, field+")") && (mark.Value == AnyValue || mark.Value == value)
}

// Following returns a field that AWS keeps in step with something else.
func (f Field) Following(explains func(*Call, change.Delta) bool) Field {
	f.Found.Follows = explains
	return f
}

// Renamable returns a group whose members AWS may come to call something else. Their drift stays under the old name.
func (f Field) Renamable(explains func(*Call, change.Delta) bool) Field {
	f.Found.Renamed = true
	return f.Following(explains)
}

// Explained returns the fields, of those in which a sight differs from the ledger, that only follow something else.
func (r *Reading) Explained(found Difference, in Circumstances) (fields []string) {
	if r.Kind.Live == nil {
		return nil
	}
	c := &Call{Record: r.Record, Target: r.Target, Circumstances: in}
	if found.Life != "" {
		if found.Life == Creates && r.Kind.Live.Expected != nil && r.Kind.Live.Expected(c) {
			return []string{Exists}
		}
		return nil
	}
	for _, d := range found.Deltas {
		f, _ := (&Kind{Fields: r.Kind.Live.Sets}).Field(d.Field)
		if f.Found.Follows != nil && f.Found.Follows(c, d) {
			fields = append(fields, d.Field)
		}
	}
	return fields
}

// FormerName is the mark that a user or a group has for each name that it has had.
func FormerName(name string) string { return "(formerly " + strings.ToLower(name) + ")" }

// PrincipalsRenamed is for a policy, in which IAM rewrites the ARN of a user who is renamed or moved.
func PrincipalsRenamed(c *Call, d change.Delta) bool {
	return matches(d.Before.JSON(), d.After.JSON(), false, func(was, now string) bool {
		if sameOrRespelled(was, now) {
			return true
		}
		isUser := strings.Contains(was, ":user/") && strings.Contains(now, ":user/") && resource.Account(was) == resource.Account(now)
		return isUser && c.Related(resource.Key(now)).Get(FormerName(resource.Name(was))) == change.True
	})
}

// SuspectMark is the field that has a resource's latest [Suspect].
const SuspectMark = "(suspect)"

// Suspect is a call that may have had side effects which the catalogue does not know.
type Suspect struct {
	Action string `json:"action"`
	Change string `json:"change"`
	// Scanned is when its resource was next scanned, if it has been.
	Scanned time.Time `json:"scanned,omitzero"`
}

// SuspectIn reads a mark's value.
func SuspectIn(v change.Value) Suspect {
	j := v.JSON()
	return Suspect{Action: j.Key("action").String(), Change: j.Key("change").String(), Scanned: j.Key("scanned").Time()}
}

// Suspect returns a call, on a sight's resource or one tied to it, that no scan before a time has followed. Its Change is "" if there is none.
func (r *Reading) Suspect(in Circumstances, scanBegan time.Time) Suspect {
	if own := SuspectIn(in.Before.Get(SuspectMark)); own.Change != "" && own.Scanned.IsZero() {
		return own
	}
	for _, key := range r.tiedKeys() {
		other := SuspectIn(in.Related(key).Get(SuspectMark))
		if other.Change != "" && !cmp.Or(other.Scanned, scanBegan).Before(scanBegan) {
			return other
		}
	}
	return Suspect{}
}

// tiedKeys returns the resources whose calls AWS may pass on to a sight's.
func (r *Reading) tiedKeys() (keys []string) {
	if !r.Kind.Ripples {
		return nil
	}
	if r.Kind.Parent != nil {
		keys = append(keys, r.Kind.Parent.Holder(r.Resource))
	}
	if r.Kind.Live.Owner != nil {
		keys = append(keys, r.Kind.Live.Owner(r.Record))
	}
	for _, arn := range r.Uses {
		keys = append(keys, resource.Key(arn))
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}
