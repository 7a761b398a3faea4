package restore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"offtrail/internal/engine/history"
	"offtrail/internal/engine/incident"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// cutOff returns the steps that stop the identities from being used. Whoever merely made a match is spared, unless the question named them.
func cutOff(ctx context.Context, store ledger.Store, in *incident.Incident, standing []*incident.Remnant) ([]Step, error) {
	return ledger.View(ctx, store, func(tx *ledger.Tx) (steps []Step) {
		for _, id := range in.Identities {
			if id.Doubted || !id.WasOpened() && !in.OfCaller {
				continue
			}
			principal := cmp.Or(id.Principal, ownerOf(tx, id))
			key := resource.Key(cmp.Or(principal, id.Name))
			state := history.Open(tx, key).State()
			isDoomed := slices.ContainsFunc(standing, func(r *incident.Remnant) bool {
				life := r.Field(drift.Exists)
				return r.Resource == key && life != nil && life.Now == change.True
			})
			step, needed := cut(id, principal, state)
			step.Place = drift.Place{Resource: key, Account: resource.Account(key), Cluster: id.Cluster}
			step.Changes = slices.DeleteFunc([]string{id.Record}, func(s string) bool { return s == "" })
			// Deleting a principal ends its sessions, and a policy put on it would be in the way of that.
			needed = needed && !state.Gone() && (!isDoomed || id.Kind != incident.Session)
			if needed && !slices.ContainsFunc(steps, func(s Step) bool { return s.Says == step.Says && s.Resource == key }) {
				steps = append(steps, step)
			}
		}
		return steps
	})
}

// ownerOf returns the user that a scan or a call has shown to have a key, or "".
func ownerOf(tx *ledger.Tx, id *incident.Identity) string {
	if id.Kind != incident.Key {
		return ""
	}
	for _, h := range history.OpenAll(tx, history.Subjects(tx, "arn:", ":user/")) {
		if h.State()[keyField(id)].Value.Present() {
			return h.Place().Resource
		}
	}
	return ""
}

func keyField(id *incident.Identity) string { return "accessKeys." + id.AccessKey }

// cut returns the step for one identity, and whether it needs any.
func cut(id *incident.Identity, principal string, state drift.State) (step Step, needed bool) {
	noun, _, _ := strings.Cut(resource.Short(principal), "/")
	name, label := "--"+noun+"-name="+resource.Name(principal), text.Line(resource.Short(principal))
	if !strings.HasPrefix(resource.Name(principal), "-") {
		name = "--" + noun + "-name " + text.ShellWord(resource.Name(principal))
	} else {
		name = text.ShellWord(name)
	}
	switch id.Kind {
	case incident.Key:
		step.Says = "disable key " + text.Line(id.Label())
		step.Command = "aws iam update-access-key " + name + " --access-key-id " + text.ShellWord(id.AccessKey) + " --status Inactive"
		status := state[keyField(id)].Value
		needed = status != change.Absent && status != `"Inactive"`
	case incident.Password:
		step.Says, step.Command = "remove the password of "+label, "aws iam delete-login-profile "+name
		needed = state["consoleAccess"].Value != change.Absent
	case incident.Session:
		step.Says, needed = "end the sessions of "+label, true
		step.Command = "aws iam put-" + noun + "-policy " + name + " --policy-name AWSRevokeOlderSessions --policy-document " + revocation
	case incident.ServiceAccount:
		step.Says = "revoke the tokens of " + text.Line(id.Name)
		step.Cannot = "only deleting a service account does that, which stops its pods; delete it and make it again, if they held its token"
		return step, true
	default:
		return step, false
	}
	if step.Cannot = obstacleTo(principal, noun); step.Cannot != "" {
		step.Command = ""
	}
	return step, needed
}

// revocation denies all to the sessions that began before the command is run, but for that of whoever runs it.
const revocation = `'{"Version":"2012-10-17","Statement":[{"Effect":"Deny","Action":"*","Resource":"*","Condition":{` +
	`"DateLessThan":{"aws:TokenIssueTime":"'"$(date -u +%Y-%m-%dT%H:%M:%SZ)"'"},` +
	`"StringNotEquals":{"aws:userid":"'"$(aws sts get-caller-identity --query UserId --output text)"'"}}}]}'`

func obstacleTo(principal, noun string) string {
	switch {
	case principal == "":
		return "no record shows whose it is; 'aws iam get-access-key-last-used' names its user"
	case noun == "root":
		return "only the root user can do that; sign in as it"
	case strings.Contains(strings.ToLower(principal), "awsreservedsso_"):
		return "Identity Center owns that role; disable the user there, and delete its sessions"
	case noun != "role" && noun != "user" || strings.Contains(principal, ":role/aws-service-role/") || text.Line(principal) != principal:
		return "IAM cannot do that for such a principal"
	}
	return ""
}
