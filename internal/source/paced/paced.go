// Package paced keeps an SDK's calls within an API's rate.
package paced

import (
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/time/rate"
)

// Attempts outlasts throttling, since a limit is shared with every other caller in the account.
const Attempts = 8

// Client spaces another's requests out, retries included.
func Client(next aws.HTTPClient, perSecond rate.Limit) aws.HTTPClient {
	return client{next, rate.NewLimiter(perSecond, 1)}
}

type client struct {
	next    aws.HTTPClient
	limiter *rate.Limiter
}

func (c client) Do(request *http.Request) (*http.Response, error) {
	if err := c.limiter.Wait(request.Context()); err != nil {
		return nil, err
	}
	return c.next.Do(request)
}
