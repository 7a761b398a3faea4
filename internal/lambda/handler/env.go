// Package handler holds the Lambda handlers. The functions' mains only wire them.
package handler

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"offtrail/internal/alert"
	"offtrail/internal/alert/ocsf"
	"offtrail/internal/alert/publish"
	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/iac/restore"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/config"
)

// Env is what the stack gives every function.
type Env struct {
	AWS    aws.Config
	Config *config.Config
	Log    *slog.Logger

	missing []string
}

// Var returns an environment variable without which the function must not start.
func (e *Env) Var(name string) string {
	if os.Getenv(name) == "" && !slices.Contains(e.missing, name) {
		e.missing = append(e.missing, name)
	}
	return os.Getenv(name)
}

// Store returns the ledger.
func (e *Env) Store() *dynamo.Store { return dynamo.New(e.AWS, e.Table()) }

// Table returns the name of the ledger's.
func (e *Env) Table() string { return e.Var("OFFTRAIL_TABLE") }

// Ledger returns the table as the CLI's --ledger names it.
func (e *Env) Ledger() string {
	return "dynamodb://" + e.Table() + "?region=" + e.AWS.Region
}

// Engine returns the engine for live events.
func (e *Env) Engine() *engine.Engine {
	return &engine.Engine{Store: e.Store(), Config: e.Config, Now: time.Now, Live: true, WayBack: restore.ForAlert}
}

// Hub returns the function's own account and region.
func (e *Env) Hub() heartbeat.Site {
	return heartbeat.Site{Account: e.Var("OFFTRAIL_ACCOUNT"), Region: e.AWS.Region}
}

// Parser watches what the config adds, and the stack's own parts, besides the usual.
func (e *Env) Parser() event.Parser {
	parser := event.NewParser(e.Config)
	parser.Scope.Own = strings.Split(e.Var("OFFTRAIL_OWN"), ",")
	return parser
}

// Topics are the ARNs of the hub's.
type Topics struct {
	Text, JSON, Alarms string
	// Chats has one for each of the config's chats, in order.
	Chats []string
	// Optional has one for each optional form that the config asks for.
	Optional map[config.Form]string
}

// Topics returns the hub's.
func (e *Env) Topics() Topics {
	t := Topics{Text: e.Var(config.TextForm.TopicVariable()), JSON: e.Var(config.JSONForm.TopicVariable()), Alarms: e.Var("OFFTRAIL_ALARM_TOPIC")}
	if chats := e.Config.Alerts.Chats(); len(chats) > 0 {
		t.Chats = strings.SplitN(e.Var("OFFTRAIL_CHAT_TOPICS"), ",", len(chats))
	}
	t.Optional = map[config.Form]string{}
	for _, form := range e.Config.Alerts.OptionalForms() {
		t.Optional[form] = e.Var(form.TopicVariable())
	}
	return t
}

// Publisher returns the publisher for the stack's topics.
func (e *Env) Publisher() *publish.Publisher {
	arns := e.Topics()
	alarms := publish.TextTopic(arns.Alarms)
	alarms.OnlyForAll = true
	topics := []publish.Topic{publish.TextTopic(arns.Text), {ARN: arns.JSON, Word: alert.JSON}, alarms}
	for i, arn := range arns.Chats {
		topics = append(topics, publish.Topic{ARN: arn, Word: alert.Chat, Filter: e.Config.Alerts.Chats()[i]})
	}
	for form, arn := range arns.Optional {
		topics = append(topics, publish.Topic{ARN: arn, Word: optionalForms[form]})
	}
	return &publish.Publisher{
		SNS: sns.NewFromConfig(e.AWS), Topics: topics, Subscriptions: e.Config.Alerts.Distinct(), Store: e.Store(), Ledger: e.Ledger(), Log: e.Log, Now: time.Now,
	}
}

var optionalForms = map[config.Form]func(alert.Item, string) alert.Message{
	config.PagerDutyForm: alert.PagerDuty,
	config.OCSFForm:      ocsf.Finding,
}

// callTimeout leaves a function the time to retry a call that hangs.
const callTimeout = 5 * time.Second

// Start builds a handler from the environment and serves it. It does not return.
func Start[In, Out any](build func(*Env) func(context.Context, In) (Out, error)) {
	env := &Env{Log: slog.New(slog.NewJSONHandler(os.Stdout, nil))}
	err := env.load(context.Background())
	if err == nil {
		if handle := build(env); len(env.missing) == 0 {
			lambda.StartHandlerFunc(handle)
		}
		err = fmt.Errorf("%v not set; deploy the function with the offtrail stack", env.missing)
	}
	env.Log.Error("cannot start", "error", err)
	os.Exit(1)
}

func (e *Env) load(ctx context.Context) (err error) {
	if e.Config, err = config.Load(filepath.Join(os.Getenv("LAMBDA_TASK_ROOT"), config.DefaultPath)); err != nil {
		return err
	}
	if e.AWS, err = awsconfig.LoadDefaultConfig(ctx, awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(callTimeout))); err != nil {
		return fmt.Errorf("configuring the AWS SDK: %w", err)
	}
	return nil
}

// beforeDeadline ends a little before the invocation does, so that a handler
// that runs out of time can still report which items it finished.
func beforeDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-time.Second))
	}
	return context.WithCancel(ctx)
}
