package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	"offtrail/internal/ledger/dynamo"
)

var signingScope = regexp.MustCompile(`Credential=[^/]+/\d+/([^/]+)/([^/]+)/`)

// needsOf returns the permissions that AWS would check for a request. A call that
// it does not know is an error, so that nothing passes unchecked.
func needsOf(r *http.Request, body []byte) ([]permission, error) {
	scope := signingScope.FindStringSubmatch(r.Header.Get("Authorization"))
	if scope == nil {
		return nil, fmt.Errorf("an unsigned request: %.100s", body)
	}
	region, service := scope[1], scope[2]
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	switch service {
	case "dynamodb":
		return dynamoNeeds(region, operation, body)
	case "sns":
		return snsNeeds(body)
	case "cloudtrail":
		return trailNeeds(operation, body)
	case "sts":
		if bytes.HasPrefix(body, []byte("Action=GetCallerIdentity&")) {
			return nil, nil // Anyone may.
		}

		if form, err := url.ParseQuery(string(body)); form.Get("Action") == "AssumeRole" {
			return []permission{{action: "sts:AssumeRole", resource: form.Get("RoleArn")}}, err
		}
	case "cloudformation":
		form, err := url.ParseQuery(string(body))
		return []permission{{action: "cloudformation:" + form.Get("Action"), resource: stackARN(region, form.Get("StackName"))}}, err
	case "lambda":
		if name := invokePath.FindStringSubmatch(r.URL.Path); name != nil {
			return []permission{{action: "lambda:InvokeFunction", resource: arnOf("lambda", region, "function:"+name[1])}}, nil
		}
	case "organizations", "sso":
		return []permission{{action: service + ":" + operation, resource: "*"}}, nil
	case "logs":
		return logsNeeds(region, operation, body)
	case "events":
		return busNeeds(region, operation, body)
	case "iam", "ec2", "autoscaling":
		return listingNeeds(service, body)
	case "kms":
		return keyNeeds(region, operation, body)
	case "s3":
		return bucketNeeds(r)
	case "eks":
		return clusterNeeds(region, r)
	}
	return nil, fmt.Errorf("the harness does not know what %s %s needs", service, operation)
}

// listingNeeds takes the stricter reading of a call that names itself in a form: that it needs every resource.
func listingNeeds(service string, body []byte) ([]permission, error) {
	form, err := url.ParseQuery(string(body))
	return []permission{{action: service + ":" + form.Get("Action"), resource: "*"}}, err
}

// clusterReads has the action of each of EKS's routes, with * for a name.
var clusterReads = map[string]string{
	"GET /clusters": "ListClusters", "GET /clusters/*": "DescribeCluster",
	"GET /clusters/*/node-groups": "ListNodegroups", "GET /clusters/*/node-groups/*": "DescribeNodegroup",
	"GET /clusters/*/fargate-profiles": "ListFargateProfiles", "GET /clusters/*/addons": "ListAddons",
	"GET /clusters/*/pod-identity-associations": "ListPodIdentityAssociations", "GET /clusters/*/access-entries": "ListAccessEntries",
	"GET /clusters/*/identity-provider-configs": "ListIdentityProviderConfigs",
}

func clusterNeeds(region string, r *http.Request) ([]permission, error) {
	for route, action := range clusterReads {
		if matches, _ := path.Match(route, r.Method+" "+r.URL.EscapedPath()); !matches {
			continue
		}
		need := permission{action: "eks:" + action, resource: "*"}
		if action == "DescribeCluster" {
			need.resource = arnOf("eks", region, "cluster/"+path.Base(r.URL.Path))
		}
		return []permission{need}, nil
	}
	return nil, fmt.Errorf("the harness does not know what eks %s %s needs", r.Method, r.URL.Path)
}

func keyNeeds(region, operation string, body []byte) ([]permission, error) {
	var request struct{ KeyID string }
	err := json.Unmarshal(body, &request)
	return []permission{{action: "kms:" + operation, resource: arnOf("kms", region, "key/"+request.KeyID)}}, err
}

