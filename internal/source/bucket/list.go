package bucket

import (
	"context"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// foldersAtOnce bounds memory, since each holds a page of keys.
const foldersAtOnce = 64

// object is as little of one as has to wait.
type object struct {
	key, etag string
	size      int64
	written   time.Time
	at        place
}

// listed is some objects that belong together, or why a folder could not be listed.
type listed struct {
	objects []object
	err     error
}

// lister lists folders side by side.
type lister struct {
	*bucket
	want    Selection
	found   chan listed
	turns   chan struct{}
	walkers sync.WaitGroup
}

// list yields all that is wanted under a prefix.
func (b *bucket) list(ctx context.Context, prefix string, want Selection) iter.Seq[listed] {
	return func(yield func(listed) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		l := &lister{bucket: b, want: want, found: make(chan listed), turns: make(chan struct{}, foldersAtOnce)}
		l.enter(ctx, prefix)
		go func() {
			l.walkers.Wait()
			close(l.found)
		}()
		for found := range l.found {
			if !yield(found) {
				return
			}
		}
	}
}

// enter waits for a turn, and lists a folder in it. The folders within wait for turns of their own.
func (l *lister) enter(ctx context.Context, prefix string) {
	if !l.want.enters(prefix) || ctx.Err() != nil {
		return
	}
	l.turns <- struct{}{}
	l.walkers.Go(func() {
		folders, err := l.listFolder(ctx, prefix)
		if err != nil {
			l.send(ctx, listed{err: l.unlisted(prefix, err)})
		}
		<-l.turns
		for _, folder := range folders {
			if holdsOtherLogs(folder) {
				l.want.skip(l.address(folder))
			} else {
				l.enter(ctx, folder)
			}
		}
	})
}

// listFolder sends a folder's objects, and returns its folders. In a region of a trail, whose keys sort by day, it goes to any depth.
func (l *lister) listFolder(ctx context.Context, prefix string) (folders []string, _ error) {
	in := &s3.ListObjectsV2Input{Bucket: &l.name, Prefix: &prefix}
	if at, ok := placeOf(prefix); !ok {
		in.Delimiter = aws.String("/")
	} else if first := l.want.firstDay(); first != "" {
		in.StartAfter = aws.String(at.folder + first)
	}
	var day []object
	flush := func() {
		l.send(ctx, listed{objects: day})
		day = nil
	}
	defer flush()
	for pages := s3.NewListObjectsV2Paginator(l.api, in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return folders, err
		}
		for _, folder := range page.CommonPrefixes {
			folders = append(folders, aws.ToString(folder.Prefix))
		}
		for _, item := range page.Contents {
			o := object{key: aws.ToString(item.Key), etag: aws.ToString(item.ETag), size: aws.ToInt64(item.Size), written: aws.ToTime(item.LastModified)}
			o.at, _ = placeOf(o.key)
			if l.want.isPast(o.at) {
				return folders, nil
			}
			if len(day) > 0 && (o.at.day == "" || o.at != day[0].at) {
				flush()
			}
			if !strings.HasSuffix(o.key, "/") && !l.want.isStale(o) {
				day = append(day, o)
			}
		}
	}
	return folders, nil
}

func (l *lister) send(ctx context.Context, found listed) {
	select {
	case l.found <- found:
	case <-ctx.Done():
	}
}
