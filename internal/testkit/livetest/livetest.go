// Package livetest serves an account for a scan to read. Unlike moto it has all of EKS, and it pages, throttles and denies.
package livetest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"offtrail/internal/model/resource"
	"offtrail/internal/testkit/testenv"
)

// Account is what is served. Its zero value is empty.
type Account struct {
	Roles, Clusters int
	// Parts is how many of each kind of part a cluster has.
	Parts int
	// PageSize is the most items in one answer.
	PageSize int

	// Members is how many accounts its organization has, each just like it. Regions is how many each has enabled.
	Members, Regions int
	// Delay is how long each call takes.
	Delay time.Duration
	// Refuse, if set, returns the code of the error that a call gets, or "".
	// An EKS call is named by its path, and any other by its action. token is "" for a first page.
	Refuse func(call, token string) string

	mu    sync.Mutex
	calls map[string]int
}

// Serve returns the account's endpoint.
func (a *Account) Serve(t testing.TB) string {
	t.Helper()
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	return server.URL
}

// Calls counts those that have been made, by name.
func (a *Account) Calls() map[string]int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.calls)
}

var statuses = map[string]int{"Throttling": http.StatusBadRequest, "TooManyRequestsException": http.StatusTooManyRequests, "ResourceNotFoundException": http.StatusNotFound}

func (a *Account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	action, target := r.FormValue("Action"), r.Header.Get("X-Amz-Target")
	call, token := cmp.Or(action, target[strings.LastIndex(target, ".")+1:], r.URL.EscapedPath()), cmp.Or(r.FormValue("Marker"), r.FormValue("nextToken"))
	time.Sleep(a.Delay)

	var answer string
	switch code := a.receive(call, token); {
	case code != "":
		w.Header().Set("X-Amzn-Errortype", code)
		w.WriteHeader(cmp.Or(statuses[code], http.StatusForbidden))
		answer = "{}"
		if action != "" {
			answer = "<ErrorResponse><Error><Code>" + code + "</Code></Error></ErrorResponse>"
		}
	case action == "DescribeRegions":
		answer = a.regions()
	case call == "ListAccounts":
		answer = a.members()

	case action != "":
		answer = fmt.Sprintf("<%sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", action, a.answerQuery(action, token))
	case target != "": // There are no trails or log groups.
		answer = "{}"
	default:
		answer = a.answerEKS(r, token)
	}
	_, _ = w.Write([]byte(inAccount(r, answer))) //nolint:gosec // No browser reads it.
}

func (a *Account) receive(call, token string) (refusal string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.calls == nil {
		a.calls = map[string]int{}
	}
	a.calls[call]++
	if a.Refuse == nil {
		return ""
	}
	return a.Refuse(call, token)
}

// page returns the items that follow a token, and the next token or "".
func (a *Account) page(count int, token string, item func(i int) string) (items []string, next string) {
	start, _ := strconv.Atoi(token)
	end := min(count, start+a.PageSize)
	for i := start; i < end; i++ {
		items = append(items, item(i))
	}
	if end < count {
		next = strconv.Itoa(end)
	}
	return items, next
}

func roleARN(name string) string { return "arn:aws:iam::" + testenv.Account + ":role/" + name }

func (a *Account) regions() string {
	var items strings.Builder
	for i := range a.Regions {
		fmt.Fprintf(&items, "<item><regionName>eu-west-%d</regionName></item>", i+1)
	}
	return "<R><regionInfo>" + items.String() + "</regionInfo></R>"
}

func (a *Account) members() string {
	var items []string
	for i := range a.Members {
		items = append(items, fmt.Sprintf(`{"Id":"%d","Name":"member-%d","State":"ACTIVE"}`, 900000000000+i, i))
	}
	return `{"Accounts":[` + strings.Join(items, ",") + `]}`
}

var signedBy = regexp.MustCompile(`Credential=(\d{12})/`)

// inAccount makes an answer that of the member whose key has signed a request. Such a key is the account's id.
func inAccount(r *http.Request, answer string) string {
	if member := signedBy.FindStringSubmatch(r.Header.Get("Authorization")); member != nil {
		return strings.ReplaceAll(answer, testenv.Account, member[1])
	}
	return strings.ReplaceAll(answer, "ASSUMED_ACCOUNT", resource.Account(r.FormValue("RoleArn")))
}
