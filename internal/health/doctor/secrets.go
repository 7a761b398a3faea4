package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/policy"
)

// secretsAPI is all that doctor may ask of Secrets Manager. Neither call returns a secret's value.
type secretsAPI interface {
	DescribeSecret(context.Context, *secretsmanager.DescribeSecretInput, ...func(*secretsmanager.Options)) (*secretsmanager.DescribeSecretOutput, error)
	GetResourcePolicy(context.Context, *secretsmanager.GetResourcePolicyInput, ...func(*secretsmanager.Options)) (*secretsmanager.GetResourcePolicyOutput, error)
}

// material is an entry of trust_material, with what has been read of it.
type material struct {
	config.TrustMaterial
	region  string
	secrets secretsAPI
	secret  *secretsmanager.DescribeSecretOutput
	// roleARN has the role's path, which the config may lack.
	roleARN  string
	policies policy.Policies
}

const currentStage = "AWSCURRENT"

func (d *Doctor) trustMaterial(ctx context.Context) (results []Result) {
	for _, entry := range d.Config.TrustMaterial {
		results = append(results, d.watched(entry))
		if account := resource.Account(entry.Role); account != d.account {
			results = append(results, elsewhere(entry.Name, account, TrustMaterial))
			continue
		}
		m := &material{TrustMaterial: entry, region: string(entry.Region), secrets: secretsmanager.NewFromConfig(d.in(string(entry.Region)))}
		if m.Cluster != "" {
			results = append(results, d.besideCluster(ctx, m))
		}
		results = append(results, m.exists(ctx))
		if m.secret == nil {
			continue
		}
		results = append(results, d.readable(ctx, m))
		if m.roleARN != "" {
			results = append(results, d.decryptable(ctx, m))
		}
	}
	return results
}

// watched checks that writes to the secret have a way to the ledger. They are logged only in its region.
func (d *Doctor) watched(m config.TrustMaterial) Result {
	subject := m.Name + " (writes)"
	if !slices.Contains(d.regions(), string(m.Region)) {
		return result(Fail, subject, "%s is not watched, so writes to the secret are not recorded", m.Region).
			fix("Add %s to deploy.regions, and deploy.", m.Region)
	}
	return result(Pass, subject, "the config watches %s, where writes to the secret are logged", m.Region)
}

func (d *Doctor) besideCluster(ctx context.Context, m *material) Result {
	subject := m.Name + " (cluster)"
	var regions []string
	for _, cluster := range d.Config.Kubernetes.Clusters {
		if account, region := cluster.Place(d.account, d.AWS.Region); cluster.Name == m.Cluster && account == d.account {
			regions = append(regions, region)
		}
	}
	if len(regions) > 0 && !slices.Contains(regions, m.region) {
		return result(Fail, subject, "cluster %s is in %s, and the secret in %s", m.Cluster, regions[0], m.region).
			fix("Replicate the secret to %s (`aws secretsmanager replicate-secret-to-regions`), and set region to that.", regions[0])
	}
	switch _, err := eks.NewFromConfig(d.in(m.region)).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &m.Cluster}); {
	case errorCode(err) == "ResourceNotFoundException":
		return result(Fail, subject, "there is no cluster %s in %s, the secret's region", m.Cluster, m.region).
			fix("Correct cluster, or keep the secret in the cluster's region and set region to that.")
	case err != nil:
		return unread(subject, err)
	}
	return result(Pass, subject, "cluster %s is in %s, the secret's region", m.Cluster, m.region)
}

