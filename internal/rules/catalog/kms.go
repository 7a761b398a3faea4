package catalog

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/policy"
)

const keyPrefix = "key/"

var (
	keyEnabled = param("enabled").terraform("is_enabled").restored(Restore{
		Set: "kms enable-key --key-id {name}", Unset: "kms disable-key --key-id {name}", UnsetMeans: change.False,
	})
	keyDoomed   = param("pendingDeletion").restored(Restore{Unset: "kms cancel-key-deletion --key-id {name}", UnsetMeans: change.False})
	keyRotation = param("rotation").terraform("enable_key_rotation").restored(Restore{
		Set: "kms enable-key-rotation --key-id {name}", Unset: "kms disable-key-rotation --key-id {name}", UnsetMeans: change.False,
	})
	keyPolicy = field("policy", asPolicy).terraform("policy").mirrored().respelled(principalsRespelled).checked(trustChecks...).
			restoredBy("kms put-key-policy --key-id {name} --policy-name default --policy {policy}")
)

var keyLost = []Check{
	ofCluster(change.Critical, "the cluster cannot read its Secrets without it"),
	ofTrail(change.High, "the trail cannot write logs without it"),
}

var encryptionKey = &Kind{
	Key:    "kms:" + keyPrefix + "*",
	On:     named("key", "kms", keyPrefix, "keyId"),
	Fields: []Field{keyEnabled, keyDoomed, keyRotation, keyPolicy},
	Terraform: []TerraformType{
		whole("aws_kms_key", "kms:key/{key_id}", "{name}"),
		part("aws_kms_key_policy", "kms:key/{key_id}", "{name}", keyPolicy.terraform("policy")),
	},
	Live: &Live{
		Under: "KeyMetadata", ARN: "Arn", Actions: []string{"kms:DescribeKey", "kms:GetKeyPolicy", "kms:GetKeyRotationStatus"},
		Sets: []Field{keyEnabled, keyPolicy, keyRotation.at("KeyRotationEnabled"), keyDoomed.computed(func(r *cloudtrail.Record) change.Value {
			return change.ValueOf(r.Param("KeyState") == "PendingDeletion")
		})},
	},
	Calls: around(config.Keys,
		Rule{Name: "DisableKey", Says: "disable {it}", Severity: change.Medium, Sets: []Field{keyEnabled.is(change.False)}, Checks: keyLost},
		Rule{Name: "EnableKey", Says: "enable {it}", Severity: change.Low, Sets: []Field{keyEnabled.is(change.True)}},
		Rule{
			Name: "ScheduleKeyDeletion", Says: "schedule the deletion of {it} in {pendingWindowInDays|30} days", Severity: change.Medium,
			Sets: []Field{keyDoomed.is(change.True).was(change.False), keyEnabled.is(change.False)}, Checks: keyLost,
		},
		Rule{Name: "CancelKeyDeletion", Says: "cancel the deletion of {it}", Severity: change.Low, Sets: []Field{keyDoomed.is(change.False)}},
		Rule{Name: "DisableKeyRotation", Says: "stop rotating {it}", Severity: change.Medium, Sets: []Field{keyRotation.is(change.False)}},
		Rule{Name: "EnableKeyRotation", Says: "start rotating {it}", Severity: change.Low, Sets: []Field{keyRotation.is(change.True)}},
		Rule{Name: "PutKeyPolicy", Says: "replace the policy of {it}", Severity: change.Medium, Sets: []Field{keyPolicy}, Checks: []Check{shutsOutTrail(keyPolicy, "kms:GenerateDataKey")}, Untied: opensToOutsiders},
	),
}

// shutsOutTrail is for the policy of a key or a bucket on which a trail needs an action.
func shutsOutTrail(f Field, needed string) Check {
	return Check{When: "it is a trail's, and the policy no longer lets CloudTrail in", Severity: change.High, Techniques: blindsLogs, Test: func(c *Call) string {
		after := c.After(f)
		allows := policy.Of(after).Admits("cloudtrail.amazonaws.com", needed)
		return text.When(len(c.ties.Trails) > 0 && after.Known() && !allows && !c.Restates(), "it does not let CloudTrail deliver logs")
	}}
}
