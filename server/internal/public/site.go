package public

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/answer"
)

// Page asks a person for something.
type Page struct {
	// Title is the heading, and Text stands below it. Both keep their line breaks.
	Title string
	Text  string
	// About is any JSON to look at, or empty.
	About json.RawMessage
	// Forms has at least one form. A press of a button sends only the form that it belongs to.
	Forms []Form
}

// Form is the fields of one value, and the buttons that send it.
type Form struct {
	// Schema is a JSON Schema. A form whose schema is empty, or allows anything, has no fields and sends {}.
	Schema json.RawMessage
	// KeysAreSorted says that the schema has lost its author's order. The required fields then come first.
	KeysAreSorted bool
	// Omit names top-level fields that are neither shown nor sent.
	Omit []string
	// Defaults is JSON that fills the fields at first, or empty. What doesn't fit a field is left out.
	Defaults json.RawMessage
	Buttons  []Button
}

// Button sends its form.
type Button struct {
	// Name is unique on its page.
	Name string
	// Label defaults to the name in words, such as "Approve" for "approved".
	Label string
	// ValueIsOptional sends no value, in place of refusing, while the form is incomplete or wrong.
	// If the person has entered something, the form comes back and asks first.
	ValueIsOptional bool
}

// Submission is a form that has been sent, and whose fields fit its schema. The value as a whole is yet to be checked.
type Submission struct {
	// Button is the name of the one that was pressed.
	Button string
	// Value is JSON without the schema's defaults. Its files are stored. It is nil only for a button with ValueIsOptional.
	Value json.RawMessage
	// Visit is made when a page is opened, and is the same however often that copy of it is sent. The sender can forge it.
	Visit string
}

// Submit acts on a submission, and returns what to tell the person. After an error the form comes back as it
// was filled in. A diagnostic of invalid_params, with a path such as "/input/name", is then shown at its field.
// A conflict says that the form is closed. The message of any other error is only logged.
type Submit func(Submission) (Notice, error)

// Options is what a Site needs of a server.
type Options struct {
	Files capability.Files
	// MaxUploadBytes bounds the files of one request together.
	MaxUploadBytes int64
	Log            *slog.Logger
}

// Site serves the public pages of one transport. It is safe for concurrent use.
type Site struct {
	opts        Options
	requests    *limiter
	submissions *limiter
}

// New returns a Site with rate limits of its own.
func New(opts Options) *Site {
	return &Site{opts: opts, requests: newLimiter(requestRate), submissions: newLimiter(submissionRate)}
}

// Handler sends a request for "/<kind>/<rest>" to the handler of that kind of page, which reads
// the rest with r.PathValue("address"). Any other request goes to others.
func (s *Site) Handler(kinds map[string]http.Handler, others http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind, address, isBelow := strings.Cut(strings.Trim(r.URL.Path, "/"), "/")
		pages := kinds[kind]
		// "/<kind>" may be a webhook. With a slash at its end, it is a link that has been cut short.
		isCutShort := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/")
		switch {
		case pages == nil || !isBelow && !isCutShort:
			others.ServeHTTP(w, r)
		case !s.requests.allow(clientOf(r)):
			sayTooOften(w)
		case r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodPost:
			w.Header().Set("Allow", "GET, HEAD, POST")
			Say(w, Notice{Status: http.StatusMethodNotAllowed, Title: "Open this page in a browser"})
		default:
			r.SetPathValue("address", address)
			pages.ServeHTTP(w, r)
		}
	})
}

// Ask shows a page, or for a POST takes what was entered in it. It calls submit at most once.
func (s *Site) Ask(w http.ResponseWriter, r *http.Request, page Page, submit Submit) {
	if r.Method != http.MethodPost {
		view := newView(page, nil)
		view.Visit = rand.Text()
		draw(w, http.StatusOK, view)
		return
	}
	if !s.submissions.allow(clientOf(r) + " " + r.PathValue("address")) {
		sayTooOften(w)
		return
	}
	sent, err := s.readEntries(r, newView(page, nil).takesFiles())
	if err != nil {
		s.SayError(w, err)
		return
	}
	view := newView(page, sent)
	view.Visit = cmp.Or(sent.visit(), rand.Text())
	form, button := view.findPressed(sent)
	if form == nil { // The person has asked for another entry in a list.
		draw(w, http.StatusOK, view)
		return
	}

	if form.HasChanged {
		draw(w, http.StatusConflict, view)
		return
	}

	value := form.read()
	discards := button.ValueIsOptional && sent.text(discardEntry) == button.Name
	if discards {
		value = nil
	}
	if button.ValueIsOptional {
		form.Discard = &button
	}
	mayGoWithoutValue := discards || button.ValueIsOptional && !form.hasEntries()
	if value == nil && !mayGoWithoutValue {
		draw(w, http.StatusUnprocessableEntity, view)
		return
	}
	notice, err := submit(Submission{Button: button.Name, Value: value, Visit: view.Visit})
	if err != nil {
		draw(w, s.explain(form, diag.AsError(err)), view)
		return
	}
	Say(w, notice)
}

// explain says in a form why its submission has failed, and returns the status of the reply.
func (s *Site) explain(form *formView, cause *diag.Error) int {
	if cause.Code == diag.Conflict {
		form.Mistakes = append(form.Mistakes, "This form is closed at the moment. Keep this page open, and send it again later.")
		return http.StatusConflict
	}
	if cause.Code != diag.InvalidParams {
		form.Discard = nil
		s.opts.Log.Warn("a submission has failed", "error", cause)
		form.Mistakes = append(form.Mistakes, "This can't be accepted at the moment. Send it again later.")
		return answer.StatusOf(cause)
	}
	for _, problem := range cause.Diagnostics {
		form.blame(withoutFirstToken(problem.Path), problem.Message)
	}
	if len(cause.Diagnostics) == 0 {
		form.Mistakes = append(form.Mistakes, sentence(cause.Message))
	}
	return http.StatusUnprocessableEntity
}

// withoutFirstToken turns "/input/name" into "/name", and "/input" into "".
func withoutFirstToken(pointer string) string {
	_, rest, found := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
	if !found {
		return ""
	}
	return "/" + rest
}

// SayError shows the message of invalid_params or too_large. Any other error is the server's own, and is only logged.
func (s *Site) SayError(w http.ResponseWriter, err error) {
	cause := diag.AsError(err)
	status := answer.StatusOf(cause)
	if cause.Code == diag.InvalidParams || cause.Code == diag.TooLarge {
		Say(w, Notice{Status: status, Title: "This can't be accepted", Text: sentence(cause.Message)})
		return
	}
	s.opts.Log.Warn("a public page can't be served", "error", err)
	Say(w, Notice{Status: status, Title: "This page isn't available at the moment", Text: "Try again later."})
}
