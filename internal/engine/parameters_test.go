package engine_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"offtrail/internal/engine/event"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/record"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/kind"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

// inputsOf returns the input type of each of a client's calls.
func inputsOf(client any) map[string]reflect.Type {
	inputs := map[string]reflect.Type{}
	for method := range reflect.TypeOf(client).Methods() {
		if method.Type.NumIn() == 4 {
			inputs[method.Name] = method.Type.In(2)
		}
	}
	return inputs
}

// sample returns a value of a type in which everything is set. It lists the path of each part, and gives one of them another value.
func sample(t reflect.Type, path, altered string, paths *[]string) any {
	other := path == altered
	switch t.Kind() {
	case reflect.Pointer:
		return sample(t.Elem(), path, altered, paths)
	case reflect.Slice:
		return []any{sample(t.Elem(), path, altered, paths)}
	case reflect.Map:
		return map[string]any{"key": sample(t.Elem(), path+".key", altered, paths)}
	case reflect.Struct:
		members := map[string]any{}
		for f := range t.Fields() {
			if f.IsExported() && strings.Count(path, ".") < 6 {
				members[f.Name] = sample(f.Type, strings.TrimPrefix(path+"."+f.Name, "."), altered, paths)
			}
		}
		return members
	}
	*paths = append(*paths, path)
	if t.Kind() == reflect.Bool {
		return !other
	}
	if t.Kind() == reflect.String {
		return map[bool]string{false: "one", true: "two"}[other]
	}
	return map[bool]int{false: 1, true: 2}[other]
}

// A pipeline makes each call with every parameter, and then a person makes it again with one of them altered.
func TestNoParameterOfAWatchedCallIsDropped(t *testing.T) {
	inputs := map[string]map[string]reflect.Type{
		"autoscaling": inputsOf(&autoscaling.Client{}), "cloudtrail": inputsOf(&cloudtrail.Client{}), "logs": inputsOf(&cloudwatchlogs.Client{}),
		"eks": inputsOf(&eks.Client{}), "iam": inputsOf(&iam.Client{}), "kms": inputsOf(&kms.Client{}),
		"organizations": inputsOf(&organizations.Client{}), "secretsmanager": inputsOf(&secretsmanager.Client{}),
		"ec2": {"CreateLaunchTemplateVersion": reflect.TypeFor[ec2.CreateLaunchTemplateVersionInput](), "ModifyLaunchTemplate": reflect.TypeFor[ec2.ModifyLaunchTemplateInput]()},
	}
	tried := 0
	for _, k := range catalog.Kinds() {
		for _, rule := range k.Calls {
			input := inputs[k.Service][rule.Name]
			if input == nil || rule.Life != "" || rule.Own || rule.Severity == change.Info {
				continue
			}
			var paths []string
			usual := sample(input, "", "-", &paths)
			for _, path := range paths {
				read := func(by tt.Caller, second int, params any) *event.Event {
					call := by.Calls(fmt.Sprint(tried, "-", second), second, k.Service+":"+rule.Name, string(change.ValueOf(params)))
					call.Account = fmt.Sprintf("%012d", tried)
					return event.Parser{Scope: kind.Everything}.Parse(record.Raw{JSON: call.JSON()})
				}
				name := strings.ToLower(path)
				first, second := read(pipeline, 1, usual), read(dana, 2, sample(input, "", path, new([]string)))
				isHarmless := glob.Any(slices.Concat(rule.Harmless, kind.Harmless), name)
				isMapped := first.Facts.Resource != second.Facts.Resource || !change.Alike(first.Reading.Sets, second.Reading.Sets)
				if tried++; !isHarmless && !isMapped && first.Facts.Resource != "" && !opensDrift(t, first, second) {
					t.Errorf("%s:%s: another %s opens no drift; map it, or declare it harmless", k.Service, rule.Name, path)
				}
			}
		}
	}
	if tried < 500 {
		t.Errorf("only %d parameters were tried", tried)
	}
}

func opensDrift(t *testing.T, events ...*event.Event) bool {
	w := newWorld(t, dynamo.New(ledgertest.Fake(), "ledger"))
	w.configure(`{pipelines: [{name: infra, principal: "` + pipeline.Session.Issuer.ARN + `"}], ties: [{resource: "*", cluster: prod}]}`)
	w.must(w.Add(t.Context(), events))
	return len(w.drift()) > 0
}
