package live

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"golang.org/x/sync/errgroup"
)

const (
	pageSize = 1000
	// credentialTime bounds the calls for each user, so that no part of a listing is older than a write may lag.
	credentialTime = 8 * time.Minute
)

func (v *visit) readIAM(ctx context.Context) {
	client := iam.NewFromConfig(v.aws)
	v.readPrincipals(ctx, client)
	readAll(v, collection[types.InstanceProfile]{
		what: "instance profiles", under: "InstanceProfiles",
		list: paged(ctx, iam.NewListInstanceProfilesPaginator(client, &iam.ListInstanceProfilesInput{MaxItems: aws.Int32(pageSize)}),
			func(page *iam.ListInstanceProfilesOutput) []types.InstanceProfile { return page.InstanceProfiles }),
		describe: func(profile types.InstanceProfile) (string, error) {
			profile.Tags = nil // A list leaves them out.
			for i, role := range profile.Roles {
				profile.Roles[i] = types.Role{RoleName: role.RoleName}
			}
			return asJSON(profile), nil
		},
	})
	v.readProviders(ctx, client)
	v.readOrganization(ctx)
}

// role and user are what the bulk call gives, with what it lacks.
type (
	role struct {
		types.RoleDetail
		roleSettings
	}
	roleSettings struct {
		Description        *string
		MaxSessionDuration *int32
	}
	user struct {
		types.UserDetail
		AccessKeyMetadata []types.AccessKeyMetadata
		HasLoginProfile   *bool
	}
)

func (v *visit) readPrincipals(ctx context.Context, client *iam.Client) {
	settings := v.roleSettings(ctx, client)
	credentialCtx, cancel := context.WithTimeout(ctx, credentialTime)
	defer cancel()
	var users errgroup.Group
	users.SetLimit(atOnce)
	pages := iam.NewGetAccountAuthorizationDetailsPaginator(client, &iam.GetAccountAuthorizationDetailsInput{
		Filter: []types.EntityType{types.EntityTypeUser, types.EntityTypeGroup, types.EntityTypeRole, types.EntityTypeLocalManagedPolicy, types.EntityTypeAWSManagedPolicy}, MaxItems: aws.Int32(pageSize),
	})
	var err error
	for err == nil && pages.HasMorePages() {
		var page *iam.GetAccountAuthorizationDetailsOutput
		if page, err = pages.NextPage(ctx); err != nil {
			v.fail("users, groups, roles and policies", err)
			break
		}
		for _, r := range page.RoleDetailList {
			v.put("RoleDetailList", asJSON(role{r, settings[aws.ToString(r.Arn)]}))
		}
		for _, group := range page.GroupDetailList {
			v.put("GroupDetailList", asJSON(group))
		}
		for _, policy := range page.Policies {
			v.put("Policies", asJSON(policy))
		}
		for _, u := range page.UserDetailList {
			users.Go(func() error {
				v.put("UserDetailList", asJSON(v.withCredentials(credentialCtx, client, u)))
				return nil
			})
		}
	}
	_ = users.Wait() // None fails.
	if err != nil {
		return
	}
	for _, under := range []string{"UserDetailList", "GroupDetailList", "RoleDetailList", "Policies"} {
		v.complete(under, "")
	}
}

// roleSettings returns them by ARN.
func (v *visit) roleSettings(ctx context.Context, client *iam.Client) map[string]roleSettings {
	settings := map[string]roleSettings{}
	pages := iam.NewListRolesPaginator(client, &iam.ListRolesInput{MaxItems: aws.Int32(pageSize)})
	for r, err := range paged(ctx, pages, func(page *iam.ListRolesOutput) []types.Role { return page.Roles }) {
		if err != nil {
			v.fail("roles' descriptions and session limits", err)
			break
		}
		settings[aws.ToString(r.Arn)] = roleSettings{cmp.Or(r.Description, new("")), r.MaxSessionDuration}
	}
	return settings
}

// withCredentials leaves out those that cannot be read.
func (v *visit) withCredentials(ctx context.Context, client *iam.Client, detail types.UserDetail) user {
	u, name := user{UserDetail: detail}, aws.ToString(detail.UserName)
	pages := iam.NewListAccessKeysPaginator(client, &iam.ListAccessKeysInput{UserName: &name})
	keys, err := gathered(paged(ctx, pages, func(page *iam.ListAccessKeysOutput) []types.AccessKeyMetadata { return page.AccessKeyMetadata }))
	if err != nil && !isNotFound(err) {
		v.fail("the keys of user "+name, err)
	}
	u.AccessKeyMetadata = keys
	if _, err := client.GetLoginProfile(ctx, &iam.GetLoginProfileInput{UserName: &name}); err == nil || isNotFound(err) {
		u.HasLoginProfile = new(err == nil)
	} else {
		v.fail("the console access of user "+name, err)
	}
	return u
}

func (v *visit) readProviders(ctx context.Context, client *iam.Client) {
	oidc, err := client.ListOpenIDConnectProviders(ctx, nil)
	readAll(v, collection[types.OpenIDConnectProviderListEntry]{
		what: "OIDC providers", under: "OpenIDConnectProvider",
		name: func(entry types.OpenIDConnectProviderListEntry) *string { return entry.Arn },
		list: answered(oidc, err, func(out *iam.ListOpenIDConnectProvidersOutput) []types.OpenIDConnectProviderListEntry {
			return out.OpenIDConnectProviderList
		}),
		describe: func(entry types.OpenIDConnectProviderListEntry) (string, error) {
			out, err := client.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: entry.Arn})
			return asJSON(struct {
				Arn *string
				*iam.GetOpenIDConnectProviderOutput
			}{entry.Arn, out}), err
		},
	})
	saml, err := client.ListSAMLProviders(ctx, nil)
	readAll(v, collection[types.SAMLProviderListEntry]{
		what: "SAML providers", under: "SAMLProvider",
		name: func(entry types.SAMLProviderListEntry) *string { return entry.Arn },
		list: answered(saml, err, func(out *iam.ListSAMLProvidersOutput) []types.SAMLProviderListEntry { return out.SAMLProviderList }),
		describe: func(entry types.SAMLProviderListEntry) (string, error) {
			out, err := client.GetSAMLProvider(ctx, &iam.GetSAMLProviderInput{SAMLProviderArn: entry.Arn})
			return asJSON(struct {
				Arn *string
				*iam.GetSAMLProviderOutput
			}{entry.Arn, out}), err
		},
	})
}
