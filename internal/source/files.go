package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"offtrail/internal/record"
)

// Log is something to read records from.
type Log struct {
	Name string
	Open func(context.Context) (io.ReadCloser, error)
	// Place is where the log is, however it was named, and Version changes whenever its content does.
	// Both are empty for a log that can be read only once.
	Place, Version string
	// Prelude marks a log from before the period that is wanted. Only the starts of its sessions are read.
	Prelude bool

	// Envelope, if set, says where its records are from.
	Envelope record.Envelope
	// Filtered says that its source has left out what is not watched, so that it may well be empty.
	Filtered bool
	// Size, if set, is that of a log that is far away, and worth fetching before its turn.
	Size int64
	// Series, if set, names the logs with which it is remembered as one, such as a day of a trail. They are yielded together.
	// Added is when it joined them.
	Series string
	Added  time.Time
}

// Logs yields logs, and an error for each place that could not be listed.
type Logs = iter.Seq2[Log, error]

// Join yields the logs of each source in turn.
func Join(sources ...Logs) Logs {
	return func(yield func(Log, error) bool) {
		for _, logs := range sources {
			for log, err := range logs {
				if !yield(log, err) {
					return
				}
			}
		}
	}
}

// Stream is the log in a reader, such as standard input.
func Stream(name string, r io.Reader) Logs {
	return Just(Log{Name: name, Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(r), nil }})
}

// Just yields one log.
func Just(log Log) Logs {
	return func(yield func(Log, error) bool) { yield(log, nil) }
}

// Files is the file at path or, for a folder, every file below it that is not
// hidden, in natural order: 2_x comes before 10_x.
func Files(path string) Logs {
	return func(yield func(Log, error) bool) {
		if walk(path, nil, yield) == 0 {
			yield(Log{}, fmt.Errorf("%s: this folder holds no files; check the path", path))
		}
	}
}

// walk returns how many logs and errors it yielded, or -1 if it was told to stop.
// It follows links, except back into one of its parents.
func walk(path string, parents []fs.FileInfo, yield func(Log, error) bool) int {
	one := func(log Log, err error) int {
		if yield(log, err) {
			return 1
		}
		return -1
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return one(Log{}, fmt.Errorf("%s: no such file or folder; check the path", path))
	} else if err != nil {
		return one(Log{}, err)
	}
	if !info.IsDir() {
		return one(file(path, folderOf(filepath.Dir(path)), info), nil)
	}
	for _, parent := range parents {
		if os.SameFile(parent, info) {
			return 0
		}
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return one(Log{}, err)
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return compareNaturally(a.Name(), b.Name()) })
	total, folder := 0, folderOf(path)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		var n int
		child := filepath.Join(path, entry.Name())
		if childInfo, err := entry.Info(); err == nil && childInfo.Mode().IsRegular() {
			n = one(file(child, folder, childInfo), nil)
		} else {
			n = walk(child, append(parents, info), yield)
		}
		if n < 0 {
			return n
		}
		total += n
	}
	return total
}

// folderOf returns a folder's path from the root, without links, or "" if it has none.
func folderOf(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if err != nil {
		return ""
	}
	return filepath.ToSlash(resolved)
}

func file(path, folder string, info fs.FileInfo) Log {
	log, flags := Log{Name: path}, os.O_RDONLY
	if info.Mode().IsRegular() {
		// A trail is thousands of small files. This flag means nothing to them, and saves four system calls on each.
		flags |= syscall.O_NONBLOCK
		if folder != "" {
			log.Place, log.Version = folder+"/"+filepath.Base(path), fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	log.Open = func(context.Context) (io.ReadCloser, error) { return os.OpenFile(path, flags, 0) }
	return log
}

// compareNaturally orders names by their bytes, but runs of digits by their value.
func compareNaturally(a, b string) int {
	const digits = "0123456789"
	for a != "" && b != "" {
		order, restA, restB := cmp.Compare(a[0], b[0]), a[1:], b[1:]
		if isDigit(a[0]) && isDigit(b[0]) {
			a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
			restA, restB = strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
			x, y := a[:len(a)-len(restA)], b[:len(b)-len(restB)]
			order = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		}
		if order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return cmp.Compare(a, b)
}

// interruptible is a log whose reading ends when a run is stopped.
type interruptible struct {
	stopped func() error
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.stopped(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// onDisk returns random access to a log, or nil if it is not a file on disk.
func onDisk(log io.Reader) *io.SectionReader {
	stoppable, ok := log.(interruptible)
	if !ok {
		stoppable = interruptible{func() error { return nil }, log}
	}
	f, ok := stoppable.Reader.(*os.File)
	if !ok {
		return nil
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return io.NewSectionReader(interruptibleAt{stoppable.stopped, f}, 0, info.Size())
}

type interruptibleAt struct {
	stopped func() error
	io.ReaderAt
}

func (r interruptibleAt) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.stopped(); err != nil {
		return 0, err
	}
	return r.ReaderAt.ReadAt(p, offset)
}
