package flags

import (
	"context"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/iac/terraform"
)

// States name the Terraform states that a command reads.
type States struct {
	Paths   []string
	Cluster string
}

// Add adds --state and --cluster.
func (f *States) Add(cmd *cobra.Command) {
	f.AddPaths(cmd)
	AddCluster(cmd, &f.Cluster)
}

// AddPaths is for a command whose --cluster is a filter.
func (f *States) AddPaths(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.Paths, "state", nil, "a Terraform state, or 'show -json' of one: a `file`, a folder of .tfstate files, s3://BUCKET/KEY or - (repeatable)")
}

// AddCluster adds the --cluster that places a state's Kubernetes resources.
func AddCluster(cmd *cobra.Command, to *string) {
	cmd.Flags().StringVar(to, "cluster", "", "the `name` of the cluster that kubernetes_* resources are in, where the file does not show it")
}

// Read returns the states that the flags name.
func (f States) Read(ctx context.Context, files *env.Files) (terraform.States, error) {
	return files.ReadStates(ctx, f.Paths, f.Cluster)
}
