package public_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/public"
)

// memoryFiles keeps what is known of each file, and none of its bytes.
type memoryFiles map[string]capability.File

func (m memoryFiles) Put(_ context.Context, name, contentType string, content io.Reader) (capability.File, error) {
	size, err := io.Copy(io.Discard, content)
	if err != nil {
		return capability.File{}, err
	}
	file := capability.File{Kind: "file", ID: fmt.Sprint("file_", len(m)), Name: name, ContentType: contentType, Size: size}
	m[file.ID] = file
	return file, nil
}

type noContent struct{ *strings.Reader }

func (noContent) Close() error { return nil }

func (m memoryFiles) Open(_ context.Context, id string) (capability.File, capability.FileContent, error) {
	if file, has := m[id]; has {
		return file, noContent{}, nil
	}
	return capability.File{}, nil, diag.Errorf(diag.NotFound, "no such file")
}

// visitor uses one page as a browser does: it sends what the controls of the last reply hold.
type visitor struct {
	t       *testing.T
	handler http.Handler
	files   memoryFiles
	// refusal is what the page's Submit fails with, and taken is what it has been given.
	refusal error
	taken   []public.Submission

	status int
	page   *html.Node
}

func visit(t *testing.T, page public.Page) *visitor {
	v := &visitor{t: t, files: memoryFiles{}}
	site := public.New(public.Options{Files: v.files, MaxUploadBytes: 100, Log: slog.New(slog.DiscardHandler)})
	ask := func(w http.ResponseWriter, r *http.Request) {
		site.Ask(w, r, page, func(s public.Submission) (public.Notice, error) {
			v.taken = append(v.taken, s)
			return public.Notice{Title: "Thanks"}, v.refusal
		})
	}
	v.handler = site.Handler(map[string]http.Handler{"page": http.HandlerFunc(ask)}, http.NotFoundHandler())
	v.load(httptest.NewRequest(http.MethodGet, "/page/one", nil))
	return v
}

func formOf(schema string) public.Page {
	return public.Page{Title: "Form", Forms: []public.Form{{Schema: []byte(schema), Buttons: []public.Button{{Name: "send"}}}}}
}

func (v *visitor) load(r *http.Request) {
	reply := httptest.NewRecorder()
	v.handler.ServeHTTP(reply, r)
	v.status = reply.Code
	if !strings.HasSuffix(strings.TrimSpace(reply.Body.String()), "</html>") {
		v.t.Fatalf("the page is cut off: %s", reply.Body)
	}
	v.page, _ = html.Parse(reply.Body)
}

func render(n *html.Node) string {
	var text strings.Builder
	_ = html.Render(&text, n)
	return text.String()
}

func attribute(n *html.Node, name string) (string, bool) {
	i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
	if i < 0 {
		return "", false
	}
	return n.Attr[i].Val, true
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return text.String()
}

func (v *visitor) texts(selector string) []string {
	var texts []string
	for _, n := range cascadia.QueryAll(v.page, cascadia.MustCompile(selector)) {
		texts = append(texts, textOf(n))
	}
	return texts
}

// press sends a button's form. Changes are pairs of a control's name and what it is to hold. "@name" chooses a file of 40 bytes.
func (v *visitor) press(label string, changes ...string) {
	v.t.Helper()
	button := cascadia.Query(v.page, cascadia.MustCompile(fmt.Sprintf("button:contains(%q)", label)))
	if button == nil {
		v.t.Fatalf("there is no button %s in %s", label, textOf(v.page))
	}
	form := button
	for form.Data != "form" {
		form = form.Parent
	}
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	const filled = "input:not([type=checkbox]), input[checked], textarea, option[selected]"
	for _, control := range append(cascadia.QueryAll(form, cascadia.MustCompile(filled)), button) {
		name, _ := attribute(control, "name")
		text, _ := attribute(control, "value")
		switch control.Data {
		case "textarea":
			text = strings.ReplaceAll(textOf(control), "\n", "\r\n")
		case "option":
			name, _ = attribute(control.Parent, "name")
		}
		if !slices.Contains(changes, name) {
			_ = parts.WriteField(name, text)
		}
	}
	for change := range slices.Chunk(changes, 2) {
		if name, isFile := strings.CutPrefix(change[1], "@"); isFile {
			file, _ := parts.CreateFormFile(change[0], name)
			_, _ = file.Write(make([]byte, 40))
		} else if change[1] != "" {
			_ = parts.WriteField(change[0], change[1])
		}
	}
	_ = parts.Close()
	r := httptest.NewRequest(http.MethodPost, "/page/one", &body)
	r.Header.Set("Content-Type", parts.FormDataContentType())
	v.load(r)
}

