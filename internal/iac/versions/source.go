package versions

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/hashicorp/go-version"
)

var (
	localSource    = regexp.MustCompile(`^\.\.?([/\\]|$)`)
	registrySource = regexp.MustCompile(`^([\w-]+\.[\w.:-]+/)?[\w-]+/[\w-]+/[a-z0-9]+(//.*)?$`)
	repository     = regexp.MustCompile(`^(git::|hg::|git@|github\.com/|bitbucket\.org/)`)
	// A commit, or a tag that ends in a version. Only the remote could tell such a tag from a branch.
	fixedRef = regexp.MustCompile(`^[0-9a-f]{7,64}$|\d+\.\d+(\.\d+([-+][\w.]+)?)?$`)
	// A release's branch is named for its minor version.
	branchLike   = regexp.MustCompile(`[-_/]v?\d+\.\d+$`)
	fixedArchive = regexp.MustCompile(`[^/:]/.*(\d+\.\d+|[0-9a-f]{12})`)
	credentials  = regexp.MustCompile(`://[^/]*@`)
	exact        = regexp.MustCompile(`^=?\s*v?\d[^,]*$`)
	majorOnly    = regexp.MustCompile(`(~>\s*\d+)\s*(,|$)`)
)

func isLocal(source string) bool { return localSource.MatchString(source) }

func isRegistry(source string) bool {
	return registrySource.MatchString(source) && !repository.MatchString(source)
}

// splitSource returns a source without what may hold a secret, and the revision that it asks for.
func splitSource(source string) (name, ref string, pinned bool) {
	name, rawQuery, _ := strings.Cut(source, "?")
	name = withoutRegistry(credentials.ReplaceAllString(name, "://"))
	query, _ := url.ParseQuery(rawQuery)
	for _, key := range []string{"ref", "rev", "tag"} {
		ref = query.Get(key)
		if ref != "" {
			return name, ref, fixedRef.MatchString(ref)
		}
	}
	fixed := query.Has("checksum") || query.Has("digest") || query.Has("version")
	return name, "", fixed || !repository.MatchString(source) && fixedArchive.MatchString(name)
}

// allows reports whether a version meets a constraint. An empty constraint allows any.
func (p pin) allows(v string) bool {
	// For Terraform's providers "~> 5" stops short of 6, but for go-version it does not.
	constraints, err := version.NewConstraint(majorOnly.ReplaceAllString(p.value, "${1}.0${2}"))
	parsed, parseErr := version.NewVersion(v)
	return err != nil || parseErr != nil || constraints.Check(parsed) || constraints.Check(parsed.Core())
}

// bounded reports whether the constraint keeps out releases to come.
func (p pin) bounded() bool { return !p.allows("999999.0.0") }
