package decide_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"offtrail/internal/engine"
	"offtrail/internal/lambda/decide"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/rules/drift"
	"offtrail/internal/testkit/ledgertest"
)

var secrets = map[string]string{"dana": "dana's secret", "mallory": "mallory's secret"}

// checkSignature answers as STS does: it signs the request again, with the secret of the key that it names.
func checkSignature(w http.ResponseWriter, r *http.Request) {
	claimed := r.Header.Get("Authorization")
	parts := regexp.MustCompile(`Credential=(\w+)/.*SignedHeaders=([^,]+)`).FindStringSubmatch(claimed)
	body, _ := io.ReadAll(r.Body)
	again, _ := http.NewRequestWithContext(r.Context(), r.Method, "http://"+r.Host+r.URL.Path, bytes.NewReader(body))
	for name := range strings.SplitSeq(parts[2], ";") {
		again.Header.Set(name, r.Header.Get(name))
	}
	again.Header.Del("Host")
	at, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	key := aws.Credentials{AccessKeyID: parts[1], SecretAccessKey: secrets[parts[1]], SessionToken: r.Header.Get("X-Amz-Security-Token")}
	_ = v4.NewSigner().SignHTTP(r.Context(), key, again, fmt.Sprintf("%x", sha256.Sum256(body)), "sts", "eu-west-1", at)
	if again.Header.Get("Authorization") != claimed {
		http.Error(w, `<ErrorResponse><Error><Code>SignatureDoesNotMatch</Code></Error></ErrorResponse>`, http.StatusForbidden)
		return
	}
	fmt.Fprintf(w, `<R><GetCallerIdentityResult><Arn>user/%s</Arn></GetCallerIdentityResult></R>`, parts[1])
}

func TestADecisionIsOfWhoeverSignedForIt(t *testing.T) {
	sts := httptest.NewServer(http.HandlerFunc(checkSignature))
	defer sts.Close()
	sign := func(user, table string, r engine.Request) decide.Submission {
		cfg := aws.Config{Region: "eu-west-1", BaseEndpoint: &sts.URL, Credentials: credentials.NewStaticCredentialsProvider(user, secrets[user], "token")}
		submission, err := decide.Sign(t.Context(), cfg, table, r)
		if err != nil {
			t.Fatal(err)
		}
		return submission
	}
	except := func(length time.Duration) engine.Request {
		terms := change.Exception{Owner: "sam", Reason: "test", Until: time.Now().Add(length)}
		return engine.Request{Except: &drift.Exception{Resource: "*/a", By: "user/dana", Exception: terms}}
	}
	danas, mallorys := sign("dana", "ledger", except(time.Hour)), sign("mallory", "ledger", except(2*time.Hour))
	renamed, uncovered := mallorys, danas
	renamed.Proof.Authorization = strings.Replace(renamed.Proof.Authorization, "mallory", "dana", 1)
	uncovered.Proof.Authorization = strings.Replace(uncovered.Proof.Authorization, ";x-offtrail-decision", "", 1)

	for name, c := range map[string]struct {
		submission  decide.Submission
		by, refusal string
	}{
		"honest":                     {danas, "user/dana", ""},
		"claims another's name":      {mallorys, "user/mallory", ""},
		"claims another's key":       {renamed, "", "SignatureDoesNotMatch"},
		"borrows another's proof":    {decide.Submission{Request: mallorys.Request, Proof: danas.Proof}, "", "SignatureDoesNotMatch"},
		"was meant for another hub":  {sign("dana", "other", except(time.Hour)), "", "SignatureDoesNotMatch"},
		"has a proof of no decision": {uncovered, "", "not of a decision"},
		"outlasts the hub's limit":   {sign("dana", "ledger", except(9999*time.Hour)), "", "longest_exception"},
		"invents a status":           {sign("dana", "ledger", engine.Request{Resolve: &engine.Resolution{Status: "reverted"}}), "", "can be closed as"},
		"names no stored change":     {sign("dana", "ledger", engine.Request{Ack: &engine.Acknowledgement{Changes: []string{"later"}}}), "", "has 0 of the 1"},
	} {
		eng := &engine.Engine{Store: ledgertest.SQLite(t), Config: config.Default(), Now: time.Now}
		h := decide.Handler{Engine: eng, AWS: aws.Config{Region: "eu-west-1", BaseEndpoint: &sts.URL}, Table: "ledger", Log: slog.New(slog.DiscardHandler)}
		receipt, err := h.Handle(t.Context(), c.submission)
		stored, findErr := ledger.Collect(eng.Store.Find(t.Context(), ledger.Query{}))
		var actors string
		for _, decision := range stored {
			actors += decision.Actor
		}
		if err != nil || findErr != nil || receipt.By != c.by || actors != c.by || !strings.Contains(receipt.Refusal, c.refusal) {
			t.Errorf("one that %s: got %+v, stored as %q: %v %v", name, receipt, actors, err, findErr)
		}
	}
}
