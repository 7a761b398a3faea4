//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

// farBucket serves an organization's trail for a day, as S3 would from 50 ms away.
type farBucket struct {
	keys []string
	logs map[string][]byte
}

func newFarBucket(accounts, regions, logsEach int) *farBucket {
	s := &farBucket{logs: map[string][]byte{}}
	for n := range accounts * regions * logsEach {
		account, region := fmt.Sprint(100000000000+n/regions/logsEach), fmt.Sprint("eu-west-", 1+n/logsEach%regions)
		var records []string
		for i := range 4 {
			call := tt.User("kim").Calls(idOf(n, i), 3600*(n%logsEach)/2, "eks:ListClusters", "{}")
			call.ReadOnly = true
			if n%100 == 0 && i == 0 {
				call = tt.User("kim").Calls(call.ID, n, "eks:UpdateClusterVersion", fmt.Sprintf(`{"name":"c%d","version":"1.34"}`, n))
			}
			call.Account, call.Region = account, region
			records = append(records, call.JSON())
		}
		s.logs[fmt.Sprintf("AWSLogs/o-a1b2c3d4e5/%s/CloudTrail/%s/2026/12/01/%s.json.gz", account, region, idOf(n))] = delivery(records)
	}
	s.keys = slices.Sorted(maps.Keys(s.logs))
	return s
}

func (s *farBucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	time.Sleep(50 * time.Millisecond)
	if log, isObject := s.logs[strings.TrimPrefix(r.URL.Path, "/trail/")]; isObject {
		_, _ = w.Write(log)
		return
	}
	prefix, room := r.FormValue("prefix"), 1000
	_, _ = fmt.Sscan(r.FormValue("max-keys"), &room)
	var items strings.Builder
	at, _ := slices.BinarySearch(s.keys, max(prefix, r.FormValue("continuation-token")))
	more := func() bool { return at < len(s.keys) && strings.HasPrefix(s.keys[at], prefix) }
	for ; more() && room > 0; room-- {
		key := s.keys[at]
		if folder, _, within := strings.Cut(key[len(prefix):], "/"); within && r.FormValue("delimiter") != "" {
			fmt.Fprintf(&items, "<CommonPrefixes><Prefix>%s%s/</Prefix></CommonPrefixes>", prefix, folder)
			at, _ = slices.BinarySearch(s.keys, prefix+folder+"/~")
			continue
		}
		fmt.Fprintf(&items, `<Contents><Key>%s</Key><Size>%d</Size><ETag>"1"</ETag><LastModified>2026-12-02T00:00:00Z</LastModified></Contents>`, key, len(s.logs[key]))
		at++
	}
	if more() {
		fmt.Fprintf(&items, "<IsTruncated>true</IsTruncated><NextContinuationToken>%s</NextContinuationToken>", s.keys[at])
	}
	fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", &items)
}

func BenchmarkBucket(b *testing.B) {
	bucket := newFarBucket(24, 17, 24)
	server := httptest.NewServer(bucket)
	defer server.Close()
	cli, s5cmd := build(b, "offtrail/cmd/offtrail"), testenv.Tool(b, "s5cmd")
	var dir string
	runIn := func(program string, args ...string) cost {
		cmd := exec.CommandContext(b.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, testenv.Environ(server.URL)
		return run(b, cmd)
	}
	load := func() cost { return runIn(cli, "ingest", "s3://trail") }
	c := medians(*runs, func() cost {
		dir = b.TempDir()
		return runIn(s5cmd, "--endpoint-url", server.URL, "--log", "error", "cp", "s3://trail/*", "copy/")
	}, load, load)

	listed, err := exec.CommandContext(b.Context(), cli, "changes", "--output", "jsonl", "--ledger", filepath.Join(dir, "offtrail.db")).Output()
	if must(b, err); bytes.Count(listed, []byte("\n")) != (len(bucket.keys)+99)/100 {
		b.Fatalf("the load found %d changes", bytes.Count(listed, []byte("\n")))
	}
	report(c[0].over(c[1]) >= 1, "a bucket: as fast as s5cmd's copy", "%.2f× (%v; s5cmd %v)", c[0].over(c[1]), c[1], c[0])
	report(c[2].over(c[0]) <= 0.3, "the same bucket again: 30% of s5cmd's time", "%.0f%% (%v)", 100*c[2].over(c[0]), c[2])
}
