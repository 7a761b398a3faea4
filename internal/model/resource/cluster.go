package resource

// Cluster names an EKS cluster, as far as that is known. Several accounts and regions may each have one of a name.
type Cluster struct {
	Name    string `json:"name,omitempty"`
	Account string `json:"account,omitempty"`
	Region  string `json:"region,omitempty"`
}

// ParseCluster takes a name or an ARN, which is what a kubeconfig calls a cluster.
func ParseCluster(nameOrARN string) Cluster {
	if a, ok := ParseARN(nameOrARN); ok {
		return Cluster{Name(a.Resource), a.AccountID, a.Region}
	}
	return Cluster{Name: nameOrARN}
}

// IsPlaced reports whether its account and region are known.
func (c Cluster) IsPlaced() bool { return c.Account != "" && c.Region != "" }

// MayBe reports whether nothing that is known tells two clusters apart.
func (c Cluster) MayBe(other Cluster) bool {
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	return c.Name == other.Name && agree(c.Account, other.Account) && agree(c.Region, other.Region)
}

// String returns its key or, if it is not placed, its name.
func (c Cluster) String() string {
	if !c.IsPlaced() {
		return c.Name
	}
	return ARN("eks", c.Region, c.Account, "cluster/"+c.Name)
}
