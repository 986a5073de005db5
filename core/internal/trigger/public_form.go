package trigger

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/inputs"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// A form's address is "<id>/<token>". The token is stored as a webhook's secret is, and so is encrypted with those.

// IsForm reports whether a trigger is a page that people fill in.
func IsForm(trigger record.Trigger) bool { return slices.Contains(trigger.Needs, feature.Form) }

// SaveForm is Save for a form. Of a form that it replaces, it keeps the pause and the address.
func (s *Service) SaveForm(ctx context.Context, spec Spec, by string) (record.Trigger, error) {
	input, err := s.inputToStore(ctx, spec.Deployment, spec.Input, true)
	if err != nil {
		return record.Trigger{}, err
	}
	if err := s.checkFixedFields(ctx, spec.Deployment, input); err != nil {
		return record.Trigger{}, err
	}
	return s.change(ctx, spec.ID, by, func(trigger *record.Trigger) error {
		if spec.Rotate || !IsForm(*trigger) { // A webhook's secret must not become an address, which replies show.
			*trigger = record.Trigger{ID: trigger.ID, Revision: trigger.Revision, Paused: trigger.Paused, Needs: []string{feature.Form}}
			s.setSecret(ctx, trigger, strings.ToLower(rand.Text()))
		}
		trigger.Deployment = spec.Deployment.ID
		trigger.Input = input
		return nil
	})
}

// checkFixedFields refuses a key of a form's input that names no field. The field that was meant would be open to every visitor.
// It also refuses fields that by themselves give "concurrency" no key.
func (s *Service) checkFixedFields(ctx context.Context, d record.Deployment, input []byte) error {
	artifact, err := s.Library.Artifact(ctx, d.Artifact)
	if err != nil {
		return err
	}
	program := artifact.Program
	wanted := program.Input.Type
	fixed := fixedFields(input)
	if issues := strayFields(wanted, fixed); len(issues) > 0 {
		return inputs.Mismatch(d.Artifact.ID, issues)
	}
	if program.Concurrency == nil || program.Concurrency.Key == nil {
		return nil
	}
	reads := &formReads{fixed: fixed}
	new(expr.ReadFinder).Follow(program.Concurrency.Key, nil, reads)
	if reads.hasOpenField {
		return nil
	}
	return s.Admitter.CheckTurnKey(d, program, wanted.WithDefaults(fixed))
}

// strayFields reports the keys of a form's input that name no field. A schema without fields takes any key.
func strayFields(wanted *schema.Type, fixed map[string]any) []schema.Issue {
	if len(wanted.Props) == 0 {
		return nil
	}
	return wanted.UnknownFields(fixed)
}

// requireFixedFields closes a form whose fixed field a later version has renamed, so that no visitor fills in the new one.
func requireFixedFields(form record.Trigger, wanted *schema.Type) error {
	if len(strayFields(wanted, fixedFields(form.Input))) == 0 {
		return nil
	}
	return diag.Errorf(diag.Unavailable, "the form %s is closed: its input names a field that %s doesn't have; save the trigger again", form.ID, form.Deployment)
}

// formReads is an expr.ReadEnv that finds out whether a template of the input reads a field that a visitor fills in.
type formReads struct {
	fixed        map[string]any
	hasOpenField bool
}

func (*formReads) Known(expr.Fact) bool { return false }

func (r *formReads) Read(_ string, path schema.Path) {
	isFixed := false
	if len(path) > 0 {
		_, isFixed = r.fixed[path[0].Key]
	}
	r.hasOpenField = r.hasOpenField || !isFixed
}

// FormWarnings says so if a form's page has no fields because its workflow declares none.
func (s *Service) FormWarnings(ctx context.Context, form record.Trigger, d record.Deployment) []diag.Diagnostic {
	if !IsForm(form) {
		return nil
	}
	artifact, err := s.Library.Artifact(ctx, d.Artifact)
	if err != nil { // CheckInput reports it.
		return nil
	}
	wanted := artifact.Program.Input.Type
	if len(wanted.Props) > 0 || wanted.Kind != schema.Dyn && wanted.Kind != schema.Object {
		return nil
	}
	return []diag.Diagnostic{diag.Warning(diag.MissingInput, "/form",
		`the form has only a button; declare its fields under "properties" in the input_schema of %s`, d.Artifact.ID)}
}

