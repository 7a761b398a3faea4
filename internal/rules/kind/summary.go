package kind

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

const (
	maxSummary = 400
	// MaxQuoted is how much of a value a summary shows.
	MaxQuoted = 120
)

// summary is the rule's sentence, then the remarks, gravest first.
func (r *Reading) summary(remarks []remark, unremarked []change.Delta) string {
	says, listsDiff := strings.CutSuffix(r.Rule.Says, ": {diff}")
	var details []string
	for _, f := range remarks {
		if !slices.Contains(details, f.words) {
			details = append(details, f.words)
		}
	}
	if listsDiff {
		for _, delta := range unremarked {
			for _, part := range delta.Parts() {
				details = append(details, Describe(part))
			}
		}
		if len(details) == 0 && len(r.Sets) > 0 && r.Kube == nil {
			details = []string{"values restated"}
		}
	}

	verb, rest, _ := strings.Cut(r.expand(says), " ")
	line := past(verb) + " " + rest
	if r.outcome != change.Succeeded {
		line = "Tried to " + verb + " " + rest + " (" + string(r.outcome) + ")"
	}
	if len(details) > 0 {
		line += ": " + strings.Join(details, "; ")
	}
	return text.Clip(text.Line(r.withNames(line)), maxSummary)
}

// expand fills in {it}, {cluster}, {eventName} and {parameter}. {parameter|words} gives
// the words to use when the record lacks the parameter.
func (r *Reading) expand(says string) string {
	var b strings.Builder
	for {
		literal, rest, found := strings.Cut(says, "{")
		b.WriteString(literal)
		if !found {
			return b.String()
		}
		var name string
		name, says, _ = strings.Cut(rest, "}")
		name, otherwise, _ := strings.Cut(name, "|")
		switch name {
		case "it":
			b.WriteString(text.Clip(r.Label, 2*MaxQuoted))
		case "cluster":
			b.WriteString("cluster " + cmp.Or(text.Clip(r.Cluster, MaxQuoted), "(not logged)"))
		case r.Rule.Spells.Blank:
			b.WriteString(text.Clip(r.Rule.Spells.Words(r.Record), 2*MaxQuoted))
		case "eventName":
			b.WriteString(text.Clip(r.Record.Name, MaxQuoted))
		default:
			values := r.Record.Params.Get(name).Strings()
			if denied := DeniedResource(r.Record); len(values) == 0 && name == deniedNoun(denied)+"Name" {
				values = []string{resource.Name(denied)}
			}
			for i, v := range values {
				values[i] = resource.Short(resource.Unescape(v))
			}
			b.WriteString(cmp.Or(text.Clip(strings.Join(values, ", "), MaxQuoted), otherwise, "(not logged)"))
		}
	}
}

var irregularPast = map[string]string{
	"set": "set", "put": "put", "reset": "reset", "stop": "stopped", "tag": "tagged", "untag": "untagged",
	"send": "sent", "give": "gave", "make": "made", "let": "let", "cancel": "cancelled", "take": "took", "find": "found",
}

func past(verb string) string {
	form, irregular := irregularPast[verb]
	switch {
	case irregular:
	case strings.HasSuffix(verb, "fy") || strings.HasSuffix(verb, "ly"):
		form = strings.TrimSuffix(verb, "y") + "ied"
	default:
		form = strings.TrimSuffix(verb, "e") + "ed"
	}
	return strings.ToUpper(form[:1]) + form[1:]
}

// Describe words a delta for a summary: "desiredSize 3 → 12".
func Describe(d change.Delta) string {
	name := d.Field
	for _, obvious := range []string{"scalingConfig.", "resourcesVpcConfig.", "spec.template.spec.", "configurationValues."} {
		name = strings.TrimPrefix(name, obvious)
	}
	if d.Before == change.Absent && d.After == change.True {
		return name + " added"
	}
	if d.Before == d.After {
		return name + " written, with a secret that cannot be compared"
	}
	return Transition(name, d, change.Value.String)
}

// OnOff words the turning of a switch: "audit logs on → off".
func OnOff(what string, d change.Delta) string {
	return Transition(what, d, func(v change.Value) string {
		if v == change.True {
			return "on"
		}
		return "off"
	})
}

// Transition words a delta: "size 3 → 5".
func Transition(what string, d change.Delta, word func(change.Value) string) string {
	if d.Before.Known() {
		what += " " + text.Clip(word(d.Before), MaxQuoted)
	}
	return what + " → " + text.Clip(word(d.After), MaxQuoted)
}
