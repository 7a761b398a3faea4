package env

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"offtrail/internal/engine"
	"offtrail/internal/lambda/decide"
)

// Decide records a decision as that of whoever runs the command. A deployed ledger's function does that for it.
func (l *Ledger) Decide(ctx context.Context, eng *engine.Engine, r engine.Request) (receipt decide.Receipt, err error) {
	if l.IsDeployed() {
		return decide.Submit(ctx, *l.reach, l.table, r)
	}
	if receipt.By, err = l.whoami(ctx); err != nil {
		return receipt, err
	}
	receipt.ID, err = eng.Decide(ctx, receipt.By, r)
	return receipt, err
}

// whoami names whoever runs the command: to AWS if the ledger is there, and otherwise to this machine.
func (l *Ledger) whoami(ctx context.Context) (string, error) {
	if l.reach == nil {
		host, _ := os.Hostname()
		name := os.Getenv("USER")
		if current, err := user.Current(); err == nil {
			name = current.Username
		}
		return cmp.Or(name, "unknown") + "@" + cmp.Or(host, "localhost"), nil
	}
	caller, err := sts.NewFromConfig(*l.reach).GetCallerIdentity(ctx, nil)
	if err != nil {
		return "", fmt.Errorf("asking AWS who you are, for the record: %w", err)
	}
	return aws.ToString(caller.Arn), nil
}
