package source

import (
	"bytes"
	"fmt"
	"regexp"
)

// stream walks JSON texts, arrays and large objects of any length, and hands over each piece
// that fits in memory. It needs no stack, so that it can pick up anywhere after damage.
type stream struct {
	window
	to taker
	// complain is given each problem, with its place.
	complain func(place string, problem error)

	// outer is the setting of the stream as a whole.
	outer setting

	// current is kept here so that a record costs no allocation.
	current object
	open    []bracket
	objects int
	damaged bool
}

// taker is given the pieces of a stream. Their bytes are valid until it returns.
type taker interface {
	takeObject(json []byte, o *object, in *setting) error
	// takeMembers is given the members of a large object that lie between those that were entered.
	takeMembers(part []byte, in setting) error
	// takeCells is given an array that may be a row, and reports whether it was one.
	takeCells(array []byte, in setting) (bool, error)
	takeText(quoted []byte, in setting) error
	// records returns how many it has found.
	records() int
}

// bracket is an array or an object that is open.
type bracket struct {
	isObject bool
	setting
}

func (s *stream) setting() *setting {
	if len(s.open) == 0 {
		return &s.outer
	}
	return &s.open[len(s.open)-1].setting
}

func (s *stream) inObject() bool { return len(s.open) > 0 && s.open[len(s.open)-1].isObject }

func (s *stream) run() {
	before := s.to.records()
	for c, ok := s.peek(); ok; c, ok = s.peek() {
		switch {
		case c == '{':
			s.objects++
			s.object()
		case c == '[':
			s.array()
		case c == ']':
			s.leave()
		case s.inObject() && (c == ',' || c == '}'):
			s.restOfObject()
		case c == ',', c == '}' && s.damaged:
			s.pos++
		case s.skipLitter(), s.scalar():
		default:
			if s.objects > 0 && !s.damaged && s.to.records() == before { // Words after JSON that is no record are a program's.
				s.outer.speaker = program
			}
			s.fail(0, errNotJSON)
			s.resync(recordStart)
		}
	}
	if len(s.open) > 0 && !s.damaged && s.err == nil {
		s.fail(0, errCutShort)
	}
}

// recordStart is the key with which CloudTrail opens every record.
var recordStart = []byte(`"eventVersion"`)

// fit scans from the current place, reading on for as long as what is scanned could still be a record.
func (s *stream) fit(scan func(b []byte) fault) fault {
	f := scan(s.rest())
	for f == short && len(s.rest()) <= maxRecord && s.r != nil {
		s.more()
		f = scan(s.rest())
	}
	return f
}

// value returns the JSON value at the current place, or nil if it is damaged or too large.
func (s *stream) value() []byte {
	var end int
	f := s.fit(func(b []byte) (f fault) {
		end, f = skipValue(b, 0, 0)
		return f
	})
	if f != none || end > maxRecord {
		return nil
	}
	return s.rest()[:end]
}

// scalar passes a value in an array, or a JSON text in quotes. It reports whether there was one.
func (s *stream) scalar() bool {
	value := s.value()
	if value == nil || len(s.open) == 0 && !bytes.HasPrefix(value, []byte(`"{`)) || s.damaged && value[0] != '"' {
		return false
	}
	if value[0] == '"' {
		s.report(s.to.takeText(value, *s.setting()))
	}
	s.pos += len(value)
	return true
}

func (s *stream) array() {
	if len(s.rest()) < maxCellHead {
		s.more()
	}
	if opensWithCell(s.rest()) {
		if array := s.value(); array != nil {
			if wasRow, err := s.to.takeCells(array, *s.setting()); wasRow {
				s.objects++
				s.report(err)
				s.pos += len(array)
				return
			}
		}
	}
	if s.enter(bracket{setting: *s.setting()}) {
		s.pos++
	}
}

func (s *stream) enter(b bracket) bool {
	if len(s.open) >= maxDepth {
		s.fail(0, errTooDeep)
		s.skipUnread()
		return false
	}
	s.open = append(s.open, b)
	return true
}

func (s *stream) leave() {
	if len(s.open) > 0 && !s.inObject() {
		s.open = s.open[:len(s.open)-1]
	} else if !s.damaged {
		s.fail(0, errNotJSON)
	}
	s.pos++
}

