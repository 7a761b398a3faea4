package incident

import (
	"context"
	"regexp"
	"slices"
	"time"

	"offtrail/internal/engine/history"
	"offtrail/internal/ledger"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/drift"
)

// workloads are the roles and pod identities that have ever been tied to a service account. They are read when one is first needed.
type workloads struct {
	read bool
	ties []workloadTie
}

type workloadTie struct {
	// subject is a service account's name as a user, or a pattern for some.
	subject, role, how string
	// cluster is known only for Pod Identity.
	cluster resource.Cluster
}

// rolesOf returns the roles that a service account's pods can assume.
func (w *workloads) rolesOf(ctx context.Context, store ledger.Store, account *Identity) (roles []opening, err error) {
	if !w.read {
		if w.ties, err = readTies(ctx, store); err != nil {
			return nil, err
		}
		w.read = true
	}
	for _, tie := range w.ties {
		if glob.Match(tie.subject, account.Name) && (tie.cluster.Name == "" || tie.cluster.MayBe(account.place)) {
			role := podRole(tie.role, "by "+tie.how+" the role of "+account.Reached)
			role.Time, role.Record = account.Time, account.Record
			roles = append(roles, role)
		}
	}
	return roles, nil
}

var tyingFields = []string{iam.TrustPolicy, "namespace", "serviceAccount", "roleArn", "targetRoleArn"}

func readTies(ctx context.Context, store ledger.Store) ([]workloadTie, error) {
	subjects := func(tx *ledger.Tx) []string {
		return append(history.Subjects(tx, "arn:", ":role/"), history.Subjects(tx, "arn:", ":podidentityassociation/")...)
	}
	return ledger.Collect(history.InBatches(ctx, store, subjects, func(histories []*history.History) (ties []workloadTie) {
		versions := make([]func() []history.Version, len(histories))
		for i, h := range histories {
			versions[i] = h.Versions(func(field string) bool { return slices.Contains(tyingFields, field) }, time.Time{})
		}
		for i, h := range histories {
			for _, v := range versions[i]() {
				ties = append(ties, tiesIn(h.Place(), v.State)...)
			}
		}
		return ties
	}))
}

var trustedSubject = regexp.MustCompile(`"(` + serviceAccountPrefix + `[^"]+)"`)

func tiesIn(place drift.Place, state drift.State) (ties []workloadTie) {
	value := func(field string) string { return state.Get(field).Value.JSON().String() }
	for _, m := range trustedSubject.FindAllStringSubmatch(string(state.Get(iam.TrustPolicy).Value), -1) {
		ties = append(ties, workloadTie{subject: m[1], role: place.Resource, how: "IRSA"})
	}
	for _, role := range []string{value("roleArn"), value("targetRoleArn")} {
		if role != "" && value("serviceAccount") != "" {
			cluster := resource.Cluster{Name: place.Cluster, Account: place.Account, Region: place.Region}
			ties = append(ties, workloadTie{serviceAccountPrefix + value("namespace") + ":" + value("serviceAccount"), role, "Pod Identity", cluster})
		}
	}
	return ties
}
