package logging

import (
	"slices"
	"strconv"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// selectorFields say what is logged, in the same terms for basic and advanced selectors.
var selectorFields = []kind.Field{
	kind.Protects(selectorField("managementEvents.write", func(s selection) change.Value { return change.ValueOf(s.writes) }),
		"logging of management writes", change.High, kind.BlindsLogs),
	kind.Protects(selectorField("managementEvents.read", func(s selection) change.Value { return change.ValueOf(s.reads) }),
		"logging of management reads", change.Medium, kind.BlindsLogs),
	selectorField("managementEvents.filters", func(s selection) change.Value { return change.SetOf(s.filters) }).Checked(
		kind.FieldCheck{When: "management writes are filtered, other than to leave out KMS or the RDS Data API", Severity: change.High, Techniques: kind.BlindsLogs, Test: func(_ *kind.Call, d change.Delta) string {
			return text.Listed("management events narrowed to", selectorsThatHide(addedFilters(d)))
		}},
		kind.FieldCheck{When: "KMS was logged and is left out", Severity: change.High, Techniques: kind.BlindsLogs, Test: func(_ *kind.Call, d change.Delta) string {
			return text.When(d.Before.Known() && slices.Contains(addedFilters(d), withoutKMS), "it no longer logs KMS, so a key can be disabled unseen")
		}},
		kind.FieldCheck{When: "KMS or the RDS Data API is left out", Severity: change.Medium, Techniques: kind.BlindsLogs, Test: func(_ *kind.Call, d change.Delta) string {
			return text.Listed("management events narrowed to", addedFilters(d))
		}}),
	dataEvents, dataFilters,
}

// The two filters that AWS offers against sheer volume.
const (
	withoutKMS     = "eventSource notEquals kms.amazonaws.com"
	withoutRDSData = "eventSource notEquals rdsdata.amazonaws.com"
)

func addedFilters(d change.Delta) []string {
	return text.Without(d.After.JSON().Strings(), d.Before.JSON().Strings())
}

// selection is what some selectors log.
type selection struct {
	writes, reads bool
	// filters narrow the management writes.
	filters []string
	data    []dataSelector
}

func selectorField(name string, value func(selection) change.Value) kind.Field {
	return kind.Param(name).ReadBy(func(r *cloudtrail.Record) []kind.Setting {
		basic, advanced := r.Params.Get("eventSelectors"), r.Params.Get("advancedEventSelectors")
		if !basic.Exists() && !advanced.Exists() {
			return nil
		}
		var all selection
		for _, selector := range basic.Items() {
			all.add(basicSelector(selector))
		}
		for _, selector := range advanced.Items() {
			all.add(advancedSelector(selector))
		}
		return []kind.Setting{{Field: name, Value: value(all)}}
	})
}

// add widens s. An event is logged if any selector takes it, so the widest one's filters stand.
func (s *selection) add(other selection) {
	hides, hid := len(selectorsThatHide(other.filters)), len(selectorsThatHide(s.filters))
	if other.writes && (!s.writes || hides < hid || hides == hid && len(other.filters) < len(s.filters)) {
		s.writes, s.filters = true, other.filters
	}
	s.reads = s.reads || other.reads
	s.data = append(s.data, other.data...)
}

func basicSelector(v laxjson.Value) selection {
	management, kind := !v.Key("includeManagementEvents").False(), v.Key("readWriteType").String()
	s := selection{writes: management && kind != "ReadOnly", reads: management && kind != "WriteOnly"}
	for _, source := range v.Key("excludeManagementEventSources").Strings() {
		s.filters = append(s.filters, "eventSource notEquals "+source)
	}
	for _, data := range v.Key("dataResources").Items() {
		var filters []string
		for _, arn := range data.Key("values").Strings() {
			filters = append(filters, "resources.ARN startsWith "+arn)
		}
		// A value that stops at the service stands for all its resources.
		if slices.ContainsFunc(data.Key("values").Strings(), func(arn string) bool { return strings.Count(strings.TrimRight(arn, ":"), ":") < 3 }) {
			filters = nil
		}
		s.data = append(s.data, dataSelector{data.Key("type").String(), append(filters, onlyOneSide(kind != "ReadOnly", kind != "WriteOnly")...)})
	}
	return s
}

// onlyOneSide returns the filter, if any, that leaves out writes or reads.
func onlyOneSide(writes, reads bool) []string {
	if writes == reads {
		return nil
	}
	return []string{"readOnly equals " + strconv.FormatBool(reads)}
}

func advancedSelector(v laxjson.Value) selection {
	var s selection
	var kinds []string
	management, writes, reads := false, true, true
	for _, condition := range v.Key("fieldSelectors").Items() {
		equals := condition.Key("equals")
		switch field := condition.Key("field").String(); {
		case field == "eventCategory":
			management = slices.Contains(equals.Strings(), "Management")
		case field == "readOnly" && len(equals.Items()) > 0:
			reads, writes = slices.ContainsFunc(equals.Items(), laxjson.Value.True), slices.ContainsFunc(equals.Items(), laxjson.Value.False)
		case field == "resources.type":
			kinds = append(kinds, equals.Strings()...)
		default:
			for _, operator := range []string{"equals", "notEquals", "startsWith", "notStartsWith", "endsWith", "notEndsWith"} {
				for _, operand := range condition.Key(operator).Strings() {
					s.filters = append(s.filters, field+" "+operator+" "+operand)
				}
			}
		}
	}
	for _, kind := range kinds {
		s.data = append(s.data, dataSelector{kind, slices.Concat(s.filters, onlyOneSide(writes, reads))})
	}
	s.writes, s.reads = management && writes, management && reads
	return s
}

// selectorsThatHide returns the filters that are not against sheer volume.
func selectorsThatHide(filters []string) []string {
	return text.Without(filters, []string{withoutKMS, withoutRDSData})
}
