// Package ocsf reads CloudTrail and EKS audit records that were turned into OCSF,
// as Security Lake does, by giving each value the column that it came from.
package ocsf

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/record/columns"
	"offtrail/internal/record/kubeaudit"
)

// mapping says where in an event a record's member is: at the first of some paths that has a value.
type mapping struct{ member, paths string }

var fromTrail = []mapping{
	{"eventID", "metadata.uid"},
	{"eventTime", "time time_dt"},
	{"eventSource", "api.service.name"},
	{"eventName", "api.operation"},
	{"eventType", "metadata.event_code"},
	{"awsRegion", "cloud.region region"},
	{"recipientAccountId", "cloud.account.uid cloud.account_uid accountid"},
	{"sourceIPAddress", "src_endpoint.ip src_endpoint.domain"},
	{"userAgent", "http_request.user_agent"},
	{"requestID", "api.request.uid"},
	{"requestParameters", "api.request.data"},
	{"responseElements", "api.response.data"},
	{"errorCode", "api.response.error"},
	{"errorMessage", "api.response.message api.response.error_message"},
	{"userIdentity.type", "actor.user.type"},
	{"userIdentity.userName", "actor.user.name"},
	{"userIdentity.accountId", "actor.user.account.uid actor.user.account_uid"},
	{"userIdentity.accessKeyId", "actor.user.credential_uid actor.session.credential_uid"},
	{"userIdentity.invokedBy", "actor.invoked_by actor.app_name"},
	{"userIdentity.identityProvider", "actor.idp.name"},
	{"userIdentity.sessionContext.sessionIssuer.arn", "actor.session.issuer"},
	{"userIdentity.sessionContext.attributes.creationDate", "actor.session.created_time actor.session.created_time_dt"},
}

var fromAudit = []mapping{
	{"auditID", "api.request.uid metadata.uid"},
	{"requestReceivedTimestamp", "start_time_dt start_time"},
	{"stageTimestamp", "time time_dt"},
	{"verb", "api.operation"},
	{"requestURI", "http_request.url.path http_request.url.url_string"},
	{"userAgent", "http_request.user_agent"},
	{"sourceIPs", "src_endpoint.ip"},
	{"user.username", "actor.user.name"},
	{"user.uid", "actor.user.uid"},
	{"user.extra.accessKeyId", "actor.session.credential_uid actor.user.credential_uid"},
	{"user.extra.canonicalArn", "actor.session.issuer"},
	{"objectRef.apiGroup", "api.group.name"},
	{"objectRef.namespace", "resources.namespace"},
	{"objectRef.name", "resources.name"},
	{"responseStatus.code", "api.response.code http_response.code"},
	{"requestObject", "api.request.data"},
	{"responseObject", "api.response.data"},
}

// ErrOwn keeps offtrail's conclusions from being taken for evidence.
var ErrOwn = errors.New("this is offtrail's own OCSF output, not a log; to move a ledger, use 'offtrail export'")

// Is reports whether a row is an OCSF event, or a selection from one.
func Is(row columns.Row) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(row, func(c columns.Cell) bool {
			top, _, _ := strings.Cut(c.Name, ".")
			return slices.Contains(names, columns.Key(top))
		})
	}
	return has("classuid") || has("api") && has("actor", "metadata")
}

// Columns returns an event as the columns of the record that it was made from, or nil if that was of neither kind.
func Columns(row columns.Row) (columns.Row, error) {
	e := eventOf(row)
	if strings.EqualFold(e.text("metadata.product.name"), "offtrail") {
		return nil, ErrOwn
	}
	switch {
	case strings.Contains(e.text("api.service.name"), ".amazonaws.com"):
		return e.asTrail(), nil
	case slices.Contains(kubeaudit.Verbs, e.text("api.operation")):
		return e.asAudit(), nil
	}
	return nil, nil
}

func (e event) asTrail() columns.Row {
	row := e.mapped(fromTrail)
	if e.isWhole() {
		row = append(row, columns.Text("eventVersion", e.text("metadata.product.version")))
	}
	// Versions differ over which of a user's ids is the ARN.
	for _, path := range []string{"actor.user.uid", "actor.user.uid_alt", "actor.user.uuid"} {
		if id := e.text(path); strings.HasPrefix(id, "arn:") {
			row = append(row, columns.Text("userIdentity.arn", id))
		} else if id != "" {
			row = append(row, columns.Text("userIdentity.principalId", id))
		}
	}
	if e.text("status") == "Failure" || e.text("status_id") == "2" {
		row = append(row, columns.Text("errorCode", cmp.Or(e.text("status_code"), "Failure")))
	}
	return row
}

func (e event) asAudit() columns.Row {
	row := e.mapped(fromAudit)
	if e.isWhole() {
		row = append(row, columns.Text("level", e.text("metadata.log_level")), columns.Text("stage", ""))
	}
	if stage := e.text("message"); slices.Contains(kubeaudit.Stages, stage) {
		row = append(row, columns.Text("stage", stage))
	}
	kind, subresource, _ := strings.Cut(strings.ReplaceAll(e.text("resources.type"), ";", "/"), "/")
	row = append(row, columns.Text("objectRef.resource", kind), columns.Text("objectRef.subresource", subresource))
	row = append(row, columns.Text("user.extra.arn", e.callerInCluster()))

	// Before version 1.4 there is no place for the objects, and they are lost unless they are among the unmapped.
	hasObject := slices.ContainsFunc(row, func(c columns.Cell) bool { return strings.HasPrefix(c.Name, "requestObject") && !c.IsBlank() })
	if !hasObject && e.text("metadata.log_level") != "Metadata" && !strings.HasPrefix(e.text("api.operation"), "delete") {
		row = append(row, columns.Cell{Name: "requestObject", Doubtful: true})
	}
	return row
}

// callerInCluster returns the IAM identity behind a cluster's user.
func (e event) callerInCluster() string {
	if arn := e.text("cloud.account.uid"); strings.HasPrefix(arn, "arn:") { // That is where Security Lake puts it.
		return arn
	}
	role, session := e.text("actor.session.issuer"), e.text("actor.session.uid")
	if prefix, _, isRole := strings.Cut(role, ":role/"); isRole && session != "" {
		return strings.Replace(prefix, ":iam:", ":sts:", 1) + ":assumed-role/" + resource.Name(role) + "/" + session
	}
	return ""
}

// Surroundings returns the cells of an event that may name its cluster, account and region.
func Surroundings(row columns.Row) columns.Row {
	e := eventOf(row)
	return append(e.unmapped(), columns.Text("account", e.text("accountid cloud.account.uid")), columns.Text("region", e.text("region cloud.region")))
}