// dropForm prepares a trigger for becoming another kind. Many people know a form's token, so it must not become a webhook's secret.
func dropForm(trigger *record.Trigger) {
	if IsForm(*trigger) {
		trigger.Secret = ""
		trigger.Needs = nil
	}
}

// FormAddress returns a form's address, or an error if its token can't be read.
func (s *Service) FormAddress(form record.Trigger) (string, error) {
	token, err := readSecret(form, s.LoadKey)
	return form.ID + "/" + token, err
}

// findForm returns the form that has an address. A wrong id and a wrong token give the same error.
func (s *Service) findForm(ctx context.Context, address string) (record.Trigger, error) {
	notFound := diag.Errorf(diag.NotFound, "there is no such form")
	id, _, _ := strings.Cut(address, "/")
	if !workflow.IsName(id) {
		return record.Trigger{}, notFound
	}
	form, err := s.Store.Triggers.Get(ctx, id)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return record.Trigger{}, err
	}
	if err != nil || !IsForm(form) {
		return record.Trigger{}, notFound
	}
	own, err := s.FormAddress(form)
	if err != nil {
		return record.Trigger{}, diag.Errorf(diag.Unavailable, "%v", err)
	}
	if subtle.ConstantTimeCompare([]byte(address), []byte(own)) != 1 {
		return record.Trigger{}, notFound
	}
	if err := CheckFeatures(form); err != nil {
		return record.Trigger{}, err
	}
	return form, nil
}

// Form is what a form's page is made from. See core.Form for its fields.
type Form struct {
	Trigger string
	Schema  json.RawMessage
	Fixed   []string
	Paused  bool
}

// OpenForm returns the form that has an address, as its deployment now is.
func (s *Service) OpenForm(ctx context.Context, address string) (Form, error) {
	form, err := s.findForm(ctx, address)
	if err != nil {
		return Form{}, err
	}
	deployment, err := s.Store.Deployments.Get(ctx, form.Deployment)
	if err != nil {
		return Form{}, err
	}
	artifact, err := s.Library.Artifact(ctx, deployment.Artifact)
	if err != nil {
		return Form{}, err
	}
	if err := requireFixedFields(form, artifact.Program.Input.Type); err != nil {
		return Form{}, err
	}
	// The document has the fields in their author's order, which the program has lost.
	var document struct {
		InputSchema json.RawMessage `json:"input_schema"`
	}
	if err := json.Unmarshal(artifact.Workflow, &document); err != nil {
		return Form{}, err
	}
	return Form{Trigger: form.ID, Schema: document.InputSchema, Fixed: value.Keys(fixedFields(form.Input)), Paused: form.Paused}, nil
}

// fixedFields returns the form's own input, which a submission can't change.
func fixedFields(input []byte) map[string]any {
	saved, _ := value.Decode(input) // A form may have no input.
	fields, _ := saved.(map[string]any)
	return fields
}

// SubmitForm starts a run, and returns its id once that is on disk. The same input from the same visit gets the first run.
// Input that doesn't fit is not recorded as a firing, since the person is told and can correct it.
func (s *Service) SubmitForm(ctx context.Context, address, visit string, submitted []byte) (string, error) {
	form, err := s.findForm(ctx, address)
	if err != nil {
		return "", err
	}
	if form.Paused {
		return "", diag.Errorf(diag.Conflict, "the form %s is paused", form.ID)
	}
	var closed error
	input := admit.BuiltInput(func(wanted *schema.Schema) (any, error) {
		closed = requireFixedFields(form, wanted.Type)
		if closed != nil {
			return nil, closed
		}
		input, err := s.Decoder.Decode(submitted, wanted)
		if fields, isObject := input.(map[string]any); isObject {
			maps.Copy(fields, fixedFields(form.Input))
		}
		return input, err
	})
	request := admit.Request{Deployment: form.Deployment, Input: input, Key: admit.SubmissionKey(form.ID, visit, submitted)}
	firing := record.Firing{Trigger: form.ID}
	run, err := s.startRun(ctx, request, firing)
	if closed != nil {
		return "", closed
	}
	refusal, refused := errors.AsType[*admit.Refusal](err)
	if !refused || refusal.Reason == admit.BadInput {
		return run, err
	}
	if err := s.recordWithoutRun(ctx, refusedFiring(firing, refusal)); err != nil {
		return "", err
	}
	if refusal.Reason == admit.Skipped { // The person must not be told that the entry was taken.
		return "", refusal
	}
	return "", diag.Errorf(diag.Unavailable, "%v", refusal)
}
