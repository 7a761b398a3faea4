// Package testenv gives tests the programs they run against, and keeps those
// programs on loopback.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Root returns the repository's root folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("no go.mod above the working folder")
		}
		dir = parent
	}
}

// Shared returns the path of rel in the optional ../shared folder, and skips
// the test when it is absent.
func Shared(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", rel)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("optional data is absent: %v", err)
	}
	return path
}

// Tool returns the path of a program in .tools or on PATH. Without it the test
// skips, or fails under CI=true.
func Tool(t testing.TB, name string) string {
	t.Helper()
	tools := filepath.Join(Root(t), ".tools")
	// Only the folder that scripts/tools.sh fills for this name counts: a conda
	// environment also holds programs that would shadow the machine's own.
	if dir, ok := toolFolders[name]; ok {
		if path, err := exec.LookPath(filepath.Join(tools, dir, name)); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		lacking(t, name+" is neither in .tools nor on PATH")
	}
	return path
}

// lacking skips a test for want of a tool, or fails it under CI=true.
func lacking(t testing.TB, problem string) {
	t.Helper()
	stop := t.Skipf
	if os.Getenv("CI") == "true" {
		stop = t.Fatalf
	}
	stop("%s; run `make tools`", problem)
}

var toolFolders = map[string]string{
	"moto_server":    "moto/bin",
	"aws":            "aws/bin",
	"cfn-lint":       "bin",
	"cdk":            "cdk/node_modules/.bin",
	"aws-lambda-rie": "bin",
	"ocsf-toolkit":   "bin",
	"duckdb":         "duckdb/bin",

	"s5cmd":          "s5cmd/bin",
	"etcd":           "kube/bin",
	"kube-apiserver": "kube/bin",
	"terraform":      "terraform/bin",
	"kubectl":        "kube/bin",
}

// AWSEnv returns the variables that point an AWS SDK or the CDK at endpoint,
// and away from instance metadata, real credentials and telemetry.
func AWSEnv(endpoint string) []string {
	return []string{
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + credential,
		"AWS_SECRET_ACCESS_KEY=" + credential,
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_REGION=" + Region,
		"AWS_ENDPOINT_URL=" + endpoint,
		"AWS_ENDPOINT_URL_S3=" + endpoint,
		// moto recognises a template's URL as its own only by this host name.
		"AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION=" + strings.Replace(endpoint, "127.0.0.1", "localhost", 1),
		"CDK_DISABLE_CLI_TELEMETRY=true",
		"CDK_DISABLE_VERSION_CHECK=true",
		"CHECKPOINT_DISABLE=1",

		// All that a test serves is on loopback, which takes no proxy. So a cluster's real address leads nowhere.
		"HTTPS_PROXY=http://" + closedPort,
	}
}

// Environ returns this process's environment for a child, with AWSEnv in place
// of the user's own AWS and CDK settings.
func Environ(endpoint string) []string {
	var env []string
	for _, v := range os.Environ() {
		if !strings.HasPrefix(v, "AWS_") && !strings.HasPrefix(v, "CDK_") {
			env = append(env, v)
		}
	}
	return append(env, AWSEnv(endpoint)...)
}

// closedPort is one on loopback where nothing listens.
const closedPort = "127.0.0.1:1"
