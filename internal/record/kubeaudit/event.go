// Package kubeaudit reads Kubernetes audit events, as tolerantly as package
// cloudtrail reads its records.
package kubeaudit

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
)

// Writes are the verbs that change something.
var Writes = []string{"create", "update", "patch", "delete", "deletecollection"}

// Verbs are all that a request can have.
var Verbs = append([]string{"get", "list", "watch", "proxy", "post", "put", "head", "options"}, Writes...)

// Stages are the points at which a request is logged.
var Stages = []string{"RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"}

// Event is one audit event.
type Event struct {
	ID          string
	Time        time.Time
	Stage, Verb string
	// User is who authenticated, and As whom they impersonated, if anyone.
	User, As string
	// ARN and AccessKey are those of the IAM identity behind User, if there is one.
	ARN, AccessKey string
	// Credential is all that the server knows of User.
	Credential      laxjson.Value
	SourceIP, Agent string

	// Kind is the plural name, with its API group unless that is the core one: "networkpolicies.networking.k8s.io".
	Kind                         string
	Subresource, Namespace, Name string

	Code              int
	Request, Response laxjson.Value
	DryRun            bool
	// Truncated marks an entry that lost its bodies to a size limit.
	Truncated bool
	// Lacks is what an export left out of a partial event, or left in doubt.
	Lacks string
}

const truncatedNote = "audit.k8s.io/truncated"

// Parse reads an event from a JSON object.
func Parse(json string) *Event {
	var e Event
	var uri string
	var ref laxjson.Value
	var fallback time.Time
	for key, v := range laxjson.Parse(json).Members() {
		switch key {
		case "auditID":
			e.ID = v.String()
		case "requestReceivedTimestamp":
			e.Time = v.Time()
		case "stageTimestamp", "timestamp":
			fallback = v.Time()
		case "stage":
			e.Stage = v.String()
		case "verb":
			e.Verb = v.String()
		case "requestURI":
			uri = v.String()
		case "user":
			e.Credential = v
			e.User, e.AccessKey = v.Key("username").String(), first(v.Get("extra.accessKeyId"))
			e.ARN = cmp.Or(first(v.Get("extra.arn")), first(v.Get("extra.canonicalArn")))
		case "impersonatedUser":
			e.As = v.Key("username").String()
		case "sourceIPs":
			e.SourceIP = first(v)
		case "userAgent":
			e.Agent = v.String()
		case "objectRef":
			ref = v
		case "responseStatus":
			e.Code, _ = v.Key("code").Int()
		case "requestObject":
			e.Request = v
		case "responseObject":
			e.Response = v
		case record.PartialMember:
			e.Lacks = v.String()
		case "annotations":
			e.Truncated = v.Key(truncatedNote).True()
		}
	}
	e.Time = cmp.Or(e.Time, fallback)
	e.readTarget(ref, uri)
	return &e
}

func first(list laxjson.Value) string { return cmp.Or(list.Strings()...) }

const rbac, admission = "rbac.authorization.k8s.io", "admissionregistration.k8s.io"

// usualGroups stand in where a query selected a kind's name and not its group.
var usualGroups = map[string]string{
	"roles": rbac, "rolebindings": rbac, "clusterroles": rbac, "clusterrolebindings": rbac,
	"validatingwebhookconfigurations": admission, "mutatingwebhookconfigurations": admission,
	"validatingadmissionpolicies": admission, "validatingadmissionpolicybindings": admission,
	"networkpolicies": "networking.k8s.io",
}

func (e *Event) readTarget(ref laxjson.Value, uri string) {
	path, rawQuery, _ := strings.Cut(uri, "?")
	group := ref.Key("apiGroup").String()
	if rest, ok := strings.CutPrefix(path, "/apis/"); ok && group == "" { // Old events name the group only here.
		group, _, _ = strings.Cut(rest, "/")
	}
	if e.Lacks != "" && path == "" {
		group = cmp.Or(group, usualGroups[ref.Key("resource").String()])
	}
	e.Kind = strings.TrimSuffix(ref.Key("resource").String()+"."+group, ".")
	e.Subresource, e.Namespace = ref.Key("subresource").String(), ref.Key("namespace").String()
	e.Name = cmp.Or(ref.Key("name").String(), e.Response.Get("metadata.name").String(), e.Request.Get("metadata.name").String())
	if e.Kind == "namespaces" {
		e.Namespace = "" // A namespace is logged as being inside itself.
	}

	query, _ := url.ParseQuery(rawQuery)
	e.DryRun = query.Get("dryRun") != ""
	// A delete that has a body takes its options from there alone, so a dryRun in its URI hides nothing.
	if e.Deletes() && e.Request.IsObject() {
		e.DryRun = len(e.Request.Key("dryRun").Strings()) > 0
	}
}

// UserIsDoubtful reports whether an export gave only a part of who made the request.
func (e *Event) UserIsDoubtful() bool { return slices.Contains(strings.Split(e.Lacks, ", "), "user") }

// MayHaveFailed reports whether an export left out the request's outcome, or its URI, which would show a dry run.
func (e *Event) MayHaveFailed() bool {
	return strings.Contains(e.Lacks, "responseStatus") || strings.Contains(e.Lacks, "requestURI")
}

// Creates reports whether the server says that the event made an object.
func (e *Event) Creates() bool { return e.Code == 201 && !e.Deletes() }

// Deletes reports whether the event removes an object, or several.
func (e *Event) Deletes() bool { return strings.HasPrefix(e.Verb, "delete") }

// IsWrite reports whether the event is the end of a write that was meant.
func (e *Event) IsWrite() bool {
	return slices.Contains(Writes, e.Verb) && !e.DryRun && (e.Stage == "ResponseComplete" || e.Stage == "Panic" || e.Stage == "")
}

// Outcome says whether the write took effect.
func (e *Event) Outcome() change.Outcome {
	switch {
	case e.Code == 401 || e.Code == 403:
		return change.Denied
	case e.Code >= 400:
		return change.Failed
	}
	return change.Succeeded
}

// Groups returns those that the user was in.
func (e *Event) Groups() []string { return e.Credential.Key("groups").Strings() }

// Pod returns the name of the pod to which a service account's token is bound, or "".
func (e *Event) Pod() string {
	return first(e.Credential.Key("extra").Key("authentication.kubernetes.io/pod-name"))
}
