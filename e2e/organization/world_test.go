package organization_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"offtrail/internal/source/account"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t *testing.T) *world {
	w := &world{aws: testenv.Moto(t), cluster: testenv.Kube(t), dir: t.TempDir(), kubeconfig: os.DevNull}
	ctx, organization := t.Context(), organizations.NewFromConfig(w.aws)
	_, err := organization.CreateOrganization(ctx, nil)
	must(t, err)
	for name, id := range map[string]*string{"payments": &w.memberID, "sandbox": &w.closedID} {
		made, err := organization.CreateAccount(ctx, &organizations.CreateAccountInput{AccountName: &name, Email: new(name + "@example.com")})
		must(t, err)
		*id = *made.CreateAccountStatus.AccountId
	}
	w.member = account.Through(w.aws, w.memberID, account.DefaultRole)
	trust := `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"eks.amazonaws.com"},"Action":"sts:AssumeRole"}]}`
	role, err := iam.NewFromConfig(w.member).CreateRole(ctx, &iam.CreateRoleInput{RoleName: new("in-member"), AssumeRolePolicyDocument: &trust})
	must(t, err)
	_, err = eks.NewFromConfig(w.member).CreateCluster(ctx, &eks.CreateClusterInput{Name: new("prod"), RoleArn: role.Role.Arn, ResourcesVpcConfig: &types.VpcConfigRequest{}})
	must(t, err)

	call := tt.User("sam").Calls("in-trail", 0, "iam:CreateGroup", `{"groupName":"in-trail"}`)
	call.Time, call.Account = time.Now().UTC(), w.memberID
	key := "AWSLogs/" + w.memberID + "/CloudTrail/us-east-1/" + call.Time.Format("2006/01/02") + "/log.json"
	_, err = s3.NewFromConfig(w.aws).CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("acme-trail")})
	must(t, err)
	_, err = s3.NewFromConfig(w.aws).PutObject(ctx, &s3.PutObjectInput{Bucket: new("acme-trail"), Key: &key, Body: strings.NewReader(call.JSON())})
	must(t, err)
	w.endpoint = w.front(t)
	return w
}

// front stands before the emulator. It refuses one account, plays the lists that the emulator lacks, and leads to the real cluster.
func (w *world) front(t *testing.T) string {
	emulator, err := url.Parse(*w.aws.BaseEndpoint)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(emulator)
	address, certificate := w.cluster.Endpoint(t)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch {
		case bytes.HasPrefix(body, []byte("Action=AssumeRole&")) && bytes.Contains(body, []byte(w.closedID)):
			http.Error(reply, `<R><Error><Code>AccessDenied</Code></Error></R>`, http.StatusForbidden)
		case strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".LookupEvents"):
			fmt.Fprint(reply, "{}")
		case r.URL.Path == "/clusters/prod":
			fmt.Fprintf(reply, `{"cluster":{"name":"prod","arn":"arn:aws:eks:us-east-1:%s:cluster/prod","status":"ACTIVE","endpoint":%q,`+
				`"certificateAuthority":{"data":%q},"accessConfig":{"authenticationMode":"API"}}}`, w.memberID, address, base64.StdEncoding.EncodeToString(certificate))
		case strings.HasPrefix(r.URL.Path, "/clusters/prod/"):
			fmt.Fprint(reply, "{}")
		default:
			proxy.ServeHTTP(reply, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// shipAuditLog plays EKS: it puts the writes in the cluster's log in CloudWatch Logs, once that names an object.
func (w *world) shipAuditLog(t *testing.T, name string) {
	var log []byte
	testenv.Eventually(t, name+" is logged", func() bool {
		log, _ = os.ReadFile(w.cluster.AuditLog) // It is read again.
		return bytes.Contains(log, []byte(name))
	})
	in := &cloudwatchlogs.PutLogEventsInput{LogGroupName: new("/aws/eks/prod/cluster"), LogStreamName: new("kube-apiserver-audit-0123")}
	for line := range strings.Lines(string(log[:bytes.LastIndexByte(log, '\n')+1])) {
		if strings.Contains(line, `"username":"dana"`) {
			in.LogEvents = append(in.LogEvents, logs.InputLogEvent{Message: new(strings.TrimSpace(line)), Timestamp: new(time.Now().UnixMilli())})
		}
	}
	client := cloudwatchlogs.NewFromConfig(w.member)
	must(t, testenv.LogGroup(t.Context(), w.member, *in.LogGroupName))
	_, err := client.CreateLogStream(t.Context(), &cloudwatchlogs.CreateLogStreamInput{LogGroupName: in.LogGroupName, LogStreamName: in.LogStreamName})
	must(t, err)
	_, err = client.PutLogEvents(t.Context(), in)
	must(t, err)
}

// run runs a script that must end with a status, and returns all that it printed.
func (w *world) run(t *testing.T, status int, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = w.dir, append(testenv.Environ(w.endpoint), "KUBECONFIG="+w.kubeconfig)
	said, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%s: %v, want status %d\n%s", script, err, status, said)
	}
	return string(said)
}

func (w *world) kubectl(t *testing.T, stdin, command string) string {
	t.Helper()
	said, err := w.cluster.Kubectl(t, dana, stdin, strings.Fields(command)...)
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", command, err, said)
	}
	return said
}

func wantAll(t *testing.T, said string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(said, part) {
			t.Errorf("want %q in\n%s", part, said)
		}
	}
}
