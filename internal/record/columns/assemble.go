package columns

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
)

const asExported = "use the file as it was exported, not as a spreadsheet saves it"

// Record is a record that was put together from a row.
type Record struct {
	Format record.Format
	JSON   string
	// Lacks names the members that the row did not have, or left in doubt. The JSON lists them too.
	Lacks []string
}

// ErrNoRecord says that a row's columns are not those of a record.
var ErrNoRecord = errors.New("these are not the columns of a record")

// Assemble puts a row's record together. wrapped is when its wrappers say that it happened.
// inTable says that every row has the same columns, whether or not it has a value for them.
func (r Row) Assemble(wrapped time.Time, inTable bool) (Record, error) {
	s, prefix := recognise(r)
	if s == nil {
		return Record{}, ErrNoRecord
	}
	a := assembly{schema: s, keepsEmpty: inTable, present: map[string]bool{}, doubtful: map[string]bool{}}
	for _, cell := range r {
		if name, within := strings.CutPrefix(cell.Name, prefix); within {
			cell.Name = name
			a.place(cell)
		}
	}
	if a.err != nil {
		return Record{}, a.err
	}
	if !a.record.has(s.time) && !a.record.has("stageTimestamp") && wrapped.IsZero() {
		return Record{}, fmt.Errorf("this row has no time like 2026-12-01T09:00:00Z; select %s too, or export JSON", s.time)
	}
	a.checkIdentity()
	a.checkOutcome()
	lacks := a.lacks()
	if len(lacks) > 0 {
		a.record.set(record.PartialMember, string(change.ValueOf(strings.Join(lacks, ", "))))
	}
	return Record{s.format, a.record.json(), lacks}, nil
}

// assembly is a record in the making.
type assembly struct {
	*schema
	record tree
	// present has the path of each member that has a column, and doubtful that of each of the record's own that is in doubt.
	present, doubtful map[string]bool
	// strays says that the identity has members that the schema does not.
	strays bool
	// keepsEmpty says that the export has a column even where there is no value, so that a missing one was not selected.
	keepsEmpty bool
	err        error
}

func (a *assembly) place(cell Cell) {
	m, rest, ok := a.find(cell.Name)
	if !ok {
		return
	}
	a.present[m.top()] = true
	if rest == "" {
		a.present[m.path+"."] = true
	}
	if cell.Doubtful && m.kind != extra {
		a.doubtful[m.top()] = true
	}
	switch {
	case cell.IsBlank():
		// CloudTrail writes null only for its documents.
		a.keepsEmpty = a.keepsEmpty || m.kind == plain && m.path == m.top()
	case m.path == "errorCode" && strings.EqualFold(cell.Value.String(), "success"): // Splunk's word for none
	case rest != "":
		a.placeWithin(m, rest, cell)
	case m.kind == group:
		a.placeMembers(m, cell.Unfolded())
	case m.kind == document || m.kind == extra:
		a.placeDocument(m, cell)
	case m.kind == instant:
		a.placeTime(m, cell)
	case m.kind == account:
		a.placeAccount(m, cell)
	case cell.Value.IsText():
		a.record.set(m.path, string(change.ValueOf(strings.TrimSpace(cell.Value.String()))))
	default:
		a.record.set(m.path, cell.Value.Raw())
	}
}

func (a *assembly) placeMembers(m member, cell Cell) {
	if cell.Doubtful || !cell.Value.IsObject() {
		a.doubtful[m.top()] = true
	}
	for name, value := range cell.Value.Members() {
		a.place(Cell{Name: m.path + "." + name, Value: value})
	}
}

func (a *assembly) placeDocument(m member, cell Cell) {
	unfolded := cell.Unfolded()
	switch {
	case unfolded.Value.Exists():
		a.record.set(m.path, unfolded.Value.Raw())
	case m.kind == extra && !strings.ContainsAny(cell.Value.String(), "{["): // A list of one.
		a.record.set(m.path, cell.Value.Raw())
	}
	if unfolded.Doubtful && m.kind == document {
		a.doubtful[m.top()] = true
	}
}

