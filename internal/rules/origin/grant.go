package origin

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
)

// AssumeCalls are the STS calls that start a role session.
var AssumeCalls = []string{"AssumeRole", "AssumeRoleWithSAML", "AssumeRoleWithWebIdentity"}

// AssumeRoot starts a session of a member account's root user. It is logged as a write.
const AssumeRoot = "AssumeRoot"

// SessionCalls are all the calls that a chain follows.
var SessionCalls = slices.Concat(AssumeCalls, []string{AssumeRoot}, TokenCalls)

// ClusterServices are the services, EKS aside, that work inside clusters under their service-linked roles.
var ClusterServices = []string{
	"application-signals.cloudwatch.amazonaws.com", "backup.amazonaws.com", "batch.amazonaws.com", "emr-containers.amazonaws.com", "fis.amazonaws.com",
	"guardduty.amazonaws.com", "hyperpod.sagemaker.amazonaws.com", "resiliencehub.amazonaws.com", "sagemaker.amazonaws.com", "scraper.aps.amazonaws.com",
}

// Grant is the trace of a role session's start. It holds no credential.
type Grant struct {
	// Session is the ARN of the session that was granted.
	Session   string `json:"session"`
	AccessKey string `json:"access_key_id,omitempty"`
	// To is whoever assumed the role.
	To Link `json:"to"`
}

// Assumption is the STS call by which a link got the session of the link before it.
type Assumption struct {
	Call    string    `json:"call"`
	Role    string    `json:"role"`
	EventID string    `json:"event_id"`
	Time    time.Time `json:"time"`
	// Run is the id of the GitHub Actions run, as the call's user agent gives it.
	Run string `json:"run,omitempty"`
}

// GrantOf reads one of the SessionCalls. It reports false if there is nothing to trace.
func GrantOf(r *cloudtrail.Record) (Grant, bool) {
	role := r.Param("roleArn")
	g := Grant{
		Session:   r.Response.Get("assumedRoleUser.arn").String(),
		AccessKey: r.Response.Get("credentials.accessKeyId").String(),
		To:        Link{Identity: r.Identity, Assumed: Assumption{Call: r.Name, Role: role, EventID: r.ID, Time: r.Time, Run: runIn(r.Agent)}},
	}
	if prefix, _, ok := strings.Cut(role, ":role/"); ok && g.Session == "" {
		g.Session = strings.Replace(prefix, ":iam:", ":sts:", 1) + ":assumed-role/" + resource.Name(role) + "/" + r.Param("roleSessionName")
	}
	if target := r.Param("targetPrincipal"); r.Name == AssumeRoot && target != "" {
		g.Session = "arn:" + resource.Partition(r.Region) + ":iam::" + cmp.Or(resource.Account(target), target) + ":root"
		g.To.Assumed.Role = g.Session
	}
	if slices.Contains(TokenCalls, r.Name) {
		g.Session = cmp.Or(r.Response.Get("federatedUser.arn").String(), r.Identity.ARN)
	} else if r.Name != "AssumeRole" {
		g.To.Name = cmp.Or(r.Response.First("subjectFromWebIdentityToken", "subject").String(), g.To.Name)
	}
	const longest = 2048 // AWS allows none of these to be longer.
	plausible := max(len(role), len(g.Session), len(g.AccessKey), len(g.To.Name), len(r.ID)) <= longest
	// A call shows its own role's path. A cluster's audit log does not, so there it takes this record to show a service-linked role.
	isNeeded := !strings.Contains(role, ":role/aws-service-role/") || slices.Contains(ClusterServices, r.Identity.InvokedBy)
	return g, plausible && r.ErrorCode == "" && g.Session != "" && isNeeded
}

// Skew is how far a session's creation time may be from that of its STS record.
const Skew = 2 * time.Second

// Final reports whether no other record can say more of the session. The
// role's account sees only the caller's account; the caller's own copy says who it was.
func (g Grant) Final() bool { return g.To.Type != cloudtrail.AWSAccount && !g.To.Doubtful }

// Closest returns the grant that most likely started a session at a time.
// Between equals it suspects the worst, and it does not depend on their order.
func Closest(grants []Grant, started time.Time) (Grant, bool) {
	distance := func(g Grant) time.Duration { return g.To.Assumed.Time.Sub(started).Abs() }
	grants = slices.DeleteFunc(slices.Clone(grants), func(g Grant) bool { return distance(g) > Skew })
	if len(grants) == 0 {
		return Grant{}, false
	}
	return slices.MinFunc(grants, func(a, b Grant) int { return cmp.Or(cmp.Compare(distance(a), distance(b)), Prefer(a, b)) }), true
}

// Prefer orders grants that could be of one session, the one to believe first.
func Prefer(a, b Grant) int {
	rank := func(g Grant) int {
		switch {
		case !g.Final():
			return 3
		case g.To.IsPerson() || g.To.IsIAMUser():
			return 0
		case g.To.Type == cloudtrail.AssumedRole:
			return 1
		}
		return 2
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(a.To.Assumed.EventID, b.To.Assumed.EventID))
}

// maxDepth is the most links that a chain follows.
const maxDepth = 10

// Trace follows a caller back, asking grantOf who was granted each session.
func Trace(caller cloudtrail.Identity, grantOf func(cloudtrail.Identity) (Grant, bool)) Chain {
	chain := Chain{{Identity: caller}}
	for len(chain) < maxDepth && chain[len(chain)-1].Traceable() {
		last := &chain[len(chain)-1]
		grant, ok := grantOf(last.Identity)
		if !ok || slices.ContainsFunc(chain, func(l Link) bool { return l.Assumed == grant.To.Assumed }) {
			break
		}
		last.Issuer = cmp.Or(last.Issuer, grant.To.Assumed.Role)
		chain = append(chain, grant.To)
	}
	if last := &chain[len(chain)-1]; last.HasToken() {
		if grant, ok := grantOf(last.Identity); ok {
			last.TokenOf = grant.To.AccessKey
		}
	}
	return chain
}

// HasToken reports whether this is a user with a temporary key, which one of the TokenCalls may have given.
func (l Link) HasToken() bool {
	isUser := l.Type == cloudtrail.IAMUser || l.Type == cloudtrail.Root && !l.AssumedRoot
	return l.Type == cloudtrail.FederatedUser || isUser && !l.Console && l.AccessKey != "" && !change.IsLongTermKey(l.AccessKey)
}

// Traceable reports whether an STS record could say more of who this is.
func (l Link) Traceable() bool {
	_, _, isRole := l.RoleSession()
	return isRole && !l.IsIdentityCenter() && !l.IsServiceLinked() || l.Type == cloudtrail.Root && l.AssumedRoot
}

// TokenCalls give a user a temporary key, which acts as the same user.
var TokenCalls = []string{"GetFederationToken", "GetSessionToken"}
