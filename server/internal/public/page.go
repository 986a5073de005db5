package public

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styles string
)

// pageTemplate is parsed at first use, so that a server without public pages doesn't pay for it.
var pageTemplate = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"styles": func() template.CSS { return template.CSS(styles) }, //nolint:gosec // They are embedded.
		"size":   sizeInWords,
	}
	return template.Must(template.New("page").Funcs(functions).Parse(pageText))
})

// contentSecurityPolicy allows the page's own styles and form, and nothing else.
var contentSecurityPolicy = sync.OnceValue(func() string {
	sum := sha256.Sum256([]byte(styles))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; " +
		"img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
})

// Notice is a page that only says something, such as that a link has expired.
type Notice struct {
	// Status defaults to 200.
	Status int
	Title  string
	Text   string
}

// Say shows a notice.
func Say(w http.ResponseWriter, notice Notice) {
	draw(w, cmp.Or(notice.Status, http.StatusOK), &view{Title: notice.Title, Text: notice.Text})
}

// view is what page.html draws.
type view struct {
	Title string
	Text  string
	About *fact
	Forms []*formView
	Visit string
}

// newView fills in the form that was sent, if any. The others have their defaults.
func newView(page Page, sent *entries) *view {
	v := &view{Title: page.Title, Text: page.Text}
	if about := decode(page.About); about != nil {
		v.About = newFact("", about)
	}
	for i, form := range page.Forms {
		if sent != nil && sent.text(formEntry) == strconv.Itoa(i) {
			v.Forms = append(v.Forms, newFormView(form, i, sent))
		} else {
			v.Forms = append(v.Forms, newFormView(form, i, nil))
		}
	}
	return v
}

// HasLongTitle reports whether the title is too long to be set as a heading, as a whole question may be.
func (v *view) HasLongTitle() bool {
	const longestHeading = 100
	return len(v.Title) > longestHeading || strings.Contains(v.Title, "\n")
}

func (v *view) takesFiles() bool {
	for _, form := range v.Forms {
		for f := range form.Root.all {
			if f.takesFiles() {
				return true
			}
		}
	}
	return false
}

// findPressed returns the button that was pressed, and its form. That is nil if the form which was sent has no such button.
func (v *view) findPressed(sent *entries) (*formView, Button) {
	pressed := cmp.Or(sent.text(buttonEntry), sent.text(discardEntry))
	for i, form := range v.Forms {
		for _, button := range form.Buttons {
			if sent.text(formEntry) == strconv.Itoa(i) && pressed == button.Name {
				return form, button
			}
		}
	}
	return nil, Button{}
}

// fact is a JSON value for reading: a text, or else labelled parts.
type fact struct {
	Label string
	Text  string
	Parts []*fact
}

func newFact(label string, v any) *fact {
	f := &fact{Label: label}
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			f.Parts = append(f.Parts, newFact(strconv.Itoa(i+1), item))
		}
	case object:
		if files := filesIn(v); files != nil {
			f.Text = files[0].Name + " (" + sizeInWords(files[0].Size) + ")"
			break
		}
		for _, key := range v.keys {
			f.Parts = append(f.Parts, newFact(InWords(key), v.values[key]))
		}
	default:
		f.Text = valueInWords(v)
	}
	return f
}

func draw(w http.ResponseWriter, status int, v *view) {
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", contentSecurityPolicy())
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Robots-Tag", "noindex")
	// The address is a secret. With no-referrer, a browser would send "Origin: null", which the listener refuses.
	header.Set("Referrer-Policy", "same-origin")
	// With no-store, the Back button would load the page again, and so begin another visit.
	header.Set("Cache-Control", "private, no-cache")
	w.WriteHeader(status)
	_ = pageTemplate().Execute(w, v) // A reader who left has nobody to tell.
}
