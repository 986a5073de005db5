package webhook

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/wf/wf/core/diag"
)

// minBudgetBytes is the least memory that unverified bodies may take together.
const minBudgetBytes = 64 << 20

var errOverBudget = errors.New("too many large deliveries are arriving at once; send this one again later")

// newBudget returns the bytes that all unverified bodies share: enough for four of the largest.
func newBudget(maxBodyBytes int64) *semaphore.Weighted {
	fourBodies := min(maxBodyBytes, math.MaxInt64/4) * 4
	return semaphore.NewWeighted(max(minBudgetBytes, fourBodies))
}

// unverifiedBody is a body whose sender has proved nothing yet, since checking a
// signature needs all of it. It takes each byte that is read from a shared
// budget, which bounds what strangers can make the server hold.
type unverifiedBody struct {
	io.ReadCloser
	budget *semaphore.Weighted
	held   int64
}

func (b *unverifiedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if !b.budget.TryAcquire(int64(n)) {
		return 0, errOverBudget
	}
	b.held += int64(n)
	return n, err
}

// release gives the body's bytes back to the budget. A second call does nothing.
func (b *unverifiedBody) release() {
	b.budget.Release(b.held)
	b.held = 0
}

// readAll reads up to limit bytes. Its errors are fit to show to the sender.
func (b *unverifiedBody) readAll(w http.ResponseWriter, limit int64) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, b, limit))
	if _, exceeds := errors.AsType[*http.MaxBytesError](err); exceeds {
		return nil, tooLarge(limit)
	}
	if errors.Is(err, errOverBudget) {
		return nil, diag.Errorf(diag.Unavailable, "%v", err)
	}
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the body can't be read: %v", err)
	}
	return body, nil
}

// gzipMagic begins all that is gzipped. A proxy may have unpacked a body, and left its Content-Encoding.
const gzipMagic = "\x1f\x8b"

// readUnpacked returns the body without its Content-Encoding and, if it had one, as it was sent.
// Both count against the limit and the budget.
func (b *unverifiedBody) readUnpacked(w http.ResponseWriter, encoding string, limit int64) (body, packed []byte, err error) {
	sent, err := b.readAll(w, limit)
	if err != nil {
		return nil, nil, err
	}
	encoding = strings.ToLower(encoding)
	if encoding != "gzip" && encoding != "x-gzip" {
		if encoding != "" && encoding != "identity" && len(sent) > 0 && !json.Valid(sent) {
			return nil, nil, diag.Errorf(diag.InvalidParams, "the body's Content-Encoding is %.40q, and a webhook takes only gzip", encoding)
		}
		return sent, nil, nil
	}
	if !bytes.HasPrefix(sent, []byte(gzipMagic)) {
		return sent, nil, nil
	}
	b.ReadCloser, err = gzip.NewReader(bytes.NewReader(sent))
	if err != nil {
		return nil, nil, diag.Errorf(diag.InvalidParams, "the body can't be read: %v", err)
	}
	body, err = b.readAll(w, limit)
	return body, sent, err
}

func tooLarge(limit int64) error {
	return diag.Errorf(diag.TooLarge, "the body exceeds max_request_bytes (%d)", limit)
}
