//go:build linux

package bench

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	tt "offtrail/internal/testkit/trailtest"
)

// idOf scatters ids, as CloudTrail's are.
func idOf(parts ...any) string { return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, parts...))) }

const (
	recordsPerLog  = 53
	trustsEC2      = `"{\"Statement\":[{\"Effect\":\"Allow\",\"Principal\":{\"Service\":\"ec2.amazonaws.com\"},\"Action\":\"sts:AssumeRole\"}]}"`
	terraformAgent = "APN/1.0 HashiCorp/1.0 Terraform/1.9.8 (+https://www.terraform.io) terraform-provider-aws/5.82.2 " +
		"(+https://registry.terraform.io/providers/hashicorp/aws) aws-sdk-go-v2/1.32.7 os/linux lang/go#1.23.3 md/GOOS#linux md/GOARCH#amd64"
)

// writeTrail writes a trail in CloudTrail's layout, with the proportions of a busy account: one record in 22 is a change.
func writeTrail(folder string, records int) error {
	for first := 0; first < records; first += recordsPerLog {
		var log []string
		for i := first; i < first+recordsPerLog; i++ {
			log = append(log, usual(i).From(fmt.Sprint("192.0.2.", i/2000%50)).With(terraformAgent).JSON())
		}
		day := filepath.Join(folder, "AWSLogs", tt.Account, "CloudTrail", tt.Region, tt.At(first).Format("2006/01/02"))
		if err := errors.Join(os.MkdirAll(day, 0o700), os.WriteFile(filepath.Join(day, idOf(first)+".json.gz"), delivery(log), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// delivery returns some records as CloudTrail puts them in a bucket.
func delivery(records []string) []byte {
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, _ = fmt.Fprintf(zip, `{"Records":[%s]}`, strings.Join(records, ","))
	_ = zip.Close()
	return zipped.Bytes()
}

// roleLife is what is done to each role, in turn.
var roleLife = [][2]string{
	{"CreateRole", `,"assumeRolePolicyDocument":` + trustsEC2},
	{"AttachRolePolicy", `,"policyArn":"arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"`},
	{"PutRolePolicy", `,"policyName":"own","policyDocument":"{\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"s3:GetObject\",\"Resource\":\"*\"}]}"`},
	{"TagRole", `,"tags":[{"key":"team","value":"payments"}]`},
	{"DetachRolePolicy", `,"policyArn":"arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"`},
	{"DeleteRole", ""},
}

// usual is the i-th record of the trail.
func usual(i int) tt.Record {
	const sessionLength = 100
	who, ci := tt.Role("builder", fmt.Sprint("job-", i/sessionLength), i-i%sessionLength), tt.User("ci")
	who.AccessKey, ci.AccessKey = keyOfPerson(i/sessionLength), "AKIAEXAMPLECI"
	if i%sessionLength == 0 {
		return ci.Assumes(who)
	}
	if n := i / 22; i%22 == 1 {
		step := roleLife[n%len(roleLife)]
		return who.Calls(idOf(i), i, "iam:"+step[0], fmt.Sprintf(`{"roleName":"r%d"%s}`, n/len(roleLife)%3000, step[1]))
	}
	action := []string{"ec2:DescribeRouteTables", "kms:Decrypt", "iam:GetRole", "ssm:GetParameter", "s3:GetBucketAcl"}[i%5]
	read := who.Calls(idOf(i), i, action, fmt.Sprintf(`{"filterSet":{"items":[{"name":"id","valueSet":{"items":[{"value":%q},{"value":%q}]}}]},"context":%q}`,
		idOf(i, 1), idOf(i, 2), strings.Repeat("arn:aws:ssm:eu-west-1:111122223333:parameter/app/", 6)))
	read.ReadOnly = true
	return read
}

func each(count int, record func(n int) tt.Record) (all []tt.Record) {
	for n := range count {
		all = append(all, record(n))
	}
	return all
}

func tagging(who tt.Caller, role, key string, n, second int) tt.Record {
	return who.Calls(idOf("tag", n), second, "iam:TagRole", fmt.Sprintf(`{"roleName":%q,"tags":[{"key":%q,"value":"%d"}]}`, role, key, n))
}

// shapes each lean on one part of the engine.
var shapes = map[string]func(count int) []tt.Record{
	// One node group is resized every minute.
	"hot": func(count int) []tt.Record {
		return each(count, func(n int) tt.Record {
			sizes := fmt.Sprintf(`{"name":"prod","nodegroupName":"web","scalingConfig":{"maxSize":%d}}`, 2+n%37)
			return tt.User("scaler").Calls(idOf(n), 60*n, "eks:UpdateNodegroupConfig", sizes)
		})
	},
	// One session tags one role ten times a second.
	"busy": func(count int) []tt.Record {
		return each(count, func(n int) tt.Record {
			return tagging(tt.Role("admin", "dana", 0), "hot", fmt.Sprint("k", n%40), n, 1+n/10)
		})
	},
	// The last record shows a person behind a pipeline's session.
	"borrowed": func(count int) []tt.Record {
		session := tt.Role("deploy", "build", 0)
		made := each(count, func(n int) tt.Record {
			return session.Calls(idOf(n), 1+n/10, "iam:CreateRole", fmt.Sprintf(`{"roleName":"r%d","assumeRolePolicyDocument":%s}`, n, trustsEC2))
		})
		return append(made, tt.User("dana").Assumes(session))
	},
	// Every deploy is through one execution role, which no stack operation names.
	"stacks": func(count int) (all []tt.Record) {
		for n := range count {
			executor := tt.Role("cfn-exec", "AWSCloudFormation", 600*n+5).Via("cloudformation.amazonaws.com")
			all = append(all,
				tt.Role("deploy", "build", 600*n).Calls(idOf(n), 600*n+2, "cloudformation:UpdateStack", fmt.Sprintf(`{"stackName":"S%d"}`, n%10)),
				tagging(executor, fmt.Sprint("r", n%200), "build", n, 600*n+8))
		}
		return all
	},
	// Fifty people edit a role each time.
	"spread": func(count int) []tt.Record {
		return each(count, func(n int) tt.Record {
			return tt.User(fmt.Sprint("u", n%50)).Calls(idOf(n), 10*n, "iam:UpdateRole", fmt.Sprintf(`{"roleName":"r%d","maxSessionDuration":7200}`, n))
		})
	},
}