// exists sets m.secret, if there is one that is not being deleted.
func (m *material) exists(ctx context.Context) Result {
	subject := m.Name + " (secret)"
	if a, err := arn.Parse(m.Secret); err == nil && a.Region != m.region {
		return result(Fail, subject, "its ARN is in %s, and region says %s", a.Region, m.region).fix("Give the ARN of the secret, or of its replica, in the cluster's region.")
	}
	out, err := m.secrets.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &m.Secret})
	switch {
	case errorCode(err) == "ResourceNotFoundException":
		return result(Fail, subject, "there is no secret %s in %s", m.Secret, m.region).fix("Create it in %s or replicate it there, or correct secret.", m.region)
	case err != nil:
		return unread(subject, err)
	case out.DeletedDate != nil:
		return result(Fail, subject, "secret %s is scheduled for deletion, and cannot be read", m.Secret).
			fix("Run `aws secretsmanager restore-secret --region %s --secret-id %s`.", m.region, aws.ToString(out.ARN))
	}
	m.secret = out
	if !slices.Contains(slices.Concat(slices.Collect(maps.Values(out.VersionIdsToStages))...), currentStage) {
		return result(Fail, subject, "secret %s has no current value", m.Secret).fix("Store one with `aws secretsmanager put-secret-value`.")
	}
	return result(Pass, subject, "secret %s exists in %s, and has a value", m.Secret, m.region)
}

// readable sets m.roleARN and m.policies, if it can read them.
func (d *Doctor) readable(ctx context.Context, m *material) Result {
	subject, client := m.Name+" (role)", iam.NewFromConfig(d.AWS)
	role, err := client.GetRole(ctx, &iam.GetRoleInput{RoleName: new(resource.Name(m.Role))})
	if errorCode(err) == "NoSuchEntity" {
		return result(Fail, subject, "there is no role %s", m.Role).fix("Create the role, or correct role.")
	} else if err != nil {
		return unread(subject, err)
	}
	if m.policies, err = rolePolicies(ctx, client, role.Role); err != nil {
		return unread(subject, err)
	}
	m.roleARN = aws.ToString(role.Role.Arn)

	out, err := m.secrets.GetResourcePolicy(ctx, &secretsmanager.GetResourcePolicyInput{SecretId: m.secret.ARN})
	if err != nil {
		return unread(subject, err)
	}
	policies := m.policies
	if policies.Resource, err = document("the secret's policy", out.ResourcePolicy); err != nil {
		return unread(subject, err)
	}
	known := map[string]string{"secretsmanager:VersionStage": currentStage}
	tags := []string{"aws:ResourceTag/", "secretsmanager:ResourceTag/"}
	for _, prefix := range tags {
		for _, tag := range m.secret.Tags {
			known[prefix+aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	return judge(subject, "read the secret", m.request("secretsmanager:GetSecretValue", aws.ToString(m.secret.ARN), known, tags...), policies)
}

// request returns one of the role's. known and complete are as [policy.Listed] takes them.
func (m *material) request(action, on string, known map[string]string, complete ...string) policy.Request {
	maps.Copy(known, map[string]string{
		"aws:PrincipalArn": m.roleARN, "aws:PrincipalAccount": resource.Account(m.roleARN), "aws:ResourceAccount": resource.Account(on),
		"aws:RequestedRegion": m.region, "aws:SecureTransport": "true",
	})
	return policy.Request{Principal: m.roleARN, Action: action, Resource: on, Context: policy.Listed(known, complete...)}
}

func judge(subject, verb string, request policy.Request, policies policy.Policies) Result {
	role, decision, wildcards := resource.Short(request.Principal), policy.Decide(request, policies), policy.Wildcards(request, policies)
	switch {
	case decision.Allowed == policy.No:
		return result(Fail, subject, "%s cannot %s: %s", role, verb, decision.Reason()).fix("Allow it %s on %s.", request.Action, request.Resource)
	case len(wildcards) > 0:
		return result(Fail, subject, "%s has a wildcard grant to %s: %s", role, verb, strings.Join(wildcards, "; ")).
			fix("Replace that with a grant to this role of %s on %s.", request.Action, request.Resource)
	case decision.Allowed == policy.Unknown:
		return result(Unknown, subject, "%s may be able to %s: %s", role, verb, decision.Reason()).
			fix("Check that the workload's requests meet that, as with `aws iam simulate-principal-policy --context-entries`.")
	}
	return result(Pass, subject, "%s can %s, without a wildcard", role, verb)
}
