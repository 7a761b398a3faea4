// Package resource makes the stable key by which the ledger knows a thing: its
// ARN, less whatever differs between the calls that name it.
package resource

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// Key returns the key for an ARN, which may be percent-encoded. It has no IAM
// path and no EKS random suffix, and IAM names are in lower case. Anything
// that is not an ARN is returned as it is.
func Key(name string) string {
	a, ok := ParseARN(Unescape(name))
	if !ok {
		return name
	}
	switch a.Service {
	case "iam":
		a.Resource = iamResource(a.Resource)
	case "eks":
		a.Resource = eksResource(a.Resource)
	case "autoscaling": // Calls name a group without the id in its ARN.
		a.Resource = a.Resource[max(0, strings.Index(a.Resource, "autoScalingGroupName/")):]
	case "organizations": // Calls name a thing without its organization and its type.
		if noun, _, isNamed := strings.Cut(a.Resource, "/"); isNamed {
			a.Resource = noun + "/" + Name(a.Resource)
		}
	case "logs":
		a.Resource = strings.TrimSuffix(a.Resource, ":*")
	}
	return a.String()
}

// Unescape undoes the encoding of an ARN that travelled in a URL.
func Unescape(name string) string {
	if strings.HasPrefix(name, "arn%3") {
		if plain, err := url.PathUnescape(name); err == nil {
			return plain
		}
	}
	return name
}

func iamResource(resource string) string {
	kind, name, ok := strings.Cut(resource, "/")
	switch {
	case !ok:
		return resource
	case kind == "oidc-provider": // Its name is a URL, slashes and all.
		return kind + "/" + strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(name, "https://"), "/"))
	}
	return kind + "/" + strings.ToLower(Name(name))
}

// eksParts says how many parts of each kind's ARN come before the random suffix.
var eksParts = map[string]int{
	"nodegroup": 3, "addon": 3, "fargateprofile": 3, "identityproviderconfig": 4, "access-entry": 5,
}

func eksResource(resource string) string {
	parts := strings.Split(resource, "/")
	if n, ok := eksParts[parts[0]]; ok && len(parts) > n {
		parts = parts[:n]
	}
	switch {
	case parts[0] == "access-entry" && len(parts) == 5:
		parts[4] = strings.ToLower(parts[4])
	case parts[0] == "capability" && len(parts) == 5: // Calls name it without its type.
		parts = []string{parts[0], parts[1], parts[3]}
	}
	return strings.Join(parts, "/")
}

// Name returns what follows the last slash.
func Name(s string) string { return s[strings.LastIndexByte(s, '/')+1:] }

// ParseARN is [arn.Parse] without its allocations, which a load would make dozens of times for each change.
func ParseARN(name string) (a arn.ARN, ok bool) {
	a.Resource, ok = strings.CutPrefix(name, "arn:")
	for _, section := range [...]*string{&a.Partition, &a.Service, &a.Region, &a.AccountID} {
		if ok {
			*section, a.Resource, ok = strings.Cut(a.Resource, ":")
		}
	}
	if !ok {
		return arn.ARN{}, false
	}
	return a, true
}

// Short returns an ARN without its service, region and account: "role/orders-api".
func Short(name string) string {
	if a, ok := ParseARN(name); ok {
		return a.Resource
	}
	return name
}

// Account returns the account in an ARN, or "".
func Account(name string) string {
	a, _ := ParseARN(name)
	return a.AccountID
}

// Region returns the region in which calls on a resource are logged, or "" if its ARN does not say.
func Region(name string) string {
	a, _ := ParseARN(name)
	if a.Service == "iam" {
		return homeRegions[a.Partition]
	}
	return a.Region
}

// ARN returns that of a resource, given the account and region from which it is seen.
func ARN(service, region, account, name string) string {
	partition := Partition(region)
	switch service {
	case "iam", "organizations":
		region = ""
	case "s3", "identitystore":
		region, account = "", ""
	}
	return "arn:" + partition + ":" + service + ":" + region + ":" + account + ":" + name
}

// Partition returns the partition that a region is in.
func Partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	case strings.HasPrefix(region, "eusc-"):
		return "aws-eusc"
	}
	return "aws"
}

var homeRegions = map[string]string{"aws": "us-east-1", "aws-us-gov": "us-gov-west-1", "aws-cn": "cn-north-1"}

// HomeRegion returns the region in which a region's partition logs IAM's calls.
// In a partition of one region, that is the region itself.
func HomeRegion(region string) string { return cmp.Or(homeRegions[Partition(region)], region) }

// ClusterName returns the name of the EKS cluster that a key is, or "" if it is something else.
func ClusterName(key string) string {
	a, ok := ParseARN(key)
	if name, isCluster := strings.CutPrefix(a.Resource, "cluster/"); ok && a.Service == "eks" && isCluster {
		return name
	}
	return ""
}

// WithHomeRegions adds to some regions the one in which their partition logs IAM's calls.
func WithHomeRegions(regions ...string) []string {
	all := slices.Clone(regions)
	for _, region := range regions {
		all = append(all, HomeRegion(region))
	}
	slices.Sort(all)
	return slices.Compact(all)
}