func (v *visitor) wantValue(want string) {
	v.t.Helper()
	if v.status != http.StatusOK || len(v.taken) == 0 {
		v.t.Fatalf("status %d, with %q", v.status, v.texts(".summary li"))
	}
	if got := string(v.taken[len(v.taken)-1].Value); got != want {
		v.t.Errorf("the value is\n%s, want\n%s", got, want)
	}
}

func (v *visitor) wantMistakes(want ...string) {
	v.t.Helper()
	if got := v.texts(".summary li"); !slices.Equal(got, want) {
		v.t.Errorf("the mistakes are\n%q, want\n%q", got, want)
	}
}

func TestEachKindOfFieldIsReadBack(t *testing.T) {
	for _, c := range []struct{ schema, typed, want string }{
		{`{"type": "string"}`, " two\r\nlines ", `"two\nlines"`},
		{`{"type": "string", "default": "x"}`, "", `""`},
		{`{"type": "string", "format": "date", "default": "2030-01-31"}`, "2031-02-03", `"2031-02-03"`},
		{`{"type": "string", "format": "date-time"}`, "2027-02-01 09:00", `"2027-02-01T09:00:00Z"`},
		{`{"type": "string", "format": "date-time"}`, "2027-02-01T09:00:30", `"2027-02-01T09:00:30Z"`},
		{`{"type": "string", "format": "date-time"}`, "2027-02-01T09:00:00+01:00", `"2027-02-01T09:00:00+01:00"`},
		{`{"type": "number", "multipleOf": 0.01}`, "1.50", `1.5`},
		{`{"type": "number", "multipleOf": 0.001}`, "1.500", `1.5`},
		{`{"type": ["string", "null"]}`, "", `null`},
		{`{"anyOf": [{"type": "integer"}, {"type": "null"}]}`, "9007199254740993", `9007199254740993`},
		{`{"type": "integer"}`, "+007", `7`},
		{`{"type": "number"}`, "−.5", `-0.5`},
		{`{"type": "boolean"}`, "", `false`},
		{`{"type": "boolean", "default": true}`, "", `false`},
		{`{"const": true}`, "true", `true`},
		{`{"enum": ["a", 2]}`, "2", `2`},
		{`{"oneOf": [{"const": "a"}, {"const": "b"}]}`, `"b"`, `"b"`},
		{`{"type": "array", "items": {"enum": ["a", "b"]}}`, `"b"`, `["b"]`},
		{`{"type": "array", "items": {"type": "string"}}`, "", `[]`},
		{`{"type": "object"}`, `{"a": [1]}`, `{"a":[1]}`},
		{`{}`, "words", `"words"`},
		{`{}`, "12e3", `"12e3"`},
		{`{"default": 1e+20}`, "1e+20", `1e+20`},
		{`{}`, "1.5e3", `"1.5e3"`},
		{`{}`, "12.50", `12.50`},
		{`{}`, "123456789012345678901234", `"123456789012345678901234"`},
		{`{"type": ["string", "integer"]}`, "12", `12`},
		{`{"type": ["string", "integer"]}`, "1.5", `"1.5"`},
		{`{"anyOf": [{"type": "string"}, {"type": "array"}]}`, "true", `"true"`},
		{`{"type": ["boolean", "number"]}`, "12e3", `12e3`},
		{`{"$ref": "#"}`, `{"v": null}`, `{"v":null}`},
	} {
		t.Run(c.schema, func(t *testing.T) {
			v := visit(t, formOf(`{"required": ["v"], "properties": {"v": `+c.schema+`}}`))
			v.press("Send", "0/v", c.typed)
			v.wantValue(`{"v":` + c.want + `}`)
		})
	}
}

