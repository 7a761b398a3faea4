package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// front stands before the emulator, and plays what that lacks: Lambda's Invoke, and CloudTrail's event history.
type front struct {
	url string

	mu sync.Mutex
	// functions has the address of each that has a name.
	functions map[string]string
	// history has the records that a member account's event history answers every search for writes with.
	history []string
}

var invokePath = regexp.MustCompile(`^/2015-03-31/functions/([\w-]+)/invocations$`)

func newFront(t *testing.T, endpoint string) *front {
	t.Helper()
	emulator, err := url.Parse(endpoint)
	check(t, err)
	f := &front{functions: map[string]string{}}
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(emulator)
		r.Out.Host = r.In.Host
		f.mu.Lock()
		defer f.mu.Unlock()
		if name := invokePath.FindStringSubmatch(r.In.URL.Path); name != nil && f.functions[name[1]] != "" {
			r.Out.URL, _ = url.Parse(f.functions[name[1]]) // The harness wrote it.
		}
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".LookupEvents") {
			f.lookUp(w, r)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *front) lookUp(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var out struct{ Events []map[string]string }
	f.mu.Lock()
	defer f.mu.Unlock()
	if isAssumed(r) && bytes.Contains(body, []byte("ReadOnly")) {
		for _, record := range f.history {
			out.Events = append(out.Events, map[string]string{"CloudTrailEvent": record})
		}
	}
	_ = json.NewEncoder(w).Encode(out) // The caller will say if it got no answer.
}

// isAssumed reports whether a request is signed with a key that the emulator's AssumeRole gave out.
func isAssumed(r *http.Request) bool { return r.Header.Get("X-Amz-Security-Token") != "" }

// Lose puts a record in a member account's event history, and on no bus.
func (d *Deployment) Lose(t *testing.T, record any) {
	t.Helper()
	d.front.mu.Lock()
	defer d.front.mu.Unlock()
	d.front.history = append(d.front.history, string(marshal(t, record)))
}

// memberPolicy returns that of the role in the template for other accounts.
func (d *Deployment) memberPolicy(t *testing.T) identityPolicy {
	t.Helper()
	member := readAssembly(t, filepath.Join(d.assembly, "stackset"))["offtrail-member"]
	return member.policyIn(t, member.ids(typePolicy)[0])
}

// Front returns a config for the hub's region in which its functions can be invoked.
func (d *Deployment) Front() aws.Config {
	cfg := d.AWS(d.Hub.Region)
	cfg.BaseEndpoint = &d.front.url
	return cfg
}
