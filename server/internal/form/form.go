// Package form serves the page of each form trigger, and starts a run for each submission.
package form

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/public"
)

// API is the part of core.WorkflowApi that a form needs.
type API interface {
	OpenForm(ctx context.Context, address string) (core.Form, error)
	SubmitForm(ctx context.Context, address, visit string, input json.RawMessage) (run string, err error)
}

var (
	thanks = public.Notice{Title: "Thank you", Text: "Your entry has been received. You can close this page."}
	closed = public.Notice{Status: http.StatusConflict, Title: "This form is closed", Text: "It takes no entries at the moment."}
	absent = public.Notice{
		Status: http.StatusNotFound,
		Title:  "There is no such form",
		Text:   "Check that the address is complete. The form may also have been removed, or have a new address.",
	}
)

// Handler is a kind of page for site.Handler.
func Handler(api API, site *public.Site) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		address := r.PathValue("address")
		form, err := api.OpenForm(r.Context(), address)
		if err != nil {
			refuse(w, site, err)
			return
		}
		if form.Paused && r.Method != http.MethodPost { // A submission comes back filled in, with the refusal.
			public.Say(w, closed)
			return
		}
		site.Ask(w, r, pageOf(form), func(s public.Submission) (public.Notice, error) {
			_, err := api.SubmitForm(r.Context(), address, s.Visit, s.Value)
			return thanks, err
		})
	})
}

// pageOf shows nothing of the workflow but its input_schema, since its name and description are not written for strangers.
func pageOf(form core.Form) public.Page {
	var about struct{ Title, Description string }
	_ = json.Unmarshal(form.Schema, &about) // The schema may be absent, or just true.
	return public.Page{
		Title: cmp.Or(about.Title, public.InWords(form.Trigger)),
		Text:  about.Description,
		Forms: []public.Form{{Schema: form.Schema, Omit: form.Fixed, Buttons: []public.Button{{Name: "send"}}}},
	}
}

func refuse(w http.ResponseWriter, site *public.Site, err error) {
	if diag.AsError(err).Code == diag.NotFound {
		public.Say(w, absent)
		return
	}
	site.SayError(w, err)
}
