package sources

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/sources/internal/settings"
)

// cacheTimeout bounds the wait for a cache, which nothing depends on.
const cacheTimeout = 5 * time.Second

// memo is what the cache holds of one source.
type memo struct {
	Fingerprint string `json:"fingerprint"`
	State       state  `json:"state"`
}

func cacheKey(id string) string { return "source/" + id }

func (e *entry) cacheable() bool { return e.opts.Cache != nil && e.origin != core.OriginPlatform }

// fingerprint changes with whatever may make the id mean another server.
func (e *entry) fingerprint() string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q %q %s", e.kind, e.opts.Dir, e.settings)
	for _, name := range settings.Variables(e.settings) {
		_, _ = fmt.Fprintf(hash, " %q", os.Getenv(name))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// known returns the state, which starts as the one last stored.
func (e *entry) known() *state {
	e.recalled.Do(func() {
		if !e.cacheable() {
			return
		}
		ctx, cancel := context.WithTimeout(e.life, cacheTimeout)
		defer cancel()
		data, err := e.opts.Cache.Get(ctx, cacheKey(e.id))
		var m memo
		if err == nil && json.Unmarshal(data, &m) == nil && m.Fingerprint == e.fingerprint() {
			e.saved = data
			e.state.Store(&m.State)
		}
	})
	return e.state.Load()
}

// save stores the state, unless it is the one stored.
func (e *entry) save() {
	if !e.cacheable() {
		return
	}
	e.saving.Lock()
	defer e.saving.Unlock()
	m := memo{e.fingerprint(), *e.state.Load()}
	if !e.remote {
		m.State.Listing = nil
	}
	if m.State.Cause != nil && e.lacksAuth(e.life) != nil {
		m.State.Cause = nil // Each process finds this out for itself, and the next may have the credential.
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // A schema comes back with the bytes that it had.
	if encoder.Encode(m) != nil || bytes.Equal(data.Bytes(), e.saved) {
		return
	}
	ctx, cancel := context.WithTimeout(e.life, cacheTimeout)
	defer cancel()
	if err := e.opts.Cache.Put(ctx, cacheKey(e.id), data.Bytes()); err == nil {
		e.saved = data.Bytes()
	} else if e.life.Err() == nil {
		e.opts.Logger.Warn("source's catalog was not cached", "source", e.id, "error", err)
	}
}