const order = `{"type": "object", "required": ["email", "count", "terms"], "properties": {
	"email": {"type": "string", "format": "email"},
	"count": {"type": "integer", "minimum": 1},
	"price": {"type": "number"},
	"terms": {"type": "boolean", "const": true},
	"say \"hi\"": {"type": "string"},
	"photo": {"$ref": "wf:file"},
	"address": {"$ref": "#/$defs/address"}},
	"$defs": {"address": {"required": ["city"], "properties": {"city": {"type": "string"}, "land": {"type": "string", "default": "CH"}}}}}`

func TestAllMistakesShowAtOnceAndWhatWasEnteredIsKept(t *testing.T) {
	v := visit(t, formOf(order))
	v.press("Send", "0/email", "ann", "0/count", "0", "0/price", "1,5", "0/say+%22hi%22", "one\r\ntwo", "0/photo", "@a.png", "0/address/land", "DE")
	v.wantMistakes("Email: Must be an email address such as ann@example.com.", "Count: Must be at least 1, not 0.",
		"Price: Enter a number in digits, such as 1200 or 2.5.", "Terms: Tick this box to go on.", "Address, City: This is needed.")
	if v.status != http.StatusUnprocessableEntity || len(v.taken) > 0 || len(v.texts("[aria-invalid]")) != 5 {
		t.Errorf("status %d, %d submissions, %d marked fields", v.status, len(v.taken), len(v.texts("[aria-invalid]")))
	}
	v.press("Send", "0/email", "ann@example.com ", "0/count", "2", "0/price", "", "0/terms", "true", "0/address/land", "CH")
	v.wantValue(`{"count":2,"email":"ann@example.com","photo":{"kind":"file","id":"file_0","name":"a.png",` +
		`"content_type":"application/octet-stream","size":40,"sha256":""},"say \"hi\"":"one\ntwo","terms":true}`)
}

func TestAnOptionalGroupIsSentOnceItsBoxIsUnticked(t *testing.T) {
	v := visit(t, formOf(`{"properties": {"mail": {"properties": {"on": {"type": "boolean", "default": true}}}}}`))
	form := v.page
	v.press("Send")
	v.wantValue(`{}`)
	v.page = form
	v.press("Send", "0/mail/on", "")
	v.wantValue(`{"mail":{"on":false}}`)
}

func TestAListGrowsAndItsEmptyRowsAreLeftOut(t *testing.T) {
	page := formOf(`{"properties": {"lines": {"type": "array", "maxItems": 3, "items": {"required": ["n"], "properties": {"n": {"type": "integer", "maximum": 9}}}}}}`)
	page.Forms[0].Defaults = []byte(`{"lines": [{"n": 1}, {"n": 2}]}`)
	v := visit(t, page)
	v.press("Add another", "0/lines/0/n", "")
	if len(v.taken) > 0 || len(v.texts("[autofocus]")) != 1 || len(v.texts("button.small")) > 0 {
		t.Fatalf("adding the last row has given %s", render(v.page))
	}
	v.press("Send", "0/lines/2/n", "10")
	v.wantMistakes("Lines 3, N: Must be at most 9, not 10.")
	if len(v.texts(`[name="0/lines/2/n"][aria-invalid]`)) != 1 {
		t.Errorf("the mistake is not at its row: %q", v.texts(".summary li"))
	}
	v.press("Send", "0/lines/2/n", "3")
	v.wantValue(`{"lines":[{"n":2},{"n":3}]}`)
}

