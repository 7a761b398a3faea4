package testenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// Trino is a running server of the engine under Athena. Its catalogue hive has a schema, logs, whose tables are local folders.
type Trino struct{ url string }

// StartTrino starts one that lasts as long as the test.
func StartTrino(t testing.TB) Trino {
	t.Helper()
	installed, dir, address := filepath.Join(Root(t), ".tools", "trino"), t.TempDir(), FreeAddress(t)
	home := filepath.Join(installed, "opt", "trino-server")
	if _, err := os.Stat(home); err != nil {
		lacking(t, "Trino is not in .tools")
	}
	host, port, _ := net.SplitHostPort(address)
	err := os.CopyFS(dir, fstest.MapFS{
		"plugin": {Mode: fs.ModeDir},
		"etc/config.properties": {Data: fmt.Appendf(nil, "http-server.http.port=%s\ndiscovery.uri=http://%s\n"+
			"node.environment=test\nnode.bind-ip=%s\nnode.internal-address=%[3]s\n", port, address, host)},
		"etc/catalog/hive.properties": {Data: []byte("connector.name=hive\nhive.metastore=file\nhive.recursive-directories=true\n" +
			"hive.security=allow-all\nhive.non-managed-table-writes-enabled=true\nhive.metastore.catalog.dir=file://" + filepath.Join(dir, "metastore"))},
	})
	if err := errors.Join(err, os.Symlink(filepath.Join(home, "plugin", "hive"), filepath.Join(dir, "plugin", "hive"))); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(installed, "bin", "java"), "-Xmx1G", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1",
		"-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties", "-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer")
	cmd.Dir, cmd.Env = dir, Environ("http://"+closedPort)
	output := Serve(t, cmd, address)
	Eventually(t, "Trino is ready", func() bool { return strings.Contains(output(), "SERVER STARTED") })
	s := Trino{"http://" + address}
	s.Run(t, "CREATE SCHEMA logs")
	// The catalogue is announced a little after the server, and only reading its files needs that.
	for _, statement := range []string{"CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS one", "SELECT * FROM ready"} {
		Eventually(t, "Trino has a worker", func() bool { return s.try(t.Context(), statement) == nil })
	}
	return s
}

// Run runs a statement to its end.
func (s Trino) Run(t testing.TB, statement string) {
	t.Helper()
	if err := s.try(t.Context(), statement); err != nil {
		t.Fatalf("Trino: %v", err)
	}
}

func (s Trino) try(ctx context.Context, statement string) error {
	for method, next := http.MethodPost, s.url+"/v1/statement"; next != ""; method, statement = http.MethodGet, "" {
		request, err := http.NewRequestWithContext(ctx, method, next, strings.NewReader(statement))
		if err != nil {
			return err
		}
		request.Header = http.Header{"X-Trino-User": {"test"}, "X-Trino-Catalog": {"hive"}, "X-Trino-Schema": {"logs"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		var progress struct {
			NextURI string
			Error   struct{ Message string }
		}
		if err := errors.Join(json.NewDecoder(response.Body).Decode(&progress), response.Body.Close()); err != nil {
			return err
		}
		if progress.Error.Message != "" {
			return errors.New(progress.Error.Message)
		}
		next = progress.NextURI
	}
	return nil
}
