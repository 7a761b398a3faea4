package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
	"github.com/aws/aws-sdk-go-v2/service/ssoadmin"
	sso "github.com/aws/aws-sdk-go-v2/service/ssoadmin/types"
	"github.com/aws/smithy-go"

	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
)

// noteRefusal names what only the access graph needs, and the scan's role may not read.
func (v *visit) noteRefusal(what string, err error) {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && strings.HasPrefix(refusal.ErrorCode(), "AccessDenied") {
		v.gaps = append(v.gaps, fmt.Sprintf("%s: %s was not read, since the scan may not; 'offtrail scan --policy' prints what it needs", v.place, what))
	} else if err != nil && isThrottle(err) {
		v.fail(what, err)
	}
}

// tentative is for a call to a service that an account or a region may not have. It waits only for throttling.
type tentative struct{ aws.Retryer }

func (tentative) IsErrorRetryable(err error) bool { return isThrottle(err) }

func isThrottle(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
}

// readOrganization reads the accounts and control policies of the one that the account manages, if it does.
func (v *visit) readOrganization(ctx context.Context) {
	if slices.Contains(v.Unwatched, config.Organizations) {
		return
	}
	client := organizations.NewFromConfig(v.aws)
	out, err := client.DescribeOrganization(ctx, nil, func(o *organizations.Options) { o.Retryer = tentative{o.Retryer} })
	if v.noteRefusal("its organization", err); err != nil || out.Organization == nil {
		return
	}
	if aws.ToString(out.Organization.MasterAccountId) != v.place.Account && !v.isDelegate(ctx, client) {
		return
	}
	for account, err := range accountsOf(ctx, client) {
		if err == nil && len(account.Paths) == 0 {
			account.Paths, err = pathOf(ctx, client, aws.ToString(out.Organization.Id), aws.ToString(account.Id))
		}
		if err != nil {
			v.fail("the organization's accounts", err)
			break
		}
		v.put("Accounts", asJSON(types.Account{Arn: account.Arn, Name: account.Name, Paths: account.Paths, State: stateOf(account)}))
	}
	for _, policyType := range []types.PolicyType{types.PolicyTypeServiceControlPolicy, types.PolicyTypeResourceControlPolicy} {
		pages := organizations.NewListPoliciesPaginator(client, &organizations.ListPoliciesInput{Filter: policyType})
		for summary, err := range paged(ctx, pages, func(page *organizations.ListPoliciesOutput) []types.PolicySummary { return page.Policies }) {
			if err == nil {
				err = v.readControlPolicy(ctx, client, summary.Id)
			}
			if _, isUnknownType := errors.AsType[*types.InvalidInputException](err); err != nil && !isUnknownType {
				v.fail("control policies", err)
			}
		}
	}
}

func (v *visit) isDelegate(ctx context.Context, client *organizations.Client) bool {
	if v.Delegate != v.place.Account {
		return false
	}
	_, err := client.ListAccounts(ctx, &organizations.ListAccountsInput{MaxResults: aws.Int32(1)})
	if err != nil {
		v.gaps = append(v.gaps, fmt.Sprintf("%s: it may not list the organization's accounts, so one without a forwarder goes unnoticed; "+
			"make it a delegated administrator, or give the management account a forwarder", v.place))
	}
	return err == nil
}

// Member is an account of an organization.
type Member struct{ ID, Name string }

// Members returns the active accounts of the caller's organization.
func Members(ctx context.Context, cfg aws.Config) (active []Member, _ error) {
	client := organizations.NewFromConfig(cfg, func(o *organizations.Options) { o.Retryer = patient() })
	for account, err := range accountsOf(ctx, client) {
		if err != nil {
			return nil, fmt.Errorf("listing the organization's accounts: %w; run this in its management account, or in a delegated administrator's", err)
		}
		if stateOf(account) == types.AccountStateActive {
			active = append(active, Member{aws.ToString(account.Id), aws.ToString(account.Name)})
		}
	}
	return active, nil
}

func accountsOf(ctx context.Context, client *organizations.Client) iter.Seq2[types.Account, error] {
	return paged(ctx, organizations.NewListAccountsPaginator(client, nil), func(page *organizations.ListAccountsOutput) []types.Account { return page.Accounts })
}

