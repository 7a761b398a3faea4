package kind

import (
	"fmt"
	"net/netip"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

// Unchecked returns fields without their checks: a new defence weakens nothing, however it is set.
func Unchecked(fields []Field) []Field {
	bare := make([]Field, len(fields))
	for i, f := range fields {
		bare[i] = f.Checked()
	}
	return bare
}

// Protects is a field that is true while a defence works.
func Protects(f Field, what string, severity change.Severity, techniques []change.Technique) Field {
	return f.Checked(FieldCheck{
		When: what + " is turned off", Severity: severity, Techniques: techniques,
		Test: func(_ *Call, d change.Delta) string {
			return text.When(d.After == change.False, OnOff(what, d))
		},
	})
}

// OptionalSwitch is a switch that many accounts never turn on. Off is high only if it is known to have been on.
func OptionalSwitch(f Field, what string, techniques []change.Technique) Field {
	return f.Checked(FieldCheck{
		When: what + " was on and is turned off", Severity: change.High, Techniques: techniques,
		Test: func(_ *Call, d change.Delta) string {
			return text.When(d.Before == change.True && d.After == change.False, OnOff(what, d))
		},
	}, Protects(f, what, change.Medium, techniques).Checks[0])
}

// Redirected applies when a destination that is known gives way to another.
func Redirected(what string, severity change.Severity) FieldCheck {
	return FieldCheck{
		When: "the " + what + " is replaced", Severity: severity, Techniques: BlindsLogs,
		Test: func(_ *Call, d change.Delta) string {
			return text.When(d.Before.Known() && d.Before != change.ValueOf(""), Transition(what, d, change.Value.String))
		},
	}
}

// Shrunk applies when a set that is known loses members.
func Shrunk(what string, severity change.Severity, techniques []change.Technique) FieldCheck {
	return FieldCheck{
		When: what + " are dropped", Severity: severity, Techniques: techniques,
		Test: func(_ *Call, d change.Delta) string {
			lost := text.Without(d.Before.JSON().Strings(), d.After.JSON().Strings())
			return text.When(len(lost) > 0, what+" dropped ("+strings.Join(lost, ", ")+")")
		},
	}
}

// retentionFloor is the number of days under which retention is weak by itself.
const retentionFloor = 30

// RetentionForever is the retention of a log that never expires.
var RetentionForever = change.ValueOf("forever")

// RetentionCut applies when a number of days falls, or is weak and was not known.
func RetentionCut(_ *Call, d change.Delta) string {
	after, limited := d.After.JSON().Int()
	before, wasLimited := d.Before.JSON().Int()
	switch {
	case !limited:
		return ""
	case wasLimited:
		return text.When(after < before, fmt.Sprintf("retention %d → %d days", before, after))
	case d.Before == RetentionForever:
		return fmt.Sprintf("retention forever → %d days", after)
	}
	return text.When(after < retentionFloor, fmt.Sprintf("retention → %d days", after))
}

// IsWorld also catches the world given in pieces: a public range that is wider than any one owner's.
func IsWorld(p netip.Prefix) bool {
	widestOwned, addr := 8, p.Masked().Addr()
	if addr.Is6() {
		widestOwned = 12
	}
	isLocal := addr.IsPrivate() || addr.IsMulticast() || addr.IsLinkLocalUnicast()
	return p.Bits() < widestOwned && !isLocal
}
