package trigger

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/sender"
	"github.com/wf/wf/core/record"
)

// Key encrypts and decrypts the secrets of webhooks. See core.StoreKey for its methods.
type Key interface {
	Seal(name, secret string) string
	Open(name, sealed string) (string, error)
	Check(ctx context.Context) error
}

// isSealed reports whether a trigger's Secret is encrypted.
func isSealed(trigger record.Trigger) bool {
	return slices.Contains(trigger.Needs, feature.SealedSecret)
}

// hasPlainSecret reports whether a trigger is a webhook whose Secret is not encrypted.
func hasPlainSecret(trigger record.Trigger) bool {
	return trigger.Secret != "" && !isSealed(trigger)
}

// sealedName is what a secret is bound to. It is part of what is stored, so its form never changes.
func sealedName(webhook record.Trigger) string {
	return "webhook " + webhook.ID
}

func setPlainSecret(trigger *record.Trigger, secret string) {
	trigger.Secret = secret
	trigger.Needs = slices.DeleteFunc(trigger.Needs, func(name string) bool { return name == feature.SealedSecret })
}

// seal encrypts a webhook's plain secret.
func seal(webhook *record.Trigger, key Key) {
	webhook.Secret = key.Seal(sealedName(*webhook), webhook.Secret)
	webhook.Needs = append(webhook.Needs, feature.SealedSecret)
	slices.Sort(webhook.Needs)
}

// setSecret gives a webhook a new secret, encrypted if there is a key to do that
// with. It never fails, so that rotating also works after the key has been lost.
func (s *Service) setSecret(ctx context.Context, webhook *record.Trigger, secret string) {
	setPlainSecret(webhook, secret)
	if key, err := s.keyForSealing(ctx); err == nil {
		seal(webhook, key)
	}
}

// keyForSealing returns the store's key, unless the auth records show it to be the wrong one.
func (s *Service) keyForSealing(ctx context.Context) (Key, error) {
	key, err := s.LoadKey()
	if err != nil {
		return nil, err
	}
	if err := key.Check(ctx); err != nil {
		return nil, err
	}
	return key, nil
}

// isNoKey reports whether an error of LoadKey says only that the store has no key.
func isNoKey(err error) bool {
	return err != nil && diag.AsError(err).Code == diag.NotFound
}

// readSecret returns the secret that a webhook's senders know. It loads the key only if it must.
func readSecret(webhook record.Trigger, loadKey func() (Key, error)) (string, error) {
	if webhook.Secret == "" {
		return secretFromSettings(webhook)
	}
	if !isSealed(webhook) {
		return webhook.Secret, nil
	}
	key, err := loadKey()
	if err != nil {
		return "", unreadable(webhook, err)
	}
	secret, err := key.Open(sealedName(webhook), webhook.Secret)
	if err != nil {
		return "", unreadable(webhook, err)
	}
	return secret, nil
}

// secretFromSettings is readSecret for a trigger that stores none. It returns "" for one that needs none.
func secretFromSettings(trigger record.Trigger) (string, error) {
	settings := SettingsOf(trigger)
	if settings.SecretEnv != "" {
		secret := strings.TrimSpace(os.Getenv(settings.SecretEnv))
		if secret == "" {
			return "", fmt.Errorf("the secret of the webhook %s is in $%s, which is not set", trigger.ID, settings.SecretEnv)
		}
		if strings.ContainsAny(secret, "\r\n") {
			return "", fmt.Errorf("the secret of the webhook %s, in $%s, has a line break inside it", trigger.ID, settings.SecretEnv)
		}
		return secret, nil
	}
	if from, err := sender.Parse(decodeSetting(settings.Verify)); err == nil && from.IssuesSecret {
		return "", fmt.Errorf("the webhook %s has no secret yet: give its URL to the sender, "+
			"and save it again with the secret that the sender issues", trigger.ID)
	}
	return "", nil
}

func unreadable(webhook record.Trigger, cause error) error {
	return fmt.Errorf("the secret of the %s %s can't be read: %w. "+
		"Bring the key back, or save the trigger with rotate or secret", KindOf(webhook), webhook.ID, cause)
}

// CheckSecret returns an error if a trigger's secret can't be read, or if it lies
// unencrypted because something is wrong with the key.
func (s *Service) CheckSecret(ctx context.Context, trigger record.Trigger) error {
	if !hasPlainSecret(trigger) {
		_, err := readSecret(trigger, s.LoadKey)
		return err
	}
	if _, err := s.keyForSealing(ctx); err != nil && !isNoKey(err) {
		return fmt.Errorf("the secret of the webhook %s is stored unencrypted: %w", trigger.ID, err)
	}
	return nil
}

// NewCheck returns a function that says why a trigger can't fire in this process:
// it needs a newer wf, or its secret can't be read. That function loads the key at most once.
func (s *Service) NewCheck() func(record.Trigger) error {
	loadKey := sync.OnceValues(s.LoadKey)
	return func(trigger record.Trigger) error {
		if err := CheckFeatures(trigger); err != nil {
			return err
		}
		_, err := readSecret(trigger, loadKey)
		return err
	}
}

// HasSealedSecrets reports whether the secret of any webhook is encrypted.
func (s *Service) HasSealedSecrets(ctx context.Context) (bool, error) {
	triggers, err := s.Store.Triggers.List(ctx, "", record.Page{})
	return slices.ContainsFunc(triggers, isSealed), err
}

// DescribeSecret says what to do about a trigger's secret on a server that gets the trigger without it.
// It returns "" for a trigger that has none.
func DescribeSecret(trigger record.Trigger) string {
	settings := readSettings(trigger)
	switch {
	case IsForm(trigger):
		return "the form gets a new address, which its visitors need"
	case settings.SecretEnv != "":
		return fmt.Sprintf("set $%s on the server to the webhook's secret", settings.SecretEnv)
	case settings.SecretIsGiven:
		return `put the sender's secret in a variable of the server, and name that in "secret_env"`
	case trigger.Secret != "":
		return "the webhook gets a new secret, which the apply shows once, and which its sender needs"
	}
	return ""
}
