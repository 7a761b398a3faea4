package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"offtrail/e2e/harness"
	"offtrail/internal/testkit/testenv"
)

// These scenarios are about what people and their tools do with an alert.

const adminPolicy = "arn:aws:iam::aws:policy/AdministratorAccess"

func grantAdmin(role string) record {
	return call("iam", "AttachRolePolicy", homeRegion, `{"roleName": "`+role+`", "policyArn": "`+adminPolicy+`"}`)
}

func acknowledgement(t *testing.T, d *harness.Deployment) {
	inbox, ledger := d.Subscribe(t), d.Hub.Outputs["Ledger"]+"?region="+hubRegion
	grant := grantAdmin("reports").inConsole("quinn")
	d.Emit(t, grant)
	d.Settle(t)

	ack := "Ack       offtrail ack " + grant.EventID + " --reason '' --ledger '" + ledger + "'\n"
	undo := "Undo      aws iam detach-role-policy --role-name reports --policy-arn " + adminPolicy + "\n"
	if !strings.HasSuffix(onlyAlert(t, inbox, grant).Message, ack+undo) {
		t.Errorf("the alert does not end with\n%s%s", ack, undo)
	}

	d.CLI(t, "ack", grant.EventID, "--reason", "month-end close", "--ledger", ledger)
	d.Settle(t)
	alerts := inbox.Alerts(t)
	if len(alerts) != 1 || !strings.HasPrefix(alerts[0].Message, "Acknowledged 1 change to role/reports: month-end close") {
		t.Fatalf("want the acknowledgement announced once; got %+v", alerts)
	}
	if strings.Contains(alerts[0].Message, "offtrail ack") {
		t.Errorf("the announcement asks to be acknowledged in its turn:\n%s", alerts[0].Message)
	}
}

func findingForSIEM(t *testing.T, d *harness.Deployment) {
	queue := d.Receiver(t, "siem")
	queue.Drain(t) // A notice for everyone passes its filter.
	wanted := grantAdmin("payments-api").inConsole("ravi")
	d.Emit(t, wanted, grantAdmin("search-api").inConsole("sky"))
	d.Settle(t)

	findings := queue.Drain(t)
	if len(findings) != 1 || gjson.Get(findings[0], "finding_info.related_events.0.uid").Str != wanted.EventID {
		t.Fatalf("want one finding, about %s; got %q", wanted.EventID, findings)
	}
	t.Log(findings[0])
	testenv.ValidateOCSF(t, findings...)
}

func teamsOwnAlerts(t *testing.T, d *harness.Deployment) {
	queue := d.Receiver(t, "checkout")
	queue.Drain(t) // A notice for everyone passes its filter.
	own := grantAdmin("checkout-api").inConsole("tam")
	d.Emit(t, own, grantAdmin("ranking-api").inConsole("uma"))
	d.Settle(t)
	alerts := queue.Drain(t)
	if len(alerts) != 1 || gjson.Get(alerts[0], "change.id").Str != own.EventID || gjson.Get(alerts[0], "change.team").Str != "checkout" {
		t.Errorf("want one alert, about %s; got %q", own.EventID, alerts)
	}
}
