// Package bucket reads logs from S3. Where they are laid out as CloudTrail
// delivers them, it lists only the days and regions that are wanted.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"offtrail/internal/model/text"
	"offtrail/internal/source"
)

// Scheme starts the address of a bucket.
const Scheme = "s3://"

// Logs yields the logs at an address such as s3://bucket/prefix, wherever the bucket is.
// A day of a region comes whole, and its days in order. Folders come in no order.
func Logs(ctx context.Context, cfg aws.Config, address string, want Selection) source.Logs {
	return func(yield func(source.Log, error) bool) {
		name, prefix, _ := strings.Cut(strings.TrimPrefix(address, Scheme), "/")
		if name == "" {
			yield(source.Log{}, fmt.Errorf("%s: names no bucket; write s3://BUCKET or s3://BUCKET/PREFIX", address))
			return
		}
		b := &bucket{name: name}
		prefix, err := b.connect(ctx, cfg, prefix)
		if err != nil {
			yield(source.Log{}, b.unlisted(prefix, err))
			return
		}
		isEmpty := true
		for found := range b.list(ctx, prefix, want) {
			if found.err != nil && !yield(source.Log{}, found.err) {
				return
			}
			isEmpty = isEmpty && found.err == nil
			for _, o := range found.objects {
				log := b.logOf(o, want)
				if isEmpty = isEmpty && log.Prelude; !yield(log, nil) {
					return
				}
			}
		}
		if isEmpty {
			yield(source.Log{}, fmt.Errorf("%s: no logs were found; check the prefix, the days and the regions", address))
		}
	}
}

type bucket struct {
	api  *s3.Client
	name string
}

const (
	// connections is more than are ever in use at once, so that none is made twice.
	connections = 1024
	// attempts, with the SDK's backoff, outlast the minutes that S3 takes to scale a prefix up.
	attempts = 10
)

func newClient(cfg aws.Config, region string) *s3.Client {
	return s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.Region, o.DisableLogOutputChecksumValidationSkipped = region, true
		if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			o.HTTPClient = client.WithTransportOptions(func(t *http.Transport) { t.MaxIdleConns, t.MaxIdleConnsPerHost = connections, connections })
		}
		// After a SlowDown, the adaptive mode slows every request, and not only the one that got it.
		o.Retryer = retry.NewAdaptiveMode(func(mode *retry.AdaptiveModeOptions) {
			mode.StandardOptions = append(mode.StandardOptions, func(s *retry.StandardOptions) { s.MaxAttempts, s.RateLimiter = attempts, ratelimit.None })
		})
	})
}

// connect finds the bucket's region, and returns the prefix with a slash if it is a folder's.
func (b *bucket) connect(ctx context.Context, cfg aws.Config, prefix string) (string, error) {
	folder := prefix
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		folder += "/"
	}
	probe := func(region string) (*s3.ListObjectsV2Output, error) {
		b.api = newClient(cfg, region)
		// A bucket that cannot be reached at all is not worth minutes.
		briefly := func(o *s3.Options) { o.Retryer = retry.AddWithMaxAttempts(o.Retryer, retry.DefaultMaxAttempts) }
		return b.api.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &folder, MaxKeys: aws.Int32(1)}, briefly)
	}
	out, err := probe(cfg.Region)
	if refusal, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && refusal.Response != nil && refusal.Response.Response != nil {
		if region := refusal.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != cfg.Region {
			out, err = probe(region)
		}
	}
	if err != nil || len(out.Contents) == 0 {
		return prefix, err
	}
	return folder, nil
}

func (b *bucket) logOf(o object, want Selection) source.Log {
	address := b.address(o.key)
	log := source.Log{
		Name: address, Place: address, Version: o.etag, Size: o.size, Added: o.written, Prelude: want.isPrelude(o.at),
		Open: func(ctx context.Context) (io.ReadCloser, error) { return b.open(ctx, o) },
	}
	if o.at.day != "" {
		// Having read a day's sessions is not having read the day.
		log.Series = b.address(o.at.folder+o.at.day) + text.When(log.Prelude, "#sessions")
	}
	return log
}

func (b *bucket) unlisted(prefix string, err error) error {
	return fmt.Errorf("%s: %w; check the bucket's name, the credentials, and that they allow s3:ListBucket", b.address(prefix), err)
}

func (b *bucket) address(key string) string { return Scheme + b.name + "/" + key }
