package restore

import (
	"fmt"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// preamble has a command run only in its own account. One that fails does not stop the rest, so a second run completes the first.
const preamble = `#!/bin/sh
# Read this before you run it. It is safe to run again.
# An AWS command runs only with credentials for its account, so run it once for each.
# A kubectl command names its context as 'aws eks update-kubeconfig' does.
left=0
failed() { left=$((left + 1)); echo "Not done: $1" >&2; }
in_account() {
	: "${account:=$(aws sts get-caller-identity --query Account --output text)}"
	[ "$account" = "$1" ] || { echo "This needs account $1, and you are in ${account:-none}." >&2; return 1; }
}
account=
`

const ending = `
[ "$left" = 0 ] || { echo "$left not done. On a second run, what is already gone or there fails, and does no harm." >&2; exit 1; }
`

var headings = map[Stage]string{
	CutOff: "Cut off keys, passwords and sessions", TakeAway: "Take away what was added", Remake: "Make again what was deleted",
	PutBack: "Put back what was changed or removed", Delete: "Delete what was made", Rename: "Put back names",
}

// Script returns steps as a POSIX shell script. All text from a log is in quotes, or in a comment of one line.
func Script(steps []Step) string {
	var script, cannot strings.Builder
	script.WriteString(preamble)
	last := Stage(-1)
	for _, s := range steps {
		if s.Command == "" {
			fmt.Fprintf(&cannot, "# %s: %s.\n", s.comment(), s.Cannot)
			continue
		}
		if s.Stage != last {
			last = s.Stage
			fmt.Fprintf(&script, "\n## %s\n", headings[s.Stage])
		}
		guard := text.When(!resource.IsObject(s.Resource), "in_account "+text.ShellWord(text.Line(s.Account))+" && ")
		fmt.Fprintf(&script, "\n# %s.\n%s%s || failed %s\n", s.comment(), guard, s.Command, text.ShellWord(s.Says))
	}
	if cannot.Len() > 0 {
		script.WriteString("\n## This script cannot do the following\n\n" + cannot.String())
	}
	return script.String() + ending
}

func (s Step) comment() string {
	place := text.When(s.Account != "", ", in account "+s.Account)
	if resource.IsObject(s.Resource) {
		place = ", in cluster " + s.Cluster
	}
	return text.Line(strings.ToUpper(s.Says[:1]) + s.Says[1:] + place + text.When(len(s.Changes) > 0, " ("+text.Join(s.Changes)+")"))
}
