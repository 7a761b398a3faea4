package kind

import (
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
)

// A scan must not take for a change what AWS has only respelled or filled in.

// IsNone reports whether a value is one of the ways to spell that nothing is set.
func IsNone(v change.Value) bool { return v == change.Absent || v == `""` || v == "[]" || v == "{}" }

// Agrees reports whether a scan has found the value that a call, Terraform or an earlier scan gave the field.
func (f Field) Agrees(given, live change.Value) bool {
	switch {
	case !given.Known() || !live.Known():
		return false
	case given == live, IsNone(given) && IsNone(live), given == change.ValueOf(string(live)), live == change.ValueOf(string(given)):
		return true
	case given == change.Digest(string(live)), live == change.Digest(string(given)):
		return true
	}
	return f.Found.Respells != nil && f.Found.Respells(given, live)
}

// MayBeDefault reports whether AWS may have given the field a value because a call gave it none.
// left says that the call left it out, rather than gave it an empty one.
func (f Field) MayBeDefault(left bool, live change.Value) bool {
	if f.isGroup() || f.Found.Optional {
		return left && live == change.False
	}
	return left || f.Terraform.Mirror
}

// FilledIn is for a structure to which AWS adds its defaults.
func FilledIn(given, live change.Value) bool {
	return matches(given.JSON(), live.JSON(), true, func(a, b string) bool { return a == b })
}

var uniqueID = regexp.MustCompile(`^A(RO|ID)A[0-9A-Z]{12,}$`)

// PrincipalsRespelled is for a policy. IAM gives an account as its root's ARN, and a deleted principal as its id.
func PrincipalsRespelled(given, live change.Value) bool {
	return matches(given.JSON(), live.JSON(), false, sameOrRespelled)
}

func sameOrRespelled(given, live string) bool {
	isAccount := resource.IsAccount(given) && strings.HasSuffix(live, ":iam::"+given+":root")
	isDeleted := strings.Contains(given, ":iam::") && !strings.HasSuffix(given, ":root") && uniqueID.MatchString(live)
	return given == live || isAccount || isDeleted
}

// KeysResolved is for a structure that may name a key by an alias or an id, of which AWS shows the ARN.
func KeysResolved(given, live change.Value) bool {
	return matches(given.JSON(), live.JSON(), false, func(a, b string) bool { return a == b || Resolved(change.ValueOf(a), change.ValueOf(b)) })
}

// Resolved is for a name or an alias, such as $Latest, of which AWS shows what it stands for.
func Resolved(given, live change.Value) bool {
	name, full := given.JSON().String(), live.JSON().String()
	isAlias := strings.HasPrefix(name, "$") || strings.Contains(name, "alias/")
	return full != "" && (isAlias || resource.Name(strings.ReplaceAll(name, ":", "/")) == resource.Name(strings.ReplaceAll(full, ":", "/")) &&
		strings.HasPrefix(name, "arn:") != strings.HasPrefix(full, "arn:"))
}

// InAnyCase is for a set of texts whose case AWS does not keep.
func InAnyCase(given, live change.Value) bool {
	return matches(given.JSON(), live.JSON(), false, strings.EqualFold)
}

// matches compares two values, whose lists have no order. With more, the second's objects may have further members.
func matches(a, b laxjson.Value, more bool, same func(a, b string) bool) bool {
	switch {
	case a.IsObject() && b.IsObject():
		for key, member := range a.Members() {
			if !matches(member, b.Key(key), more, same) {
				return false
			}
		}
		for key := range b.Members() {
			if !more && !a.Has(key) {
				return false
			}
		}
		return true
	case a.IsArray() && b.IsArray():
		left := b.Items()
		// Those that are equal go first, so that a loose match takes none of theirs.
		given := slices.DeleteFunc(a.Items(), func(x laxjson.Value) bool {
			return take(&left, func(y laxjson.Value) bool { return x.Raw() == y.Raw() })
		})
		for _, x := range given {
			if !take(&left, func(y laxjson.Value) bool { return matches(x, y, more, same) }) {
				return false
			}
		}
		return len(left) == 0
	case !b.Exists():
		return more && a.False() // AWS leaves out some switches that are off.
	}
	return a.String() != "" && same(a.String(), b.String())
}

// take removes the first item that passes a test, and reports whether there was one.
func take(items *[]laxjson.Value, test func(laxjson.Value) bool) bool {
	i := slices.IndexFunc(*items, test)
	if i >= 0 {
		*items = slices.Delete(*items, i, i+1)
	}
	return i >= 0
}
