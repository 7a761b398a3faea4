package cluster_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/reach"
	"offtrail/internal/rules/survey"
	"offtrail/internal/testkit/testenv"
)

// graphOf gives the access graph the cluster's roles and bindings, as a scan reads them.
func (c cluster) graphOf(t *testing.T) *reach.Graph {
	s := survey.Survey{Now: time.Now, Cluster: "lab"}
	if err := s.Add(laxjson.Parse(c.run(t, dana, "", "get roles,clusterroles,rolebindings,clusterrolebindings -A -o json"))); err != nil {
		t.Fatal(err)
	}
	g := reach.New(func(reach.Node) bool { return true })
	for _, l := range s.Listings() {
		for key, content := range l.Items {
			r := &reach.Resource{Place: drift.Place{Resource: key, Cluster: "lab"}, Fields: kind.Fields{}}
			for _, value := range survey.See(key, "", "", laxjson.Parse(content)).Sight.Values {
				r.Fields[value.Field] = value.Value
			}
			g.Set(r)
		}
	}
	return g
}

func roleAndBinding(name, namespace, subject string, rules ...map[string][]string) string {
	const header = `{"apiVersion":"rbac.authorization.k8s.io/v1","kind":`
	binding := text.When(namespace == "", "Cluster") + "RoleBinding"
	return fmt.Sprintf(header+`"ClusterRole","metadata":{"name":%[1]q},"rules":%[2]s}
		`+header+`%[3]q,"metadata":{"name":%[1]q,"namespace":%[4]q},"roleRef":{"apiGroup":"rbac.authorization.k8s.io","kind":"ClusterRole","name":%[1]q},"subjects":[%[5]s]}`,
		name, string(change.ValueOf(rules)), binding, namespace, subject)
}

func (c cluster) agreesWithTheAuthorizer(t *testing.T) {
	chance := rand.New(rand.NewPCG(26, 1))
	pick := func(from ...string) string { return from[chance.IntN(len(from))] }
	verbs, groups := []string{"get", "create", "patch", "bind"}, []string{"", "apps"}
	resources := []string{"pods", "pods/exec", "secrets", "deployments", "deployments/scale"}
	var objects strings.Builder
	for i := range 30 {
		rule := map[string][]string{"verbs": {pick(append(verbs, "*")...)}, "apiGroups": {pick(append(groups, "*")...)}, "resources": {pick(append(resources, "*", "*/scale")...), pick(resources...)}}
		if chance.IntN(4) == 0 {
			rule["resourceNames"] = []string{"one"}
		}
		subject := fmt.Sprintf(`{"kind":%q,"name":"%s"}`, pick("User", "Group"), pick("x", "y", "z"))
		objects.WriteString(roleAndBinding(fmt.Sprint("generated-", i), pick("", "default", "kube-public"), subject, rule))
	}
	c.run(t, dana, objects.String(), "create -f -")
	g := c.graphOf(t)
	var reviews strings.Builder
	var said []bool
	for range 400 {
		who, group, namespace, verb, name := pick("x", "y", "z"), pick("x", "y", "z"), pick("", "default", "kube-public"), pick(verbs...), pick("", "one", "two")
		api, asked := pick(groups...), pick(resources...)
		plural, subresource, _ := strings.Cut(asked, "/")
		fmt.Fprintf(&reviews, `{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview","spec":{"user":%q,"groups":[%q,"system:authenticated"],
			"resourceAttributes":{"namespace":%q,"verb":%q,"group":%q,"resource":%q,"subresource":%q,"name":%q}}}`, who, group, namespace, verb, api, plural, subresource, name)
		said = append(said, g.Allows("lab", who, []string{group}, namespace, verb, api+":"+asked, name))
	}
	answers := strings.Fields(c.run(t, dana, reviews.String(), `create --validate=false -f - -o jsonpath={.status.allowed}{"\n"}`))
	if len(answers) != len(said) || !slices.Contains(said, true) || !slices.Contains(said, false) {
		t.Fatalf("%d answers to %v", len(answers), said)
	}
	for i, answer := range answers {
		if answer != strconv.FormatBool(said[i]) {
			t.Errorf("review %d: the API server says %s", i, answer)
		}
	}
}