func TestFilesAreBoundedAndStoredOnlyForAPageThatTakesThem(t *testing.T) {
	v := visit(t, formOf(`{"properties": {"scans": {"type": "array", "items": {"$ref": "wf:file"}}, "note": {"type": "string"}}}`))
	v.press("Send", "0/scans", "@a", "0/scans", "@b", "0/scans", "@c", "0/note", "after the files")
	v.wantMistakes("Scans: This file is too large. All files together may have 100 bytes.")
	if got := v.texts("textarea, .check"); len(got) != 3 || got[2] != "after the files" {
		t.Errorf("the form has kept %q", got)
	}
	delete(v.files, "file_0")
	v.press("Send")
	v.wantMistakes("Scans: The file that you chose earlier has expired. Choose it again.")

	v = visit(t, formOf(`{}`))
	v.press("Send", "0/scans", "@a")
	if got := v.texts(".summary dd"); len(v.files) > 0 || !slices.Equal(got, []string{"a"}) {
		t.Errorf("%d files were stored, and the page names %q", len(v.files), got)
	}
	v = visit(t, formOf(`{}`))
	if v.press("Send", "0/note", strings.Repeat("x", 1<<20)); v.status != http.StatusRequestEntityTooLarge {
		t.Errorf("too much text has the status %d", v.status)
	}
}

func TestAFailedSubmissionComesBackWithTheSameVisit(t *testing.T) {
	v := visit(t, formOf(`{"properties": {"name": {"type": "string"}}}`))
	v.refusal = errors.New("the disk at /secret is full")
	v.press("Send", "0/name", "Ann")
	v.wantMistakes("This can't be accepted at the moment. Send it again later.")
	v.refusal = &diag.Error{Code: diag.InvalidParams, Diagnostics: []diag.Diagnostic{{Path: "/input/name", Message: "it is taken"}}}
	v.press("Send")
	v.wantMistakes("Name: It is taken.")
	v.refusal = diag.Errorf(diag.Conflict, "it is paused")
	v.press("Send")
	v.wantMistakes("This form is closed at the moment. Keep this page open, and send it again later.")
	v.refusal = nil
	v.press("Send")
	v.wantValue(`{"name":"Ann"}`)
	if v.taken[0].Visit == "" || v.taken[0].Visit != v.taken[2].Visit {
		t.Errorf("the visits are %+v", v.taken)
	}
}

func TestEachButtonSendsItsOwnForm(t *testing.T) {
	page := public.Page{Forms: []public.Form{
		{Schema: []byte(`{"required": ["n"], "properties": {"n": {"type": "integer"}}}`), Buttons: []public.Button{{Name: "approved"}, {Name: "skip", ValueIsOptional: true}}},
		{Schema: []byte(`{"type": "string"}`), Defaults: []byte(`"too dear"`), Buttons: []public.Button{{Name: "rejected"}}},
	}}
	v := visit(t, page)
	v.press("Approve")
	v.wantMistakes("N: This is needed.")
	v.press("Reject")
	v.wantValue(`"too dear"`)
	v = visit(t, page)
	v.press("Skip")
	v.wantValue("")
}

func TestAMistakeSaysHowToCorrectIt(t *testing.T) {
	const twoWays = " can be read in two ways. Write %s if the point marks thousands, and else use fewer decimals."
	for _, c := range []struct{ schema, typed, want string }{
		{`{"type": "number", "multipleOf": 0.01}`, "1.500", "1.500" + fmt.Sprintf(twoWays, "1500")},
		{`{"type": "integer"}`, "12.000", "12.000" + fmt.Sprintf(twoWays, "12000")},
		{`{"type": "string", "pattern": "^\\d{5}$", "examples": ["10115"]}`, "x", "Write it as in this example: 10115"},
		{`{"type": "string", "pattern": "^\\d{5}$", "description": "Five digits."}`, "x", "Write it as described: Five digits."},
		{`{"type": "string", "pattern": "^a$"}`, "x", "Must match ^a$."},
		{`{"type": "object", "additionalProperties": {"type": "integer"}}`, `{"a": "x"}`, "At /a: expected integer, found string."},
		{`{"type": "object", "additionalProperties": {"required": ["n"]}}`, `{"a": {}}`, `At /a: the required field "n" (any) is missing.`},
		{`{"type": "object", "additionalProperties": {"uniqueItems": true}}`, `{"a": [1, 1]}`, "At /a: uniqueItems: array items 1 and 0 are equal."},
	} {
		v := visit(t, formOf(`{"properties": {"v": `+c.schema+`}}`))
		v.press("Send", "0/v", c.typed)
		v.wantMistakes("V: " + c.want)
	}
}

