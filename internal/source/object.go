package source

import (
	"bytes"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/columns"
)

// member is a key that says what an object is.
type member int

const (
	eventSource member = iota
	eventName
	eventID
	eventVersion
	eventTime
	eventType
	response
	recipient
	region
	readOnly
	identity
	parameters
	auditID
	auditTarget
	auditURI
	verb
	received
	stage
	status
	auditOwn // any other of an audit event's own members
	detail
	detailType
	logGroup
	messageType
	original   // what a shipper calls the text that it extracted a record's members from
	movedError // where a shipper may have moved errorCode and errorMessage to
	digest
	insight
	delivery
	ledgerExport
	list // of records or their wrappers, and often long
	other
	memberCount
)

func memberNamed(key []byte) member {
	switch string(key) {
	case "eventSource":
		return eventSource
	case "eventName":
		return eventName
	case "eventID":
		return eventID
	case "eventVersion":
		return eventVersion
	case "eventTime":
		return eventTime
	case "eventType":
		return eventType
	case "responseElements":
		return response
	case "recipientAccountId":
		return recipient
	case "awsRegion":
		return region
	case "readOnly":
		return readOnly
	case "userIdentity":
		return identity
	case "requestParameters":
		return parameters
	case "auditID":
		return auditID
	case "objectRef":
		return auditTarget
	case "verb":
		return verb
	case "requestReceivedTimestamp":
		return received
	case "stage":
		return stage
	case "responseStatus":
		return status
	case "requestURI":
		return auditURI
	case "kind", "apiVersion", "level", "stageTimestamp", "user", "impersonatedUser", "sourceIPs", "userAgent", "requestObject", "responseObject", "annotations":
		return auditOwn
	case "detail":
		return detail
	case "detail-type":
		return detailType
	case "logGroup", "logGroupName":
		return logGroup
	case "messageType":
		return messageType
	case "message", "@message", "_raw", "raw", "original":
		return original
	case "error":
		return movedError
	case "offtrail_export":
		return ledgerExport
	case "digestStartTime":
		return digest
	case "insightDetails", "timeWindow":
		return insight
	case "s3ObjectKey", "s3":
		return delivery
	// Any list is found. These are streamed from the start, so that the usual logs need only a small buffer.
	case "Records", "records", "Events", "events", "logEvents", "Messages", "items":
		return list
	}
	return other
}

// object holds the JSON of those of an object's own members that say what it is.
// Of a repeated key it holds the last, as the decoders do.
type object [memberCount][]byte

func (o *object) value(m member) laxjson.Value { return laxjson.Parse(string(o[m])) }

// isLambdas reports whether this is one of Lambda's events, which have an eventSource too, such as aws:sqs.
func (o *object) isLambdas() bool { return bytes.HasPrefix(o[eventSource], []byte(`"aws:`)) }

// isRecord reports whether the members so far are a record's, whose other members are then not to be entered.
func (o *object) isRecord() bool { return o[eventName] != nil || o[auditID] != nil || o[verb] != nil }

// hasTarget reports whether an object says what an audit event's request was for.
func (o *object) hasTarget() bool { return o[auditTarget] != nil || o[auditURI] != nil }

// isBareAudit reports whether an audit event has no member that a shipper may have added to name its place.
func (o *object) isBareAudit() bool { return o[other] == nil && o[logGroup] == nil }

// scan passes an object's members, starting at its brace, or at the comma or brace that follows a member.
// It stops early, at the bracket, if it comes to a list or, where the object is large, to any array or object.
func (o *object) scan(b []byte, large bool) (end int, atInner bool, f fault) {
	i := 0
	if b[0] == '{' {
		if next := skipSpace(b, 1); next < len(b) && b[next] == '}' {
			i = next
		}
	}
	for b[i] != '}' {
		if b[i] != ',' && (i > 0 || b[i] != '{') {
			return i, false, invalid
		}
		i = skipSpace(b, i+1)
		var m member
		var start int
		if end := plainEnd(b, i); end > 0 && b[end] == ':' {
			m, start = memberNamed(b[i+1:end-1]), skipSpace(b, end+1)
		} else if end, start, f = skipKey(b, i); f == none {
			m = memberNamed([]byte(laxjson.Parse(string(b[i:end])).String()))
		} else {
			return start, false, f
		}
		if (m == list || large) && start < len(b) && !o.isRecord() {
			if b[start] == '[' && !large || large && (b[start] == '[' || b[start] == '{') && !columns.IsCallers(string(b[i:start])) {
				return start, true, none
			}
		}
		i = plainEnd(b, start)
		if i == 0 {
			i, f = skipValue(b, start, 1)
			if f != none {
				return i, false, f
			}
		}
		o[m] = b[start:i]
		i = skipSpace(b, i)
		if i >= len(b) {
			return i, false, short
		}
	}
	return i + 1, false, none
}

// membersAfter returns the members that follow the list that b starts with, up to the object's end or its next list.
func membersAfter(b []byte) (members []byte, f fault) {
	i, f := skipValue(b, 0, 0)
	i = skipSpace(b, i)
	if f != none {
		return nil, f
	} else if i >= len(b) {
		return nil, short
	}
	end, _, f := new(object).scan(b[i:], false)
	return b[i : i+end], f
}

// rowOf returns the members in a part of an object, which starts at a brace or a comma and may end at a key.
func rowOf(part []byte) columns.Row {
	if len(part) < 2 {
		return nil
	}
	return columns.RowOf(laxjson.Parse("{" + string(part[1:])))
}
