package machine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// ChooseOutcome returns an answer's outcome, which may be left out if there is only one. Its error is a *diag.Error.
func (i *Interrupt) ChooseOutcome(outcome string) (string, error) {
	choices := strings.Join(i.Outcomes, ", ")
	if outcome == "" && len(i.Outcomes) > 1 {
		return "", diag.Errorf(diag.InvalidParams, "the interrupt %s needs an outcome: one of %s", i.ID, choices)
	}
	outcome = cmp.Or(outcome, i.Outcomes[0])
	if !slices.Contains(i.Outcomes, outcome) {
		return "", diag.Errorf(diag.InvalidParams, "the interrupt %s has no outcome %q; it has %s", i.ID, outcome, choices)
	}
	return outcome, nil
}

// PayloadSchema returns the schema of an outcome's payload.
func (i *Interrupt) PayloadSchema(outcome string) *schema.Schema {
	text, hasOwn := i.outcomeSchemas()[outcome]
	if !hasOwn {
		wanted, _ := schema.Parse(i.ResumeSchema) // wf wrote it, from a schema that had passed the check.
		return wanted
	}
	wanted, _ := schema.New(text)
	return wanted
}

func (i *Interrupt) outcomeSchemas() map[string]any {
	decoded, _ := value.Decode(i.OutcomeSchemas) // Most interrupts have none.
	schemas, _ := decoded.(map[string]any)
	return schemas
}

// DefaultPayload returns the payload of an answer that gives none: the part of Defaults that the outcome has fields for.
func (i *Interrupt) DefaultPayload(outcome string) any {
	if len(i.Defaults) == 0 || slices.Contains(i.PayloadOptional, outcome) {
		return map[string]any{}
	}
	defaults, _ := value.Decode(i.Defaults)
	wanted := i.PayloadSchema(outcome).Type
	if len(wanted.Props) == 0 && wanted.Kind != schema.Dyn && len(wanted.Check(defaults)) == 0 {
		return defaults
	}
	payload := map[string]any{}
	fields, _ := defaults.(map[string]any)
	for name, v := range fields {
		if wanted.Props[name] != nil && v != nil {
			payload[name] = v
		}
	}
	return payload
}

// CheckAnswer returns the outcome as ChooseOutcome does, and the payload with its schema's defaults. Its error is a *diag.Error.
func (i *Interrupt) CheckAnswer(outcome string, payload any) (string, any, error) {
	outcome, err := i.ChooseOutcome(outcome)
	if err != nil {
		return "", nil, err
	}
	if ignoresPayload := i.Kind == KindInDoubt && outcome != answerDone; ignoresPayload {
		return outcome, payload, nil
	}
	if IsNoPayload(payload) && slices.Contains(i.PayloadOptional, outcome) {
		return outcome, payload, nil
	}
	wanted := i.PayloadSchema(outcome)
	payload = wanted.Type.WithDefaults(payload)
	if issues := wanted.Validate(payload); len(issues) > 0 {
		return "", nil, i.RefusePayload(outcome, issues)
	}
	return outcome, payload, nil
}

// RefusePayload returns the error for a payload that has issues.
func (i *Interrupt) RefusePayload(outcome string, issues []schema.Issue) error {
	if len(i.OutcomeSchemas) > 0 {
		return schema.Refusal("the payload doesn't fit the schema of the outcome "+outcome, "/payload", issues)
	}
	if only, isOnly := i.PayloadSchema(outcome).Type.OnlyValue(); isOnly && i.Kind == KindInDoubt {
		return schema.Refusal("the payload must be the call's output, so send "+string(value.Encode(only)), "/payload", issues)
	}
	return schema.Refusal("the payload doesn't fit resume_schema", "/payload", issues)
}

// IsNoPayload reports whether a payload is {}, which is what an answer without one has.
func IsNoPayload(payload any) bool {
	fields, isObject := payload.(map[string]any)
	return isObject && len(fields) == 0
}

// ResumeParams returns the parameters of the run.resume that answers the interrupt.
// What the caller must decide stands in angle brackets.
func (i *Interrupt) ResumeParams(run string) map[string]any {
	params := map[string]any{"id": run, "interrupt": i.ID}
	if len(i.Outcomes) > 1 {
		params["outcome"] = "<" + strings.Join(i.Outcomes, "|") + ">"
	}
	if i.Kind != KindStep {
		return params
	}
	var needy, payloads []string
	for _, outcome := range i.Outcomes {
		if _, _, err := i.CheckAnswer(outcome, i.DefaultPayload(outcome)); err != nil {
			needy = append(needy, outcome)
			payloads = append(payloads, i.PayloadSchema(outcome).Passed().String())
		}
	}
	if len(needy) == 0 {
		return params
	}
	if len(i.OutcomeSchemas) == 0 || len(i.Outcomes) == 1 {
		params["payload"] = "<" + payloads[0] + ">"
		return params
	}
	for n, outcome := range needy {
		payloads[n] = "for " + outcome + " " + payloads[n]
	}
	params["payload"] = "<" + strings.Join(payloads, "; ") + ">"
	return params
}
