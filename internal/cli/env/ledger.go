package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/ledger/sqlite"
)

// DefaultLedger is the file that is used where none is named.
const DefaultLedger = "offtrail.db"

var errNoLedger = errors.New("there is no ledger")

// absence says what to do where a SQLite ledger does not exist.
type absence bool

const (
// MustExist makes that an error, and Create makes the ledger.
	MustExist absence = false
	Create    absence = true
)

// WithStore runs work on the ledger that --ledger names.
func (l *Ledger) WithStore(ctx context.Context, ifAbsent absence, work func(ledger.Store) error) error {
	store, err := l.openLedger(ctx, ifAbsent)
	if err != nil {
		return err
	}
	err = work(store)
	if closeErr := store.Close(); closeErr != nil && (err == nil || errors.Is(err, ErrFound)) {
		return closeErr
	}
	return err
}

func (l *Ledger) openLedger(ctx context.Context, ifAbsent absence) (ledger.Store, error) {
	name := cmp.Or(l.Name, DefaultLedger)
	if strings.Contains(name, "://") {
		u, err := url.Parse(name)
		if err != nil || u.Scheme != "dynamodb" || u.Host == "" || u.Path != "" || u.RawQuery != "" && u.Query().Get("region") == "" {
			return nil, fmt.Errorf("--ledger %s: want a file's path, dynamodb://TABLE or dynamodb://TABLE?region=REGION", name)
		}
		cfg, err := l.cloud.Config(ctx, u.Query().Get("region"))
		if err != nil {
			return nil, err
		}
		l.reach = &cfg
		return dynamo.New(cfg, u.Host), nil
	}
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) && ifAbsent == MustExist {
		return nil, fmt.Errorf("%w at %s; run 'offtrail ingest' first, or name one with --ledger", errNoLedger, name)
	}
	return sqlite.Open(ctx, name, time.Now)
}

// Ledger opens the ledger and the config that the user names.
type Ledger struct {
	io    *IO
	cloud *Cloud
	// Name and ConfigPath are as they were given, and may be "".
	Name, ConfigPath string
	// reach is how the ledger is reached, once it is open, if it is in AWS.
	reach *aws.Config
}

// Whoami names whoever runs the command: to AWS if the ledger is there, and otherwise to this machine.
func (l *Ledger) Whoami(ctx context.Context) (string, error) {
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
