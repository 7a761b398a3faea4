package terraform_test

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"offtrail/internal/iac/terraform"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/record/redact"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	tt "offtrail/internal/testkit/trailtest"
)

// example gives some fields one value, as a record and as Terraform spell it.
type example struct {
	made *kind.Reading
	// attrs has <same|other> wherever same gives the record's value, and other does not.
	attrs string
	// agreed is the verdict on a plan that writes same, if that is not InCode.
	agreed terraform.Verdict
	// live is what a scan reads after the call, if that is not the kind's entry in scanned.
	live string
}

var choice = regexp.MustCompile(`<([^|>]*)\|([^>]*)>`)

// The API and the provider spell one value differently. Were the two read apart, the gate could never open.
func TestRecordAndPlanAgreeOnEveryMappedField(t *testing.T) {
	all := examples()
	for _, kind := range catalog.Kinds() {
		for _, typ := range kind.Terraform {
			for _, f := range typ.Fields {
				t.Run(typ.Name+"/"+f.Name, func(t *testing.T) {
					checked := 0
					for _, e := range all[typ.Name] {
						for _, s := range e.settings(kind, f) {
							e.check(t, typ.Name, s)
							checked++
						}
					}
					if checked == 0 {
						t.Errorf("no example sets this field of %s; add one to examples_test.go", kind.Key)
					}
				})
			}
		}
	}
}

// settings returns what the example's call gives a field of a kind.
func (e example) settings(kind *kind.Kind, f kind.Field) (settings []kind.Setting) {
	for _, s := range e.made.Sets {
		if _, ok := f.Member(s.Field); ok && catalog.KindOf(e.made.Resource) == kind {
			settings = append(settings, s)
		}
	}
	return settings
}

func (e example) check(t *testing.T, typ string, s kind.Setting) {
	t.Helper()
	same, other := choice.ReplaceAllString(e.attrs, "$1"), choice.ReplaceAllString(e.attrs, "$2")
	if got := e.review(t, typ, s, other, same); got.Verdict != cmp.Or(e.agreed, terraform.InCode) {
		t.Errorf("a plan that writes the same value, %s: %+v", s.Value, got)
	}
	if got := e.review(t, typ, s, same, other); got.Verdict != terraform.Undoes {
		t.Errorf("a plan that writes another value than %s: %+v", s.Value, got)
	}
}

// review returns what an update of one resource means for drift on one field.
func (e example) review(t *testing.T, typ string, s kind.Setting, before, after string) terraform.Judgment {
	t.Helper()
	plan, err := terraform.ReadPlan(fmt.Appendf(nil, `{"format_version":"1.2","resource_changes":[{"address":"%s.x","mode":"managed","type":%[1]q,`+
		`"change":{"actions":["update"],"before":{%s},"after":{%s}}}]}`, typ, before, after))
	if err != nil {
		t.Fatal(err)
	}
	plan.Clusters = []string{"c"}
	judgments := plan.Review([]drift.Row{{
		Place: drift.Place{Resource: e.made.Resource, Account: tt.Account}, Status: drift.Open, Fields: []drift.Item{{Field: s.Field, Now: s.Value}},
	}})
	i := slices.IndexFunc(judgments, func(j terraform.Judgment) bool { return j.Field == s.Field && j.Address != "" })
	if i < 0 {
		t.Fatalf("the plan has nothing on %s of %s: %+v", s.Field, e.made.Resource, judgments)
	}
	return judgments[i]
}

func call(action, params string) *kind.Reading { return answered(action, params, "null") }

func answered(action, params, response string) *kind.Reading {
	r := cloudtrail.Parse(redact.JSON(tt.User("dana").Calls("by-hand", 0, action, params).JSON()))
	r.Response = laxjson.Parse(response)
	return catalog.Read(r, kind.Scope{})
}

// update is a write of a whole object in cluster c, and what kubectl then prints of it.
func update(kind, group, namespace, name, members, attrs string) example {
	object := laxjson.Parse("{" + members + "}")
	metadata := laxjson.With(cmp.Or(object.Key("metadata").Raw(), "{}"), "name", strconv.Quote(name))
	metadata = laxjson.With(laxjson.With(metadata, "namespace", strconv.Quote(namespace)), "resourceVersion", `"7"`)
	singular := strings.TrimSuffix(strings.Replace(kind, "policies", "policy", 1), "s")
	live := fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":%s`, path.Join(group, "v1"), singular, metadata)
	for key, member := range object.Members() {
		if key != "metadata" {
			live += fmt.Sprintf(",%q:%s", key, member.Raw())
		}
	}
	made := catalog.ReadKube(kubeaudit.Parse(fmt.Sprintf(`{"auditID":"by-hand","stage":"ResponseComplete","verb":"update",`+
		`"user":{"username":"dana"},"objectRef":{"resource":%q,"apiGroup":%q,"namespace":%q,"name":%q},"responseStatus":{"code":200},`+
		`"requestObject":{%s}}`, kind, group, namespace, name, members)), "c", nil)
	return example{made: made, attrs: attrs, live: live + "}"}
}
