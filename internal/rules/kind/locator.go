package kind

import (
	"cmp"
	"regexp"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

// Locator finds a resource in a record, and names it.
type Locator struct {
	// Noun names the kind in a summary.
	Noun string
	// Find returns the resource's ARN, or "" if the record does not name it.
	Find func(*cloudtrail.Record) string
	// FindAll takes the place of Find where a call may name several resources.
	FindAll func(*cloudtrail.Record) []string
	// Label, if set, names a resource in a summary, given its ARN's last field.
	Label func(name string) string
}

// Target is the resource that a change touches.
type Target struct {
	// Resource is its key, or "" if the record does not name it.
	Resource string
	Cluster  string
	// Label names it in a summary: "role orders-api".
	Label string
}

// Named returns a locator whose calls give a name or an ARN in one of these
// parameters. A name follows prefix in the ARN.
func Named(noun, service, prefix string, params ...string) *Locator {
	return &Locator{
		Noun: noun,
		Find: func(r *cloudtrail.Record) string {
			if name := r.Param(params...); name == "" || strings.HasPrefix(name, "arn:") {
				return name
			}
			return r.ARN(service, prefix+r.Param(params...))
		},
		Label: func(name string) string { return noun + " " + strings.TrimPrefix(name, prefix) },
	}
}

// OrResponse returns the locator with a second place to look: an ARN in the response.
func (l Locator) OrResponse(path string) *Locator {
	find := l.Find
	l.Find = func(r *cloudtrail.Record) string { return cmp.Or(find(r), r.Response.Get(path).String()) }
	return &l
}

// FirstOf returns a locator that tries others in turn.
func FirstOf(noun string, locators ...*Locator) *Locator {
	return &Locator{Noun: noun, Find: func(r *cloudtrail.Record) string {
		for _, l := range locators {
			if arn := l.first(r); arn != "" {
				return arn
			}
		}
		return ""
	}}
}

// Target returns the resource that a record names.
func (l *Locator) Target(r *cloudtrail.Record) Target {
	arn := l.first(r)
	// A denial may name another of the call's resources, which this locator would mislabel.
	label := l.Label
	if arn == "" {
		arn = DeniedResource(r)
		if r.Service == "iam" {
			label = func(name string) string { return strings.Replace(name, "/", " ", 1) }
		}
		if l.Noun == "user" && deniedNoun(arn) == "group" { // Membership is authorized on the group, and the user goes unnamed.
			label = func(string) string { return text.Article(l.Noun) }
		}
	}
	if arn == "" {
		return Target{Label: text.Article(l.Noun), Cluster: text.When(r.Service == "eks", r.Param("clusterName", "name"))}
	}
	return targetAt(arn, label)
}

func (l *Locator) first(r *cloudtrail.Record) string {
	if l.FindAll == nil {
		return l.Find(r)
	}
	return cmp.Or(l.FindAll(r)...)
}

// others returns each resource after the first, once.
func (l *Locator) others(r *cloudtrail.Record) (targets []Target) {
	if l.FindAll == nil {
		return nil
	}
	seen := map[string]bool{"": true, resource.Key(l.first(r)): true}
	for _, arn := range l.FindAll(r) {
		t := targetAt(arn, l.Label)
		if !seen[t.Resource] {
			seen[t.Resource] = true
			targets = append(targets, t)
		}
	}
	return targets
}

func targetAt(arn string, label func(string) string) Target {
	t := Target{Resource: resource.Key(arn), Label: resource.Short(arn)}
	if label != nil {
		t.Label = label(t.Label)
	}
	t.Cluster = resource.ClusterOf(t.Resource)
	return t
}

var deniedOn = regexp.MustCompile(`on resource: (?:(arn:[^\s*]+?)|(role|user|group) ([\w+=,.@-]+?))\.?(?: |$)`)

// DeniedResource reads the resource from a denial's message, since most denied calls log no parameters.
func DeniedResource(r *cloudtrail.Record) string {
	switch m := deniedOn.FindStringSubmatch(r.ErrorMessage); {
	case m == nil:
		return ""
	case m[1] != "":
		return strings.TrimSuffix(m[1], ":log-stream:")
	case r.Service == "iam":
		return r.ARN("iam", m[2]+"/"+m[3])
	}
	return ""
}

// deniedNoun returns the kind of the IAM resource that a denial names: "group".
func deniedNoun(arn string) string {
	noun, _, _ := strings.Cut(resource.Short(arn), "/")
	return noun
}

// ByParam finds a name in the first of some parameters that a call has.
func ByParam(paths ...string) func(*cloudtrail.Record) string {
	return func(r *cloudtrail.Record) string { return r.Param(paths...) }
}

// OfRegion is a locator with one member in each account and region.
func OfRegion(noun, service, name string) *Locator {
	return &Locator{
		Noun:  noun,
		Find:  func(r *cloudtrail.Record) string { return r.ARN(service, name) },
		Label: func(string) string { return noun },
	}
}

// Labelled words a resource as a noun and its id.
func Labelled(noun string) func(string) string {
	return func(name string) string {
		_, id, _ := strings.Cut(name, "/")
		return noun + " " + id
	}
}

// ArnsOf returns the ARN of each name that is not one already.
func ArnsOf(r *cloudtrail.Record, service, prefix string, names ...string) (arns []string) {
	for _, name := range names {
		switch {
		case name == "" || strings.Contains(name, "alias/"): // No record says which key an alias is.
		case strings.HasPrefix(name, "arn:"):
			arns = append(arns, name)
		default:
			arns = append(arns, r.ARN(service, prefix+name))
		}
	}
	return arns
}

// ByName finds the parameter "name".
func ByName(r *cloudtrail.Record) string { return r.Param("name") }
