package source

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
)

// attendance tells of the days and places that one log has records from.
type attendance struct {
	told record.Presences
	// decoded has a key for each day and place, as records spell them, so that only the first of each is decoded.
	decoded map[string]bool
}

func (a *attendance) reset() {
	clear(a.told)
	clear(a.decoded)
}

// isRepeat reports whether a record with this time and place has been decoded. If not, the caller must do so.
func (a *attendance) isRepeat(at []byte, place ...[]byte) bool {
	const date = len(`"2026-12-01T`)
	if len(at) < date || at[date-1] != 'T' || !bytes.HasSuffix(at, []byte(`Z"`)) { // Only in UTC does the date give the day.
		return false
	}
	var buf [192]byte
	key := append(buf[:0], at[:date]...)
	for _, part := range place {
		key = append(append(key, part...), 0)
	}
	if a.decoded[string(key)] {
		return true
	}
	if a.decoded == nil || len(a.decoded) == maxRemembered {
		a.decoded = map[string]bool{}
	}
	if len(key) <= len(buf) {
		a.decoded[string(key)] = true
	}
	return false
}

// isPlaced reports whether a call has its time and place under the names that CloudTrail gives them.
func (o *object) isPlaced() bool {
	isText := func(m member) bool { return len(o[m]) > len(`""`) && o[m][0] == '"' }
	return isText(eventTime) && isText(recipient) && isText(region)
}

func (r *Reader) noteCall(json []byte, o *object, in *record.Envelope) {
	if r.Presence == nil || o.isPlaced() && r.attendance.isRepeat(o[eventTime], o[recipient], o[region]) {
		return
	}
	call := cloudtrail.Parse(string(json))
	r.note(cmp.Or(call.Time, in.Time), record.Presence{Account: cmp.Or(call.Account, in.Account), Region: cmp.Or(call.Region, in.Region)})
}

// noteAudit takes an event that may be cut short. received is the JSON of its time, if that is known.
func (r *Reader) noteAudit(json, received []byte, in *record.Envelope) {
	if r.Presence == nil || r.attendance.isRepeat(received, []byte(in.Account), []byte(in.Region), []byte(in.Cluster)) {
		return
	}
	var place record.Presence
	if in.Cluster != "" {
		place = record.Presence{Account: in.Account, Region: in.Region, Cluster: in.Cluster}
	}
	r.note(cmp.Or(kubeaudit.Parse(string(json)).Time, in.Time), place)
}

func (r *Reader) noteRelayed(detail laxjson.Value, in record.Envelope) {
	if event := detail.Key("event"); event.IsObject() {
		in.Cluster, in.Time = detail.Key("cluster").String(), detail.Key("time").Time()
		r.noteAudit([]byte(event.Raw()), nil, &in)
	}
}

// note tells of a record's day and place, unless it has no time or the log has had another like it.
func (r *Reader) note(at time.Time, p record.Presence) {
	if at.IsZero() {
		return
	}
	// The names are as long as a change's may be. They are copied, or each would keep its whole record in memory.
	const longestPlace, longestCluster = 40, 200
	p.Day = record.DayOf(at)
	p.Account, p.Region, p.Cluster = own(p.Account, longestPlace), own(p.Region, longestPlace), own(p.Cluster, longestCluster)
	if _, told := r.attendance.told[p]; !told {
		r.attendance.told.Add(p)
		r.Presence(p)
	}
}

func own(name string, longest int) string { return strings.Clone(text.Clip(name, longest)) }
