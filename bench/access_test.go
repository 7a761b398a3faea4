//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tt "offtrail/internal/testkit/trailtest"
)

func allowing(action, on string) string {
	return fmt.Sprintf(`{"Statement":[{"Effect":"Allow","Action":%q,"Resource":%q}]}`, action, on)
}

func accountNumber(n int) string { return fmt.Sprint(111100000000 + n%12) }

// grantNumber is the n-th of a mix of policies, of which a third bear on access.
func grantNumber(n, account, roles int) string {
	switch {
	case n%97 == 0:
		return allowing("*", "*")
	case n%41 == 0:
		return allowing("sts:AssumeRole", "*")
	case n%4 == 0:
		return allowing("sts:AssumeRole", fmt.Sprintf("arn:aws:iam::%s:role/r%d", accountNumber(account+n%3/2), n*7%roles))
	}
	return allowing("s3:GetObject", fmt.Sprint("arn:aws:s3:::bucket-", n))
}

// scanOrganization gives a new ledger twelve accounts. Half of their roles trust their own account, and a tenth the one before.
func scanOrganization(b *testing.B, cli string, roles int) (ledger string) {
	dir := b.TempDir()
	ledger, listings := filepath.Join(b.TempDir(), "ledger.db"), dir
	for account := range 12 {
		var details []string
		for n := range roles {
			trusted := `{"Service":"lambda.amazonaws.com"}`
			if n%2 == 0 {
				trusted = fmt.Sprintf(`{"AWS":"arn:aws:iam::%s:root"}`, accountNumber(account+11*(n%10/8)))
			}
			details = append(details, fmt.Sprintf(`{"Path":"/","Arn":"arn:aws:iam::%s:role/r%d","RolePolicyList":[{"PolicyName":"own","PolicyDocument":%s}],
				"AssumeRolePolicyDocument":{"Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":%s}]}}`, accountNumber(account), n, grantNumber(n, account, roles), trusted))
		}
		must(b, os.WriteFile(filepath.Join(dir, accountNumber(account)), []byte(`{"RoleDetailList":[`+strings.Join(details, ",")+"]}"), 0o600))
	}
	run(b, exec.CommandContext(b.Context(), cli, "scan", "--from", listings, "--at", tt.At(0).Format(time.RFC3339), "--ledger", ledger))
	return ledger
}

func BenchmarkAccess(b *testing.B) {
	const roles = 500
	cli := build(b, "offtrail/cmd/offtrail")
	cpu := func(ledger string, args ...string) func() cost {
		return func() cost {
			cmd := exec.CommandContext(b.Context(), cli, append(args, "--ledger", ledger)...)
			c := run(b, cmd)
			c.wall = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			return c
		}
	}
	ledger := scanOrganization(b, cli, roles)
	c := medians(min(*runs, 3), cpu(ledger, "access"), cpu(ledger, "inventory"), cpu(scanOrganization(b, cli, roles/10), "access"))
	report(c[0].over(c[1]) <= 3 && c[0].mib <= 512, "access: 3× the CPU of inventory, 512 MiB", "%.1f× (%v; inventory %v)", c[0].over(c[1]), c[0], c[1])
	report(c[0].over(c[2]) < 100, "ten times the principals: under 100×", "%.1f×", c[0].over(c[2]))

	var edits []string
	for n := range 5000 {
		params := fmt.Sprintf(`{"roleName":"r%d","policyName":"own","policyDocument":%q}`, n*13%roles, grantNumber(n, n, roles))
		r := tt.User("dana").Calls(idOf(n), 3600+n*500, "iam:PutRolePolicy", params)
		r.Account = accountNumber(n)
		edits = append(edits, r.JSON())
	}
	load := exec.CommandContext(b.Context(), cli, "ingest", "-", "--ledger", ledger)
	load.Stdin = strings.NewReader(strings.Join(edits, "\n"))
	run(b, load)
	quarter := cpu(ledger, "access", "--since", tt.At(1).Format(time.RFC3339))()
	report(quarter.over(c[0]) <= 10, "5,000 edits: 10× one moment", "%.1f× (%v)", quarter.over(c[0]), quarter)
}
