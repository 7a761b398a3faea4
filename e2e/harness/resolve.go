package harness

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"offtrail/internal/testkit/testenv"
)

// decode reads a part of the template into a Go value, with its intrinsic functions evaluated.
func (s *Stack) decode(t *testing.T, part, into any) {
	t.Helper()
	convert(t, s.resolve(t, part), into)
}

func (s *Stack) resolve(t *testing.T, value any) any {
	t.Helper()
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = s.resolve(t, item)
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key, item := range value {
			if key == "Ref" || strings.HasPrefix(key, "Fn::") {
				return s.intrinsic(t, key, s.resolve(t, item))
			}
			object[key] = s.resolve(t, item)
		}
		return object
	}
	return value
}

func (s *Stack) intrinsic(t *testing.T, function string, argument any) string {
	t.Helper()
	switch function {
	case "Ref":
		return s.ref(t, argument.(string))
	case "Fn::GetAtt":
		var names [2]string
		convert(t, argument, &names)
		return s.attribute(t, names[0], names[1])
	case "Fn::Join":
		var parts []string
		convert(t, argument.([]any)[1], &parts)
		return strings.Join(parts, argument.([]any)[0].(string))
	}
	t.Fatalf("the harness does not know %s", function)
	return ""
}

func (s *Stack) ref(t *testing.T, id string) string {
	t.Helper()
	switch id {
	case "AWS::Partition":
		return "aws"
	case "AWS::AccountId":
		return testenv.Account
	case "AWS::StackId":
		return stackARN(s.Region, s.Name)

	case "AWS::Region":
		return s.Region
	}
	if s.physical[id] == "" {
		t.Fatalf("the emulator did not create %s", id)
	}
	return s.physical[id]
}

func (s *Stack) attribute(t *testing.T, id, name string) string {
	t.Helper()
	attribute := s.resources[id].Type + "." + name
	switch attribute {
	case "AWS::DynamoDB::Table.Arn":
		return arnOf("dynamodb", s.Region, "table/"+s.ref(t, id))
	case "AWS::DynamoDB::Table.StreamArn":
		out, err := dynamodb.NewFromConfig(s.aws).DescribeTable(t.Context(), &dynamodb.DescribeTableInput{TableName: new(s.ref(t, id))})
		check(t, err)
		return *out.Table.LatestStreamArn
	case "AWS::SQS::Queue.Arn":
		return arnOf("sqs", s.Region, path.Base(s.ref(t, id)))
	case "AWS::KMS::Key.Arn":
		return arnOf("kms", s.Region, "key/"+s.ref(t, id))
	case "AWS::Logs::LogGroup.Arn":
		return arnOf("logs", s.Region, "log-group:"+s.ref(t, id)+":*")
	}
	t.Fatalf("the harness does not know %s", attribute)
	return ""
}

func arnOf(service, region, resource string) string {
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", service, region, testenv.Account, resource)
}

func stackARN(region, name string) string {
	return arnOf("cloudformation", region, "stack/"+name+"/id")
}

// target returns the logical id that a Ref or an Fn::GetAtt points at, or "".
func target(reference any) string {
	object, _ := reference.(map[string]any)
	if names, ok := object["Fn::GetAtt"].([]any); ok {
		return names[0].(string)
	}
	id, _ := object["Ref"].(string)
	return id
}
