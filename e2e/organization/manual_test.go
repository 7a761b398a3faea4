package organization_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/manualtest"
	"offtrail/internal/testkit/testenv"
)

// standIns go before the commands of a page. Where there is nothing to call on, the AWS CLI only checks its arguments.
// Other tests run the CDK, the benchmarks and what kubectl is given.
const standIns = `
aws() { if [ "$1" = dynamodb ]; then "$REAL_AWS" "$@"; else "$REAL_AWS" "$@" --generate-cli-skeleton output; fi; }
npx() { grep -q "cdk) echo ${1#aws-cdk@} " "$ROOT/scripts/tools.sh"; }
make() { grep -q "^$1:" "$ROOT/Makefile"; }
kubectl() { grep -c kind; }

# Doctor finds no stack here, and says so with status 2.
offtrail() { command offtrail "$@" || [ "$?$1" = 2doctor ]; }

mkdir -p cdk.out/stackset
echo '{}' >cdk.out/stackset/offtrail-member.template.json
echo '[profile staging]' >profiles
export AWS_CONFIG_FILE=profiles
`

// followsTheManual runs the docs' shell blocks, page by page, with the ledger that the README's commands filled.
func (w *world) followsTheManual(t *testing.T) {
	t.Setenv("REAL_AWS", testenv.Tool(t, "aws"))
	t.Setenv("ROOT", testenv.Root(t))
	example, err := os.ReadFile(filepath.Join(testenv.Root(t), "offtrail.example.yaml"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(w.dir, "offtrail.yaml"), example, 0o600))
	table := ledgertest.Table(t, w.aws)
	w.run(t, 0, "offtrail scan --organization --region us-east-1 --ledger dynamodb://"+table)
	for _, page := range manualtest.Pages(t) {
		if blocks := page.Blocks("sh"); len(blocks) > 0 && strings.HasPrefix(page.Name, "docs/") {
			commands := strings.ReplaceAll(strings.Join(blocks, ""), "TABLE", table)
			t.Run(page.Name, func(t *testing.T) { w.run(t, 0, standIns+"set -x\n"+commands) })
		}
	}
}
