package incident

import (
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Kind is a sort of identity.
type Kind string

// The kinds.
const (
	Key            Kind = "key"
	Password       Kind = "password"
	Session        Kind = "session"
	User           Kind = "user"
	Role           Kind = "role"
	Account        Kind = "outside account"
	ServiceAccount Kind = "service account"
	ClusterUser    Kind = "cluster user"
	ClusterGroup   Kind = "cluster group"
	Pod            Kind = "pod"
	// tokens stands for the temporary keys that a user may have asked for with a lead. It is not listed.
	tokens Kind = "tokens"
)

// Identity is something that the intruder could act as. Its JSON names are a public contract.
type Identity struct {
	Name string `json:"identity"`
	Kind Kind   `json:"kind"`
	// Time is when they got it or, if that is unknown, first used it.
	Time    time.Time `json:"time,omitzero"`
	Reached string    `json:"reached"`
	// From is the identity as which they got it, and Record the id of the call that shows it.
	From   string `json:"from,omitempty"`
	Record string `json:"record,omitempty"`
	// Principal is the user or the role that a key, a password or a session is of.
	Principal string `json:"principal,omitempty"`
	AccessKey string `json:"access_key_id,omitempty"`
	// Cluster is the only one in which it counts, if it is not "".
	Cluster string `json:"cluster,omitempty"`
	// Shared says that others may use it too, and Doubted that they more likely did.
	Shared  bool `json:"may_be_anothers,omitempty"`
	Doubted bool `json:"-"`

	// since is the time from which its use counts.
	since time.Time
	// passive marks one that was only seen to make a match. Its other changes are left to the query.
	passive bool
	// place is Cluster, as far as that is placed.
	place resource.Cluster
}

// WasOpened reports whether the incident made or opened it, rather than only used it.
func (id *Identity) WasOpened() bool { return !id.passive }

// Label names it in a sentence.
func (id *Identity) Label() string {
	name := change.ShortActor(id.Name)
	if id.Kind == Key && id.Principal != "" {
		return name + " of " + resource.Short(id.Principal)
	}
	return name
}

// How says how it was reached, and how far its use is theirs.
func (id *Identity) How() string {
	return id.Reached + text.When(id.Shared, "; its use may be another's")
}

// leadID is what a caller is looked up by.
type leadID struct {
	kind Kind
	name string
}

func keyID(key string) leadID { return leadID{Key, key} }

// principalID is that of a user or a role, wherever it acts.
func principalID(arn string) leadID { return leadID{User, resource.Key(arn)} }

// mappedID is that of a user or a role inside clusters.
func mappedID(arn string) leadID { return leadID{ClusterUser, resource.Key(arn)} }

// podRoleID is that of a role as pods assume it.
func podRoleID(arn string) leadID { return leadID{Role, resource.Key(arn)} }

func outsiderID(account, role string) leadID {
	return leadID{Account, account + " " + resource.Key(role)}
}

func sessionID(arn string) leadID { return leadID{Session, strings.ToLower(arn)} }

const serviceAccountPrefix = "system:serviceaccount:"
