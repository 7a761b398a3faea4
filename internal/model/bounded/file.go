// Package bounded reads what must be held whole, at a cost that its author cannot multiply.
package bounded

import (
	"fmt"
	"io"
	"os"
)

// MiB is a size in mebibytes.
type MiB int64

// Check refuses a size in bytes that is over the limit. name stands for the content in the error.
func (limit MiB) Check(name string, size int64) error {
	if size > limit.bytes() {
		return fmt.Errorf("%s is over the limit of %d MiB; check that it is the right file, or split it", name, limit)
	}
	return nil
}

func (limit MiB) bytes() int64 { return int64(limit) << 20 }

// ReadAll is [io.ReadAll] for content within the limit.
func (limit MiB) ReadAll(name string, r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, limit.bytes()+1))
	if err != nil {
		return nil, err
	}
	return content, limit.Check(name, int64(len(content)))
}

// ReadFile is [os.ReadFile] for a file within the limit. It reads nothing of one that says it is larger.
func (limit MiB) ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // The user names the file.
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if err := limit.Check(path, info.Size()); err != nil {
		return nil, err
	}
	return limit.ReadAll(path, file)
}