// placeWithin takes a column for a part of a member. Flattening loses lists, types and keys with dots, so a document is then in doubt.
func (a *assembly) placeWithin(m member, rest string, cell Cell) {
	switch m.kind {
	case document:
		a.doubtful[m.top()] = true
		a.record.set(m.path+"."+rest, cell.Value.Raw())
	case extra:
		a.record.set(m.path+"."+rest, cell.Value.Raw())
	default:
		a.strays = a.strays || m.top() == a.identity
	}
}

func (a *assembly) placeTime(m member, cell Cell) {
	at := cell.Value.Time()
	if !at.IsZero() {
		a.record.set(m.path, strconv.Quote(at.Format(time.RFC3339Nano)))
	} else if m.path == m.top() {
		a.err = fmt.Errorf("%s is not like 2026-12-01T09:00:00Z, so its day or zone is in doubt; %s", label(cell, m), asExported)
	}
}

func (a *assembly) placeAccount(m member, cell Cell) {
	const length = 12
	id := cell.Value.String()
	switch {
	case len(id) <= length && strings.Trim(id, "0123456789") == "": // A spreadsheet drops leading zeros.
		a.record.set(m.path, strconv.Quote(strings.Repeat("0", length-len(id))+id))
	case m.path == m.top():
		a.err = fmt.Errorf("%s is not 12 digits; %s", label(cell, m), asExported)
	default: // An anonymous caller's is a word.
		a.record.set(m.path, cell.Value.Raw())
	}
}

// label names a column in a problem, as its header does if that is safe to show.
func label(cell Cell, m member) string {
	if len(cell.Name) > 2*len(m.path) {
		return m.path
	}
	return "the " + cell.Name
}

func (a *assembly) isOfWhole() bool {
	return !slices.ContainsFunc(a.ofWhole, func(name string) bool { return !a.present[name] })
}

func (a *assembly) lacks() (lacks []string) {
	for _, name := range slices.Concat(a.needed, a.usual) {
		excused := a.isOfWhole() && !a.keepsEmpty && slices.Contains(a.usual, name)
		if a.doubtful[name] || !a.present[name] && !excused {
			lacks = append(lacks, name)
		}
	}
	return lacks
}

// checkIdentity doubts an identity that is not all there, or that its parts contradict.
func (a *assembly) checkIdentity() {
	id := laxjson.Parse(a.record.json()).Key(a.identity)
	hasAll := a.present[a.identity+"."] || a.isOfWhole()
	if !id.IsObject() || !hasAll || a.format == record.CloudTrail && !isCoherent(id, a.strays) {
		a.doubtful[a.identity] = true
	}
}

// checkOutcome doubts an audit event that has no code, unless it says that it had none yet.
func (a *assembly) checkOutcome() {
	if a.format != record.Audit {
		return
	}
	event := laxjson.Parse(a.record.json())
	isEarly := event.Key("stage").String() == "RequestReceived"
	a.present["responseStatus"] = isEarly || event.Get("responseStatus.code").Exists()
}

// isCoherent reports whether AWS could have written an identity. Only a token's subject can hold
// any text, so only there could a caller's text pass for further members.
func isCoherent(id laxjson.Value, strays bool) bool {
	arn, issuer := id.Key("arn").String(), id.Get("sessionContext.sessionIssuer.arn").String()
	switch id.Key("type").String() {
	case "":
		return arn == "" && id.Has("invokedBy")
	case "WebIdentityUser", "SAMLUser":
		return !strays && arn == "" && !id.Has("invokedBy") && !id.Has("sessionContext")
	case "AssumedRole":
		_, session, _ := strings.Cut(arn, ":assumed-role/")
		role, _, _ := strings.Cut(session, "/")
		return issuer == "" || arn == "" || strings.HasSuffix(issuer, "/"+role)
	}
	return true
}
