package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"offtrail/internal/model/config"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/policy"
)

// identity is an IAM role or user. Only a role has a trust policy.
type identity struct{ arn, trust string }

func (d *Doctor) pipelines(ctx context.Context) (results []Result) {
	for _, p := range d.Config.Pipelines {
		results = append(results, d.pipeline(ctx, p)...)
	}
	return results
}

func (d *Doctor) pipeline(ctx context.Context, p config.Principal) []Result {
	accounts := resource.Account(p.Principal)
	switch {
	case !p.IsAWS():
		return []Result{result(Skip, p.Name, "%s is a Kubernetes user, which IAM does not know", p.Principal)}
	case !glob.Match(accounts, d.account):
		return []Result{elsewhere(p.Name, accounts, PipelineRole)}
	}
	found, err := d.identities(ctx, p.Principal)
	if err != nil {
		return []Result{unread(p.Name, err)}
	}
	matches := slices.DeleteFunc(slices.Clone(found), func(id identity) bool { return !glob.MatchFold(p.Principal, id.arn) })
	switch {
	case len(matches) > 0:
	case len(found) == 1 && !glob.IsPattern(resource.Short(p.Principal)):
		return []Result{result(Fail, p.Name, "its ARN is %s, which principal does not match, so its changes count as manual", found[0].arn).
			fix("Give principal that ARN, path and all.")}
	case glob.IsPattern(accounts):
		return []Result{result(Unknown, p.Name, "nothing in this account matches %s, and other accounts cannot be read", p.Principal).
			fix("Run `offtrail doctor --check %s` with a --profile for an account that has it.", PipelineRole)}
	default:
		return []Result{result(Fail, p.Name, "nothing matches %s", p.Principal).
			fix("Correct principal, or remove the pipeline: whoever creates that name will be trusted.")}
	}
	slices.SortFunc(matches, func(a, b identity) int { return strings.Compare(a.arn, b.arn) })
	return each(matches, func(id identity) Result {
		r := d.assumers(ctx, p, id)
		if glob.IsPattern(accounts) {
			r.Detail += "; its like in other accounts was not read"
		}
		return r
	})
}

// identities returns the role or user of this account that has a pattern's name or, if the name is not fixed, all of its kind.
func (d *Doctor) identities(ctx context.Context, pattern string) (found []identity, err error) {
	client, name := iam.NewFromConfig(d.AWS), resource.Name(pattern)
	switch isRole := strings.HasPrefix(resource.Short(pattern), "role/"); {
	case isRole && glob.IsPattern(name):
		for pages := iam.NewListRolesPaginator(client, &iam.ListRolesInput{MaxItems: aws.Int32(1000)}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, err
			}
			for _, role := range page.Roles {
				found = append(found, identity{aws.ToString(role.Arn), aws.ToString(role.AssumeRolePolicyDocument)})
			}
		}
	case glob.IsPattern(name):
		for pages := iam.NewListUsersPaginator(client, &iam.ListUsersInput{MaxItems: aws.Int32(1000)}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, err
			}
			for _, user := range page.Users {
				found = append(found, identity{arn: aws.ToString(user.Arn)})
			}
		}
	case isRole:
		var out *iam.GetRoleOutput
		if out, err = client.GetRole(ctx, &iam.GetRoleInput{RoleName: &name}); err == nil {
			found = []identity{{aws.ToString(out.Role.Arn), aws.ToString(out.Role.AssumeRolePolicyDocument)}}
		}
	default:
		var out *iam.GetUserOutput
		if out, err = client.GetUser(ctx, &iam.GetUserInput{UserName: &name}); err == nil {
			found = []identity{{arn: aws.ToString(out.User.Arn)}}
		}
	}
	if errorCode(err) == "NoSuchEntity" {
		return nil, nil
	}
	return found, err
}

// assumers compares who can assume a pipeline's role with who should.
func (d *Doctor) assumers(ctx context.Context, p config.Principal, id identity) Result {
	subject := p.Name + " (" + resource.Short(id.arn) + ")"
	if strings.HasPrefix(resource.Short(id.arn), "user/") {
		return result(Pass, subject, "the user exists; whoever holds its keys is the pipeline")
	}
	trust, err := parse("the trust policy of "+id.arn, id.trust)
	if err != nil {
		return unread(subject, err)
	}
	entrants, caveat := policy.Entrants(trust), ""
	if len(trust.Denials()) > 0 {
		caveat = " (its Deny statements were not weighed)"
	}
	if len(entrants) == 0 {
		return result(Fail, subject, "nobody can assume it").fix("Let the pipeline assume it in its trust policy, or remove the pipeline from the config.")
	}
	if len(p.AssumedBy) == 0 {
		if slices.ContainsFunc(entrants, func(e policy.Entrant) bool { return e.Open }) {
			return result(Fail, subject, "it can be assumed by %s%s", list(entrants), caveat).
				fix("Name the pipeline's own subject or role in the trust policy, and in assumed_by.")
		}
		return result(Pass, subject, "it can be assumed by %s; there is no assumed_by to compare that with", list(entrants)).
			fix("Set assumed_by, so that a session which anyone else assumed counts as manual.")
	}
	switch others, err := d.strangers(ctx, entrants, p.AssumedBy, []string{id.arn}); {
	case err != nil:
		return unread(subject, err)
	case len(others) > 0:
		return result(Fail, subject, "outside assumed_by, it can be assumed by %s%s", list(others), caveat).
			fix("Narrow the role's trust policy to the pipeline, or add to assumed_by those that are the pipeline.")
	}
	return result(Pass, subject, "it can be assumed by %s, all within assumed_by", list(entrants))
}

// strangers returns the entrants that assumed_by does not account for. As in a
// verdict, a role is accounted for if all who can assume it are. chain has the roles passed on the way.
func (d *Doctor) strangers(ctx context.Context, entrants []policy.Entrant, assumedBy, chain []string) (others []policy.Entrant, _ error) {
	for _, e := range entrants {
		// A service vouches only for the role that it assumes itself.
		if e.Within(assumedBy) && (e.Kind != policy.Service || len(chain) == 1) || e.IsRole() && slices.Contains(chain, e.Name) {
			continue
		}
		if e.IsRole() && resource.Account(e.Name) == d.account {
			within, err := d.leadsTo(ctx, assumedBy, append(slices.Clip(chain), e.Name))
			if err != nil {
				return nil, err
			} else if within {
				continue
			}
		}
		others = append(others, e)
	}
	return others, nil
}

// leadsTo reports whether assumed_by accounts for all who can assume a chain's last role.
func (d *Doctor) leadsTo(ctx context.Context, assumedBy, chain []string) (bool, error) {
	found, err := d.identities(ctx, chain[len(chain)-1])
	if len(found) == 0 {
		return false, err
	}
	trust, err := parse("the trust policy of "+found[0].arn, found[0].trust)
	if err != nil {
		return false, err
	}
	others, err := d.strangers(ctx, policy.Entrants(trust), assumedBy, chain)
	return len(others) == 0, err
}

func list(entrants []policy.Entrant) string {
	words := make([]string, len(entrants))
	for i, e := range entrants {
		words[i] = e.String()
	}
	return strings.Join(words, ", ")
}

func parse(what, document string) (policy.Policy, error) {
	p, ok := policy.Parse(document)
	if !ok {
		return nil, fmt.Errorf("%s is not a policy that offtrail can read", what)
	}
	return p, nil
}