func TestAListShowsItsOwnMistakes(t *testing.T) {
	v := visit(t, formOf(`{"properties": {"tags": {"type": "array", "items": {"type": "string"}, "minItems": 2, "uniqueItems": true}}}`))
	v.press("Send", "0/tags/0", "a")
	v.wantMistakes("Tags: Must have at least 2 item(s), not 1.")
	v.press("Add another")
	v.press("Send", "0/tags/1", "a")
	v.wantMistakes("Tags: Tags 1 and Tags 2 are the same. Each must differ.")
}

func TestChoicesShowTheirTitles(t *testing.T) {
	const size = `{"oneOf": [{"$ref": "#/$defs/small"}, {"const": "l"}]}`
	v := visit(t, formOf(`{"$defs": {"small": {"enum": ["s"], "title": "Small"}}, "properties": {
		"one": `+size+`, "many": {"type": "array", "items": `+size+`},
		"to": {"oneOf": [{"type": "string", "title": "Name"}, {"type": "integer", "title": "Number"}]}}}`))
	if got := v.texts("option + option, .check, .hint"); !slices.Equal(got, []string{"Small", "l", " Small", " l", "One of: Name, Number."}) {
		t.Errorf("the choices are %q", got)
	}
}

func TestATimeHasAPickerUnlessThatWouldChangeIt(t *testing.T) {
	for given, control := range map[string]string{
		"2027-02-01T09:00:00Z":      `[type=datetime-local][value="2027-02-01T09:00"]`,
		"2027-02-01T09:00:00+01:00": `[type=text]`,
		"2027-02-01T09:00:00.1234Z": `[type=text]`,
	} {
		v := visit(t, formOf(`{"properties": {"at": {"type": "string", "format": "date-time", "default": "`+given+`"}}}`))
		if len(v.texts(control)) != 1 {
			t.Errorf("%s has no %s", given, control)
		}
		v.press("Send")
		v.wantValue(`{"at":"` + given + `"}`)
	}
}

func TestAnAnswerThatNeedsNoValueAsksBeforeItDropsEntries(t *testing.T) {
	page := formOf(`{"required": ["amount"], "properties": {"amount": {"type": "number"}, "comment": {"type": "string"}}}`)
	page.Forms[0].Defaults = []byte(`{"amount": 5, "comment": "draft"}`)
	page.Forms[0].Buttons = []public.Button{{Name: "rejected", ValueIsOptional: true}}
	v := visit(t, page)
	v.press("Reject", "0/amount", "")
	v.wantValue("")

	v = visit(t, page)
	v.press("Reject", "0/amount", "", "0/comment", "too dear")
	v.wantMistakes("Amount: This is needed.")
	v.press("Reject without my entries")
	v.wantValue("")
	v.load(httptest.NewRequest(http.MethodGet, "/page/one", nil))
	v.press("Reject", "0/comment", "too dear")
	v.wantValue(`{"amount":5,"comment":"too dear"}`)
}

