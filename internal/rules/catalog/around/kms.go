package around

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
)

// KeyPrefix goes before a key's id in its ARN.
const KeyPrefix = "key/"

var (
	keyEnabled = kind.Param("enabled").InTerraform("is_enabled").Restored(kind.Restore{
		Set: "kms enable-key --key-id {name}", Unset: "kms disable-key --key-id {name}", UnsetMeans: change.False,
	})
	keyDoomed   = kind.Param("pendingDeletion").Restored(kind.Restore{Unset: "kms cancel-key-deletion --key-id {name}", UnsetMeans: change.False})
	keyRotation = kind.Param("rotation").InTerraform("enable_key_rotation").Restored(kind.Restore{
		Set: "kms enable-key-rotation --key-id {name}", Unset: "kms disable-key-rotation --key-id {name}", UnsetMeans: change.False,
	})
	keyPolicy = kind.FieldOf("policy", kind.AsPolicy).InTerraform("policy").Mirrored().Respelled(kind.PrincipalsRespelled).Following(kind.PrincipalsRenamed).Checked(iam.TrustChecks...).
			RestoredBy("kms put-key-policy --key-id {name} --policy-name default --policy {policy}")
)

var keyLost = []kind.Check{
	ofCluster(change.Critical, "the cluster cannot read its Secrets without it"),
	ofTrail(change.High, "the trail cannot write logs without it"),
}

var encryptionKey = &kind.Kind{
	Key:      "kms:" + KeyPrefix + "*",
	On:       kind.Named("key", "kms", KeyPrefix, "keyId"),
	Harmless: []string{"policyname", "bypasspolicylockoutsafetycheck", "pendingwindowindays"},
	Fields:   []kind.Field{keyEnabled, keyDoomed, keyRotation, keyPolicy},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_kms_key", "kms:key/{key_id}", "{name}"),
		kind.Part("aws_kms_key_policy", "kms:key/{key_id}", "{name}", keyPolicy.InTerraform("policy")),
	},
	Live: &kind.Live{
		Under: "KeyMetadata", ARN: "Arn", Actions: []string{"kms:DescribeKey", "kms:GetKeyPolicy", "kms:GetKeyRotationStatus"},
		Sets: []kind.Field{keyEnabled, keyPolicy, keyRotation.At("KeyRotationEnabled"), keyDoomed.Computed(func(r *cloudtrail.Record) change.Value {
			return change.ValueOf(slices.Contains([]string{"PendingDeletion", "PendingReplicaDeletion"}, r.Param("KeyState")))
		})},
	},
	Calls: kind.Around(config.Keys,
		kind.Rule{Name: "DisableKey", Says: "disable {it}", Severity: change.Medium, Sets: []kind.Field{keyEnabled.Is(change.False)}, Checks: keyLost},
		kind.Rule{Name: "EnableKey", Says: "enable {it}", Severity: change.Low, Sets: []kind.Field{keyEnabled.Is(change.True)}},
		kind.Rule{
			Name: "ScheduleKeyDeletion", Says: "schedule the deletion of {it} in {pendingWindowInDays|30} days", Severity: change.Medium,
			Sets: []kind.Field{keyDoomed.Is(change.True).Was(change.False), keyEnabled.Is(change.False)}, Checks: keyLost,
		},
		kind.Rule{Name: "CancelKeyDeletion", Says: "cancel the deletion of {it}", Severity: change.Low, Sets: []kind.Field{keyDoomed.Is(change.False)}},
		kind.Rule{Name: "DisableKeyRotation", Says: "stop rotating {it}", Severity: change.Medium, Sets: []kind.Field{keyRotation.Is(change.False)}},
		kind.Rule{Name: "EnableKeyRotation", Says: "start rotating {it}", Severity: change.Low, Sets: []kind.Field{keyRotation.Is(change.True)}},
		kind.Rule{Name: "PutKeyPolicy", Says: "replace the policy of {it}", Severity: change.Medium, Sets: []kind.Field{keyPolicy}, Checks: []kind.Check{shutsOutTrail(keyPolicy, "kms:GenerateDataKey")}, Untied: opensToOutsiders},
	),
}

// shutsOutTrail is for the policy of a key or a bucket on which a trail needs an action.
func shutsOutTrail(f kind.Field, needed string) kind.Check {
	return kind.Check{When: "it is a trail's, and the policy no longer lets CloudTrail in", Severity: change.High, Techniques: kind.BlindsLogs, Test: func(c *kind.Call) string {
		after := c.After(f)
		allows := policy.Of(after).Admits("cloudtrail.amazonaws.com", needed)
		return text.When(len(c.Ties.Trails) > 0 && after.Known() && !allows && !c.Restates(), "it does not let CloudTrail deliver logs")
	}}
}
