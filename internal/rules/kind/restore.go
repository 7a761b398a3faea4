package kind

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
)

// Restore has the AWS CLI commands, less "aws", that put a field back. Each word is filled and quoted by itself.
//
// {name}, {arn}, {cluster} and {principal} are the resource's. {member} is the
// member of a group, and {key} the same as JSON. The earlier value is {value} as
// text, {json} as JSON, {policy} as a document and {scope} as an access scope;
// a switch is {no} ("no-" or nothing) or {start} ("start" or "stop").
type Restore struct {
	// Set gives the field a value, and Unset removes it. Either may be "".
	Set, Unset string
	// UnsetMeans is the value that the field has after Unset, if it is not simply absent.
	UnsetMeans change.Value
	// Toggles marks a membership. It has two values, so a change tells the earlier one.
	Toggles bool
	// Credential marks one that is cut off before all else, and that cannot be brought back once it is deleted.
	Credential bool
	// Spell, if set, gives {spelled}: a member as the command takes it.
	Spell func(member string) string
	// Siblings are the fields that the command takes together, this one among them.
	// {members} is an object of the earlier values of those that changed.
	Siblings []Field
	// Restates says that {members}, or Options, also has the present values of the others, where they are known.
	Restates bool
	// Options are the parts that follow Set, one for each field that the command takes.
	Options []Option
}

// Option is the part of a command that gives one field its value.
type Option struct {
	Field, Words string
	// Default, if known, is the value to which the command resets the field unless it is given.
	Default change.Value
}

// OptionOf declares an [Option].
type OptionOf struct {
	Field
	Words   string
	Default change.Value
}

// RestoredWith returns fields that one command puts back, and that it resets where it leaves them out and they have a default.
func RestoredWith(command string, options ...OptionOf) []Field {
	r, fields := Restore{Set: command}, make([]Field, len(options))
	for _, o := range options {
		r.Options = append(r.Options, Option{o.Name, o.Words, o.Default})
	}
	for i, o := range options {
		fields[i] = o.Restored(r)
		if o.Default.Known() {
			fields[i] = fields[i].ElseReset(o.Default)
		}
	}
	return fields
}

// Restating returns fields whose command must also be given those of them that are not to change.
func Restating(fields []Field) []Field {
	for i := range fields {
		fields[i].Restore.Restates = true
	}
	return fields
}

// RestoredBy returns the field with the command that sets it.
func (f Field) RestoredBy(set string) Field { return f.Restored(Restore{Set: set}) }

// Restored returns the field with all that is needed to put it back.
func (f Field) Restored(r Restore) Field {
	f.Restore = r
	return f
}

// RestoredTogether returns fields that one command puts back, because AWS checks them against each other.
func RestoredTogether(set string, siblings ...Field) []Field {
	fields := make([]Field, len(siblings))
	for i, f := range siblings {
		fields[i] = f.Restored(Restore{Set: set, Siblings: siblings})
	}
	return fields
}

// Lifecycle has the commands that undo a resource's making and its deletion, with the blanks of a [Restore]. Either may be "".
type Lifecycle struct {
	Delete, Create string
	// Needs and Takes are the fields that Create must and may be given. The others are put back afterwards.
	Needs, Takes []Option
	// Empty returns the commands that must come before Delete, besides those that unset each member of a group.
	Empty func(now func(field string) change.Value, fields []string) []string
	// Holds says that Delete is refused until the resource's groups of fields are empty.
	Holds bool
	// Reserved has, by a pattern of their keys, the lifecycle of those that AWS keeps from the usual calls.
	Reserved map[string]Lifecycle
}

// Of returns the lifecycle of one resource.
func (l Lifecycle) Of(key string) Lifecycle {
	for pattern, reserved := range l.Reserved {
		if glob.Match(pattern, key) {
			return reserved
		}
	}
	return l
}
