package catalog

import (
	"slices"
	"strings"
	"testing"

	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
	tt "offtrail/internal/testkit/trailtest"
)

func kmsKey(call string) *kind.Kind {
	return &kind.Kind{Key: "kms:key/*", On: kind.Named("key", "kms", "key/", "keyId"), Calls: []kind.Rule{{Name: call}}}
}

func TestContradictoryKindsAreRefused(t *testing.T) {
	stray, on := kind.Param("stray"), kind.Named("thing", "x", "thing/", "name")
	for want, kind := range map[string]*kind.Kind{
		"two rules for kms:DisableKey, on key and on key": kmsKey("DisableKey"),
		"two rules for iam:CreateRole":                    {Key: "iam:thing/*", On: on, Calls: []kind.Rule{{Name: "CreateRole"}}},
		"two rules for x:Put":                             {Key: "x:*", On: on, Calls: []kind.Rule{{Name: "Put"}, {Name: "Put"}}},
		"two kinds for namespaces":                        {Key: "k8s:*", Object: &kind.Object{Resource: "namespaces"}},
		"no call sets its field stray":                    {Key: "x:*", On: on, Fields: []kind.Field{stray}},
		"aws_x maps stray":                                {Key: "x:*", On: on, Terraform: []kind.TerraformType{kind.Part("aws_x", "x:{name}", "", stray)}},
		"needs a Holder":                                  {Key: "x:*", On: on, Parent: &kind.Kind{}},
		"needs On":                                        {Key: "x:*"},
		"SERVICE:PATTERN":                                 {On: on},
	} {
		if _, err := newRegistry(append(slices.Clip(kinds), kind)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestParentKey(t *testing.T) {
	const eks, shop = "arn:aws:eks:eu-west-1:111122223333:", "k8s:prod/-/namespaces/shop"
	for key, want := range map[string]string{
		eks + "nodegroup/prod/workers":                             eks + "cluster/prod",
		eks + "access-entry/prod/role/111122223333/ops":            eks + "cluster/prod",
		eks + "cluster/prod":                                       "",
		eks + "eks-anywhere-subscription/s":                        "",
		"k8s:prod/shop/roles.rbac.authorization.k8s.io/reader":     shop,
		"k8s:prod/shop/certificates.cert-manager.io/c":             shop,
		"k8s:prod/-/clusterroles.rbac.authorization.k8s.io/reader": "",
		shop:                                 "",
		"arn:aws:iam::111122223333:role/ops": "",
		"":                                   "",
	} {
		if got := ParentKey(key); got != want {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}

func TestACallWithSeveralTargets(t *testing.T) {
	r := Read(cloudtrail.Parse(tt.User("sam").Calls("id", 0, "ec2:DeleteFlowLogs", `{"flowLogIds":["fl-1","fl-2","fl-1","fl-3","fl-2"]}`).JSON()), kind.Scope{})
	var got []string
	for _, touched := range append([]kind.Touched{{Target: r.Target, Effect: r.Effect}}, r.Others...) {
		got = append(got, string(touched.Life)+" "+resource.LocalName(touched.Resource))
	}
	if want := []string{"delete ec2:vpc-flow-log/fl-1", "delete ec2:vpc-flow-log/fl-2", "delete ec2:vpc-flow-log/fl-3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
