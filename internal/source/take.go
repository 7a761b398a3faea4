package source

import (
	"bytes"
	"slices"
	"strings"

	"offtrail/internal/record"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/columns"
)

// takeObject deals with one object: a record, a row, a wrapper, or something that comes with them.
func (r *Reader) takeObject(json []byte, o *object, in *setting) error {
	switch {
	case o[ledgerExport] != nil:
		return errLedgerExport
	case in.control:
		r.tally.Controls++
	case o[insight] != nil:
		r.tally.Insights++
	case o[eventSource] != nil && o[eventName] != nil && !o.isLambdas():
		return r.takeCall(json, o, in)
	case o[auditID] != nil || o[verb] != nil && o.hasTarget():
		return r.takeAudit(json, o, in)
	case o[delivery] != nil && (o.isLambdas() || o.value(delivery).IsArray()), o.value(detailType).String() == "Object Created":
		r.tally.Deliveries++
	case o.value(detailType).String() == record.RelayType:
		if !in.speaker.writes(record.Relayed) {
			return errQuoted
		}
		r.count(nil)
		envelope := in.within(slices.DeleteFunc(rowOf(json), isObject)).Envelope
		r.noteRelayed(o.value(detail), envelope)
		r.emit(record.Relayed, string(o[detail]), envelope)
	case o[digest] != nil:
		r.tally.Digests++
	default:
		return r.takeOther(json, o, *in)
	}
	return nil
}

func (r *Reader) takeCall(json []byte, o *object, in *setting) error {
	wanted, err := r.wants(o)
	switch {
	case !in.speaker.writes(record.CloudTrail):
		return errQuoted
	case err != nil && o[original] == nil:
		return err
	case err != nil, (wanted || !o.isPlaced()) && !isWholeCall(json, o):
		return r.takeOther(json, o, *in)
	}
	if !r.countNew(o[eventID], in) {
		return nil
	}
	r.noteCall(json, o, &in.Envelope)
	if wanted {
		r.emit(record.CloudTrail, string(json), in.Envelope)
	}
	return nil
}

// isWholeCall tells a record from a query's row that has a record's names for its columns.
func isWholeCall(json []byte, o *object) bool {
	if o[original] != nil || o[movedError] != nil {
		return false
	}
	// A query prints a struct as text, or with its keys in lower case.
	if isStructText(o[identity]) || isStructText(o[parameters]) || bytes.Contains(o[identity], []byte(`"accountid"`)) {
		return false
	}
	// A selection may have left out the error. It shows by lacking what CloudTrail always writes.
	hasUsual := o[eventType] != nil || o[response] != nil && o[readOnly] != nil && o[recipient] != nil
	if o[eventTime] != nil && (o[eventVersion] == nil || !hasUsual) {
		return false
	}
	return o[identity] != nil && o[parameters] != nil || !slices.ContainsFunc(rowOf(json), isSpread)
}

// isWholeAudit tells an audit event from a selection of its members, which may not say whether the request took effect.
func isWholeAudit(o *object, row columns.Row) bool {
	hasOutcome := o[status] != nil || o.value(stage).String() == "RequestReceived"
	if o[received] != nil && (!hasOutcome || o[auditURI] == nil) {
		return false
	}
	return !slices.ContainsFunc(row, func(c columns.Cell) bool { return isSpread(c) && c.Name != "requestURI" && c.Name != "userAgent" })
}

func (r *Reader) takeAudit(json []byte, o *object, in *setting) error {
	switch {
	case !in.speaker.writes(record.Audit):
		return errQuoted
	case o[verb] == nil && o[original] != nil:
		return r.takeOther(json, o, *in)
	case o[verb] == nil && o.hasTarget() && !in.repeats(o[auditID]):
		return errVerbless
	}
	wanted, envelope := r.Filter.WantsVerb(o.value(verb).String()), in.Envelope
	if wanted || !o.isBareAudit() {
		row := rowOf(json)
		if o[verb] != nil && !isWholeAudit(o, row) {
			return r.takeOther(json, o, *in)
		}
		foreign, _ := row.Foreign()
		envelope = in.within(foreign).Envelope
	}
	if !r.countNew(o[auditID], in) {
		return nil
	}
	r.noteAudit(json, o[received], &envelope)
	if wanted {
		r.emit(record.Audit, string(json), envelope)
	}
	return nil
}

// isSpread reports whether a member shows its object to be a row: it is a flattened part of a record, or a struct or a record as text.
func isSpread(c columns.Cell) bool {
	top, _, isDotted := strings.Cut(c.Name, ".")
	if isDotted {
		return slices.Contains([]string{"userIdentity", "requestParameters", "user", "objectRef", "requestObject"}, top)
	}
	if !strings.HasPrefix(c.Value.Raw(), `"{`) || columns.IsCallers(c.Name) {
		return false
	}
	return c.Name == "user" || recordMark.MatchString(c.Value.Raw())
}

// isStructText reports whether JSON is a string that opens a struct or an object.
func isStructText(json []byte) bool { return bytes.HasPrefix(json, []byte(`"{`)) }

func isObject(c columns.Cell) bool { return c.Value.IsObject() }

// countNew counts a record and returns true, unless it was extracted from an original that has been read.
func (r *Reader) countNew(id []byte, in *setting) bool {
	if in.repeats(id) {
		return false
	}
	r.count(id)
	return true
}

func (r *Reader) count(id []byte) {
	r.tally.Records++
	r.found++
	r.lastID = append(r.lastID[:0], id...)
}

func (r *Reader) records() int { return r.found }

// maxRemembered bounds a reader's memory of calls. A trail has a few hundred.
const maxRemembered = 4096

// wants reports whether a record is worth decoding, from three of its members.
// It remembers its answers, so that most records are rejected without an allocation.
func (r *Reader) wants(o *object) (bool, error) {
	var buf [128]byte
	key := buf[:0]
	for _, m := range [...]member{eventSource, eventName, readOnly} {
		key = append(append(key, o[m]...), 0)
	}
	if wanted, ok := r.wanted[string(key)]; ok {
		return wanted, nil
	}
	service, name := cloudtrail.ServiceOf(o.value(eventSource).String()), o.value(eventName).String()
	if service == "" || name == "" {
		return false, errNameless
	}
	wanted := r.Filter.WantsCall(service, name, o.value(readOnly))
	if r.wanted == nil || len(r.wanted) == maxRemembered {
		r.wanted = map[string]bool{}
	}
	if len(key) <= len(buf) {
		r.wanted[string(key)] = wanted
	}
	return wanted, nil
}

func (r *Reader) emit(format record.Format, json string, envelope record.Envelope) {
	if format != record.CloudTrail && format != record.Relayed && envelope.Cluster == "" {
		r.tally.Clusterless++
	}
	r.Record(record.Raw{Format: format, JSON: json, Envelope: envelope})
}
