package testenv

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

const (
	// Account is the account that moto puts every caller in.
	Account = "123456789012"
	// Region is the region of Moto's config and of AWSEnv.
	Region = "us-east-1"

	credential = "testing"
)

// Moto starts an empty AWS emulator that lasts as long as the test, and returns
// a config for it. Settings are further environment variables for the emulator.
func Moto(t testing.TB, settings ...string) aws.Config {
	t.Helper()
	program := Tool(t, "moto_server")
	address := FreeAddress(t)
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		t.Fatal(err)
	}
	endpoint := "http://" + address

	cmd := exec.CommandContext(t.Context(), program, "-H", host, "-p", port)
	cmd.Env = append(Environ(endpoint),
		"MOTO_PORT="+port,
		"DOCKER_HOST=tcp://"+address, // keeps moto away from a real Docker daemon
		"MOTO_EC2_LOAD_DEFAULT_AMIS=false",
	)
	cmd.Env = append(cmd.Env, settings...)
	Serve(t, cmd, address)

	return aws.Config{
		Region:       Region,
		Credentials:  credentials.NewStaticCredentialsProvider(credential, credential, ""),
		BaseEndpoint: aws.String(isolate(t, address)),
	}
}

// isolate returns an endpoint that passes moto one DynamoDB call at a time. moto undoes a failed
// transaction by putting back a copy of the whole table, which would erase what others wrote meanwhile.
func isolate(t testing.TB, address string) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ModifyResponse = keepClustersOnLoopback

	var turn sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("X-Amz-Target"), "DynamoDB") {
			turn.Lock()
			defer turn.Unlock()
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

var clusterEndpoint = regexp.MustCompile(`https://[\w.-]+\.eks\.amazonaws\.com/?`)

// keepClustersOnLoopback replaces the address that moto invents for a cluster's API server.
func keepClustersOnLoopback(response *http.Response) error {
	if !strings.HasPrefix(response.Request.URL.Path, "/clusters") {
		return nil
	}
	body, err := io.ReadAll(response.Body)
	body = clusterEndpoint.ReplaceAll(body, []byte("https://"+closedPort))
	err = errors.Join(err, response.Body.Close())
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return err
}
