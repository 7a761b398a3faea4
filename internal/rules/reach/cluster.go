package reach

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/eks"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/policy"
)

// cluster is one cluster: its parts in EKS, and its objects.
type cluster struct {
	*Graph
	node  Node
	place resource.Cluster
	// parts are by key. All below them is read from those, unless isRead is false.
	parts  map[string]*Resource
	isRead bool

	// subjects has everyone who has rights in it, or is mapped into it. ordered has them by name.
	subjects map[Node]*subject
	ordered  []*subject
	// associations are its pod identities, and nodeRoles has the grant of each node group's role, by key.
	associations []*Resource
	nodeRoles    map[string]Grant
	// unknownRoles names those that are bound, and whose rules the ledger lacks.
	unknownRoles []string
	// seen has every node of the cluster that a search has been offered.
	seen map[Node]bool
}

// subject is someone inside a cluster.
type subject struct {
	node Node
	// own has what it is granted itself, and all also what it has through its user name and its groups.
	own, all rights
	// The rest is for an IAM principal. Its user name and groups may have a * for a session's name.
	user     string
	groups   []string
	mappedBy verdict
	hasEntry bool
}

func (g *Graph) clusterOf(r *Resource) *cluster {
	place := resource.Cluster{Name: cmp.Or(resource.ClusterOf(r.Resource), r.Cluster), Account: r.Account, Region: r.Region}
	if !resource.IsObject(r.Resource) {
		place.Account, place.Region = resource.Account(r.Resource), resource.Region(r.Resource)
	}
	name := place.String()
	if g.clusters[name] == nil {
		g.clusters[name] = &cluster{Graph: g, node: Node{Kind: Cluster, Name: name}, place: place, parts: map[string]*Resource{}, seen: map[Node]bool{}}
	}
	return g.clusters[name]
}

func (c *cluster) set(r *Resource) {
	before := c.parts[r.Resource]
	c.parts[r.Resource] = r
	c.forget()
	if !resource.IsObject(r.Resource) && !strings.Contains(r.Resource, ":access-entry/") { // These lead out of it, to roles that a search may have passed.
		c.allStale = c.allStale || before == nil || before.Gone != r.Gone || !maps.Equal(before.Fields, r.Fields)
	}
}

// forget has the cluster read again, and searched again.
func (c *cluster) forget() {
	c.isRead, c.stale[c.node] = false, true
	for node := range c.seen {
		c.stale[node] = true
	}
}

// exists reports whether anything is known to be in the cluster, and that is not known to be gone.
func (c *cluster) exists() bool {
	if own := c.parts[c.node.Name]; own != nil || c.place.Name == "" {
		return own.isThere()
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(c.parts)), (*Resource).isThere)
}

func (c *cluster) own() *Resource { return cmp.Or(c.parts[c.node.Name], &Resource{}) }

func (c *cluster) issuer() string { return c.own().text(eks.IssuerMark) }

// The authentication modes.
const (
	entriesOnly = "API"
	authMapOnly = "CONFIG_MAP"
)

// mode is "" if it is not known. A cluster that is made without one reads only aws-auth.
func (c *cluster) mode() string {
	mode := c.own().text("accessConfig.authenticationMode")
	if mode == "" && c.own().Fields[eks.CreatorMark].Known() && len(c.partsLike("eks:access-entry/*")) == 0 {
		return authMapOnly
	}
	return mode
}

// readsAuthMap says whether aws-auth lets anyone in.
func (c *cluster) readsAuthMap() verdict {
	switch c.mode() {
	case entriesOnly:
		return verdict{}
	case "":
		return allowed.given(policy.Unknown, "the cluster's authentication mode")
	}
	return allowed
}

// partsLike returns, in order, those that are there and whose local names match a pattern.
func (c *cluster) partsLike(pattern string) (parts []*Resource) {
	for key, r := range c.parts {
		if !r.Gone && glob.Match(pattern, resource.LocalName(key)) {
			parts = append(parts, r)
		}
	}
	slices.SortFunc(parts, func(a, b *Resource) int { return cmp.Compare(a.Resource, b.Resource) })
	return parts
}

func (c *cluster) object(namespace, kindName, name string) *Resource {
	return c.parts[resource.Object{Cluster: c.place.Name, Namespace: namespace, Kind: kindName, Name: name}.Key()]
}

func (c *cluster) authMap() *Resource { return c.object("kube-system", "configmaps", kube.AWSAuth) }

func (c *cluster) read() *cluster {
	if c.isRead {
		return c
	}
	c.isRead, c.subjects, c.ordered, c.unknownRoles, c.associations, c.nodeRoles = true, map[Node]*subject{}, nil, nil, nil, map[string]Grant{}
	if !c.exists() {
		return c
	}
	c.readBindings()
	c.readEntries()
	c.readAuthMap()
	c.associations = c.partsLike("eks:podidentityassociation/*")
	for _, r := range c.associations {
		c.subject(c.serviceAccount(r.text("namespace"), r.text("serviceAccount")))
	}
	for _, r := range c.partsLike("eks:nodegroup/*") {
		c.nodeRoles[resource.Key(r.text("nodeRole"))] = r.grant("nodeRole")
	}
	c.ordered = slices.SortedFunc(maps.Values(c.subjects), func(a, b *subject) int { return a.node.Compare(b.node) })
	for _, s := range c.ordered {
		s.all = slices.Clone(s.own)
		for _, node := range c.standsAs(s) {
			if other := c.subjects[node]; other != nil && other != s {
				s.all = append(s.all, other.own...)
			}
		}
		c.stale[s.node], c.seen[s.node] = true, true
	}
	return c
}

func (c *cluster) subject(node Node) *subject {
	if c.subjects[node] == nil {
		c.subjects[node] = &subject{node: node}
	}
	return c.subjects[node]
}

func (c *cluster) named(k Kind, name string) Node {
	if k == KubeUser && strings.HasPrefix(name, serviceAccountPrefix) {
		k = ServiceAccount
	}
	node := Node{Kind: k, Name: name, Within: c.node.Name}
	c.seen[node] = true
	return node
}

func (c *cluster) serviceAccount(namespace, name string) Node {
	return c.named(ServiceAccount, serviceAccountPrefix+namespace+":"+name)
}

// standsAs returns the user and the groups whose rights a subject has too.
func (c *cluster) standsAs(s *subject) []Node {
	nodes := []Node{c.named(KubeGroup, "system:authenticated")}
	if s.node.Kind == ServiceAccount {
		namespace, _ := s.node.serviceAccount()
		return append(nodes, c.named(KubeGroup, "system:serviceaccounts"), c.named(KubeGroup, "system:serviceaccounts:"+namespace))
	}
	for _, group := range s.groups {
		nodes = append(nodes, c.named(KubeGroup, group))
	}
	if s.user != "" {
		nodes = append(nodes, c.named(KubeUser, s.user))
	}
	return nodes
}

func (p *principal) isNodeRole() bool {
	for _, c := range p.clusters {
		if _, is := c.read().nodeRoles[p.node.Name]; is {
			return true
		}
	}
	return false
}

// runsPods reports whether the principal can run one in some cluster of its account.
func (p *principal) runsPods() bool {
	for _, c := range p.clusters {
		if s := c.read().subjects[principalNode(p.node.Name)]; s != nil && c.place.Account == p.id && s.all.runsPods("*").isPossible() {
			return true
		}
	}
	return false
}
