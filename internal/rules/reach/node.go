// Package reach works out who is, or can become, an administrator of an account or a cluster.
//
// A [Graph] is given resources as the ledger knows them. It never lists all its edges, of which there
// can be as many as pairs of roles. It searches backward from each target, asks of each identity that
// it finds who can become that one, and mends the search when a resource changes.
package reach

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/origin"
)

// Kind is a kind of identity or target. The names are a public contract.
type Kind string

// The kinds.
const (
	User           Kind = "user"
	Role           Kind = "role"
	KubeUser       Kind = "kubernetes-user"
	KubeGroup      Kind = "kubernetes-group"
	ServiceAccount Kind = "service-account"
	OutsideAccount Kind = "outside-account"
	OIDCSubject    Kind = "oidc-subject"
	SAMLProvider   Kind = "saml-provider"
	DirectoryUser  Kind = "identity-center-user"
	DirectoryGroup Kind = "identity-center-group"
	Anyone         Kind = "anyone"
	// Account and Cluster stand for whoever administers one.
	Account Kind = "account"
	Cluster Kind = "cluster"
)

// Node is an identity or a target.
type Node struct {
	Kind Kind
	Name string
	// Within is the cluster of a Kubernetes identity. For a user or a role it says how that has altered itself, if it has.
	Within string
}

// AccountNode returns the target that an account is, given any ARN in it.
func AccountNode(arn string) Node {
	a, _ := resource.ParseARN(arn)
	return Node{Kind: Account, Name: "arn:" + a.Partition + ":iam::" + a.AccountID + ":root"}
}

func principalNode(key string) Node {
	if strings.HasPrefix(resource.Short(key), "user/") {
		return Node{Kind: User, Name: key}
	}
	return Node{Kind: Role, Name: key}
}

const serviceAccountPrefix = "system:serviceaccount:"

func (n Node) isInIAM() bool { return n.Kind == User || n.Kind == Role }

func (n Node) isInCluster() bool {
	return n.Kind == KubeUser || n.Kind == KubeGroup || n.Kind == ServiceAccount
}

// serviceAccount returns a service account's namespace and name. Either may be a pattern.
func (n Node) serviceAccount() (namespace, name string) {
	namespace, name, _ = strings.Cut(strings.TrimPrefix(n.Name, serviceAccountPrefix), ":")
	return namespace, name
}

// everyones are Kubernetes' groups that hold others than its components.
var everyones = []string{"system:authenticated", "system:unauthenticated", "system:anonymous", "system:serviceaccounts*"}

// IsSomeone reports whether the node is a principal, and not only a step on the way.
func (n Node) IsSomeone() bool {
	switch n.Kind {
	case Account, Cluster:
		return false
	case User, Role:
		return n.Within == ""
	case ServiceAccount:
		return n.Name != inKubeSystem && !origin.IsComponent(n.Name)
	case KubeUser, KubeGroup:
		return !isReserved(n.Name) || glob.Any(everyones, n.Name)
	default:
		return true
	}
}

// isReserved reports whether Kubernetes or EKS keeps a name for itself.
func isReserved(name string) bool {
	return strings.HasPrefix(name, "system:") || strings.HasPrefix(name, "eks:")
}

// Words names the node in a sentence.
func (n Node) Words() string {
	switch n.Kind {
	case Account, OutsideAccount:
		return "account " + resource.Account(n.Name)
	case KubeUser:
		return "user " + n.Name
	case KubeGroup:
		return "group " + n.Name
	case ServiceAccount:
		namespace, name := n.serviceAccount()
		return "service account " + namespace + "/" + name
	case OIDCSubject:
		return "OIDC subject " + n.Name
	case DirectoryUser, DirectoryGroup:
		return "Identity Center " + resource.Short(n.Name)
	case Anyone:
		return "anyone"
	default:
		return resource.Short(n.Name)
	}
}

// Compare orders nodes by name.
func (n Node) Compare(other Node) int {
	return cmp.Or(cmp.Compare(n.Name, other.Name), cmp.Compare(n.Within, other.Within), cmp.Compare(n.Kind, other.Kind))
}

// Step is one edge of a path.
type Step struct {
	From, To Node
	Edge     *Edge
	// Grant is the latest of the things that the step rests on.
	Grant Grant
	// Assuming names what the ledger cannot judge of it, besides what it never can of such an edge.
	Assuming []string
	it       string
}

// Grant is a resource that allows a step, and what made it so.
type Grant struct {
	Resource string
	Source
}

func latest(grants ...Grant) (last Grant) {
	for _, g := range grants {
		if last.Resource == "" || g.Change != "" && (last.Change == "" || g.Time.After(last.Time)) {
			last = g
		}
	}
	return last
}

// How words the step.
func (s Step) How() string {
	return strings.NewReplacer("{to}", s.To.Words(), "{it}", s.it).Replace(s.Edge.Says)
}

// Doubts returns all that makes the step uncertain.
func (s Step) Doubts() []string {
	if s.Edge.Assuming == "" {
		return s.Assuming
	}
	return append(slices.Clip(s.Assuming), s.Edge.Assuming)
}
