package reach

import (
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/around"
	"offtrail/internal/rules/policy"
)

// organization is what limits accounts from above, and who Identity Center lets into them.
type organization struct {
	id, management string
	// parents has that of each account and unit.
	parents map[string]string
	// attached has the control policies of each root, unit and account, by type.
	attached map[string]map[string][]document
	// listsAllowed says that AWS's own policy has been read, so that a level without it is known to lack it.
	listsAllowed   bool
	allowsAll      policy.Document
	permissionSets []*Resource
	groups         map[string]*Resource
	levels         map[string][][]policy.Document
}

const (
	serviceControl  = "SERVICE_CONTROL_POLICY"
	resourceControl = "RESOURCE_CONTROL_POLICY"
)

func (g *Graph) organization() *organization {
	if g.org != nil {
		return g.org
	}
	o := &organization{
		parents: map[string]string{}, attached: map[string]map[string][]document{serviceControl: {}, resourceControl: {}},
		allowsAll: g.document("FullAWSAccess", everything, Grant{}).asPolicy(), groups: map[string]*Resource{}, levels: map[string][][]policy.Document{},
	}
	for _, key := range slices.Sorted(maps.Keys(g.resources)) {
		r := g.resources[key]
		switch noun, _, _ := strings.Cut(resource.LocalName(key), "/"); {
		case r.Gone:
		case noun == "organizations:account":
			o.addAccount(r)
		case noun == "organizations:policy":
			o.addPolicy(g, r)
		case noun == "sso:permissionSet":
			o.permissionSets = append(o.permissionSets, r)
		case noun == "identitystore:group":
			o.groups[key] = r
		}
	}
	g.org = o
	return o
}

func (o *organization) addAccount(r *Resource) {
	path := strings.Split(strings.Trim(r.text(around.PathMark), "/"), "/")
	if len(path) > 2 {
		o.id, o.management = path[0], resource.Account(r.Resource)
	}
	for i := 2; i < len(path); i++ {
		o.parents[path[i]] = path[i-1]
	}
	if parent := r.text("parent"); parent != "" {
		o.parents[resource.Name(r.Resource)] = parent
	}
}

func (o *organization) addPolicy(g *Graph, r *Resource) {
	id, policyType, content := resource.Name(r.Resource), r.text("type"), r.Fields["content"]
	if id == "p-FullAWSAccess" {
		policyType, content, o.listsAllowed = serviceControl, everything, r.Fields["targets.*"].Known()
	}
	if o.attached[policyType] == nil {
		return
	}
	if account := resource.Account(r.Resource); o.management == "" && resource.IsAccount(account) {
		o.management = account
	}
	for _, target := range r.members("targets") {
		o.attached[policyType][target] = append(o.attached[policyType][target], g.document("control policy "+id, content, Grant{}))
	}
}

// maxDepth is more levels than an organization can have.
const maxDepth = 8

// above returns an account and all that it is in, from the bottom up.
func (o *organization) above(id string) []string {
	levels := []string{id}
	for parent := o.parents[id]; parent != "" && len(levels) < maxDepth; parent = o.parents[parent] {
		levels = append(levels, parent)
	}
	return levels
}

// controls returns the service control policies of each level. They do not bind the management account.
func (o *organization) controls(id string) [][]policy.Document {
	levels, known := o.levels[id]
	if known || id == o.management {
		return levels
	}
	for _, level := range o.above(id) {
		var documents []policy.Document
		for _, d := range o.attached[serviceControl][level] {
			documents = append(documents, d.asPolicy())
		}
		if len(documents) > 0 && !o.listsAllowed {
			documents = append(documents, o.allowsAll)
		}
		if len(documents) > 0 {
			levels = append(levels, documents)
		}
	}
	o.levels[id] = levels
	return levels
}

func (o *organization) resourceControls(id string) (documents []policy.Document) {
	if id == o.management || len(o.attached[resourceControl]) == 0 {
		return nil
	}
	for _, level := range o.above(id) {
		for _, d := range o.attached[resourceControl][level] {
			documents = append(documents, d.asPolicy())
		}
	}
	return documents
}

// members returns the accounts that are known to be in it.
func (o *organization) members() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o.parents)), func(id string) bool { return !resource.IsAccount(id) })
}

func (o *organization) idFact(account string) policy.Fact {
	switch {
	case o.id == "":
		return policy.Fact{}
	case o.parents[account] != "":
		return policy.Is(o.id)
	case account == strangersAccount:
		return policy.Is()
	}
	return policy.Fact{}
}

func (o *organization) pathFact(account string) policy.Fact {
	if fact := o.idFact(account); len(fact.Values) == 0 {
		return fact
	}
	path := slices.Concat(o.above(account)[1:], []string{o.id})
	slices.Reverse(path)
	return policy.Is(strings.Join(path, "/") + "/")
}

// assignersOf returns the accounts from which a permission set can be assigned in one.
func (o *organization) assignersOf(id string) (accounts []string) {
	for _, set := range o.permissionSets {
		isAssigned := slices.ContainsFunc(set.members("assignments"), func(name string) bool { return strings.HasPrefix(name, id+"/") })
		if set.Account != "" && (isAssigned || o.parents[id] != "" || set.Account == id) {
			accounts = text.Including(accounts, set.Account)
		}
	}
	return accounts
}

// fromDirectory offers whoever is assigned the permission set that a role was made for.
func (s *search) fromDirectory(role *principal) {
	if !role.isReserved() {
		return
	}
	for _, set := range s.organization().permissionSets {
		name := set.text("name")
		suffix, isIts := strings.CutPrefix(resource.Name(role.node.Name), strings.ToLower("AWSReservedSSO_"+name+"_"))
		if !isIts || strings.Contains(suffix, "_") {
			continue
		}
		for _, assignment := range set.members("assignments") {
			who, isHere := strings.CutPrefix(assignment, role.id+"/")
			noun, id, _ := strings.Cut(who, "/")
			from := Node{Kind: DirectoryUser, Name: resource.ARN("identitystore", set.Region, "", strings.ToLower(noun)+"/"+id)}
			if noun == "GROUP" {
				from.Kind = DirectoryGroup
			}
			if isHere {
				s.offer(Step{From: from, Edge: isAssigned, Grant: set.grant("assignments." + assignment), it: "permission set " + name})
			}
		}
	}
}

func (s *search) intoDirectoryGroup() {
	key := s.at.from.Name
	if group := s.organization().groups[key]; group != nil {
		for _, id := range group.members("members") {
			user := Node{Kind: DirectoryUser, Name: strings.TrimSuffix(key, resource.Short(key)) + "user/" + id}
			s.offer(Step{From: user, Edge: isInDirectory, Grant: group.grant("members." + id)})
		}
	}
}
