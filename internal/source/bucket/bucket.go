// Package bucket reads logs from S3. Where they are laid out as CloudTrail
// delivers them, it lists only the days and regions that are wanted.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"offtrail/internal/source"
)

// Scheme starts the address of a bucket.
const Scheme = "s3://"

// Logs yields the logs at an address such as s3://bucket/prefix, wherever the bucket is.
func Logs(ctx context.Context, cfg aws.Config, address string, want Selection) source.Logs {
	return func(yield func(source.Log, error) bool) {
		name, prefix, _ := strings.Cut(strings.TrimPrefix(address, Scheme), "/")
		if name == "" {
			yield(source.Log{}, fmt.Errorf("%s: names no bucket; write s3://BUCKET or s3://BUCKET/PREFIX", address))
			return
		}
		l := lister{bucket: name, want: want, yield: yield}
		prefix, err := l.connect(ctx, cfg, prefix)
		if err != nil {
			l.fail(prefix, err)
			return
		}
		l.walk(ctx, prefix)
		if l.yielded == 0 {
			yield(source.Log{}, fmt.Errorf("%s: no logs were found; check the prefix, the days and the regions", address))
		}
	}
}

type lister struct {
	api    *s3.Client
	bucket string
	want   Selection

	yield   func(source.Log, error) bool
	yielded int
	stopped bool
}

// connect finds the bucket's region, and returns the prefix with a slash if it is a folder's.
func (l *lister) connect(ctx context.Context, cfg aws.Config, prefix string) (string, error) {
	folder := prefix
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		folder += "/"
	}
	probe := func(region string) (*s3.ListObjectsV2Output, error) {
		l.api = s3.NewFromConfig(cfg, func(o *s3.Options) { o.Region, o.DisableLogOutputChecksumValidationSkipped = region, true })
		return l.api.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &l.bucket, Prefix: &folder, MaxKeys: aws.Int32(1)})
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

// walk goes down folder by folder until it is in a region of a trail, whose keys sort by day.
func (l *lister) walk(ctx context.Context, prefix string) {
	if !l.want.enters(prefix) {
		return
	}
	in := &s3.ListObjectsV2Input{Bucket: &l.bucket, Prefix: &prefix}
	if at, ok := placeOf(prefix); !ok {
		in.Delimiter = aws.String("/")
	} else if first := l.want.firstDay(); first != "" {
		in.StartAfter = aws.String(at.folder + first)
	}
	for pages := s3.NewListObjectsV2Paginator(l.api, in); pages.HasMorePages() && !l.stopped; {
		page, err := pages.NextPage(ctx)
		if err != nil {
			l.fail(prefix, err)
			return
		}
		for _, object := range page.Contents {
			if l.want.isPast(aws.ToString(object.Key)) {
				return
			}
			l.offer(object)
		}
		for _, folder := range page.CommonPrefixes {
			if name := aws.ToString(folder.Prefix); holdsOtherLogs(name) {
				l.want.skip(l.address(name))
			} else {
				l.walk(ctx, name)
			}
		}
	}
}

func (l *lister) offer(object types.Object) {
	key := aws.ToString(object.Key)
	if strings.HasSuffix(key, "/") || l.want.isStale(key, aws.ToTime(object.LastModified)) {
		return
	}
	log := source.Log{Name: l.address(key), Place: l.address(key), Version: aws.ToString(object.ETag), Prelude: l.want.isPrelude(key)}
	if log.Prelude {
		log.Place += "#sessions" // Having read those is not having read the log.
	}
	log.Open = func(ctx context.Context) (io.ReadCloser, error) {
		out, err := l.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &l.bucket, Key: &key})
		if _, archived := errors.AsType[*types.InvalidObjectState](err); archived {
			return nil, fmt.Errorf("%s: this object is archived; restore it first", l.address(key))
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w; reading needs s3:GetObject, and kms:Decrypt if the trail is encrypted", l.address(key), err)
		}
		return out.Body, nil
	}
	l.send(log, nil)
}

func (l *lister) fail(prefix string, err error) {
	l.send(source.Log{}, fmt.Errorf("%s: %w; check the bucket's name, the credentials, and that they allow s3:ListBucket", l.address(prefix), err))
}

func (l *lister) send(log source.Log, err error) {
	if !log.Prelude {
		l.yielded++
	}
	l.stopped = l.stopped || !l.yield(log, err)
}

func (l *lister) address(key string) string { return Scheme + l.bucket + "/" + key }
