// Package approval serves the page of an approval link, which shows one question and takes one answer.
package approval

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/public"
)

// Links is the part of core.WorkflowApi that the page needs.
type Links interface {
	OpenLink(ctx context.Context, token string) (core.Link, error)
	AnswerLink(ctx context.Context, token, outcome string, payload json.RawMessage) error
}

// Handler serves one kind of a site's pages, whose address is a link's token. It needs no principal.
func Handler(links Links, site *public.Site) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := r.PathValue("address")
		link, err := links.OpenLink(r.Context(), token)
		if err != nil {
			site.SayError(w, err)
			return
		}
		if link.State != core.LinkOpen {
			public.Say(w, closedNotice(link))
			return
		}
		var q question
		if err := json.Unmarshal(link.Question, &q); err != nil {
			site.SayError(w, err)
			return
		}
		site.Ask(w, r, q.page(link.Title), func(sent public.Submission) (public.Notice, error) {
			return submit(r.Context(), links, token, sent)
		})
	})
}

func submit(ctx context.Context, links Links, token string, sent public.Submission) (public.Notice, error) {
	err := links.AnswerLink(ctx, token, sent.Button, sent.Value)
	if err == nil {
		return public.Notice{Title: "Thank you", Text: "Your answer has been recorded: " + sent.Button + ".\nYou can close this page."}, nil
	}
	if diag.AsError(err).Code != diag.Conflict {
		return public.Notice{}, err
	}
	// The question has closed since it was read, as it does between the halves of a double click.
	link, err := links.OpenLink(ctx, token)
	if link.State == core.LinkOpen { // The conflict had another cause, and the link must not be called invalid.
		return public.Notice{}, diag.Errorf(diag.Unavailable, "the run can't take an answer to its open question at the moment")
	}
	return closedNotice(link), err
}

// closedNotice says why a link takes no answer.
func closedNotice(link core.Link) public.Notice {
	notice := public.Notice{Status: http.StatusGone}
	switch link.State {
	case core.LinkUsed:
		notice.Title = "This link has been used"
		notice.Text = "Its answer has been recorded: " + link.Outcome + ".\nIt can't be changed here."
	case core.LinkAnswered:
		notice.Title = "This question has been answered"
		notice.Text = "Somebody has answered it without this link, so there is nothing left to do."
	case core.LinkExpired:
		notice.Title = "This link has expired"
		notice.Text = "The time to answer has run out, or the question has been withdrawn."
	default:
		notice.Status = http.StatusNotFound
		notice.Title = "This link is not valid"
		notice.Text = "It has been altered or cut short, or its question has been deleted. Check that you have copied all of it."
	}
	return notice
}
