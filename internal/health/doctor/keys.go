package doctor

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"offtrail/internal/model/resource"
	"offtrail/internal/rules/policy"
)

// decryptable checks that the role may use the key under which the secret is kept.
func (d *Doctor) decryptable(ctx context.Context, m *material) Result {
	subject, client := m.Name+" (key)", kms.NewFromConfig(d.in(m.region))
	id, secret := aws.ToString(m.secret.KmsKeyId), aws.ToString(m.secret.ARN)
	if id == "" || resource.Short(id) == "alias/aws/secretsmanager" {
		return m.underDefaultKey(subject)
	}
	out, err := client.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &id})
	switch {
	case errorCode(err) == "NotFoundException":
		return result(Fail, subject, "the secret's key %s does not exist", id).fix("Give the secret another key, and store its value again.")
	case err != nil:
		return unread(subject, err)
	case out.KeyMetadata.KeyManager == types.KeyManagerTypeAws:
		return m.underDefaultKey(subject)
	case out.KeyMetadata.KeyState != types.KeyStateEnabled:
		return result(Fail, subject, "the secret's key %s is %s", id, out.KeyMetadata.KeyState).
			fix("Run `aws kms enable-key`, after `aws kms cancel-key-deletion` if it is to be deleted.")
	}
	key := out.KeyMetadata.Arn
	text, err := client.GetKeyPolicy(ctx, &kms.GetKeyPolicyInput{KeyId: key, PolicyName: new("default")})
	if err != nil {
		return unread(subject, err)
	}
	policies := m.policies
	policies.Gatekeeper = true
	if policies.Resource, err = document("the key's policy", text.Policy); err != nil {
		return unread(subject, err)
	}
	request := m.request("kms:Decrypt", aws.ToString(key), map[string]string{
		"kms:ViaService": "secretsmanager." + m.region + ".amazonaws.com", "kms:CallerAccount": d.account, "kms:EncryptionContext:SecretARN": secret,
	})
	if policy.Decide(request, policies).Allowed != policy.Yes {
		if policies.Granted, err = granted(ctx, client, request, secret); err != nil {
			return unread(subject, err)
		}
	}
	return judge(subject, "decrypt with the secret's key", request, policies)
}

func (m *material) underDefaultKey(subject string) Result {
	if resource.Account(aws.ToString(m.secret.ARN)) != resource.Account(m.roleARN) {
		return result(Fail, subject, "the secret is under AWS's own key, which a role of another account cannot use").
			fix("Keep the secret under a customer key that allows the role kms:Decrypt.")
	}
	return result(Pass, subject, "the secret is under AWS's own key, which needs no grant")
}

// granted says whether one of the key's grants lets the role decrypt the secret.
func granted(ctx context.Context, client *kms.Client, r policy.Request, secret string) (best policy.Answer, _ error) {
	for pages := kms.NewListGrantsPaginator(client, &kms.ListGrantsInput{KeyId: &r.Resource}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return policy.No, err
		}
		for _, grant := range page.Grants {
			if aws.ToString(grant.GranteePrincipal) != r.Principal || !slices.Contains(grant.Operations, types.GrantOperationDecrypt) {
				continue
			}
			switch c := grant.Constraints; {
			case c == nil, len(c.EncryptionContextSubset) == 1 && c.EncryptionContextSubset["SecretARN"] == secret:
				return policy.Yes, nil
			case c.EncryptionContextSubset["SecretARN"] == "" || c.EncryptionContextSubset["SecretARN"] == secret:
				best = policy.Unknown
			}
		}
	}
	return best, nil
}
