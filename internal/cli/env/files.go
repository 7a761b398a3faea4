package env

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"offtrail/internal/iac/terraform"
	"offtrail/internal/model/bounded"
	"offtrail/internal/model/resource"
	"offtrail/internal/source/bucket"
)

// Files reads what the user names: a file, an object in S3, or standard input.
type Files struct {
	io    *IO
	cloud *Cloud
}

// ReadStates reads the Terraform states in some files and folders.
func (files *Files) ReadStates(ctx context.Context, names []string, cluster string) (states terraform.States, err error) {
	paths, err := statesIn(names)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		state, err := ReadAs(ctx, files, path, terraform.ReadState)
		if err != nil {
			return nil, err
		}
		files.PlaceCluster(&state.Scope, path, cluster)
		states = append(states, state)
	}
	return states, nil
}

// statesIn replaces each folder among some paths with the states that are anywhere in it.
func statesIn(paths []string) (all []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			all = append(all, path)
			continue
		}
		earlier := len(all)
		err := filepath.WalkDir(path+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && entry.Name() == ".terraform": // Its state holds only a backend's settings.
				return filepath.SkipDir
			case !entry.IsDir() && filepath.Ext(name) == ".tfstate":
				all = append(all, name)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(all) == earlier {
			return nil, fmt.Errorf("%s holds no .tfstate file; save each state there with 'terraform state pull'", path)
		}
	}
	return all, nil
}

// PlaceCluster gives a scope the cluster that the user named, or warns that it needs one.
func (files *Files) PlaceCluster(scope *terraform.Scope, path, cluster string) {
	switch {
	case !scope.NeedsCluster():
	case cluster != "":
		scope.Clusters = []string{resource.ParseCluster(cluster).Name}
	default:
		files.io.Warn("%s does not show which cluster its kubernetes_* resources are in, so they are passed over; name it with --cluster", path)
	}
}

// ReadAs reads a file and parses it.
func ReadAs[T any](ctx context.Context, files *Files, path string, parse func([]byte) (*T, error)) (*T, error) {
	data, err := files.Read(ctx, path)
	if err != nil {
		return nil, err
	}
	v, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// Read reads a file, an object in S3, or standard input.
func (files *Files) Read(ctx context.Context, path string) ([]byte, error) {
	address, inS3 := strings.CutPrefix(path, bucket.Scheme)
	name, key, _ := strings.Cut(address, "/")
	switch {
	case path == "-":
		return maxFile.ReadAll("standard input", files.io.In)
	case !inS3:
		return maxFile.ReadFile(path)
	case name == "" || key == "":
		return nil, fmt.Errorf("%s names no object; write s3://BUCKET/KEY", path)
	}
	cfg, err := files.cloud.Config(ctx, "")
	if err != nil {
		return nil, err
	}
	api := s3.NewFromConfig(cfg, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	in := &s3.GetObjectInput{Bucket: &name, Key: &key}
	out, err := api.GetObject(ctx, in)
	if refused, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && refused.Response != nil && refused.Response.Response != nil {
		if region := refused.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != cfg.Region {
			out, err = api.GetObject(ctx, in, func(o *s3.Options) { o.Region = region })
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	defer out.Body.Close() //nolint:errcheck // It is only read.
	if err := maxFile.Check(path, aws.ToInt64(out.ContentLength)); err != nil {
		return nil, err
	}
	return maxFile.ReadAll(path, out.Body)
}

// maxFile is several times the largest state, plan or listing that Terraform, IAM or kubectl can comfortably make.
const maxFile bounded.MiB = 512
