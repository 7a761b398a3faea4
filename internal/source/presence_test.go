package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"offtrail/internal/engine/event"
	"offtrail/internal/record"
	"offtrail/internal/source/parquet"
	tt "offtrail/internal/testkit/trailtest"
)

// aRead is a call that the filter rejects.
func aRead(at, account, region string) string {
	return fmt.Sprintf(`{"eventVersion":"1.08","userIdentity":{"type":"IAMUser","accountId":"999900001111","arn":"arn:aws:iam::999900001111:user/sam"},`+
		`"eventTime":%q,"eventSource":"ec2.amazonaws.com","eventName":"DescribeVpcs","awsRegion":%q,"requestParameters":null,`+
		`"eventID":"%s","readOnly":true,"recipientAccountId":%q}`, at, region, at+account, account)
}

var aGet = strings.Replace(auditEvent, `"verb":"create"`, `"verb":"get"`, 1)

func presencesIn(log string) string {
	var seen []string
	r := Reader{Filter: event.Parser{}, Record: func(record.Raw) {}, Problem: func(error) {}, Parquet: parquet.Rows}
	r.Presence = func(p record.Presence) {
		seen = append(seen, strings.Join(strings.Fields(fmt.Sprintln(p.Day, p.Account, p.Region, p.Cluster)), " "))
	}
	r.Read("an earlier log", strings.NewReader(log))
	seen = nil
	r.Read("log", strings.NewReader(log))
	slices.Sort(seen)
	return strings.Join(seen, ", ")
}

func TestEveryFormatTellsOfItsReads(t *testing.T) {
	records := []string{
		aRead("2026-12-01T00:00:00Z", "111122223333", "eu-west-1"), aRead("2026-12-01T23:59:59Z", "111122223333", "eu-west-1"),
		aRead("2026-12-02T00:00:00Z", "111122223333", "eu-west-1"), aRead("2026-12-02T00:00:01Z", "011122223333", "us-east-1"),
	}
	all := formats(records...)
	maps.Copy(all, exports(records...))
	maps.Copy(all, tables(records...))
	maps.Copy(all, inOCSF(t, records...))
	maps.Copy(all, archives(t, all["trail"]))
	for name, log := range all {
		if got := presencesIn(log); got != "2026-12-01 111122223333 eu-west-1, 2026-12-02 011122223333 us-east-1, 2026-12-02 111122223333 eu-west-1" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAPresenceHasThePlaceThatAChangeWould(t *testing.T) {
	inGroup := func(group, message string) string {
		return `{"owner":"111122223333","logGroup":"` + group + `","logEvents":[{"timestamp":1796202000000,"message":` + quoted(message) + `}]}`
	}
	const prod = "/aws/eks/prod/cluster"
	call := aRead("2026-12-01T09:00:00Z", "444455556666", "eu-west-1")
	relayed := `{"detail-type":"` + record.RelayType + `","account":"111122223333","region":"eu-west-1","time":"2026-12-05T00:00:00Z","detail":%s}`
	for name, tc := range map[string]struct{ log, want string }{
		"a write":           {one, "2026-12-01 " + tt.Account + " eu-west-1"},
		"another zone":      {aRead("2026-12-01T09:00:00-05:00", "x", "r") + aRead("2026-12-01T23:00:00-05:00", "x", "r"), "2026-12-01 x r, 2026-12-02 x r"},
		"no recipient":      {strings.Replace(call, "recipientAccountId", "other", 1), "2026-12-01 999900001111 eu-west-1"},
		"no time":           {strings.Replace(call, "eventTime", "other", 1), ""},
		"a call in a group": {inGroup(prod, call), "2026-12-01 444455556666 eu-west-1"},
		"two clusters":      {inGroup(prod, aGet) + inGroup("/aws/eks/dev/cluster", aGet), "2026-12-01 111122223333 dev, 2026-12-01 111122223333 prod"},
		"no cluster":        {inGroup("audit", aGet), "2026-12-01"},
		"a shipper's label": {`{"cluster_name":"prod",` + aGet[1:], "2026-12-01 prod"},
		"columns":           {"auditid,verb,stagetimestamp,cluster\na,get,2026-12-03T09:00:00Z,prod\n", "2026-12-03 prod"},
		"cut short":         {inGroup(prod, aGet[:220]), "2026-12-02 111122223333 prod"},
		"relayed":           {fmt.Sprintf(relayed, `{"cluster":"prod","event":`+auditEvent+`}`), "2026-12-01 111122223333 eu-west-1 prod"},
		"a heartbeat":       {fmt.Sprintf(relayed, record.RelayHeartbeat), ""},
	} {
		if got := presencesIn(tc.log); got != tc.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestALogIsDoneOnlyOnceItsPresencesAreDelivered(t *testing.T) {
	var logs []Logs
	for day := range 20 {
		at := tt.Start.AddDate(0, 0, day)
		logs = append(logs, Stream(record.DayOf(at).String(), strings.NewReader(aRead(at.Format("2006-01-02T15:04:05Z"), tt.Account, "eu-west-1"))))
	}
	days, done := map[string]bool{}, 0
	pump := Pump[*event.Event]{Parser: event.Parser{}, BatchSize: 3, Problem: func(err error) { t.Error(err) }, Finished: func(Log, Tally) {}}
	pump.Store = func(_ context.Context, batch Batch[*event.Event]) error {
		for p := range batch.Seen {
			days[p.Day.String()] = true
		}
		for _, log := range batch.Done {
			done++
			if !days[log.Name] {
				t.Errorf("%s was done before its day was told of", log.Name)
			}
		}
		return nil
	}
	if err := pump.Run(t.Context(), Join(logs...)); err != nil || done != len(logs) {
		t.Errorf("%d logs were done: %v", done, err)
	}
}

func TestARejectedCallCostsNoAllocation(t *testing.T) {
	r := Reader{Filter: event.Parser{}, Presence: func(record.Presence) {}}
	pair := aRead("2026-12-01T09:00:00Z", tt.Account, "eu-west-1") + aRead("2026-12-02T09:00:00Z", tt.Account, "us-east-1")
	allocations := func(pairs int) float64 {
		log := strings.Repeat(pair, pairs)
		return testing.AllocsPerRun(3, func() { r.Read("log", strings.NewReader(log)) })
	}
	if few, many := allocations(1), allocations(500); many > few+10 {
		t.Errorf("2 records took %v allocations, and 1,000 took %v", few, many)
	}
}

func BenchmarkRejecting(b *testing.B) {
	for name, json := range map[string]string{"calls": aRead("2026-12-01T09:00:00Z", tt.Account, "eu-west-1"), "audit events": aGet} {
		for variant, presence := range map[string]func(record.Presence){"": nil, "+presence": func(record.Presence) {}} {
			b.Run(name+variant, func(b *testing.B) {
				r, log := Reader{Filter: event.Parser{}, Presence: presence}, strings.Repeat(json+"\n", 1000)
				b.ReportAllocs()
				for b.Loop() {
					r.Read("log", strings.NewReader(log))
				}
			})
		}
	}
}
