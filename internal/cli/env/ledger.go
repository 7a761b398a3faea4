package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"offtrail/internal/engine/scans"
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
	// Create lets a command make the ledger, which MustExist does not.
	Create absence = true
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
		table, region, err := l.Table()
		if err != nil {
			return nil, err
		}
		cfg, err := l.cloud.Config(ctx, region)
		if err != nil {
			return nil, err
		}
		l.reach, l.table = &cfg, table
		return dynamo.New(cfg, table), nil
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
	table string
	// deployed says that a stack's functions keep it.
	deployed bool
}

// Table returns the table that --ledger names, and its region. Either is "" if it names none.
func (l *Ledger) Table() (name, region string, _ error) {
	if !strings.Contains(l.Name, "://") {
		return "", "", nil
	}
	u, err := url.Parse(l.Name)
	if err != nil || u.Scheme != "dynamodb" || u.Host == "" || u.Path != "" || u.RawQuery != "" && u.Query().Get("region") == "" {
		return "", "", fmt.Errorf("--ledger %s: want a file's path, dynamodb://TABLE or dynamodb://TABLE?region=REGION", l.Name)
	}
	return u.Host, u.Query().Get("region"), nil
}

// IsDeployed reports whether a stack's functions keep the ledger that is open.
func (l *Ledger) IsDeployed() bool { return l.deployed && l.reach != nil }

// Accounts returns those that the ledger has names for, for a command that can do without a ledger.
func (l *Ledger) Accounts(ctx context.Context) (known []scans.Account, _ error) {
	err := l.WithStore(ctx, MustExist, func(store ledger.Store) (err error) {
		known, err = ledger.View(ctx, store, scans.AllAccounts)
		return err
	})
	if errors.Is(err, errNoLedger) {
		return nil, nil
	}
	return known, err
}
