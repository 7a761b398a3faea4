package flags

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// List is a flag that may be repeated, or given values with commas between.
func List[T any](kind string, to *[]T, parse func(string) (T, error)) pflag.Value {
	return &parsed{kind: kind, repeats: true, set: func(values string) error {
		for value := range strings.SplitSeq(values, ",") {
			v, err := parse(strings.TrimSpace(value))
			if err != nil {
				return err
			}
			*to = append(*to, v)
		}
		return nil
	}}
}

// ParseAccount reads an account's id.
func ParseAccount(s string) (string, error) {
	s = strings.ReplaceAll(s, "-", "")
	if !resource.IsAccount(s) { // The console shows ids with dashes.
		return "", errors.New("use an account id of 12 digits")
	}
	return s, nil
}

// ParseRegion reads a region's name.
func ParseRegion(s string) (string, error) {
	if !resource.IsRegion(s) {
		return "", errors.New("use a region's name, such as eu-west-1")
	}
	return s, nil
}

func parseAction(s string) (string, error) {
	if !strings.Contains(s, ":") {
		s = "*:" + s
	}
	return s, nil
}

func parseTechnique(s string) (change.Technique, error) {
	known, t := change.KnownTechniques(), change.Technique(strings.ToUpper(s))
	if !known.Has(t) {
		return "", fmt.Errorf("use one of %s, or the part before a dot", text.Join(known))
	}
	return t, nil
}

// ParseName takes any text but the empty one.
func ParseName(s string) (string, error) {
	if s == "" {
		return "", errors.New("a value is empty")
	}
	return s, nil
}

var accessKey = regexp.MustCompile(`^[A-Z0-9]{8,128}$`)

func parseAccessKey(s string) (string, error) {
	if s = strings.ToUpper(s); !accessKey.MatchString(s) {
		return "", errors.New("use a key's whole id, which starts AKIA or ASIA, and never its secret")
	}
	return s, nil
}

func parseAddress(s string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(s); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	addresses, err := netip.ParsePrefix(s)
	if err != nil {
		return addresses, errors.New("use a whole address, or a range such as 192.0.2.0/24")
	}
	return addresses.Masked(), nil
}

// names is list for names that may themselves hold a comma, as IAM's can. Those are looked for whole too.
func names(kind string, to *[]string) pflag.Value {
	split := List(kind, to, ParseName)
	return &parsed{kind: kind, repeats: true, set: func(values string) error {
		if strings.Contains(values, ",") {
			*to = append(*to, values)
		}
		return split.Set(values)
	}}
}

// parseRole returns a role's key, or a pattern for those of its name.
func parseRole(s string) (string, error) {
	if strings.HasPrefix(s, "arn:") {
		return resource.PrincipalKey(s), nil
	}
	name, err := ParseName(resource.Name(s))
	return "*:role/" + name, err
}

// AddTeams adds --team.
func AddTeams(flags *pflag.FlagSet, to *[]string) {
	flags.Var(List("names", to, ParseName), "team", "of these teams")
}
