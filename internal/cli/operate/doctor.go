package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/health/doctor"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
)

type doctorOptions struct {
	io     *env.IO
	ledger *env.Ledger
	cloud  *env.Cloud

	format   table.Format
	region   string
	only     []doctor.Check
	sendTest bool
	strict   bool
	test     doctor.Test
}

func doctorCommand(e *env.Env) *cobra.Command {
	o := &doctorOptions{io: e.IO, ledger: e.Ledger, cloud: e.Cloud}
	o.test = doctor.Test{Pause: pauseBriefly, Progress: o.io.Warn}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the prerequisites and the deployment",
		Long: `Check what offtrail needs of an account and, once it is deployed, that it works.
Each failure comes with its remedy, and exits 2. A check that cannot be made,
as for lack of permission, is unknown rather than passed.

It only reads, unless --send-test is given, and never fetches a secret's value.
It reads the deployed stack's ledger, and fails if --ledger names another table.`,
		Example: `  offtrail doctor
  offtrail doctor --send-test
  offtrail doctor --check config --strict   # calls no AWS, so it suits CI
  offtrail doctor --check pipeline-role,trust-material --profile staging`,
		Args: cobra.NoArgs,
	}
	set := cmd.Flags()
	set.Var(flags.Single("region", &o.region, flags.ParseRegion), "region", "the hub's `region` (default that of --ledger, else deploy.region in the config, else the profile's)")
	set.Var(flags.List("names", &o.only, func(s string) (doctor.Check, error) { return flags.OneOf(s, doctor.Checks) }), "check", "make only these checks: "+text.Join(doctor.Checks))
	flags.Complete(cmd, "check", doctor.Checks)
	set.BoolVar(&o.sendTest, "send-test", false, "tag the canary role, and time the alert; subscribers will get it")
	set.DurationVar(&o.test.Timeout, "timeout", 3*time.Minute, "how long --send-test waits for the change, and then for its alert")
	set.BoolVar(&o.strict, "strict", false, "also exit 2 on an unknown")
	flags.AddOutput(cmd, &o.format)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case set.Changed("timeout") && !o.sendTest:
			return errors.New("--timeout is for --send-test; add that, or leave it out")
		case o.test.Timeout <= 0 || o.test.Timeout > longestTest:
			return fmt.Errorf("--timeout %s: want more than 0s and at most %s, after which sweep could hide a broken path", o.test.Timeout, longestTest)

		}
		return o.run(cmd.Context())
	}
	return cmd
}

func (o *doctorOptions) run(ctx context.Context) error {
	cfg, err := config.Load(o.ledger.ConfigPath)
	if err != nil {
		return err
	}
	tableName, tableRegion, err := o.ledger.Table()
	if err != nil {
		return err
	}
	o.region = cmp.Or(o.region, tableRegion)
	deployed := string(cfg.Deploy.Region)
	if o.region != "" && deployed != "" && o.region != deployed {
		o.io.Warn("Taking %s for the hub's region, although the config deploys to %s.", o.region, deployed)
	}
	checker := doctor.Doctor{Config: cfg, Now: time.Now, Only: o.only, Table: tableName}
	if o.sendTest {
		checker.SendTest = &o.test
	}
	checker.AWS.Region = cmp.Or(o.region, deployed)
	if checker.NeedsAWS() {
		if checker.AWS, err = o.cloud.Config(ctx, checker.AWS.Region); err != nil {
			return err
		}
	} else if given, _ := o.ledger.GivenConfig(); given == nil {
		return errors.New("there is no offtrail.yaml here to check; name a file with --config")
	}
	results := checker.Run(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	return o.conclude(results)
}

func (o *doctorOptions) conclude(results []doctor.Result) error {
	if err := o.printResults(results); err != nil {
		return err
	}
	count := map[doctor.Status]int{}
	for _, r := range results {
		count[r.Status]++
	}
	o.io.Warn("%d passed, %d failed, %d unknown, %d skipped.", count[doctor.Pass], count[doctor.Fail], count[doctor.Unknown], count[doctor.Skip])
	if count[doctor.Fail] > 0 || o.strict && count[doctor.Unknown] > 0 {
		return env.ErrFound
	}
	return nil
}

// longestTest is less than sweep takes to feed in an event that EventBridge did not deliver.
const longestTest = 10 * time.Minute

func pauseBriefly(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(500 * time.Millisecond):
		return nil
	}
}

var checkColors = map[doctor.Status]table.Color{
	doctor.Pass: table.Green, doctor.Fail: table.Alarm, doctor.Unknown: table.Yellow, doctor.Skip: table.Faint,
}

var checkGroups = []struct {
	title  string
	checks []doctor.Check
}{
	{"What a deploy needs", doctor.Prerequisites}, {"Who can use what you trust", doctor.Trust},
	{"The deployment", doctor.Deployment}, {"The test alert", []doctor.Check{doctor.TestAlert}},
}

func (o *doctorOptions) printGrouped(results []doctor.Result) {
	for _, group := range checkGroups {
		heading := o.io.Out.Paint(table.Bold, group.title) + "\n"
		for _, r := range results {
			if !slices.Contains(group.checks, r.Check) {
				continue
			}
			status := o.io.Out.Paint(checkColors[r.Status], fmt.Sprintf("%-7s", r.Status))
			o.io.Print(fmt.Sprintf("%s%s  %-14s  %s\n", heading, status, r.Check, text.Line(r.Subject+": "+r.Detail)))
			if heading = ""; r.Remedy != "" {
				o.io.Say("%25s→ %s", "", r.Remedy)
			}
		}
		if heading == "" {
			o.io.Print("\n")
		}
	}
	// The checks are in the order in which they are best mended.
	for _, status := range []doctor.Status{doctor.Fail, doctor.Skip, doctor.Unknown} {
		if i := slices.IndexFunc(results, func(r doctor.Result) bool { return r.Status == status && r.Remedy != "" }); i >= 0 {
			r := results[i]
			o.io.Print(o.io.Out.Paint(table.Bold, "Next: ") + text.Line(r.Subject+": "+r.Detail+". "+r.Remedy) + "\n")
			return
		}
	}
}

// printResults writes whole lines for people, since a remedy that is cut to fit is of no use.
func (o *doctorOptions) printResults(results []doctor.Result) error {
	if o.format == table.Text {
		o.printGrouped(results)
		return nil
	}
	type result = doctor.Result
	timing := func(r result) doctor.Timing { return *cmp.Or(r.Timing, &doctor.Timing{}) }
	seconds := func(s float64) string {
		if s == 0 {
			return ""
		}
		return strconv.FormatFloat(s, 'f', 1, 64)
	}
	_, err := table.List[result]{Columns: []table.Column[result]{
		{Name: "check", Value: func(r result) string { return string(r.Check) }},
		{Name: "subject", Value: func(r result) string { return r.Subject }},
		{Name: "status", Value: func(r result) string { return string(r.Status) }},
		{Name: "detail", Value: func(r result) string { return r.Detail }},
		{Name: "remedy", Value: func(r result) string { return r.Remedy }},
		{Name: "change", Value: func(r result) string { return timing(r).Change }},
		{Name: "stored seconds", Value: func(r result) string { return seconds(timing(r).Stored) }},
		{Name: "sent seconds", Value: func(r result) string { return seconds(timing(r).Sent) }},
	}}.Print(o.io.Out, o.format, table.Rows(results))
	return err
}
