// Command infra is the CDK app. `cdk deploy` runs it; docs/deploy.md says how.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"offtrail/infra/bundle"
	"offtrail/infra/stacks"
	"offtrail/internal/model/config"
	"offtrail/internal/rules/catalog"
)

func main() {
	if err := synth(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "offtrail:", err)
		os.Exit(1)
	}
}

func synth(ctx context.Context) (err error) {
	defer jsii.Close()
	app := awscdk.NewApp(nil)

	configPath, _ := app.Node().TryGetContext(jsii.String("config")).(string)
	cfg, err := config.Load(configPath)
	if err != nil {
		return err
	}
	configPath = cmp.Or(configPath, config.DefaultPath) // If it is missing, so is deploy.region.

	// The CDK copies each bundle into its own output as the function is declared.
	scratch, err := os.MkdirTemp("", "offtrail-functions-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	compiled, _ := app.Node().TryGetContext(jsii.String("functions")).(string)
	maker := bundle.Maker{Scratch: scratch, ConfigPath: configPath, Compiled: compiled}
	err = stacks.Add(app, stacks.Props{
		Config:        cfg,
		Sources:       catalog.Watched(cfg),
		Account:       os.Getenv("CDK_DEFAULT_ACCOUNT"),
		DefaultRegion: os.Getenv("CDK_DEFAULT_REGION"),
		Bundle: func(function string) (string, error) {
			return maker.Make(ctx, function)
		},
	})
	if err != nil {
		return err
	}
	app.Synth(nil)
	return nil
}
