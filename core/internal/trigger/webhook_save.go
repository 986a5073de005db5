package trigger

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// webhookChange is the part of a Spec that is only a webhook's, once it has been checked.
type webhookChange struct {
	settings Settings
	hook     *hook
	rotate   bool
	// givenSecret is "" unless the caller has given one, which key then encrypts.
	givenSecret string
	key         Key
}

// prepareWebhook checks a webhook's settings and its secret. Input is the one that will be stored.
func (s *Service) prepareWebhook(ctx context.Context, spec Spec, input []byte) (*webhookChange, error) {
	settings, err := spec.Settings.normalized()
	if err != nil {
		return nil, err
	}
	h, problems, err := parseHook(storedSettings{Settings: settings, Expressions: expr.Latest})
	if err != nil {
		return nil, err
	}
	if h.event != nil && input != nil {
		return nil, diag.Errorf(diag.InvalidParams, "input doesn't go with event; put fixed fields of the payload into map")
	}
	types, err := s.typesOf(ctx, spec.Deployment, input)
	if err != nil {
		return nil, err
	}
	if err := refusal(append(problems, h.check(types)...)); err != nil {
		return nil, err
	}
	change := &webhookChange{settings: settings, hook: h, rotate: spec.Rotate, givenSecret: strings.TrimSpace(spec.Secret)}
	if spec.Secret != "" && change.givenSecret == "" {
		return nil, diag.Errorf(diag.InvalidParams, "the secret has only spaces")
	}
	if err := change.checkSecret(); err != nil {
		return nil, err
	}
	if change.givenSecret == "" {
		return change, nil
	}
	change.key, err = s.MakeKey(ctx)
	if err != nil {
		return nil, diag.Errorf(diag.Unavailable, "the secret can't be stored encrypted: %v; secret_env needs no key", err)
	}
	return change, nil
}

func (c *webhookChange) checkSecret() error {
	ways := 0
	for _, isChosen := range []bool{c.rotate, c.givenSecret != "", c.settings.SecretEnv != ""} {
		if isChosen {
			ways++
		}
	}
	from := c.hook.sender
	switch {
	case ways > 1:
		return diag.Errorf(diag.InvalidParams, "give at most one of secret, secret_env and rotate")
	case ways > 0 && !from.NeedsSecret():
		return diag.Errorf(diag.InvalidParams, `a webhook whose verify is "none" has no secret`)
	case c.rotate && from.IssuesSecret:
		return diag.Errorf(diag.InvalidParams, "this sender issues the secret itself, so give its new one as secret, in place of rotate")
	case c.givenSecret != "":
		return from.CheckSecret(c.givenSecret)
	}
	return nil
}

// applyWebhook gives a trigger its settings and its secret. It returns the secret only if it has made one.
func (s *Service) applyWebhook(ctx context.Context, webhook *record.Trigger, c *webhookChange) (newSecret string, err error) {
	earlier := readSettings(*webhook)
	stored := storedSettings{Settings: c.settings, Expressions: c.hook.version}
	from := c.hook.sender
	switch {
	case c.givenSecret != "":
		setPlainSecret(webhook, c.givenSecret)
		seal(webhook, c.key)
		stored.SecretIsGiven = true
	case !from.NeedsSecret():
		setPlainSecret(webhook, "")
	case !c.rotate && cmp.Or(stored.SecretEnv, earlier.SecretEnv) != "":
		setPlainSecret(webhook, "")
		stored.SecretEnv = cmp.Or(stored.SecretEnv, earlier.SecretEnv)
	case !c.rotate && earlier.SecretIsGiven:
		stored.SecretIsGiven = true
	case from.IssuesSecret: // It has none until the sender, who must know the URL first, has issued one.
		setPlainSecret(webhook, "")
	case c.rotate || webhook.Secret == "":
		newSecret = "wfh_" + rand.Text()
		s.setSecret(ctx, webhook, newSecret)
	}
	webhook.Needs = append(webhook.Needs, c.hook.needs(stored.Settings)...)
	slices.Sort(webhook.Needs)
	webhook.Needs = slices.Compact(webhook.Needs)
	webhook.Settings, err = json.Marshal(stored)
	return newSecret, err
}

// typesOf returns what the templates of a webhook with that saved input must fit.
func (s *Service) typesOf(ctx context.Context, d record.Deployment, savedInput []byte) (workflowTypes, error) {
	artifact, err := s.Library.Artifact(ctx, d.Artifact)
	if err != nil {
		return workflowTypes{}, err
	}
	saved, _ := value.Decode(savedInput) // A webhook may have no input.
	program := artifact.Program
	return workflowTypes{input: withOptional(program.Input.Passed(), saved), output: program.OutputType, waits: program.Waits()}, nil
}

// TemplateProblems returns the errors and warnings of a stored trigger's templates, against the
// deployment as it is now. It returns none if they can't be checked, which other checks report.
func (s *Service) TemplateProblems(ctx context.Context, trigger record.Trigger, d record.Deployment) []diag.Diagnostic {
	h, _, err := parseHook(readSettings(trigger))
	if err != nil || len(h.templates()) == 0 || CheckFeatures(trigger) != nil {
		return nil
	}
	types, err := s.typesOf(ctx, d, trigger.Input)
	if err != nil {
		return nil
	}
	return h.check(types)
}