func (s *stream) scanMembers(large bool) (end int, atInner bool, f fault) {
	f = s.fit(func(b []byte) (f fault) {
		s.current = object{}
		end, atInner, f = s.current.scan(b, large)
		return f
	})
	return end, atInner, f
}

func (s *stream) object() {
	end, atInner, f := s.scanMembers(false)
	if end > maxRecord && !s.current.isRecord() {
		end, atInner, f = s.scanMembers(true)
	}
	switch {
	case s.refuses(end, f):
	case atInner:
		s.objects--
		in := s.settingAround(end)
		s.report(s.to.takeMembers(s.rest()[:end], in))
		if s.enter(bracket{true, in}) {
			s.pos += end
		}
	default:
		s.report(s.to.takeObject(s.rest()[:end], &s.current, s.setting()))
		s.pos += end
	}
}

// restOfObject reads on from a member that was entered, to the next such or to the object's end.
func (s *stream) restOfObject() {
	end, atInner, f := s.scanMembers(true)
	if f == none && end <= maxRecord {
		s.report(s.to.takeMembers(s.rest()[:end], *s.setting()))
	}
	if !atInner {
		s.open = s.open[:len(s.open)-1]
	}
	if !s.refuses(end, f) {
		s.pos += end
	}
}

// refuses passes an object that cannot be read, and reports whether this was one.
func (s *stream) refuses(end int, f fault) bool {
	switch {
	case f == tooDeep:
		s.fail(0, errTooDeep)
		s.skipUnread()
	case end > maxRecord:
		s.fail(0, errTooLarge)
		s.skipUnread()
	case f != none:
		s.skipDamage(end, f)
	default:
		return false
	}
	return true
}

// settingAround returns what an object says of the member that starts at an offset.
func (s *stream) settingAround(at int) setting {
	const shortest = len(`{"Records":`) // A trail's file says nothing.
	if at <= shortest {
		return *s.setting()
	}
	row := rowOf(s.rest()[:at])
	// Where keys were sorted, a Logs payload names its group and owner after its events.
	if s.current[logGroup] == nil && bytes.Contains(s.rest()[max(0, at-16):at], []byte(`"logEvents"`)) {
		var after []byte
		s.fit(func(b []byte) (f fault) {
			after, f = membersAfter(b[at:])
			return f
		})
		row = append(row, rowOf(after)...)
	}
	return s.setting().within(row)
}

func (s *stream) skipDamage(at int, f fault) {
	rest := s.rest()
	// In JSON Lines, a line that was cut short shows only on the next one.
	if lineEnd := bytes.Index(rest[:min(at+1, len(rest))], []byte("\n{")); lineEnd >= 0 {
		at = lineEnd
	}
	switch {
	case f == invalid:
		s.fail(at, errNotJSON)
	case s.err == nil: // Otherwise the stream's own error says more.
		s.fail(at, errCutShort)
	}
	key := bytes.Clone(firstKey(rest))
	if isOneRecord(rest[:at]) {
		const margin = 3 // A record that follows a cut string shows only after its brace and quote.
		s.pos += at - margin
	}
	s.resync(recordStart, key)
}

// callersMember matches the key of a member in which a caller can put objects.
var callersMember = regexp.MustCompile(`(?i)"(request_?parameters|response_?elements|(request|response)_?object)"\s*:`)

// isOneRecord reports whether the sound start of a damaged object comes to a caller's text before any further record.
// Whatever looks like a record in the rest of it is then the caller's, who can also pad it until a size limit cuts it.
func isOneRecord(sound []byte) bool {
	callers := callersMember.FindIndex(sound)
	if callers == nil {
		return false
	}
	ownKey := len(sound) - len(bytes.TrimLeft(sound[1:], " \t\r\n")) + 1
	return !bytes.Contains(sound[min(ownKey, callers[0]):callers[0]], recordStart)
}

func (s *stream) report(problem error) {
	if problem != nil {
		s.complain(s.place(0), problem)
	}
}

func (s *stream) fail(offset int, problem error) {
	s.damaged = true
	s.complain(s.place(offset), problem)
}

func (s *stream) place(offset int) string {
	if len(s.open) > 0 && s.objects > 0 {
		return fmt.Sprintf("line %d, record %d", s.lineAt(offset), s.objects)
	}
	return fmt.Sprintf("line %d", s.lineAt(offset))
}
