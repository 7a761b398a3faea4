package incident

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/catalog/kube"
)

// opening is an identity that a call made, or gave the use of.
type opening struct {
	id leadID
	*Identity
}

// openedBy returns what a change made or opened.
func openedBy(c *change.Change, record string) []opening {
	if c.Outcome != change.Succeeded {
		return nil
	}
	all := slices.Concat(inIAM(c), throughEKS(c, record), inCluster(c))
	for _, o := range all {
		o.Time, o.Record, o.Reached = c.Time, c.ID, o.Reached+" in "+c.ID
	}
	return all
}

func inIAM(c *change.Change) []opening {
	name := resource.Short(c.Resource)
	principal := func(kind Kind, words string) opening {
		return opening{principalID(c.Resource), &Identity{Name: c.Resource, Kind: kind, Reached: name + words}}
	}
	switch c.Action.String() {
	case "iam:CreateUser":
		return []opening{principal(User, ", made")}
	case "iam:CreateRole":
		return append(outsiders(c), principal(Role, ", made"))
	case "iam:UpdateAssumeRolePolicy":
		return append(outsiders(c), shared(principal(Role, ", whose trust was changed")))
	case "iam:CreateLoginProfile", "iam:UpdateLoginProfile":
		return []opening{{leadID{Password, c.Resource}, &Identity{Name: c.Resource, Kind: Password, Principal: c.Resource, Reached: "the password of " + name + ", set"}}}
	case "iam:CreateAccessKey":
		if key, _ := keyIn(c); key != "" {
			return keyOf(c.Resource, key, "made")
		}
		return []opening{shared(principal(User, ", given a key that the record does not name,"))}
	case "iam:UpdateAccessKey":
		if key, status := keyIn(c); status == "Active" {
			return keyOf(c.Resource, key, "enabled")
		}
	}
	return nil
}

func shared(o opening) opening {
	o.Shared = true
	return o
}

// keyIn returns the access key that a change is to, if it names one.
func keyIn(c *change.Change) (key, status string) {
	for _, d := range c.Diff {
		if key, ok := strings.CutPrefix(d.Field, "accessKeys."); ok {
			return key, d.After.String()
		}
	}
	return "", ""
}

// keyOf includes the user's temporary keys, since the ledger may lack the record of which key asked for one.
func keyOf(user, key, verb string) []opening {
	words := "key " + key + " of " + resource.Short(user) + ", " + verb
	return []opening{
		{keyID(key), &Identity{Name: key, Kind: Key, Principal: user, AccessKey: key, Reached: words}},
		{leadID{tokens, user}, &Identity{Name: key, Kind: tokens, Shared: true, Reached: "a temporary key that may come from " + words}},
	}
}

// accountPrincipal finds the account of an AWS principal.
var accountPrincipal = regexp.MustCompile(`^(?:arn:[a-z-]+:(?:iam|sts)::)?(\d{12})(?::|$)`)

// outsiders returns the other accounts that a role's trust has come to name.
func outsiders(c *change.Change) (all []opening) {
	accountsIn := func(trust change.Value) (accounts []string) {
		for _, statement := range trust.JSON().Items() {
			for _, principal := range statement.Get("Principal.AWS").Strings() {
				if m := accountPrincipal.FindStringSubmatch(principal); m != nil && m[1] != c.Account && statement.Key("Effect").String() == "Allow" {
					accounts = text.Including(accounts, m[1])
				}
			}
		}
		return accounts
	}
	for _, d := range c.Diff {
		if d.Field != iam.TrustPolicy {
			continue
		}
		for _, account := range text.Without(accountsIn(d.After), accountsIn(d.Before)) {
			all = append(all, opening{outsiderID(account, c.Resource), &Identity{
				Name: resource.ARN("iam", c.Region, account, "root"), Kind: Account, Principal: c.Resource,
				Reached: "account " + account + ", let into " + resource.Short(c.Resource),
				Shared:  !d.Before.Known() && c.Action.Name != "CreateRole",
			}})
		}
	}
	return all
}

func throughEKS(c *change.Change, record string) []opening {
	if c.Action.Service != "eks" {
		return nil
	}
	r := cloudtrail.Parse(record)
	param := func(name string) string {
		return cmp.Or(r.Param(name), r.Response.Key("association").Key(name).String())
	}
	switch c.Action.Name {
	case "CreateAccessEntry", "UpdateAccessEntry", "AssociateAccessPolicy":
		return mapped(param("principalArn"), c.InCluster(), "an access entry")
	case "CreatePodIdentityAssociation", "UpdatePodIdentityAssociation":
		var all []opening
		for _, role := range slices.DeleteFunc([]string{param("roleArn"), param("targetRoleArn")}, func(arn string) bool { return arn == "" }) {
			all = append(all, podRole(role, "given to a service account"))
		}
		if name := param("serviceAccount"); name != "" {
			all = append(all, because(clusterUser(serviceAccountPrefix+param("namespace")+":"+name, c.InCluster()), ", given a role"))
		}
		return all
	}
	return nil
}

