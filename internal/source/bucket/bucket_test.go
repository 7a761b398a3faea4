package bucket_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"offtrail/internal/model/text"
	"offtrail/internal/source/bucket"
	"offtrail/internal/testkit/testenv"
)

// contents returns what each log holds, and each error.
func contents(t *testing.T, cfg aws.Config, address string, want bucket.Selection) (got []string) {
	t.Helper()
	for log, err := range bucket.Logs(t.Context(), cfg, address, want) {
		if err != nil {
			got = append(got, err.Error())
			continue
		}
		body, err := log.Open(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		content, _ := io.ReadAll(body)
		_ = body.Close()
		got = append(got, text.When(log.Prelude, "sessions of ")+string(content))
	}
	slices.Sort(got)
	return got
}

type spy struct {
	mu      sync.Mutex
	queries []string
}

func (s *spy) Do(r *http.Request) (*http.Response, error) {
	s.mu.Lock()
	s.queries = append(s.queries, r.URL.Query().Get("prefix")+" "+r.URL.Query().Get("start-after"))
	s.mu.Unlock()
	return http.DefaultClient.Do(r)
}

func TestSlowDownAndABrokenBodyLoseNothing(t *testing.T) {
	const content = "the whole of a log"
	var gets atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("list-type") {
			_, _ = fmt.Fprint(w, "<ListBucketResult><Contents><Key>a</Key></Contents></ListBucketResult>")
			return
		}
		w.Header().Set("Etag", `"v1"`)
		switch gets.Add(1) {
		case 1:
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		case 2:
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			_, _ = fmt.Fprint(w, content[:7])
		default:
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
		}
	}))
	defer server.Close()
	cfg := aws.Config{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", "")}
	if got := contents(t, cfg, "s3://trail", bucket.Selection{}); !slices.Equal(got, []string{content}) || gets.Load() != 3 {
		t.Errorf("got %q in %d requests", got, gets.Load())
	}
}

func TestOnlyWhatIsWantedIsListed(t *testing.T) {
	cfg := testenv.Moto(t)
	api := s3.NewFromConfig(cfg)
	if _, err := api.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String("trail")}); err != nil {
		t.Fatal(err)
	}
	const account = "org/AWSLogs/o-abc123/111122223333/"
	for key, content := range map[string]string{
		account + "CloudTrail/eu-west-1/2020/11/30/a":        "before",
		account + "CloudTrail/eu-west-1/2020/12/01/a":        "first",
		account + "CloudTrail/eu-west-1/2020/12/02/a":        "late",
		account + "CloudTrail/eu-west-1/2020/12/03/a":        "after",
		account + "CloudTrail/us-west-2/2020/12/01/a":        "elsewhere",
		account + "CloudTrail-Digest/eu-west-1/2020/12/01/a": "digest",
		"org-export/a": "export",
	} {
		if _, err := api.PutObject(t.Context(), &s3.PutObjectInput{Bucket: aws.String("trail"), Key: &key, Body: strings.NewReader(content)}); err != nil {
			t.Fatal(err)
		}
	}
	day := time.Date(2020, 12, 1, 0, 0, 0, 0, time.UTC)
	var skipped []string
	narrow := bucket.Selection{
		Since: day.Add(time.Hour), Until: day.Add(24*time.Hour - time.Minute), Regions: []string{"eu-west-1"},
		Skipped: func(address string) { skipped = append(skipped, address) },
	}
	var requests spy
	cfg.HTTPClient = &requests
	if got := contents(t, cfg, "s3://trail/org", narrow); !slices.Equal(got, []string{"first", "late", "sessions of before"}) || len(skipped) != 1 {
		t.Errorf("got %q, skipped %q", got, skipped)
	}
	if asked := strings.Join(requests.queries, "\n"); strings.Contains(asked, "us-west-2") || strings.Contains(asked, "Digest") || !strings.Contains(asked, " "+account+"CloudTrail/eu-west-1/2020/11/30") {
		t.Errorf("listed:\n%s", asked)
	}
	narrow.Since = day.Add(12 * time.Hour)
	if got := contents(t, cfg, "s3://trail/org", narrow); !slices.Equal(got, []string{"first", "late"}) {
		t.Errorf("from noon, got %q", got)
	}
	for address, want := range map[string]string{
		"s3://trail":              "after before elsewhere export first late",
		"s3://trail/org-export/a": "export",
		"s3://trail/" + account + "CloudTrail/eu-west-1/2020/11": "before",
		"s3://trail/none": "s3://trail/none: no logs were found",
		"s3://absent":     "s3://absent/: ",
		"s3://":           "s3://: names no bucket",
	} {
		if got := strings.Join(contents(t, cfg, address, bucket.Selection{}), " "); got != want && (!strings.HasPrefix(want, "s3:") || !strings.HasPrefix(got, want)) {
			t.Errorf("%s: got %q", address, got)
		}
	}
}

func TestABucketInAnotherRegionIsFollowed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(http.StatusMovedPermanently)
			_, _ = fmt.Fprint(w, "<Error><Code>PermanentRedirect</Code></Error>")
		case r.URL.Query().Has("list-type"):
			_, _ = fmt.Fprint(w, "<ListBucketResult><Contents><Key>a</Key></Contents></ListBucketResult>")
		default:
			_, _ = fmt.Fprint(w, "found")
		}
	}))
	defer server.Close()
	cfg := aws.Config{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", "")}
	if got := contents(t, cfg, "s3://trail", bucket.Selection{}); !slices.Equal(got, []string{"found"}) {
		t.Errorf("got %q", got)
	}
}
