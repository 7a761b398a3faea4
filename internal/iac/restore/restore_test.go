package restore

import (
	"slices"
	"strings"
	"testing"

	"offtrail/internal/engine/incident"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

func TestWhatIsOfferedAndWithheld(t *testing.T) {
	const (
		role, eks = "arn:aws:iam::111122223333:role/r", "arn:aws:eks:eu-west-1:111122223333:"
		addon     = eks + "addon/prod/cni"
		entry     = eks + "access-entry/prod/role/111122223333/r"
	)
	for name, tc := range map[string]struct {
		resource, field string
		before          change.Value
		present         kind.Fields
		want            string
	}{
		"a value is quoted":   {role, "description", `"it's $(id)"`, nil, `aws iam update-role-description --role-name r --description 'it'\''s $(id)'`},
		"a file":              {role, "description", `"file://notes"`, nil, "for an option or a file."},
		"an option":           {role, "description", `"--debug"`, nil, "for an option or a file."},
		"two lines":           {role, "description", `"a\nb"`, nil, "does not fit on one line."},
		"a secret":            {role, "tags.token", `"REDACTED"`, nil, "which the ledger does not keep."},
		"a digest":            {addon, "configurationValues", change.Digest("x"), nil, "only a digest of its earlier value."},
		"a policy, unwritten": {role, "trustPolicy", `[{"Effect":"Allow"}]`, nil, "as it was written."},
		"an add-on's role":    {addon, "addonVersion", `"v1"`, kind.Fields{"serviceAccountRoleArn": `"cni"`}, "--addon-version v1 --service-account-role-arn cni"},
		"it has none":         {addon, "addonVersion", `"v1"`, kind.Fields{"serviceAccountRoleArn": `""`}, "--addon-name cni --addon-version v1"},
		"it is unknown":       {addon, "addonVersion", `"v1"`, nil, "would reset serviceAccountRoleArn, whose value the ledger does not know."},
		"an entry's groups":   {entry, "username", `"ops"`, kind.Fields{"kubernetesGroups": `["a"]`}, `--username ops --kubernetes-groups '["a"]'`},
		"an endpoint's ranges": {
			eks + "cluster/prod", "resourcesVpcConfig.endpointPublicAccess", change.True,
			kind.Fields{"resourcesVpcConfig.publicAccessCidrs": `["10.0.0.0/8"]`, "resourcesVpcConfig.subnetIds": `["a"]`},
			`'{"endpointPublicAccess":true,"publicAccessCidrs":["10.0.0.0/8"]}'`,
		},
	} {
		c := change.Change{Resource: tc.resource, Cluster: "prod", Diff: []change.Delta{{Field: tc.field, Before: tc.before, After: `"new"`}}}
		state := drift.State{}
		for field, value := range tc.present {
			state[field] = drift.Field{Known: drift.Known{Value: value}}
		}
		left := incident.JustLeft(&ledger.Entry{Change: c, Record: `{"requestParameters":{"principalArn":"` + role + `"}}`}, state)
		if got := Of(left, slices.Values([]string{})); len(got) != 1 || !strings.HasSuffix(got[0].Command+got[0].Cannot, strings.TrimSuffix(tc.want, ".")) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
