// Package env is what commands reach the world through: streams, files, AWS and the ledger.
package env

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/pflag"

	"offtrail/internal/cli/table"
)

// Env is all that commands can reach. Each keeps only the parts that it uses.
type Env struct {
	IO     *IO
	Ledger *Ledger
	Cloud  *Cloud
	Files  *Files
}

// New returns that of this process.
func New() *Env {
	streams := &IO{In: os.Stdin, Out: table.Open(os.Stdout), Err: table.Open(os.Stderr), checked: checkedOutput{file: os.Stdout}}
	streams.Out.Writer = &streams.checked
	cloud := &Cloud{}
	return &Env{IO: streams, Cloud: cloud, Ledger: &Ledger{io: streams, cloud: cloud}, Files: &Files{io: streams, cloud: cloud}}
}

// AddFlags adds those that every command takes.
func (e *Env) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&e.Ledger.Name, "ledger", os.Getenv("OFFTRAIL_LEDGER"), "a SQLite `file`, or dynamodb://TABLE[?region=REGION] (default $OFFTRAIL_LEDGER, or "+DefaultLedger+")")
	flags.StringVar(&e.Ledger.ConfigPath, "config", "", "the config `file` (default offtrail.yaml, if there is one)")
	flags.StringVar(&e.Cloud.profile, "profile", "", "the AWS `profile` to use")
}

// Cloud reaches AWS as the user.
type Cloud struct{ profile string }

// Config configures the SDK for a region or, if that is "", for the profile's.
func (c *Cloud) Config(ctx context.Context, region string) (aws.Config, error) {
	cfg, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithSharedConfigProfile(c.profile), awsconfig.WithRegion(region))
	if err != nil {
		return cfg, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return cfg, errors.New("no AWS region is set; set AWS_REGION, or use a --profile that has one")
	}
	return cfg, nil
}
