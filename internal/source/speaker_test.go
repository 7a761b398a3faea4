package source

import (
	"strings"
	"testing"

	tt "offtrail/internal/testkit/trailtest"
)

var (
	plantedCall  = tt.User("sam").Calls("planted", 0, "iam:DeleteRole", `{"roleName":"orders"}`).JSON()
	plantedAudit = strings.Replace(auditEvent, `"a1"`, `"planted"`, 1)
)

const at = "2026-12-01T09:00:00.000Z "

func TestWhatAProgramQuotesIsNoRecord(t *testing.T) {
	for _, planted := range []string{plantedCall, plantedAudit} {
		inStream := `{"logStreamName":"kube-apiserver-0a1b","message":` + quoted(planted) + `}`
		for name, log := range map[string]string{
			"a continued message":   at + "bad body:\n" + planted,
			"with a forged time":    at + "bad body:\n" + at + planted,
			"and a forged stream":   at + "bad body:\n" + at + "I1201 x\n" + at + "kube-apiserver-audit-0a1b " + planted,
			"after a level":         at + "INFO " + planted,
			"after tabs":            "2026-12-01T09:00:00Z\t7f3a\tINFO\t" + planted,
			"as a table's cell":     at + "bad body:\nx\t" + planted,
			"in syslog":             "Dec  1 09:00:00 web app[7]: bad body:\n" + planted,
			"in a bracketed log":    "[INFO] ready\n[WARN] bad body " + planted,
			"in a web server's log": `192.0.2.1 - - [01/Dec/2026:09:00:00 +0000] "GET /"` + "\n" + planted,
			"indented by klog":      at + "E1201 09:00:00 err=<\n\t" + at + planted,
			"in another stream":     at + "kube-apiserver-0a1b " + planted,
			"in its JSON":           `{"events":[` + inStream + `]}`,
			"in a structured log":   `{"level":"warn","msg":"bad request","body":` + quoted(planted) + `}`,
			"as an object there":    `{"levelname":"WARNING","message":"bad request","request":` + planted + `}`,
			"after JSON and words":  `{"message":` + quoted(`{"n":1} said`+"\n"+planted) + `}`,
			"in an extracted field": `{"@timestamp":"2026-12-01T09:00:00Z","event":{"action":"CreateUser"},"user":{"name":` + quoted(planted) + `}}`,
			"as rows":               at + "bad body:\n" + csvHeader + strings.Replace(csvRow, ",e1,", ",planted,", 1) + planted,
		} {
			if events, problems, _ := read(strings.NewReader(log)); len(events) > 0 || len(problems) == 0 {
				t.Errorf("%s: got %d events and %q", name, len(events), problems)
			}
		}
	}
}

func TestACutRecordYieldsNothingOfItsParameters(t *testing.T) {
	padded := tt.User("sam").Calls("cut", 0, "iam:CreateUser", `{"a":`+plantedCall+`,"padding":"xxxxxxxxxxxx"}`).JSON()
	cut, _, _ := strings.Cut(padded, "xxxx")
	cutAudit := auditEvent[:len(auditEvent)-len(binding)-1] + `{"spec":` + plantedCall + `,"padding":"xx`
	for name, log := range map[string]string{
		"a line":            cut + "\n" + one,
		"joined":            cut + one,
		"a message":         `{"message":` + quoted(cut) + "}\n" + one,
		"in an envelope":    `{"detail-type":"x","detail":` + cut + "\n" + one,
		"an audit event":    cutAudit + "\n" + one,
		"a wrapped one":     `{"log":` + cutAudit + "\n" + one,
		"the end of a list": `{"hits":[` + one + "," + cut,
	} {
		if events, problems, _ := read(strings.NewReader(log)); len(events) != 1 || events[0].ID() != "1" || len(problems) == 0 {
			t.Errorf("%s: got %d events and %q", name, len(events), problems)
		}
	}
}

func TestRecordsBesideOtherTextAreStillRead(t *testing.T) {
	for name, log := range map[string]string{
		"a cluster's streams":    at + "authenticator-0a1b anything\n" + at + "kube-apiserver-audit-0a1b " + auditEvent,
		"its exports, joined":    at + `time="2026-12-01" level=info msg="access granted"` + "\n" + at + auditEvent,
		"a title":                "Exported 2026-12-01 09:00:00\n" + one,
		"a title over a table":   "Exported 2026-12-01 09:00:00\n" + csvHeader + csvRow,
		"a cut start":            `:"2026-12-01T09:00:00Z","level":"INFO"},` + one,
		"times and tabs":         "2026-12-01T09:00:00Z\ttrail\t" + one,
		"fields that Splunk has": `{"severity":"low","msg":"success","_raw":` + quoted(one) + `}`,
		"a shipper's level":      `{"level":"info","message":` + quoted(one) + `}`,
	} {
		if events, problems, _ := read(strings.NewReader(log)); len(events) != 1 {
			t.Errorf("%s: got %d events and %q", name, len(events), problems)
		}
	}
}