func TestAFormThatHasChangedComesBackWithWhatHasNoField(t *testing.T) {
	old := visit(t, formOf(`{"properties": {"name": {"type": "string"}, "note": {"type": "string"}, "ok": {"type": "string"},
		"size": {"enum": [1, 2]}, "cv": {"$ref": "wf:file"}, "rows": {"type": "array", "items": {"type": "string"}}}}`))
	v := visit(t, formOf(`{"required": ["ok"], "properties": {"name": {"type": "string"}, "ok": {"type": "boolean"},
		"size": {"enum": [1]}, "photo": {"$ref": "wf:file"}}}`))
	v.page = old.page
	v.press("Send", "0/name", "Ann", "0/note", "<b>long", "0/ok", "no", "0/size", "2", "0/cv", "@cv.pdf", "0/rows/0", "a")
	want := []string{"Cv", "cv.pdf", "Note", "<b>long", "Ok", "no", "Rows 1", "a", "Size", "2"}
	if got := v.texts(".summary dt, .summary dd"); v.status != http.StatusConflict || len(v.taken) > 0 || !slices.Equal(got, want) {
		t.Errorf("status %d after %d submissions, with %q", v.status, len(v.taken), got)
	}
	v.press("Send")
	v.wantValue(`{"name":"Ann","ok":false}`)

	v.page = old.page
	if v.press("Send", "0/name", "Bob"); v.status != http.StatusConflict {
		t.Errorf("a change that loses nothing has the status %d", v.status)
	}
}

func TestALinkThatIsCutAfterItsKindGetsAPage(t *testing.T) {
	v := visit(t, formOf(`{}`))
	v.load(httptest.NewRequest(http.MethodGet, "/page/", nil))
	webhook := httptest.NewRecorder()
	v.handler.ServeHTTP(webhook, httptest.NewRequest(http.MethodPost, "/page/", nil))
	if v.status != http.StatusOK || webhook.Code != http.StatusNotFound {
		t.Errorf("the page has the status %d, and a webhook of that name %d", v.status, webhook.Code)
	}
}

func TestTextStaysText(t *testing.T) {
	const markup = `</textarea></title>"'><img src=x><script>alert(1)</script>`
	quoted := fmt.Sprintf("%q", markup)
	page := formOf(`{"required": ["n"], "properties": {` + quoted + `: {"enum": [` + quoted + `], "description": ` + quoted + `},
		"long": {"type": "string"}, "n": {"type": "integer"}, "file": {"$ref": "wf:file"}}}`)
	page.Title = markup
	page.Text = markup
	page.About = []byte(`{` + quoted + `: [` + quoted + `]}`)
	v := visit(t, page)
	v.press("Send", "0/long", markup, "0/n", markup, "0/file", "@<img src=x>", "visit", `"><img src=x>`)
	if len(v.texts("img, script")) > 0 {
		t.Errorf("text has become markup: %s", render(v.page))
	}
	for _, selector := range []string{"h1", "main > .text", "dd .text", ".hint", "textarea", "option + option"} {
		if got := v.texts(selector); !slices.Contains(got, markup) {
			t.Errorf("%s has %q", selector, got)
		}
	}
}

func TestRatesAreLimitedForEachClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := visit(t, formOf(`{}`))
		form := v.page
		for range 31 {
			v.page = form
			v.press("Send")
		}
		if v.status != http.StatusTooManyRequests || len(v.taken) != 30 {
			t.Fatalf("status %d after %d submissions", v.status, len(v.taken))
		}
		time.Sleep(2 * time.Second)
		v.page = form
		v.press("Send")
		v.wantValue(`{}`)

		open := func(client string) int {
			r := httptest.NewRequest(http.MethodGet, "/page/one", nil)
			r.RemoteAddr = client
			v.load(r)
			return v.status
		}
		for i := range 200 {
			open(fmt.Sprintf("[2001:db8::%d]:1", i))
		}
		if same, other := open("[2001:db8::ffff]:1"), open("[2001:db8:1::1]:1"); same != http.StatusTooManyRequests || other != http.StatusOK {
			t.Errorf("the same network gets %d, and another %d", same, other)
		}
	})
}
