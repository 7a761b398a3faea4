// Package wayback_test runs the commands that show offers, with the real AWS CLI, on an emulator.
package wayback_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"offtrail/internal/rules/catalog"
	"offtrail/internal/testkit/testenv"
	"offtrail/internal/testkit/trailtest"
)

// story makes a resource, and then changes it by hand. Each call is "SERVICE:Name PARAMETERS", spelt as CloudTrail logs it.
type story struct {
	made, byHand []string
	// needs makes what the resource depends on.
	needs string
	// read prints all of the resource that the changes bear on.
	read string
}

// account is an emulator, and a ledger of the calls that were made to it.
type account struct {
	t        *testing.T
	emulator aws.Config
	program  string
	ledger   string
	calls    int
	// lastKey is the access key that was made last, for which KEY stands.
	lastKey string
	// needed is what the story's needs printed, for which NEEDED stands.
	needed string
}

func (a *account) offtrail(stdin string, args ...string) string {
	a.t.Helper()
	cmd := exec.CommandContext(a.t.Context(), a.program, append(args, "--ledger", a.ledger)...)
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), testenv.Environ(*a.emulator.BaseEndpoint)
	output, err := cmd.CombinedOutput()
	if err != nil {
		a.t.Fatalf("offtrail %q: %v\n%s", args, err, output)
	}
	return string(output)
}

func (a *account) filled(line string) string {
	return strings.NewReplacer("KEY", a.lastKey, "NEEDED", a.needed).Replace(line)
}

// call makes a call with the AWS CLI, ingests its record, and returns the record's id.
func (a *account) call(line string) string {
	a.t.Helper()
	action, params, _ := strings.Cut(a.filled(line), " ")
	output := testenv.Call(a.t, a.emulator, action, params)

	a.calls++
	dana := trailtest.User("dana")
	dana.Account = testenv.Account
	record := dana.Calls(fmt.Sprintf("call-%03d", a.calls), a.calls, action, asLogged(action, params))
	record.Region = testenv.Region
	if key := gjson.Get(output, "AccessKey.AccessKeyId").Str; key != "" {
		a.lastKey, record.Response = key, fmt.Appendf(nil, `{"accessKey":{"accessKeyId":%q}}`, key)
	}
	a.offtrail(record.JSON(), "ingest", "-")
	return record.ID
}

// asLogged returns the parameters of EC2's calls as CloudTrail rearranges them.
func asLogged(action, params string) string {
	at := func(path string) string { return gjson.Get(params, path).Raw }
	switch action {
	case "ec2:CreateTags", "ec2:DeleteTags":
		return fmt.Sprintf(`{"resourcesSet":{"items":[{"resourceId":%s}]},"tagSet":{"items":%s}}`, at("resources.0"), at("tags"))
	case "ec2:ModifyLaunchTemplate":
		return fmt.Sprintf(`{"ModifyLaunchTemplateRequest":{"LaunchTemplateId":%s,"SetDefaultVersion":%s}}`, at("launchTemplateId"), at("defaultVersion"))
	}
	return params
}

// offered returns the commands that put a change back.
func (a *account) offered(id string) (commands []string) {
	shown := a.offtrail("", "show", id)
	for line := range strings.Lines(shown) {
		if strings.HasPrefix(line, "aws ") {
			commands = append(commands, line)
		}
	}
	if len(commands) == 0 {
		a.t.Errorf("no way back is offered:\n%s", shown)
	}
	return commands
}

// tell plays a story, puts each change back, latest first, and returns the commands that did so.
func (a *account) tell(s story) (ran []string) {
	if s.needs != "" {
		a.needed = strings.TrimSpace(testenv.Shell(a.t, a.emulator, s.needs))
	}
	for _, line := range s.made {
		a.call(line)
	}
	read := func() any { return gjson.Parse(testenv.Shell(a.t, a.emulator, a.filled(s.read))).Value() }
	before := read()
	var offers [][]string
	for _, line := range s.byHand {
		offers = append(offers, a.offered(a.call(line)))
	}
	if cmp.Equal(before, read()) {
		a.t.Fatal("the changes changed nothing")
	}
	for _, commands := range slices.Backward(offers) {
		for _, command := range commands {
			testenv.Shell(a.t, a.emulator, command)
			ran = append(ran, command)
		}
	}
	if diff := cmp.Diff(before, read()); diff != "" {
		a.t.Errorf("after\n%s(-before +after):\n%s", strings.Join(ran, ""), diff)
	}
	return ran
}

func TestEachOfferedCommandPutsItsResourceBack(t *testing.T) {
	if testing.Short() {
		t.Skip("the AWS CLI is slow")
	}
	program := filepath.Join(t.TempDir(), "offtrail")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "offtrail/cmd/offtrail").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	emulator := testenv.Moto(t)
	ran := make([][]string, len(stories))
	t.Run("stories", func(t *testing.T) {
		for i, s := range stories {
			t.Run(strings.Fields(s.byHand[0])[0], func(t *testing.T) {
				t.Parallel()
				a := &account{t: t, emulator: emulator, program: program, ledger: filepath.Join(t.TempDir(), "ledger.db")}
				ran[i] = a.tell(s)
			})
		}
	})
	all := strings.Join(slices.Concat(ran...), "")
	for _, command := range catalogued() {
		if !strings.Contains(all, "aws "+command+" ") && !slices.Contains(slices.Concat(notEmulated, notTold), command) {
			t.Errorf("no story runs %s; add one", command)
		}
	}
}

// catalogued returns the service and operation of every restore command.
func catalogued() (commands []string) {
	for _, kind := range catalog.Kinds() {
		for _, f := range kind.Fields {
			for _, template := range []string{f.Restore.Set, f.Restore.Unset} {
				if words := strings.Fields(strings.Replace(template, "{start}", "start", 1)); len(words) > 1 {
					commands = append(commands, words[0]+" "+words[1])
				}
			}
		}
	}
	slices.Sort(commands)
	return slices.Compact(commands)
}
