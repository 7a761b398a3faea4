// Package account reaches other accounts through a role in each.
package account

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"offtrail/internal/model/resource"
)

// Through returns a config whose calls are made in an account, under a role that it assumes when it first needs to.
func Through(cfg aws.Config, id, role string) aws.Config {
	arn := "arn:" + resource.Partition(cfg.Region) + ":iam::" + id + ":role/" + role
	provider := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), arn, func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = "offtrail" })
	cfg = cfg.Copy()
	cfg.Credentials = aws.NewCredentialsCache(provider)
	return cfg
}

// DefaultRole is the one that Organizations makes in each account that it creates.
const DefaultRole = "OrganizationAccountAccessRole"

// Caller is whoever runs a command.
type Caller struct {
	AWS     aws.Config
	Account string
}

// CallerOf asks AWS whose a config's credentials are.
func CallerOf(ctx context.Context, cfg aws.Config) (Caller, error) {
	out, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err != nil {
		return Caller{}, fmt.Errorf("asking AWS who you are: %w\nSign in, or name a --profile that works.", err) //nolint:staticcheck,revive // A sentence for the user.
	}
	return Caller{cfg, aws.ToString(out.Account)}, nil
}

// Reach returns the caller's own config for their own account, and otherwise one through a role or the [DefaultRole].
func (c Caller) Reach(id, role string) aws.Config {
	if id == c.Account {
		return c.AWS
	}
	return Through(c.AWS, id, cmp.Or(role, DefaultRole))
}
