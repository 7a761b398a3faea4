package harness

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
)

// gate stands between a function and the emulator, which enforces no permissions,
// and refuses each call that the function's role does not allow.
type gate struct {
	url    string
	policy identityPolicy

	// assumed is the policy of the one role that the caller may assume.
	assumed identityPolicy
	// topicKeys holds the key of each encrypted topic, by ARN.
	topicKeys map[string]string
	next      http.Handler

	mu      sync.Mutex
	refused []error
}

func newGate(t *testing.T, endpoint string, p identityPolicy, topicKeys map[string]string) *gate {
	t.Helper()
	emulator, err := url.Parse(endpoint)
	check(t, err)
	g := &gate{policy: p, topicKeys: topicKeys, next: httputil.NewSingleHostReverseProxy(emulator)}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := g.authorize(r); err != nil {
		g.mu.Lock()
		g.refused = append(g.refused, err)
		g.mu.Unlock()
		w.Header().Set("X-Amzn-Errortype", "AccessDeniedException")
		w.WriteHeader(http.StatusForbidden)
		return
	}
	g.next.ServeHTTP(w, r)
}

func (g *gate) authorize(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	needs, err := needsOf(r, body)
	if err != nil {
		return err
	}
	for _, need := range needs {
		if key, ok := g.topicKeys[need.resource]; ok && need.action == "sns:Publish" {
			needs = append(needs, permission{action: "kms:GenerateDataKey", resource: key}, permission{action: "kms:Decrypt", resource: key})
		}
	}
	if isAssumed(r) {
		return g.assumed.authorize(needs...)
	}

	return g.policy.authorize(needs...)
}

// refusals returns what was refused since it was last called, or nil.
func (g *gate) refusals() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := errors.Join(g.refused...)
	g.refused = nil
	return err
}

func (s *Stack) topicKeys(t *testing.T) map[string]string {
	t.Helper()
	keys := map[string]string{}
	for _, id := range s.ids(typeTopic) {
		if key := s.resources[id].Properties["KmsMasterKeyId"]; key != nil {
			keys[s.ref(t, id)] = s.resolve(t, key).(string)
		}
	}
	return keys
}
