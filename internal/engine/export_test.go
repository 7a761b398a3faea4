package engine_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/load/archive"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

func (w *world) exported() []byte {
	var out bytes.Buffer
	_, err := archive.Export(w.t.Context(), w.Store, nil, &out)
	w.must(err)
	return out.Bytes()
}

func (w *world) imports(export []byte) {
	verified, err := archive.Verify(bytes.NewReader(export))
	w.must(err)
	_, err = verified.Import(w.t.Context(), *w.Engine)
	w.must(err)
	w.must(verified.Close())
}

func (w *world) changesAndDrift() string {
	rows, err := w.Drift(w.t.Context(), true)
	w.must(err)
	return string(change.ValueOf(w.changes()) + change.ValueOf(rows))
}

func (w *world) exceptFor(pattern string, seconds int) {
	terms := change.Exception{Owner: "dana", Reason: "test", Until: w.now.Add(time.Duration(seconds) * time.Second)}
	_, err := w.Except(w.t.Context(), drift.Exception{Resource: pattern, Exception: terms, By: "dana"})
	w.must(err)
}

func TestAnExportImportsToTheSameLedger(t *testing.T) {
	ledgertest.OnBoth(t, func(t *testing.T, open ledgertest.Open) {
		w := newWorld(t, open(t))
		exec := tt.Role("exec", "AWSCloudFormation", 31).Via("cloudformation.amazonaws.com")
		w.exceptFor("*role/orders", 1000)
		w.add(
			dana.Assumes(pipeline), pipeline.Calls("borrowed", 20, "iam:CreateGroup", `{"groupName":"a"}`),
			dana.Calls("op", 30, "cloudformation:UpdateStack", `{"stackName":"s"}`), exec.Calls("by-stack", 35, "iam:CreateGroup", `{"groupName":"b"}`),
			dana.Calls("excepted", 110, "iam:AttachRolePolicy", attach),
		)
		w.now = tt.At(200)
		w.exceptFor("*role/orders", 5000)
		if w.entry("by-stack").Change.Actor != "dana@example.com" || w.entry("excepted").Change.Exception == nil {
			t.Fatal(w.changesAndDrift())
		}
		for _, store := range []ledger.Store{open(t), ledgertest.SQLite(t)} {
			other := newWorld(t, store)
			other.now = w.now
			for range 2 {
				other.imports(w.exported())
				if got, want := other.changesAndDrift(), w.changesAndDrift(); got != want {
					t.Errorf("got  %s\nwant %s", got, want)
				}
			}
		}
	})
}

func TestADamagedExportIsRefused(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	w.add(dana.Calls("c", 20, "iam:AttachRolePolicy", attach))
	whole := string(w.exported())
	lines := strings.SplitAfter(whole, "\n")
	for want, damaged := range map[string]string{
		"line 3: the export is cut short": lines[0] + lines[1],
		"line 2: the export had 2 lines":  lines[0] + lines[2],
		"line 3: the digest":              strings.Replace(whole, "dana", "erin", 1),
		"line 1: this is not the start":   lines[1] + lines[2],
		"line 4: there is more":           whole + lines[1],
	} {
		if _, err := archive.Verify(strings.NewReader(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEveryExceptionIsKept(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	w.exceptFor("*role/orders", 20)
	w.add(dana.Calls("c", 110, "iam:AttachRolePolicy", attach))
	for i := range 255 {
		w.now = tt.At(115 + 10*i)
		w.exceptFor([]string{"*role/orders", fmt.Sprint("*role/r", i)}[i%2], 5)
	}
	w.must(w.ApplyException(t.Context(), "*role/orders", tt.At(0)))
	other := newWorld(t, ledgertest.SQLite(t))
	other.imports(w.exported())
	for _, each := range []*world{w, other} {
		all, err := each.Exceptions(t.Context())
		if got := each.entry("c").Change.Exception; err != nil || len(all) != 256 || got == nil || !got.Until.Equal(tt.At(120)) {
			t.Errorf("%d exceptions, the change's being %v: %v", len(all), got, err)
		}
	}
}