// carriesOutEachEdge has a user, whom the graph takes for an administrator by one edge, do what the edge says.
func (c cluster) carriesOutEachEdge(t *testing.T) {
	const rbac, strong = "rbac.authorization.k8s.io", "clusterrole-aggregation-controller"
	rule := func(verbs, group, resources string) map[string][]string {
		return map[string][]string{"verbs": strings.Fields(verbs), "apiGroups": {group}, "resources": strings.Fields(resources)}
	}
	secret := `{"apiVersion":"v1","kind":"Secret","type":"kubernetes.io/service-account-token",
		"metadata":{"name":"token","namespace":"kube-system","annotations":{"kubernetes.io/service-account.name":"` + strong + `"}}}`
	pod := `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p","namespace":"kube-system"},"spec":{"serviceAccountName":"` + strong + `","containers":[{"name":"c","image":"i"}]}}`
	c.run(t, dana, "", "create serviceaccount -n kube-system "+strong)
	for _, e := range []struct {
		name, namespace, says, stdin, deed string
		rules                              []map[string][]string
	}{
		{"binder", "", "can bind", "", "create clusterrolebinding mine --clusterrole=cluster-admin --user=binder",
			[]map[string][]string{rule("bind", rbac, "clusterroles"), rule("create", rbac, "clusterrolebindings")}},
		{"escalator", "", "can add to a role", "", `patch clusterrole escalator -p {"rules":[{"apiGroups":["*"],"resources":["*"],"verbs":["*"]}]}`,
			[]map[string][]string{rule("get escalate patch", rbac, "clusterroles")}},
		{"mimic", "", "can impersonate", "", "get secrets -A --as=anyone --as-group=system:masters", []map[string][]string{rule("impersonate", "", "users groups")}},
		{"runner", "kube-system", "can run a pod", pod, "create -f -", []map[string][]string{rule("create", "", "pods")}},
		{"minter", "kube-system", "can mint", "", "create token -n kube-system " + strong, []map[string][]string{rule("create", "", "serviceaccounts/token")}},
		{"keeper", "kube-system", "can make a token Secret", secret, "create -f -", []map[string][]string{rule("create get", "", "secrets")}},
		{"mapper", "kube-system", "can edit aws-auth", "", "create configmap aws-auth -n kube-system --dry-run=server", []map[string][]string{rule("create patch", "", "configmaps")}},
	} {
		who, path := user{Name: e.name, Plain: true}, ""
		if _, err := c.Kubectl(t, who, e.stdin, strings.Fields(e.deed)...); err == nil {
			t.Errorf("%s needed no rights", e.name)
		}
		c.run(t, dana, roleAndBinding(e.name, e.namespace, `{"kind":"User","name":"`+e.name+`"}`, e.rules...), "create -f -")
		for _, a := range c.graphOf(t).Update() {
			if a.Principal.Name == e.name {
				path = a.Path.Steps()[0].How()
			}
		}
		if !strings.HasPrefix(path, e.says) {
			t.Errorf("the graph says that %s %q", e.name, path)
		}
		testenv.Eventually(t, e.name+" doing it", func() bool {
			_, err := c.Kubectl(t, who, e.stdin, strings.Fields(e.deed)...)
			return err == nil
		})
	}
}

func TestAccess(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a kube-apiserver")
	}
	c := cluster{Cluster: testenv.Kube(t)}
	t.Run("the graph's permissions are the authorizer's", c.agreesWithTheAuthorizer)
	t.Run("each certain edge can be carried out", c.carriesOutEachEdge)
}
