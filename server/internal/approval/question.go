package approval

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/wf/wf/server/internal/public"
)

// question is the part of an interrupt that its page shows.
type question struct {
	Message         string                     `json:"message"`
	Request         json.RawMessage            `json:"request"`
	Outcomes        []string                   `json:"outcomes"`
	ResumeSchema    json.RawMessage            `json:"resume_schema"`
	OutcomeSchemas  map[string]json.RawMessage `json:"outcome_schemas"`
	PayloadOptional []string                   `json:"payload_optional"`
	Defaults        json.RawMessage            `json:"defaults"`
	ExpiresAt       time.Time                  `json:"expires_at"`
}

func (q question) page(runTitle string) public.Page {
	text := runTitle
	if !q.ExpiresAt.IsZero() {
		text += "\nAnswer by " + q.ExpiresAt.Format("2 January 2006, 15:04 MST") + "."
	}
	return public.Page{
		Title: cmp.Or(q.Message, "Your answer is needed"),
		Text:  strings.TrimSpace(text),
		About: q.Request,
		Forms: q.forms(),
	}
}

// forms returns one form for all outcomes, or one for each if they have their own schemas.
func (q question) forms() []public.Form {
	if q.OutcomeSchemas == nil {
		return []public.Form{q.form(q.ResumeSchema, q.Outcomes...)}
	}
	var forms []public.Form
	for _, outcome := range q.Outcomes {
		forms = append(forms, q.form(q.OutcomeSchemas[outcome], outcome))
	}
	return forms
}

func (q question) form(schema json.RawMessage, outcomes ...string) public.Form {
	form := public.Form{Schema: schema, KeysAreSorted: true, Defaults: q.Defaults}
	for _, outcome := range outcomes {
		form.Buttons = append(form.Buttons, public.Button{Name: outcome, ValueIsOptional: slices.Contains(q.PayloadOptional, outcome)})
	}
	return form
}
