package env

import (
	"cmp"
	"context"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/record"
	"offtrail/internal/source"
	"offtrail/internal/source/bucket"
)

// InBucket reports whether a path is in S3.
func InBucket(path string) bool { return strings.HasPrefix(path, bucket.Scheme) }

// Logs returns those at some paths: files, folders, buckets, or - for standard input.
func (files *Files) Logs(ctx context.Context, paths []string, want bucket.Selection) (source.Logs, error) {
	var sources []source.Logs
	for _, path := range paths {
		switch {
		case path == "-":
			sources = append(sources, source.Stream("standard input", files.io.In))
		case InBucket(path):
			cfg, err := files.cloud.Config(ctx, cmp.Or(want.Regions...))
			if err != nil {
				return nil, err
			}
			want := want
			want.Regions = resource.WithHomeRegions(want.Regions...)
			sources = append(sources, bucket.Logs(ctx, cfg, path, want))
		default:
			sources = append(sources, source.Files(path))
		}
	}
	return source.Join(sources...), nil
}

// EnvelopeOf returns what a cluster's name or ARN says of where its objects are.
func EnvelopeOf(nameOrARN string) record.Envelope {
	c := resource.ParseCluster(nameOrARN)
	return record.Envelope{Cluster: c.Name, Account: c.Account, Region: c.Region}
}
