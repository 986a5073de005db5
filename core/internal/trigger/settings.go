package trigger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/internal/sender"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Settings is what a caller chooses of a webhook, beyond its input and its secret.
// They are parameters of trigger.save, fields of its reply, and a stored format.
type Settings struct {
	Verify      json.RawMessage `json:"verify,omitzero" wf:"loose,string,either"`
	SecretEnv   string          `json:"secret_env,omitzero"`
	If          string          `json:"if,omitzero"`
	Map         json.RawMessage `json:"map,omitzero" wf:"loose,either"`
	Key         string          `json:"key,omitzero"`
	WaitSeconds float64         `json:"wait_seconds,omitzero" wf:"min=0,max=3600"`
	Reply       json.RawMessage `json:"reply,omitzero" wf:"loose,either"`
	Methods     []string        `json:"methods,omitzero"`
	Event       json.RawMessage `json:"event,omitzero"`
}

// AreDefault reports whether no setting is given.
func (s Settings) AreDefault() bool { return reflect.ValueOf(s).IsZero() }

// storedSettings is the JSON of record.Trigger.Settings.
type storedSettings struct {
	Settings
	// SecretIsGiven says that the stored secret came from the caller, and not from wf.
	SecretIsGiven bool `json:"secret_is_given,omitzero"`
	// Expressions is the version of the language in which the templates were checked.
	Expressions expr.Version `json:"expressions,omitzero"`
}

// readSettings returns a trigger's settings. Those that only a newer wf can read count as none.
func readSettings(trigger record.Trigger) storedSettings {
	var stored storedSettings
	if json.Unmarshal(trigger.Settings, &stored) != nil {
		return storedSettings{}
	}
	return stored
}

// SettingsOf returns the settings that a trigger was saved with.
func SettingsOf(trigger record.Trigger) Settings { return readSettings(trigger).Settings }

// hook is a webhook's settings, parsed. Only its throttles change once it is made.
type hook struct {
	sender  *sender.Sender
	methods []string
	wait    time.Duration
	version expr.Version
	// Each template is nil if it is not given.
	condition, mapping, key, reply, event *expr.Template

	// stored is what the hook was made from. It is empty for a webhook that was
	// saved before there were settings, which reads no URL-encoded form.
	stored []byte

	rejectionLogs, rejectionWrites throttle
}

// parseHook returns every mistake in the templates' syntax. Its error is for a wrong verify.
func parseHook(stored storedSettings) (*hook, []diag.Diagnostic, error) {
	from, err := sender.Parse(decodeSetting(stored.Verify))
	if err != nil {
		return nil, nil, err
	}
	var problems []diag.Diagnostic
	parse := func(source any, path string) *expr.Template {
		if source == nil || source == "" {
			return nil
		}
		template, found := expr.Parse(source, path)
		problems = append(problems, found...)
		return template
	}
	h := &hook{
		sender:    from,
		methods:   stored.Methods,
		wait:      time.Duration(stored.WaitSeconds * float64(time.Second)),
		version:   stored.Expressions,
		condition: parse(stored.If, "/if"),
		mapping:   parse(decodeSetting(stored.Map), "/map"),
		key:       parse(stored.Key, "/key"),
		reply:     parse(decodeSetting(stored.Reply), "/reply"),
		event:     parse(decodeSetting(stored.Event), "/event"),
	}
	h.key.MarkAsKey()
	if h.event != nil {
		h.event.Fields["key"].MarkAsKey()
	}
	if len(h.methods) == 0 {
		h.methods = []string{"POST"}
	}
	return h, problems, nil
}

// decodeSetting returns nil for a setting that is not given.
func decodeSetting(data json.RawMessage) any {
	decoded, _ := value.Decode(params.Unquote(data)) // Settings.normalized has refused what can't be decoded.
	return decoded
}

// templates returns those that are given.
func (h *hook) templates() []*expr.Template {
	all := []*expr.Template{h.condition, h.mapping, h.key, h.reply, h.event}
	return slices.DeleteFunc(all, func(t *expr.Template) bool { return t == nil })
}

// needs lists the features that a wf must have to take deliveries with these settings.
func (h *hook) needs(settings Settings) []string {
	if settings.AreDefault() {
		return nil
	}
	needs := []string{feature.WebhookSettings}
	for _, template := range h.templates() {
		needs = append(needs, feature.Expressions(h.version))
		needs = append(needs, template.Needs()...)
	}
	return needs
}

// hookOf returns a stored webhook's settings. It parses them again only once they have changed.
func (s *Service) hookOf(webhook record.Trigger) (*hook, error) {
	if cached, ok := s.hooks.Load(webhook.ID); ok && bytes.Equal(cached.(*hook).stored, webhook.Settings) {
		return cached.(*hook), nil
	}
	var stored storedSettings
	if len(webhook.Settings) > 0 {
		if err := json.Unmarshal(webhook.Settings, &stored); err != nil {
			return nil, fmt.Errorf("the settings of the webhook %s are damaged: %w", webhook.ID, err)
		}
	}
	h, _, err := parseHook(stored) // A template with a mistake fails when it is evaluated.
	if err != nil {
		return nil, err
	}
	h.stored = webhook.Settings
	s.hooks.Store(webhook.ID, h)
	return h, nil
}