func because(o opening, words string) opening {
	o.Reached += words
	return o
}

func podRole(arn, how string) opening {
	return opening{podRoleID(arn), &Identity{Name: resource.Key(arn), Kind: Role, Shared: true, Reached: resource.Short(resource.Key(arn)) + ", " + how}}
}

// mapped returns a user or a role as one of a cluster's.
func mapped(arn string, cluster resource.Cluster, by string) []opening {
	if arn == "" {
		return nil
	}
	key, kind := resource.Key(arn), User
	if strings.Contains(key, ":role/") {
		kind = Role
	}
	return []opening{{mappedID(key), &Identity{
		Name: key, Kind: kind, Shared: true, Cluster: cluster.Name, place: cluster,
		Reached: resource.Short(key) + ", given rights in cluster " + cluster.Name + " by " + by,
	}}}
}

// clusterUser returns a user or a service account. Nothing shows who else has its credentials.
func clusterUser(name string, cluster resource.Cluster) opening {
	id := &Identity{Name: name, Kind: ClusterUser, Shared: true, Cluster: cluster.Name, place: cluster, Reached: "user " + name}
	if account, ok := strings.CutPrefix(name, serviceAccountPrefix); ok {
		id.Kind, id.Reached = ServiceAccount, "service account "+strings.Replace(account, ":", "/", 1)
	}
	return opening{leadID{ClusterUser, name}, id}
}

func inCluster(c *change.Change) (all []opening) {
	object, isObject := resource.ParseObject(c.Resource)
	for _, d := range c.Diff {
		field, _, _ := strings.Cut(d.Field, " ")
		for _, item := range without(d.After, d.Before) {
			switch {
			case !isObject:
			case field == kube.BoundSubjects.Name:
				all = append(all, because(bound(item.JSON().String(), object.Namespace, c.InCluster()), ", bound by "+object.Name))
			case object.Name == kube.AWSAuth:
				all = append(all, mapped(item.JSON().First("rolearn", "userarn").String(), c.InCluster(), kube.AWSAuth)...)
			}
		}
	}
	return all
}

// bound returns the subject of a binding in a namespace: "User/dana", "Group/ops" or "ServiceAccount/shop/orders".
func bound(subject, namespace string, cluster resource.Cluster) opening {
	kind, name, _ := strings.Cut(subject, "/")
	switch {
	case kind == "Group":
		return opening{leadID{ClusterGroup, name}, &Identity{Name: name, Kind: ClusterGroup, Shared: true, Cluster: cluster.Name, place: cluster, Reached: "group " + name}}
	case kind != "ServiceAccount":
	case strings.Contains(name, "/"):
		name = serviceAccountPrefix + strings.Replace(name, "/", ":", 1)
	default:
		name = serviceAccountPrefix + namespace + ":" + name
	}
	return clusterUser(name, cluster)
}

// openedByRequest returns what a request to a cluster gave the use of, though it changed nothing that is watched.
func openedByRequest(e *kubeaudit.Event, cluster resource.Cluster) (all []opening) {
	account := func(name, words string) opening {
		return because(clusterUser(serviceAccountPrefix+e.Namespace+":"+name, cluster), words)
	}
	spec := e.Request.First("spec.jobTemplate.spec.template.spec", "spec.template.spec", "spec")
	switch {
	case e.Outcome() != change.Succeeded || e.DryRun || e.Stage == "RequestReceived":
	case e.Kind == "serviceaccounts" && e.Subresource == "token":
		all = []opening{account(e.Name, ", whose token was minted")}
	case e.Kind == "pods" && slices.Contains([]string{"exec", "attach", "ephemeralcontainers"}, e.Subresource):
		name := e.Namespace + "/" + e.Name
		all = []opening{{leadID{Pod, name}, &Identity{Name: name, Kind: Pod, Shared: true, Cluster: cluster.Name, place: cluster, Reached: "pod " + name + ", entered"}}}
	case e.IsWrite() && spec.Key("containers").Exists():
		all = []opening{account(cmp.Or(spec.First("serviceAccountName", "serviceAccount").String(), "default"), ", given to a pod")}
	}
	for _, o := range all {
		o.Time, o.Record, o.Reached = e.Time, e.ID, o.Reached+" in "+e.ID
	}
	return all
}
