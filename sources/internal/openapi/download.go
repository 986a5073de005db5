package openapi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// downloadField is the input that makes a reply's body a stored file. The check knows it by this name too.
const downloadField = "download"

func downloadSchema() object {
	return object{"type": "boolean", "description": "If true, the reply's body is stored, and output as a file."}
}

// download streams the body of a 2xx response to the store. It returns the file, or else a result with an Error.
func (s *client) download(ctx context.Context, x *exchange, resp *http.Response) (capability.File, capability.Result) {
	body := &watchedReader{source: resp.Body}
	name := s.setup.Auth.HideSecrets(downloadName(x, resp))
	file, err := x.downloadTo.Put(ctx, name, resp.Header.Get("Content-Type"), body)
	if err == nil {
		return file, capability.Result{}
	}
	if cause := cmp.Or(ctx.Err(), body.err); cause != nil {
		return capability.File{}, unfinishedReply(resp, body.count, cause)
	}
	code := capability.CallFailed
	if coded, ok := errors.AsType[*diag.Error](err); ok && coded.Code == diag.TooLarge {
		code = diag.TooLarge
	}
	return capability.File{}, capability.Failed(capability.Answered, code,
		"the API answered HTTP %d, but its reply can't be stored: %v", resp.StatusCode, err)
}

// downloadName returns the filename that the server gives, or else the end of the last address's path.
func downloadName(x *exchange, resp *http.Response) string {
	_, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Disposition")) // A malformed header names nothing.
	for _, path := range []string{params["filename"], x.url.Path} {
		name := path[strings.LastIndexAny(path, `/\`)+1:]
		if !leadsElsewhere(name) {
			return name
		}
	}
	return "download"
}

// watchedReader tells a reply that broke off from a store that failed.
type watchedReader struct {
	source io.Reader
	count  int64
	// err is never io.EOF.
	err error
}

func (r *watchedReader) Read(into []byte) (int, error) {
	n, err := r.source.Read(into)
	r.count += int64(n)
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
