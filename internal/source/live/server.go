package live

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"offtrail/internal/model/bounded"
	"offtrail/internal/model/laxjson"
)

// Server is a cluster's API server.
type Server struct {
	URL    string
	Client aws.HTTPClient
	// Token, if set, goes with each request. Otherwise the client says who is asking.
	Token string
}

// refusal is an answer other than the one that was asked for.
type refusal int

func (r refusal) Error() string { return "the API server answered " + http.StatusText(int(r)) }

// maxAnswer is many times a page of the largest roles.
const maxAnswer bounded.MiB = 128

// get asks again if the server is busy.
func (s Server) get(ctx context.Context, path string) (laxjson.Value, error) {
	for pause := 500 * time.Millisecond; ; pause *= 2 {
		answer, err := s.getOnce(ctx, path)
		status, _ := errors.AsType[refusal](err)
		if isBusy := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError; !isBusy || pause > 5*time.Second {
			return laxjson.Parse(string(answer)), err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (s Server) getOnce(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(s.URL, "/")+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "offtrail")
	if s.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.Token)
	}
	response, err := s.Client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, refusal(response.StatusCode)
	}
	answer, err := maxAnswer.ReadAll(path, response.Body)
	if err == nil && !json.Valid(answer) {
		return nil, errors.New("the answer is not JSON")
	}
	return answer, err
}

// readInside reads an EKS cluster's objects. One that is closed to the scan is a gap, and no failure.
func (v *visit) readInside(ctx context.Context) {
	out, err := eks.NewFromConfig(v.aws).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &v.place.Cluster})
	var server Server
	if err == nil {
		server, err = serverOf(ctx, v.aws, out.Cluster)
	}
	if err != nil {
		v.fail("all of it", err)
		return
	}
	err = server.List(ctx, &v.survey)
	status, answered := errors.AsType[refusal](err)
	_, unreachable := errors.AsType[*url.Error](err)
	gap := func(why, remedy string) {
		v.gaps = append(v.gaps, fmt.Sprintf("%s: its objects were not all read, since %s; %s", v.place, why, remedy))
	}
	switch vpc := out.Cluster.ResourcesVpcConfig; {
	case err == nil:
	case answered && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		gap("it refuses the scan's role", "'offtrail scan --policy --cluster "+v.place.Cluster+"' prints the access entry and the ClusterRole that it needs")
	case unreachable && ctx.Err() == nil:
		why := "its API server cannot be reached"
		if vpc != nil && !vpc.EndpointPublicAccess {
			why = "its API server is private"
		}
		gap(why, "run 'offtrail scan --context NAME' where kubectl works")
	default:
		v.fail("its objects", err)
	}
}

// serverOf returns a cluster's, with the token that 'aws eks get-token' would give.
func serverOf(ctx context.Context, cfg aws.Config, cluster *types.Cluster) (Server, error) {
	if cluster == nil || cluster.Endpoint == nil || cluster.CertificateAuthority == nil {
		return Server{}, errors.New("it has no API server yet")
	}
	authority, _ := base64.StdEncoding.DecodeString(aws.ToString(cluster.CertificateAuthority.Data)) // Without one, no server is trusted.
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	client := awshttp.NewBuildableClient().
		WithDialerOptions(func(d *net.Dialer) { d.Timeout = 10 * time.Second }).
		WithTransportOptions(func(t *http.Transport) { t.TLSClientConfig.RootCAs = roots })

	forCluster := sts.WithAPIOptions(smithyhttp.SetHeaderValue("x-k8s-aws-id", aws.ToString(cluster.Name)), smithyhttp.SetHeaderValue("X-Amz-Expires", "60"))
	signed, err := sts.NewPresignClient(sts.NewFromConfig(cfg, forCluster)).PresignGetCallerIdentity(ctx, nil)
	if err != nil {
		return Server{}, err
	}
	return Server{*cluster.Endpoint, client, "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed.URL))}, nil
}
