package outbox

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

// Notice is an alert about something other than one change.
type Notice struct {
	// Kind names the sort of notice, for machines: "exception-expired".
	Kind     string          `json:"kind"`
	Severity change.Severity `json:"severity"`
	Title    string          `json:"title"`
	Lines    []string        `json:"lines,omitempty"`
	// Omitted counts the lines for which there was no room.
	Omitted    int               `json:"omitted,omitempty"`
	Techniques change.Techniques `json:"techniques,omitempty"`
	// Accounts and Clusters are those that it concerns.
	Accounts []string `json:"accounts,omitempty"`
	Clusters []string `json:"clusters,omitempty"`
	// Teams are those that it is for, besides whoever takes every team's alerts.
	Teams []string `json:"teams,omitempty"`
	// ForAll sends it past every filter, and to the alarms' topic too.
	ForAll bool `json:"for_all,omitempty"`
	// Command has the arguments of the offtrail command that shows more.
	Command []string `json:"command,omitempty"`
	// Ack has the arguments that name its changes to offtrail ack.
	Ack []string `json:"ack,omitempty"`
}

const maxLines = 40

// Add lists one more thing, which is in an account and a cluster if those are not "".
func (n *Notice) Add(line, account, cluster string) {
	if len(n.Lines) < maxLines {
		n.Lines = append(n.Lines, text.Clip(line, 400))
	} else {
		n.Omitted++
	}
	n.Accounts, n.Clusters = with(n.Accounts, account), with(n.Clusters, cluster)
}

func with(set []string, member string) []string {
	if member == "" || len(set) == maxLines || slices.Contains(set, member) {
		return set
	}
	return append(set, member)
}
