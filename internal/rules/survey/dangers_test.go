package survey

import (
	"testing"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/rules/kind"
)

func TestADangerIsInAValueAndNotInItsHavingBeenSet(t *testing.T) {
	const account = "111122223333"
	for _, c := range []struct {
		key    string
		fields kind.Fields
		grave  bool
	}{
		{"arn:aws:iam::" + account + ":saml-provider/staff", kind.Fields{"metadata": change.Digest("<xml/>")}, false},
		{"arn:aws:cloudtrail:eu-west-1:" + account + ":trail/main", kind.Fields{
			"logging": change.True, "s3BucketName": `"logs"`, "s3KeyPrefix": `""`, "cloudWatchLogsLogGroupArn": `""`, "kmsKeyId": `""`, "insights": "[]",
		}, false},
		{"arn:aws:cloudtrail:eu-west-1:" + account + ":trail/main", kind.Fields{"logging": change.False}, true},
		{"arn:aws:ec2:eu-west-1:" + account + ":security-group/sg-1", kind.Fields{"ingress.tcp/22 from 10.0.0.0/8": change.True, "egress.all to 0.0.0.0/0": change.True}, false},
		{"arn:aws:ec2:eu-west-1:" + account + ":security-group/sg-1", kind.Fields{"ingress.tcp/22 from 0.0.0.0/0": change.True}, true},
	} {
		if dangers := Dangers(c.key, account, c.fields, kind.Circumstances{Config: config.Default()}); len(dangers) > 0 != c.grave {
			t.Errorf("%s with %v: dangers %q", c.key, c.fields, dangers)
		}
	}
}
