package resource

import (
	"cmp"
	"strings"
)

// LocalName returns a key less its partition, region and account, or less its
// cluster: "eks:nodegroup/prod/workers", "k8s:-/namespaces/shop".
func LocalName(key string) string {
	if o, ok := ParseObject(key); ok {
		return "k8s:" + cmp.Or(o.Namespace, "-") + "/" + o.Kind + "/" + o.Name
	}
	a, _ := ParseARN(Key(key))
	return a.Service + ":" + a.Resource
}

// ClusterOf returns the EKS cluster that a resource key belongs to, or "".
func ClusterOf(key string) string {
	name := Short(key)
	if rest, ok := strings.CutPrefix(name, "log-group:/aws/eks/"); ok && strings.HasSuffix(rest, "/cluster") {
		return strings.TrimSuffix(rest, "/cluster")
	}
	if parts := strings.Split(name, "/"); strings.Contains(key, ":eks:") && len(parts) > 1 && parts[0] != "eks-anywhere-subscription" {
		return parts[1]
	}
	return ""
}

// PrincipalKey returns the key of the role that a session's ARN is of, or else that of the ARN itself.
func PrincipalKey(arn string) string {
	a, _ := ParseARN(arn)
	if parts := strings.Split(a.Resource, "/"); a.Service == "sts" && parts[0] == "assumed-role" && len(parts) > 1 {
		a.Service, a.Resource = "iam", "role/"+parts[1]
		return Key(a.String())
	}
	return Key(arn)
}
