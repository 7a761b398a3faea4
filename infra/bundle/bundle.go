// Package bundle makes what a Lambda function runs, with Go alone or from a deployment archive.
package bundle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"offtrail/internal/model/config"
)

// program is the name that Lambda runs.
const program = "bootstrap"

// Compile builds functions/NAME for provided.al2023 on arm64 into the folder NAME under parent.
func Compile(ctx context.Context, name, parent string) error {
	// The same source gives the same bytes, so that a deployment leaves an unchanged function alone.
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-tags=lambda.norpc",
		"-ldflags=-s -w -buildid=", "-o", filepath.Join(parent, name, program), "offtrail/functions/"+name)
	cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building the %s function: %w\n%s", name, err, output)
	}
	return nil
}

// Maker makes bundles in a scratch folder.
type Maker struct {
	Scratch, ConfigPath string
	// Compiled, if set, is a folder that [Compile] has filled.
	Compiled string
}

// Make returns a new folder that holds a function, and a copy of the config.
func (m Maker) Make(ctx context.Context, name string) (dir string, err error) {
	dir = filepath.Join(m.Scratch, name)
	if m.Compiled == "" {
		err = Compile(ctx, name, m.Scratch)
	} else {
		err = copyFile(filepath.Join(m.Compiled, name, program), filepath.Join(dir, program), 0o755)
	}
	if err == nil {
		err = copyFile(m.ConfigPath, filepath.Join(dir, config.DefaultPath), 0o644)
	}
	if err != nil {
		return "", fmt.Errorf("bundling the %s function: %w", name, err)
	}
	return dir, nil
}

func copyFile(from, to string, mode os.FileMode) error {
	content, err := os.ReadFile(from) //nolint:gosec // The deployer names it.
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o750), os.WriteFile(to, content, 0o600)); err != nil { //nolint:gosec // The path is in our own scratch folder.
		return err
	}
	// Lambda runs as another user, and the archive keeps this mode whatever the umask was.
	return os.Chmod(to, mode)
}
