package stacks

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// stateful lists the types of resource that hold data, or that something outside
// the stack depends on. Each has the properties whose change makes CloudFormation
// replace it, or that cannot be changed at all.
var stateful = map[string][]string{
	"AWS::DynamoDB::Table":    {"TableName", "KeySchema", "LocalSecondaryIndexes", "ImportSourceSpecification"},
	"AWS::KMS::Key":           {"KeySpec", "KeyUsage", "MultiRegion", "Origin"},
	"AWS::SNS::Topic":         {"TopicName", "FifoTopic"},
	"AWS::SNS::Subscription":  {"TopicArn", "Protocol", "Endpoint"}, // A new one must be confirmed again.
	"AWS::SQS::Queue":         {"QueueName", "FifoQueue"},
	"AWS::S3::Bucket":         {"BucketName", "BucketNamePrefix", "BucketNamespace"},
	"AWS::Logs::LogGroup":     {"LogGroupName", "LogGroupClass"},
	"AWS::Events::EventBus":   {"Name", "EventSourceName"},
	"AWS::CloudTrail::Trail":  {"TrailName"},
	"AWS::IAM::ManagedPolicy": {"ManagedPolicyName", "Path", "Description"}, // Users attach these.
}

// released returns the hub's template as a release synthesised it.
func released(t *testing.T, commit, variant string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", commit, variant+".json"))
	must(t, err)
	return gjson.GetBytes(content, "@ugly").Raw
}

func TestTodaysTemplateUpdatesTheReleases(t *testing.T) {
	for _, commit := range []string{"63c7c58", "8cce8b8"} {
		for _, variant := range []string{"defaults", "everything"} {
			today := synth(t, variants[variant])[name].template
			for _, harm := range harms(gjson.Parse(released(t, commit, variant)), today) {
				t.Errorf("%s, %s: %s", commit, variant, harm)
			}
		}
	}
}

func TestHarmfulUpdatesAreSeen(t *testing.T) {
	const indexes = `"GlobalSecondaryIndexes":[`
	was := released(t, "63c7c58", "everything")
	output := gjson.Get(was, "Outputs.@keys.0").Str
	for _, c := range []struct{ from, to, want string }{
		{indexes, indexes + `{"IndexName":"a"},`, ""},
		{indexes, indexes + `{"IndexName":"a"},{"IndexName":"b"},`, "gains 2 indexes"},
		{`"IndexName":"gsi6"`, `"IndexName":"other"`, "index gsi6"},
		{`"ProjectionType":"INCLUDE"`, `"ProjectionType":"ALL"`, "index gsi1"},
		{`"AttributeType":"S"`, `"AttributeType":"N"`, "key attribute pk"},
		{`"AttributeName":"sk","KeyType"`, `"AttributeName":"id","KeyType"`, "its KeySchema"},
		{indexes, `"TableName":"ledger",` + indexes, "its TableName"},
		{`NEW_AND_OLD_IMAGES`, `NEW_IMAGE`, "stream"},
		{`"TableCD117FA1":`, `"Ledger":`, "TableCD117FA1 is removed"},
		{`AWS::DynamoDB::Table`, `AWS::DynamoDB::GlobalTable`, "TableCD117FA1 is removed"},
		{`"DeletionPolicy":"Retain"`, `"DeletionPolicy":"Delete"`, "DeletionPolicy"},
		{`"MessageRetentionPeriod"`, `"FifoQueue":true,"MessageRetentionPeriod"`, "its FifoQueue"},
		{`"Outputs":{"` + output, `"Outputs":{"Renamed`, "output " + output},
	} {
		now := strings.Replace(was, c.from, c.to, 1)
		got := harms(gjson.Parse(was), gjson.Parse(now))
		seen := slices.ContainsFunc(got, func(harm string) bool { return strings.Contains(harm, c.want) })
		if now == was || seen != (c.want != "") {
			t.Errorf("%s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}

// harms lists what an update from one template to another would lose, or fail on.
func harms(was, now gjson.Result) (found []string) {
	for output := range was.Get("Outputs").Map() {
		if !now.Get("Outputs." + output).Exists() {
			found = append(found, "output "+output+" is removed")
		}
	}
	resources := now.Get("Resources").Map()
	for id, resource := range was.Get("Resources").Map() {
		for _, harm := range resourceHarms(resource, resources[id]) {
			found = append(found, id+" "+harm)
		}
	}
	return found
}

func resourceHarms(was, now gjson.Result) (found []string) {
	resourceType := was.Get("Type").Str
	fixed, isStateful := stateful[resourceType]
	if !isStateful {
		return nil
	}
	if now.Get("Type").Str != resourceType {
		return []string{"is removed"}
	}
	for _, property := range fixed {
		if differ(was, now, "Properties."+property) {
			found = append(found, "is replaced, since its "+property+" changes")
		}
	}
	for _, policy := range []string{"DeletionPolicy", "UpdateReplacePolicy"} {
		if was.Get(policy).Str == "Retain" && differ(was, now, policy) {
			found = append(found, "is no longer retained by its "+policy)
		}
	}
	if resourceType == "AWS::DynamoDB::Table" {
		found = append(found, tableHarms(was.Get("Properties"), now.Get("Properties"))...)
	}
	return found
}

func tableHarms(was, now gjson.Result) (found []string) {
	if differ(was, now, "StreamSpecification.StreamViewType") {
		found = append(found, "gets a new stream")
	}
	for _, attribute := range was.Get("AttributeDefinitions.#.AttributeName").Array() {
		if differ(was, now, "AttributeDefinitions.#(AttributeName=="+attribute.Raw+")") {
			found = append(found, "changes key attribute "+attribute.Str)
		}
	}
	for _, index := range was.Get("GlobalSecondaryIndexes.#.IndexName").Array() {
		if differ(was, now, "GlobalSecondaryIndexes.#(IndexName=="+index.Raw+")") {
			found = append(found, "changes or loses index "+index.Str)
		}
	}
	const count = "GlobalSecondaryIndexes.#"
	if added := now.Get(count).Int() - was.Get(count).Int(); added > 1 {
		found = append(found, fmt.Sprintf("gains %d indexes, and one update can add only one", added))
	}
	return found
}

func differ(was, now gjson.Result, path string) bool {
	return !reflect.DeepEqual(was.Get(path).Value(), now.Get(path).Value())
}
