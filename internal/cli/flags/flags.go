// Package flags has the flags that several commands share, and above all the filters.
package flags

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/table"
	"offtrail/internal/model/text"
)

// parsed is a flag whose value a function takes in.
type parsed struct {
	kind, value string
	set         func(string) error
	repeats     bool
}

func (p *parsed) String() string { return p.value }
func (p *parsed) Type() string   { return p.kind }

func (p *parsed) Set(value string) error {
	if p.repeats && p.value != "" {
		p.value += "," + value
	} else {
		p.value = value
	}
	return p.set(value)
}

// OneOf returns a value if it is among the valid ones.
func OneOf[S ~string](value string, valid []S) (S, error) {
	if !slices.Contains(valid, S(value)) {
		return "", fmt.Errorf("use one of %s", text.Join(valid))
	}
	return S(value), nil
}

// AddChoice adds a flag that takes one of some values. The first is the default.
func AddChoice[S ~string](cmd *cobra.Command, to *S, name, short string, valid ...S) {
	*to = valid[0]
	cmd.Flags().VarP(&parsed{kind: "format", value: string(*to), set: func(value string) (err error) {
		*to, err = OneOf(value, valid)
		return err
	}}, name, short, "one of "+text.Join(valid))
	Complete(cmd, name, valid)
}

// AddOutput adds --output for a list.
func AddOutput(cmd *cobra.Command, to *table.Format) {
	AddChoice(cmd, to, "output", "o", table.Formats...)
}

// Complete has a shell offer a flag's values.
func Complete[S ~string](cmd *cobra.Command, flag string, values []S) {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = string(v)
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// OneArgument is cobra.ExactArgs(1) with an error that says what is wanted.
func OneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return fmt.Errorf("%s takes one argument: %s", cmd.Name(), what)
		}
		return nil
	}
}

// Require marks flags that must be given.
func Require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(flag))
	}
}

// Single is a flag that takes one value.
func Single[T any](kind string, to *T, parse func(string) (T, error)) pflag.Value {
	return &parsed{kind: kind, set: func(s string) (err error) { *to, err = parse(s); return err }}
}

// AddBy adds --by.
func AddBy(cmd *cobra.Command, to *[]display.Key) {
	parse := func(s string) (display.Key, error) { return OneOf(s, display.Keys()) }
	cmd.Flags().Var(List("keys", to, parse), "by", "count by these, in place of listing: "+text.Join(display.Keys()))
	Complete(cmd, "by", display.Keys())
}

// ParseRole reads the name of a role to assume.
func ParseRole(s string) (string, error) {
	if strings.HasPrefix(s, "arn:") {
		return "", errors.New("--role takes a name, with its path if it has one, and not an ARN")
	}
	return ParseName(s)
}
