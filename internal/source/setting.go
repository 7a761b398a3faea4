package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
	"offtrail/internal/record/columns"
)

// setting is what the wrappers around an object say of it.
type setting struct {
	record.Envelope
	wrappers int
	control  bool
	speaker  speaker
	// extracted says that a shipper has copied the parts of a call, the caller's words among them, into fields of its own.
	extracted bool
	// inTable says that every row here has the same columns, so that one which is missing was not selected.
	inTable bool
	// original is the id, as JSON, of a record that a wrapper has already given.
	original string
	texts    texts
	// name is that of the innermost member that holds the object.
	name string
}

var (
	// clusterLogs matches the name of a cluster's log group, after its account or region where a query or an ARN gives those.
	clusterLogs = regexp.MustCompile(`(?:\b([a-z]{2}(?:-[a-z]+)+-\d):)?(?:\b(\d{12}):)?(?:log-group:)?/aws/eks/([\w-]+)/cluster\b`)
	accountID   = regexp.MustCompile(`^\d{12}$`)
	regionName  = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)
	clusterName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,99}$`)
)

// repeats reports whether a record with this id is a copy of one that its wrapper has already given.
func (s *setting) repeats(id []byte) bool { return s.original != "" && s.original == string(id) }

// within returns the setting of what a wrapper holds.
func (s setting) within(wrapper columns.Row) setting {
	s.read(wrapper, "", 0)
	if isProgramsEntry(wrapper) {
		s.speaker = program
	}
	return s
}

// read takes what a wrapper's members say, the outermost last so that it prevails. path is the Key of their parents.
func (s *setting) read(members columns.Row, path string, depth int) {
	const deepest = 3
	for _, cell := range members {
		if cell.Value.IsObject() && depth < deepest && !columns.IsCallers(cell.Name) {
			if inner, isRecord := columns.RowOf(cell.Value).Foreign(); !isRecord {
				s.read(inner, path+columns.Key(cell.Name), depth+1)
			}
		}
	}
	for _, cell := range members {
		if !columns.IsCallers(cell.Name) {
			s.readMember(path+columns.Key(cell.Name), cell.Value)
		}
	}
}

// readMember takes a value, a list of just one, or a list of tags such as "region:eu-west-1".
func (s *setting) readMember(key string, v laxjson.Value) {
	const longest = 4096 // A log group's ARN and a stream's name, or a few dozen tags
	if len(v.Raw()) > longest || v.IsObject() {
		return
	}
	items := v.Items()
	switch {
	case v.IsArray() && key == "tags":
		for _, tag := range items {
			name, value, _ := strings.Cut(tag.String(), ":")
			s.take(columns.Key(name), columns.Text(name, value).Value)
		}
	case !v.IsArray():
		s.take(key, v)
	case len(items) == 1:
		s.take(key, items[0])
	}
}

func (s *setting) take(key string, v laxjson.Value) {
	value := v.String()
	endsIn := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(key, name) })
	}
	switch {
	case key == "time" || key == "timestamp" || strings.HasPrefix(key, "timegenerated"):
		s.Time = cmp.Or(v.Time(), s.Time)
	case endsIn("logstream", "logstreamname") && componentStream.MatchString(value):
		s.speaker = program
	case endsIn("eventaction"):
		s.extracted = true
	case key == "messagetype":
		s.control = s.control || value == "CONTROL_MESSAGE"
	case endsIn("account", "accountid", "accountuid", "owner") && accountID.MatchString(value):
		s.Account = value
	case endsIn("region") && regionName.MatchString(value):
		s.Region = value
	case endsIn("cluster", "clustername") && clusterName.MatchString(value):
		s.Cluster = value
	case strings.Contains(value, "/aws/eks/") && !strings.ContainsAny(value, "{ "):
		if m := clusterLogs.FindStringSubmatch(value); m != nil {
			s.Region, s.Account, s.Cluster = cmp.Or(m[1], s.Region), cmp.Or(m[2], s.Account), m[3]
		}
	}
}
