package source

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
	"offtrail/internal/record/columns"
	"offtrail/internal/record/ocsf"
)

// A row is a line of a table, or an object that is not a record as AWS wrote it. It is one of three things:
// a wrapper around whole records, a record spread over columns, or an OCSF event. The last two may also
// carry their original, the whole record that they were extracted from, and that is read in their place.

// takeOther deals with an object that is not a record as AWS wrote it.
func (r *Reader) takeOther(json []byte, o *object, in setting) error {
	row := rowOf(json)
	if o.isLambdas() {
		row = slices.DeleteFunc(row, func(c columns.Cell) bool { return c.Name == "eventName" || c.Name == "eventSource" })
	}
	return r.takeRow(row, in)
}

func (r *Reader) takeRow(row columns.Row, in setting) error {
	if in.control {
		r.tally.Controls++
		return nil
	}
	if ocsf.Is(row) {
		return r.takeOCSF(row, in)
	}
	foreign, isRecord := row.Foreign()
	inner := in.within(foreign)
	if isRecord {
		inner.speaker = in.speaker // A shipper may add a level and a message to a record.
		return r.takeSpread(row, foreign, inner)
	}
	return r.takeWrapper(row, foreign, inner)
}

// takeWrapper reads the records in some of a row's cells, and accounts for a row that has none.
func (r *Reader) takeWrapper(row, cells columns.Row, in setting) error {
	before, header := r.tally, r.header
	err := r.search(cells, in)
	switch {
	case err != nil, r.tally.Records > before.Records, !slices.Equal(header, r.header):
		return err
	case slices.ContainsFunc(row, namesACall):
		r.tally = before
		return errNameless
	}
	r.passOver(row, before)
	return nil
}

func namesACall(c columns.Cell) bool {
	return c.Name == "eventName" || columns.Key(c.Name) == "eventsource" && strings.HasSuffix(c.Value.String(), ".amazonaws.com")
}

func (r *Reader) takeOCSF(row columns.Row, in setting) error {
	// Anything else in it may be the caller's.
	rawData := slices.DeleteFunc(slices.Clone(row), func(c columns.Cell) bool { return columns.Key(c.Name) != "rawdata" })
	in = in.within(ocsf.Surroundings(row))
	spread, err := ocsf.Columns(row)
	switch {
	case err != nil:
		return err
	case spread == nil:
		return r.takeWrapper(row, rawData, in)
	}
	return r.takeOriginalOr(spread, rawData, in)
}

// takeSpread reads a row whose columns are a record's. The foreign ones are those that its shipper added.
func (r *Reader) takeSpread(row, foreign columns.Row, in setting) error {
	originals := slices.DeleteFunc(foreign, func(c columns.Cell) bool { return !isOriginalOf(row, c) })
	return r.takeOriginalOr(row, originals, in)
}

// takeOriginalOr reads a row's original or, if there is none or it was cut short, the row's columns.
func (r *Reader) takeOriginalOr(row, originals columns.Row, in setting) error {
	before := r.tally
	in.texts = allTexts
	err := r.search(originals, in)
	if r.tally.Records > before.Records {
		return err
	}
	r.tally = before
	return r.takeColumns(row, in)
}

// isOriginalOf reports whether a cell holds the record that a row's other cells were extracted from,
// and not some text of the caller's that a query has selected beside them.
func isOriginalOf(row columns.Row, cell columns.Cell) bool {
	text := cell.Value.Raw()
	if !recordMark.MatchString(text) {
		return false
	}
	id, name := firstValue(row, "eventid", "auditid"), firstValue(row, "eventname")
	if !strings.Contains(text, id) || !strings.Contains(text, name) {
		return false
	}
	if id != "" || isMessage(cell.Name) {
		return true
	}
	// A caller knows the call's name, and can put it in a parameter. So the cell must be the record, and not merely hold one.
	_, isRecord := columns.RowOf(laxjson.Parse(cell.Value.String())).Foreign()
	return isRecord
}

// firstValue returns the text in a column with one of some keys. A field that was extracted twice has a line for each time.
func firstValue(row columns.Row, keys ...string) string {
	for _, c := range row {
		if slices.Contains(keys, columns.Key(c.Name)) && !c.IsBlank() {
			line, _, _ := strings.Cut(cmp.Or(c.Value.Strings()...), "\n")
			return line
		}
	}
	return ""
}

// takeColumns puts together the record that a row spreads over its columns.
func (r *Reader) takeColumns(row columns.Row, in setting) error {
	made, err := row.Assemble(in.Time, in.inTable)
	switch {
	case err != nil:
		return err
	case !in.speaker.writes(made.Format):
		return errQuoted
	case len(made.JSON) > maxRecord:
		return errTooLarge
	}
	json := []byte(made.JSON)
	if _, f := skipValue(json, 0, 0); f != none {
		return errTooDeep
	}
	var o object
	o.scan(json, false)
	id, wanted := o[auditID], r.Filter.WantsVerb(o.value(verb).String())
	if made.Format == record.CloudTrail {
		id = o[eventID]
		if wanted, err = r.wants(&o); err != nil {
			return err
		}
	}
	if !r.countNew(id, &in) {
		return nil
	}
	if made.Format == record.CloudTrail {
		r.noteCall(json, &o, &in.Envelope)
	} else {
		r.noteAudit(json, o[received], &in.Envelope)
	}
	if !wanted {
		return nil
	}
	if len(made.Lacks) > 0 {
		r.tally.Partial++
		r.tally.Lacks = r.tally.Lacks.With(made.Lacks...)
	}
	r.emit(made.Format, made.JSON, in.Envelope)
	return nil
}
