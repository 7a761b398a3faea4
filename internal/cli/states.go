package cli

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
	"github.com/spf13/cobra"

	"offtrail/internal/iac/terraform"
	"offtrail/internal/model/bounded"
	"offtrail/internal/model/resource"
	"offtrail/internal/source/bucket"
)

// stateFlags name the Terraform states that a command reads.
type stateFlags struct {
	paths   []string
	cluster string
}

func (f *stateFlags) add(cmd *cobra.Command) {
	f.addPaths(cmd)
	clusterFlag(cmd, &f.cluster)
}

// addPaths is for a command whose --cluster is a filter.
func (f *stateFlags) addPaths(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.paths, "state", nil, "a Terraform state, or 'show -json' of one: a `file`, a folder of .tfstate files, s3://BUCKET/KEY or - (repeatable)")
}

func clusterFlag(cmd *cobra.Command, to *string) {
	cmd.Flags().StringVar(to, "cluster", "", "the `name` of the cluster that kubernetes_* resources are in, where the file does not show it")
}

func (a *app) readStates(ctx context.Context, f stateFlags) (states terraform.States, err error) {
	paths, err := statesIn(f.paths)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		state, err := readAs(ctx, a, path, terraform.ReadState)
		if err != nil {
			return nil, err
		}
		a.placeCluster(&state.Scope, path, f.cluster)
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

func (a *app) placeCluster(scope *terraform.Scope, path, cluster string) {
	switch {
	case !scope.NeedsCluster():
	case cluster != "":
		scope.Clusters = []string{resource.ParseCluster(cluster).Name}
	default:
		a.warn("%s does not show which cluster its kubernetes_* resources are in, so they are passed over; name it with --cluster", path)
	}
}

func readAs[T any](ctx context.Context, a *app, path string, parse func([]byte) (*T, error)) (*T, error) {
	data, err := a.readFile(ctx, path)
	if err != nil {
		return nil, err
	}
	v, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// maxFile is several times the largest state, plan or listing that Terraform, IAM or kubectl can comfortably make.
const maxFile bounded.MiB = 512

// readFile reads a file, an object in S3, or standard input.
func (a *app) readFile(ctx context.Context, path string) ([]byte, error) {
	address, inS3 := strings.CutPrefix(path, bucket.Scheme)
	name, key, _ := strings.Cut(address, "/")
	switch {
	case path == "-":
		return maxFile.ReadAll("standard input", a.stdin)
	case !inS3:
		return maxFile.ReadFile(path)
	case name == "" || key == "":
		return nil, fmt.Errorf("%s names no object; write s3://BUCKET/KEY", path)
	}
	cfg, err := a.aws(ctx, "")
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