func stateOf(account types.Account) types.AccountState {
	return cmp.Or(account.State, types.AccountState(account.Status))
}

// pathOf climbs from an account to its organization's root.
func pathOf(ctx context.Context, client *organizations.Client, organization, id string) ([]string, error) {
	path := id + "/"
	for !strings.HasPrefix(id, "r-") {
		out, err := client.ListParents(ctx, &organizations.ListParentsInput{ChildId: &id})
		if err != nil || len(out.Parents) == 0 {
			return nil, err
		}
		id = aws.ToString(out.Parents[0].Id)
		path = id + "/" + path
	}
	return []string{organization + "/" + path}, nil
}

func (v *visit) readControlPolicy(ctx context.Context, client *organizations.Client, id *string) error {
	out, err := client.DescribePolicy(ctx, &organizations.DescribePolicyInput{PolicyId: id})
	if err != nil {
		return err
	}
	pages := organizations.NewListTargetsForPolicyPaginator(client, &organizations.ListTargetsForPolicyInput{PolicyId: id})
	targets, err := gathered(paged(ctx, pages, func(page *organizations.ListTargetsForPolicyOutput) []types.PolicyTargetSummary { return page.Targets }))
	if err == nil {
		v.put("Policy", laxjson.With(asJSON(out.Policy), "Targets", asJSON(targets)))
	}
	return err
}

// readPermissionSets reads those of an Identity Center instance that the account owns in this region.
func (v *visit) readPermissionSets(ctx context.Context) {
	client := ssoadmin.NewFromConfig(v.aws)
	out, err := client.ListInstances(ctx, nil, func(o *ssoadmin.Options) { o.Retryer = tentative{o.Retryer} })
	if v.noteRefusal("Identity Center", err); err != nil {
		return
	}
	for _, instance := range out.Instances {
		if aws.ToString(instance.OwnerAccountId) != v.place.Account {
			continue
		}
		pages := ssoadmin.NewListPermissionSetsPaginator(client, &ssoadmin.ListPermissionSetsInput{InstanceArn: instance.InstanceArn})
		for arn, err := range paged(ctx, pages, func(page *ssoadmin.ListPermissionSetsOutput) []string { return page.PermissionSets }) {
			if _, hasNone := errors.AsType[*sso.ValidationException](err); hasNone { // An instance of one account has no permission sets.
				break
			}
			if err == nil {
				err = v.readPermissionSet(ctx, client, instance.InstanceArn, arn)
			}
			if err != nil {
				v.fail("permission sets", err)
			}
		}
	}
}

func (v *visit) readPermissionSet(ctx context.Context, client *ssoadmin.Client, instance *string, arn string) error {
	out, err := client.DescribePermissionSet(ctx, &ssoadmin.DescribePermissionSetInput{InstanceArn: instance, PermissionSetArn: &arn})
	if err != nil {
		return err
	}
	set := struct {
		*sso.PermissionSet
		AccountAssignments []sso.AccountAssignment
		OfEveryAccount     bool
	}{PermissionSet: out.PermissionSet, OfEveryAccount: true}
	accounts := ssoadmin.NewListAccountsForProvisionedPermissionSetPaginator(client, &ssoadmin.ListAccountsForProvisionedPermissionSetInput{InstanceArn: instance, PermissionSetArn: &arn})
	for id, err := range paged(ctx, accounts, func(page *ssoadmin.ListAccountsForProvisionedPermissionSetOutput) []string { return page.AccountIds }) {
		if err != nil {
			return err
		}
		pages := ssoadmin.NewListAccountAssignmentsPaginator(client, &ssoadmin.ListAccountAssignmentsInput{InstanceArn: instance, PermissionSetArn: &arn, AccountId: &id})
		assignments, err := gathered(paged(ctx, pages, func(page *ssoadmin.ListAccountAssignmentsOutput) []sso.AccountAssignment {
			return page.AccountAssignments
		}))
		if err != nil {
			return err
		}
		set.AccountAssignments = append(set.AccountAssignments, assignments...)
	}
	v.put("PermissionSet", asJSON(set))
	return nil
}