func bucketNeeds(r *http.Request) ([]permission, error) {
	switch bucket := strings.Trim(r.URL.Path, "/"); {
	case r.Method == http.MethodGet && bucket == "":
		return []permission{{action: "s3:ListAllMyBuckets", resource: "*"}}, nil
	case r.Method == http.MethodGet && r.URL.Query().Has("policy"):
		return []permission{{action: "s3:GetBucketPolicy", resource: "arn:aws:s3:::" + bucket}}, nil
	}
	return nil, fmt.Errorf("the harness does not know what s3 %s %s needs", r.Method, r.URL)
}

func trailNeeds(operation string, body []byte) ([]permission, error) {
	var request struct{ Name, TrailName string }
	err := json.Unmarshal(body, &request)
	return []permission{{action: "cloudtrail:" + operation, resource: cmp.Or(request.Name, request.TrailName, "*")}}, err
}

func logsNeeds(region, operation string, body []byte) ([]permission, error) {
	var request struct{ LogGroupName string }
	err := json.Unmarshal(body, &request)
	return []permission{{action: "logs:" + operation, resource: arnOf("logs", region, "log-group:"+request.LogGroupName+":*")}}, err
}

func busNeeds(region, operation string, body []byte) (needs []permission, _ error) {
	var request struct {
		Entries []struct{ Source, EventBusName string }
	}
	if json.Unmarshal(body, &request) != nil || operation != "PutEvents" {
		return nil, fmt.Errorf("the harness does not know what events %s needs", operation)
	}
	for _, entry := range request.Entries {
		needs = append(needs, permission{
			action: "events:PutEvents", resource: arnOf("events", region, "event-bus/"+cmp.Or(entry.EventBusName, "default")),
			context: map[string]string{"events:source": entry.Source},
		})
	}
	return needs, nil
}

func snsNeeds(body []byte) ([]permission, error) {
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, err
	}
	return []permission{{action: "sns:" + strings.TrimSuffix(form.Get("Action"), "Batch"), resource: form.Get("TopicArn")}}, nil
}

type dynamoItem map[string]struct{ S string }

// dynamoCall is a whole request, or one step of a transaction or batch.
type dynamoCall struct {
	TableName, IndexName string
	Key, Item            dynamoItem
	Keys                 []dynamoItem
}

// transactionActions holds IAM's action for each step; a transaction has none of its own.
var transactionActions = map[string]string{
	"Put": "PutItem", "Update": "UpdateItem", "Delete": "DeleteItem", "ConditionCheck": "ConditionCheckItem", "Get": "GetItem",
}

func dynamoNeeds(region, operation string, body []byte) ([]permission, error) {
	var request struct {
		dynamoCall
		TransactItems []map[string]dynamoCall
		RequestItems  map[string]dynamoCall
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, fmt.Errorf("the harness cannot read dynamodb %s: %w", operation, err)
	}
	var needs []permission
	switch operation {
	case "TransactWriteItems", "TransactGetItems":
		for _, step := range request.TransactItems {
			for kind, call := range step {
				needs = append(needs, call.need(region, transactionActions[kind]))
			}
		}
		needs = withEveryKey(needs)
	case "BatchGetItem":
		for table, call := range request.RequestItems {
			call.TableName = table
			needs = append(needs, call.need(region, operation))
		}
	default:
		needs = append(needs, request.need(region, operation))
	}
	return needs, nil
}

// withEveryKey takes the stricter reading of dynamodb:LeadingKeys, in which each step is judged by all of a transaction's keys.
func withEveryKey(steps []permission) (needs []permission) {
	for _, step := range steps {
		for _, other := range steps {
			step.context = other.context
			needs = append(needs, step)
		}
	}
	return needs
}

func (c dynamoCall) need(region, action string) permission {
	need := permission{action: "dynamodb:" + action, resource: arnOf("dynamodb", region, "table/"+c.TableName)}
	if c.IndexName != "" {
		need.resource += "/index/" + c.IndexName
	}
	var keys []string
	for _, item := range append(c.Keys, c.Key, c.Item) {
		if item != nil {
			keys = append(keys, item[dynamo.PartitionKey].S)
		}
	}
	// A query's key is inside an expression, and a batch has many. There the value
	// stays unknown, so that only a statement without that condition allows the call.
	if len(keys) == 1 {
		need.context = map[string]string{"dynamodb:LeadingKeys": keys[0]}
	}
	return need
}
