package decide

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// Proof is the signature of a call to sts:GetCallerIdentity that has not been made. Lambda does not tell a
// function who invoked it, so the function makes that call, and STS says who signed it.
// The signature covers a digest of the request, so it vouches for no other.
type Proof struct {
	Authorization string `json:"authorization"`
	Date          string `json:"date"`
	Token         string `json:"token,omitempty"`
}

const (
	whoAmI       = "Action=GetCallerIdentity&Version=2011-06-15"
	digestHeader = "x-offtrail-decision"
)

// coversDigest matches a whole signature, and only one that covers the digest.
var coversDigest = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=[\w/-]+, SignedHeaders=[a-z;-]+;` + digestHeader + `, Signature=[0-9a-f]+$`)

func digestOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return hex.EncodeToString(sum[:])
}

// question returns the call, unsigned. Each side makes its own, so a caller cannot choose who answers it.
func question(ctx context.Context, cfg aws.Config, digest string) (*http.Request, error) {
	where := sts.EndpointParameters{Region: &cfg.Region, Endpoint: sts.NewFromConfig(cfg).Options().BaseEndpoint}
	endpoint, err := sts.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, where)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.URI.String(), strings.NewReader(whoAmI))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set(digestHeader, digest)
	return request, nil
}

func prove(ctx context.Context, cfg aws.Config, digest string) (Proof, error) {
	credentials, err := cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return Proof{}, err
	}
	request, err := question(ctx, cfg, digest)
	if err != nil {
		return Proof{}, err
	}
	err = v4.NewSigner().SignHTTP(ctx, credentials, request, digestOf(whoAmI), "sts", cfg.Region, time.Now())
	return Proof{request.Header.Get("Authorization"), request.Header.Get("X-Amz-Date"), credentials.SessionToken}, err
}

// signer returns the ARN of whoever signed for a digest.
func (p Proof) signer(ctx context.Context, cfg aws.Config, digest string) (string, error) {
	if !coversDigest.MatchString(p.Authorization) {
		return "", errors.New("the signature is not of a decision")
	}
	request, err := question(ctx, cfg, digest)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", p.Authorization)
	request.Header.Set("X-Amz-Date", p.Date)
	if p.Token != "" {
		request.Header.Set("X-Amz-Security-Token", p.Token)
	}
	response, err := sts.NewFromConfig(cfg).Options().HTTPClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var answer struct {
		ARN  string `xml:"GetCallerIdentityResult>Arn"`
		Code string `xml:"Error>Code"`
	}
	if err := xml.NewDecoder(response.Body).Decode(&answer); err != nil || answer.ARN == "" {
		return "", fmt.Errorf("STS answered %s; check your clock, and sign in again", cmp.Or(answer.Code, response.Status))
	}
	return answer.ARN, nil
}
