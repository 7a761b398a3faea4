package incident

import (
	"context"
	"fmt"
	"slices"

	"offtrail/internal/engine/access"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/ledger"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/reach"
)

func (id *Identity) is(n reach.Node) bool {
	switch id.Kind {
	case Key, Password, Session:
		return id.Principal != "" && n.Name == resource.Key(id.Principal)
	case ServiceAccount, ClusterUser, ClusterGroup:
		return n.Name == id.Name && (id.Cluster == "" || id.place.MayBe(resource.ParseCluster(n.Within)))
	}
	return n.Name == id.Name
}

// Aftermath is how an incident stands now.
type Aftermath struct {
	Standing []*Remnant
	// Reach is what the identities can administer, and Lacks what the ledger would need to be sure that that is all.
	Reach []access.Row
	Lacks []evidence.Lack
}

// Aftermath finds it.
func (in *Incident) Aftermath(ctx context.Context, store ledger.Store) (Aftermath, error) {
	standing, err := Standing(ctx, store, in.Theirs())
	if err != nil {
		return Aftermath{}, err
	}
	answer, err := access.Ask(ctx, store, access.Question{From: func(n reach.Node) bool {
		return slices.ContainsFunc(in.Identities, func(id *Identity) bool { return !id.Doubted && id.is(n) })
	}})
	if err != nil {
		return Aftermath{}, err
	}
	const shown = 3
	if more := len(answer.Lacks) - shown; more > 1 {
		answer.Lacks = append(answer.Lacks[:shown], evidence.Lack{What: fmt.Sprintf("And %d more such", more), Remedy: "'offtrail access' names them"})
	}
	return Aftermath{standing, answer.Rows, answer.Lacks}, nil
}
