package testenv

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// auditPolicy logs as EKS does: bodies for RBAC, most built-in kinds and
// changes to aws-auth, and metadata for Secrets and everything else.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: RequestResponse
    namespaces: [kube-system]
    verbs: [update, patch, delete]
    resources: [{resources: [configmaps], resourceNames: [aws-auth]}]
  - level: None
    resources: [{resources: [events]}]
  - level: Metadata
    resources: [{resources: [secrets, configmaps]}]
  - level: Metadata
    verbs: [get, list, watch]
  - level: RequestResponse
    resources: [{group: ""}, {group: rbac.authorization.k8s.io}, {group: networking.k8s.io}, {group: admissionregistration.k8s.io}]
  - level: Metadata
`

// Cluster is a running kube-apiserver, without nodes or controllers.
type Cluster struct {
	// AuditLog is the path of its audit log.
	AuditLog          string
	dir, url, kubectl string
}

// KubeUser is a caller. Unless Plain, it is in system:masters, so only admission refuses it.
type KubeUser struct {
	Name string
	// ARN, if set, is the IAM identity behind the user.
	ARN string
	// Plain users have only what RBAC gives them.
	Plain bool
}

// Kube starts an empty cluster that lasts as long as the test.
func Kube(t testing.TB) *Cluster {
	t.Helper()
	etcd, apiserver, dir := Tool(t, "etcd"), Tool(t, "kube-apiserver"), t.TempDir()
	c := &Cluster{AuditLog: filepath.Join(dir, "audit.log"), dir: dir, kubectl: Tool(t, "kubectl")}
	file := func(name, content string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}

	store, peer := "http://"+FreeAddress(t), "http://"+FreeAddress(t)
	Serve(t, exec.CommandContext(t.Context(), etcd, "--data-dir", filepath.Join(dir, "etcd"),
		"--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer,
	), strings.TrimPrefix(store, "http://"))

	authenticator := httptest.NewServer(http.HandlerFunc(authenticate))
	t.Cleanup(authenticator.Close)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	keyFile := file("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))

	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	c.url = "https://" + address
	Serve(t, exec.CommandContext(t.Context(), apiserver, "--etcd-servers", store, "--cert-dir", dir,
		"--bind-address", host, "--advertise-address", host, "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--service-cluster-ip-range", "10.0.0.0/24", "--service-account-issuer", c.url,
		"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		"--authorization-mode", "RBAC", "--authentication-token-webhook-version", "v1",
		"--authentication-token-webhook-config-file", file("authenticator.yaml", fmt.Sprintf(
			"{clusters: [{name: a, cluster: {server: %q}}], contexts: [{name: a, context: {cluster: a}}], current-context: a, apiVersion: v1, kind: Config}", authenticator.URL)),
		"--audit-policy-file", file("policy.yaml", auditPolicy), "--audit-log-path", c.AuditLog,
	), address)
	Eventually(t, "the API server is ready", func() bool {
		_, err := c.Kubectl(t, KubeUser{Name: "probe"}, "", "get", "--raw", "/readyz")
		return err == nil
	})
	return c
}

// signsForCluster reports whether a token has the form that EKS asks for. Its signature is not checked.
func signsForCluster(token string) bool {
	encoded, isEKS := strings.CutPrefix(token, "k8s-aws-v1.")
	address, _ := base64.RawURLEncoding.DecodeString(encoded)
	_, rawQuery, _ := strings.Cut(string(address), "?")
	query, _ := url.ParseQuery(rawQuery)
	return isEKS && query.Get("Action") == "GetCallerIdentity" && query.Get("X-Amz-Expires") == "60" && query.Get("X-Amz-SignedHeaders") == "host;x-k8s-aws-id"
}

// authenticate plays EKS's authenticator. A token is a KubeUser, in JSON and then in hex, or one that a scan has signed.
func authenticate(w http.ResponseWriter, r *http.Request) {
	var review struct{ Spec struct{ Token string } }
	var user KubeUser
	err := json.NewDecoder(r.Body).Decode(&review)
	if err == nil {
		err = json.NewDecoder(hex.NewDecoder(strings.NewReader(review.Spec.Token))).Decode(&user)
	}
	info := map[string]any{"username": user.Name}
	if !user.Plain {
		info["groups"] = []string{"system:masters"}
	}
	if user.ARN != "" {
		info["extra"] = map[string][]string{"arn": {user.ARN}}
	}

	if signsForCluster(review.Spec.Token) {
		info, err = map[string]any{"username": "scanner", "groups": []string{"offtrail-scan"}}, nil
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview",
		"status": map[string]any{"authenticated": err == nil, "user": info},
	})
}

// Kubectl runs kubectl as a user, and returns its stdout and stderr together. It reads no kubeconfig.
func (c *Cluster) Kubectl(t testing.TB, user KubeUser, stdin string, args ...string) (string, error) {
	t.Helper()
	token, err := json.Marshal(user)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), c.kubectl, append([]string{
		"--server", c.url, "--certificate-authority", filepath.Join(c.dir, "apiserver.crt"), "--token", hex.EncodeToString(token),
	}, args...)...)
	cmd.Env, cmd.Stdin = []string{"HOME=" + c.dir, "KUBECONFIG=" + os.DevNull}, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Eventually waits for something that a server does in its own time.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(startTimeout); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Endpoint returns the server's address, and its certificate in PEM.
func (c *Cluster) Endpoint(t testing.TB) (url string, certificate []byte) {
	t.Helper()
	certificate, err := os.ReadFile(filepath.Join(c.dir, "apiserver.crt"))
	if err != nil {
		t.Fatal(err)
	}
	return c.url, certificate
}

// Kubeconfig returns the path of one whose only context is a user's in this cluster.
func (c *Cluster) Kubeconfig(t testing.TB, user KubeUser, context string) string {
	t.Helper()
	token, err := json.Marshal(user)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	content := fmt.Sprintf(`{"apiVersion":"v1","kind":"Config","clusters":[{"name":%[1]q,"cluster":{"server":%q,"certificate-authority":%q}}],`+
		`"users":[{"name":"u","user":{"token":%q}}],"contexts":[{"name":%[1]q,"context":{"cluster":%[1]q,"user":"u"}}]}`,
		context, c.url, filepath.Join(c.dir, "apiserver.crt"), hex.EncodeToString(token))
	if err := errors.Join(err, os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// CreateMany posts objects to a path, far faster than kubectl would.
func (c *Cluster) CreateMany(t testing.TB, path string, count int, object func(n int) string) {
	t.Helper()
	address, certificate := c.Endpoint(t)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	defer client.CloseIdleConnections()
	var posts errgroup.Group
	posts.SetLimit(32)
	for n := range count {
		posts.Go(func() error {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address+path, strings.NewReader(object(n)))
			if err != nil {
				return err
			}
			request.Header.Set("Authorization", "Bearer "+hex.EncodeToString([]byte(`{"Name":"filler"}`)))
			request.Header.Set("Content-Type", "application/json")
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusCreated {
				return errors.New(response.Status)
			}
			return nil
		})
	}
	if err := posts.Wait(); err != nil {
		t.Fatal(err)
	}
}
