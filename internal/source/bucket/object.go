package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// maxBreaks is how often one object may break off.
const maxBreaks = 5

// download is an object's content. Where that breaks off, it asks for the rest.
type download struct {
	io.ReadCloser
	rest   func(from int64) (io.ReadCloser, error)
	read   int64
	breaks int
}

func (b *bucket) open(ctx context.Context, o object) (io.ReadCloser, error) {
	out, err := b.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &o.key})
	if _, archived := errors.AsType[*types.InvalidObjectState](err); archived {
		return nil, fmt.Errorf("%s: this object is archived; restore it first", b.address(o.key))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w; reading needs s3:GetObject, and kms:Decrypt if the trail is encrypted", b.address(o.key), err)
	}
	return &download{ReadCloser: out.Body, rest: func(from int64) (io.ReadCloser, error) {
		rest, err := b.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &o.key, IfMatch: out.ETag, Range: new(fmt.Sprintf("bytes=%d-", from))})
		if err != nil {
			return nil, err
		}
		return rest.Body, nil
	}}, nil
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	d.read += int64(n)
	if err == nil || errors.Is(err, io.EOF) || d.breaks == maxBreaks {
		return n, err
	}
	d.breaks++
	rest, again := d.rest(d.read)
	if again != nil {
		return n, err
	}
	_ = d.Close() // It is broken already.
	d.ReadCloser = rest
	return n, nil
}
