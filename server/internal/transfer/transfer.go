// Package transfer takes uploads and serves downloads of stored files, for /files and for the console.
//
// Both are streamed, and may take as long as bytes keep moving. A download is always an
// attachment of a neutral type, so a browser never shows or runs what a stranger has sent.
package transfer

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/answer"
)

// Handler serves POST / to an operator, and GET /<id> to a viewer. It takes the caller from the request's context.
type Handler struct {
	Files capability.Files
	// MaxBytes is max_file_bytes.
	MaxBytes int64
	// StallTimeout is how long an upload may go without a byte. It replaces the deadline of the whole request.
	StallTimeout time.Duration
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := strings.Trim(r.URL.Path, "/")
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	switch {
	case id == "" && r.Method == http.MethodPost:
		if allow(w, r, core.Operator, "uploading a file") {
			h.upload(w, r)
		}
	case id == "":
		refuseMethod(w, "POST")
	case reads:
		if allow(w, r, core.Viewer, "downloading a file") {
			h.download(w, r, id)
		}
	default:
		refuseMethod(w, "GET, HEAD")
	}
}

// allow reports whether the caller has the role. If not, it answers the request.
func allow(w http.ResponseWriter, r *http.Request, needed core.Role, what string) bool {
	role := core.PrincipalOf(r.Context()).Role
	if role < needed {
		refuse(w, diag.Errorf(diag.Forbidden, "%s needs the role %s, and the caller's is %s", what, needed, role))
	}
	return role >= needed
}

func refuseMethod(w http.ResponseWriter, allowed string) {
	w.Header().Set("Allow", allowed)
	cause := diag.Errorf(diag.InvalidParams, "upload a file with POST /files?name=NAME, and download it with GET /files/ID")
	answer.Error(w, http.StatusMethodNotAllowed, cause)
}

func refuse(w http.ResponseWriter, err error) {
	cause := diag.AsError(err)
	answer.Error(w, answer.StatusOf(cause), cause)
}

func (h Handler) upload(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("name")
	contentType := r.Header.Get("Content-Type")
	mediaType, _, _ := mime.ParseMediaType(contentType) // A malformed type is neither of those below.
	if err := h.checkUpload(name, mediaType, r.ContentLength); err != nil {
		refuse(w, err)
		return
	}
	if mediaType == "application/x-www-form-urlencoded" { // curl says so of any body.
		contentType = ""
	}
	body := &uploadBody{body: r.Body, connection: http.NewResponseController(w), stallTimeout: h.StallTimeout}
	file, err := h.Files.Put(r.Context(), name, contentType, body)
	if err != nil {
		refuse(w, cmp.Or(body.failure, err))
		body.discardRest()
		return
	}
	answer.JSON(w, http.StatusCreated, file)
}

// checkUpload refuses a request whose body is not worth reading.
func (h Handler) checkUpload(name, mediaType string, length int64) error {
	switch {
	case name == "":
		return diag.Errorf(diag.InvalidParams, "an upload needs the file's name, as in /files?name=report.csv")
	case mediaType == "multipart/form-data":
		return diag.Errorf(diag.InvalidParams,
			"send the file's bytes as the whole body, not in a form; with curl, use --data-binary @FILE")
	case length > h.MaxBytes:
		return diag.Errorf(diag.TooLarge, "the file has %d bytes, which exceeds max_file_bytes (%d)", length, h.MaxBytes)
	}
	return nil
}

// uploadBody gives each read a deadline of its own, and remembers why the body broke off.
type uploadBody struct {
	body         io.Reader
	connection   *http.ResponseController
	stallTimeout time.Duration
	received     int64
	// failure is fit to show to the sender.
	failure error
}

func (b *uploadBody) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(b.stallTimeout)) // If this fails, so will the read.
	n, err := b.body.Read(p)
	b.received += int64(n)
	if errors.Is(err, io.EOF) {
		// net/http goes on reading to notice a hang-up, and would end the request's context at the deadline.
		_ = b.connection.SetReadDeadline(time.Time{})
	} else if err != nil {
		b.failure = diag.Errorf(diag.InvalidParams,
			"the upload was cut off after %d bytes, and nothing was stored: %v", b.received, err)
	}
	return n, err
}

// lingerTime is how long a refused sender has to notice the refusal.
const lingerTime = 2 * time.Second

// discardRest sends the reply, and then reads what the sender still sends. Closing a connection with
// unread bytes resets it, and the sender would lose the reply. net/http guards against
// that only for requests without "Expect: 100-continue".
func (b *uploadBody) discardRest() {
	if b.failure != nil {
		return
	}
	// If any of this fails, the sender has gone or has had its time.
	_ = b.connection.Flush()
	_ = b.connection.SetReadDeadline(time.Now().Add(lingerTime))
	_, _ = io.Copy(io.Discard, b.body)
}

func (h Handler) download(w http.ResponseWriter, r *http.Request, id string) {
	file, content, err := h.Files.Open(r.Context(), id)
	if err != nil {
		refuse(w, err)
		return
	}
	defer content.Close()
	header := w.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Wf-Content-Type", file.ContentType)
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	header.Set("ETag", `"`+file.SHA256+`"`)
	http.ServeContent(w, r, "", time.Time{}, content)
}
