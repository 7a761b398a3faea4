package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/iac/athena"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog"
)

var ruleList = table.List[catalog.Entry]{
	Columns: []table.Column[catalog.Entry]{
		{Name: "action", Value: func(e catalog.Entry) string { return e.Action }},
		{Name: "severity", Value: severityRange},
		{Name: "techniques", Value: func(e catalog.Entry) string { return text.Join(e.AllTechniques()) }, Min: 20, Spare: true},
		{Name: "summary", Value: func(e catalog.Entry) string { return e.Summary }, Min: 30},
	},
	CSV: []table.Column[catalog.Entry]{
		{Name: "action", Value: func(e catalog.Entry) string { return e.Action }},
		{Name: "resource", Value: func(e catalog.Entry) string { return e.Resource }},
		{Name: "summary", Value: func(e catalog.Entry) string { return e.Summary }},
		{Name: "fields", Value: func(e catalog.Entry) string { return text.Join(e.Fields) }},
		{Name: "severity", Value: func(e catalog.Entry) string { return e.Severity.String() }},
		{Name: "max_severity", Value: func(e catalog.Entry) string { return e.MaxSeverity.String() }},
		{Name: "techniques", Value: func(e catalog.Entry) string { return text.Join(e.Techniques) }},
		{Name: "conditions", Value: func(e catalog.Entry) string { return strings.Join(ruleConditions(e), "; ") }},
		{Name: "cis_v8", Value: func(e catalog.Entry) string { return text.Join(e.Controls.CIS) }},
		{Name: "nist_csf_2", Value: func(e catalog.Entry) string { return text.Join(e.Controls.CSF) }},
		{Name: "nist_800_53", Value: func(e catalog.Entry) string { return text.Join(e.Controls.NIST53) }},
	},
}

type rulesOptions struct {
	io *env.IO

	format table.Format

	ledger *env.Ledger
	unload athena.Options
}

func rulesCommand(e *env.Env) *cobra.Command {
	o := &rulesOptions{io: e.IO, ledger: e.Ledger}
	cmd := &cobra.Command{
		Use:   "rules [PATTERN]",
		Short: "List the calls that offtrail knows, and what it makes of each",
		Long: `List the calls that offtrail knows, and what it makes of each.

PATTERN is part of a call's name, in any case, where * matches any run of
characters; or an ATT&CK or control id. A table of one rule shows it in full.
Severities are the catalogue's, before any override in the config.

--output athena prints a query that unloads, from a trail too large for one machine,
only the records that offtrail needs under the config. 'offtrail ingest' reads its result.`,
		Example: `  offtrail rules eks:UpdateClusterConfig
  offtrail rules 'iam:*Role*'
  offtrail rules T1562 --output csv
  offtrail rules --output athena --since 90d --unload-to s3://acme-scratch/offtrail/`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.format == asAthena {
				return o.printQuery(cmd.Context(), args)
			}
			if o.unload != (athena.Options{}) {
				return errors.New("--since, --until and --unload-to are for --output athena")
			}
			entries := catalog.List()
			if len(args) == 1 {
				entries = rulesMatching(entries, args[0])
				if len(entries) == 0 {
					return fmt.Errorf("no rule matches %q; 'offtrail rules' lists them all", args[0])
				}
			}
			_, err := ruleList.Print(o.io.Out, o.format, table.Rows(entries))
			if err == nil && len(entries) == 1 && o.format == table.Text {
				o.explainRule(entries[0])
			}
			return err
		},
	}
	flags.AddChoice(cmd, &o.format, "output", "o", append(slices.Clone(table.Formats), asAthena)...)
	cmd.Flags().StringVar(&o.unload.To, "unload-to", "", "the empty `folder` in S3 that Athena's query writes to")
	flags.AddMoment(cmd, &o.unload.Since, "since", flags.Ago, "the first day that Athena's query takes")
	flags.AddMoment(cmd, &o.unload.Until, "until", flags.Ago, "the last day that it takes")
	return cmd
}

func rulesMatching(entries []catalog.Entry, pattern string) []catalog.Entry {
	if i := slices.IndexFunc(entries, func(e catalog.Entry) bool { return strings.EqualFold(e.Action, pattern) }); i >= 0 {
		return entries[i : i+1]
	}
	id := strings.ToUpper(pattern) // This also leaves valid UTF-8, so the expression compiles.
	name := regexp.MustCompile("(?i)" + strings.ReplaceAll(regexp.QuoteMeta(id), `\*`, ".*"))
	return slices.DeleteFunc(entries, func(e catalog.Entry) bool {
		controls := slices.Concat(e.Controls.CIS, e.Controls.CSF, e.Controls.NIST53)
		return !name.MatchString(e.Action) && !e.AllTechniques().Has(change.Technique(id)) && !slices.Contains(controls, id)
	})
}

func (o *rulesOptions) explainRule(e catalog.Entry) {
	o.io.Print("\n")
	for _, condition := range ruleConditions(e) {
		o.io.Say("%s", condition)
	}
	if len(e.Fields) > 0 {
		o.io.Say("Fields: %s", text.Join(e.Fields))
	}
	o.io.Say("Controls: CIS v8 %s; NIST CSF 2.0 %s; NIST 800-53 %s", text.Join(e.Controls.CIS), text.Join(e.Controls.CSF), text.Join(e.Controls.NIST53))
}

func ruleConditions(e catalog.Entry) []string {
	lines := make([]string, len(e.Conditions))
	for i, c := range e.Conditions {
		lines[i] = c.Severity.String() + " when " + c.When
		if len(c.Techniques) > 0 {
			lines[i] += " (" + text.Join(c.Techniques) + ")"
		}
	}
	return lines
}

func severityRange(e catalog.Entry) string {
	if e.MaxSeverity == e.Severity {
		return e.Severity.String()
	}
	return e.Severity.String() + " to " + e.MaxSeverity.String()
}

const asAthena table.Format = "athena"

func (o *rulesOptions) printQuery(ctx context.Context, patterns []string) error {
	if len(patterns) > 0 {
		return errors.New("--output athena takes no PATTERN, since a ledger that lacks some calls would say that there were none")
	}
	cfg, err := o.ledger.ConfigOrLedgers(ctx)
	if err != nil {
		return err
	}
	o.unload.To = cmp.Or(o.unload.To, "s3://SCRATCH_BUCKET/offtrail/")
	query, err := athena.Query(cfg, o.unload)
	o.io.Print(query)
	return err
}
