//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"text/template"
	"time"

	"offtrail/internal/testkit/testenv"
)

func BenchmarkColdStart(b *testing.B) {
	root := b.TempDir()
	config, err := os.ReadFile(filepath.Join(testenv.Root(b), "offtrail.example.yaml"))
	must(b, err)
	must(b, os.WriteFile(filepath.Join(root, "offtrail.yaml"), config, 0o600))

	for _, fn := range []struct{ name, clients string }{
		{"ingest", "dynamodb"}, {"audit", "dynamodb"}, {"notify", "dynamodb sns"}, {"relay", "eventbridge"}, {"sweep", "dynamodb sns cloudtrail eks"},
	} {
		ours, peer := build(b, "offtrail/functions/"+fn.name), bare(b, strings.Fields(fn.clients))
		c := medians(8**runs+1, func() cost { return coldStart(b, ours, root) }, func() cost { return coldStart(b, peer, root) })
		report(c[0].over(c[1]) <= 1.5 && c[0].mib<<20 <= 64e6, "cold start of "+fn.name+": 1.5× bare, 64 MB", "%.2f× (%v; bare %v)", c[0].over(c[1]), c[0], c[1])
	}
}

var bareFunction = template.Must(template.New("").Parse(`package main

import (
	"context"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"
	{{range .}}"github.com/aws/aws-sdk-go-v2/service/{{.}}"
	{{end}}
)

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		panic(err)
	}
	{{range .}}{{.}}.NewFromConfig(cfg)
	{{end}}
	lambda.StartHandlerFunc(func(context.Context, struct{}) (string, error) { return "", nil })
}`))

// bare builds a function that only makes some services' clients.
func bare(b *testing.B, services []string) string {
	var source bytes.Buffer
	must(b, bareFunction.Execute(&source, services))
	file := filepath.Join(b.TempDir(), "bare.go")
	must(b, os.WriteFile(file, source.Bytes(), 0o600))
	return build(b, file)
}

// coldStart times the first invocation, which is when the emulator starts the
// function. The event is of the wrong type for every handler, so none does any work.
func coldStart(b *testing.B, binary, root string) cost {
	address := testenv.FreeAddress(b)
	cmd := exec.CommandContext(b.Context(), testenv.Tool(b, "aws-lambda-rie"),
		"--runtime-interface-emulator-address", address, "--runtime-api-address", testenv.FreeAddress(b), binary)
	cmd.Env = append(testenv.AWSEnv("http://127.0.0.1:1"), "LAMBDA_TASK_ROOT="+root)
	for _, name := range []string{"TABLE", "TOPIC", "JSON_TOPIC", "ALARM_TOPIC", "ACCOUNT", "OWN", "QUEUE"} {
		cmd.Env = append(cmd.Env, "OFFTRAIL_"+name+"=unused")
	}
	testenv.Serve(b, cmd, address)

	request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, "http://"+address+"/2015-03-31/functions/function/invocations", strings.NewReader(`"text"`))
	must(b, err)
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	must(b, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), "cannot unmarshal") {
		b.Fatalf("%s did not start: %s", binary, body)
	}
	return cost{time.Since(start), childPeak(b, cmd.Process.Pid)}
}

// childPeak returns the peak memory, in MiB, of a process's child.
func childPeak(b *testing.B, parent int) int64 {
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent)) {
			var kib int64
			_, peak, _ := strings.Cut(string(status), "VmHWM:")
			_, err := fmt.Sscan(peak, &kib)
			must(b, err)
			return kib >> 10
		}
	}
	b.Fatal("the function is not running")
	return 0
}
