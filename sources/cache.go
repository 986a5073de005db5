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

// cacheTimeout bounds the wait for the cache, which nothing depends on.
const cacheTimeout = 5 * time.Second

// cachedState is what the cache holds of one source.
type cachedState struct {
	// Fingerprint is that of the settings under which State was seen.
	Fingerprint string `json:"fingerprint"`
	State       state  `json:"state"`
}

func cacheKey(id string) string { return "source/" + id }

func (e *entry) usesCache() bool {
	return e.opts.Cache != nil && e.origin != core.OriginPlatform && !e.isTrial && !e.isRetired()
}

// fingerprint changes with whatever may make the id mean another server.
func (e *entry) fingerprint() string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q %q %s", e.kind, e.opts.Dir, e.settings)
	for _, name := range settings.Variables(e.settings) {
		_, _ = fmt.Fprintf(hash, " %q", os.Getenv(name))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// knownState returns the state. Its first call reads the cache.
func (e *entry) knownState() *state {
	e.loadCache.Do(e.loadState)
	return e.state.Load()
}

// loadState starts from the cached state, if that is readable and was seen under
// the same settings. It needs no lock, since updateState waits for it.
func (e *entry) loadState() {
	if !e.usesCache() {
		return
	}
	ctx, cancel := context.WithTimeout(e.life, cacheTimeout)
	defer cancel()
	data, err := e.opts.Cache.Get(ctx, cacheKey(e.id))
	if err != nil {
		return
	}
	var cached cachedState
	if err := json.Unmarshal(data, &cached); err != nil || cached.Fingerprint != e.fingerprint() {
		return
	}
	e.saved = data
	e.state.Store(&cached.State)
}

// saveState writes the state to the cache, unless the cache has it already. A failure is only logged.
func (e *entry) saveState() {
	if !e.usesCache() {
		return
	}
	// The state is read under the lock, so the last write has the newest.
	e.saveMu.Lock()
	defer e.saveMu.Unlock()
	data, err := e.encodeState()
	if err != nil || bytes.Equal(data, e.saved) {
		return
	}
	ctx, cancel := context.WithTimeout(e.life, cacheTimeout)
	defer cancel()
	if err := e.opts.Cache.Put(ctx, cacheKey(e.id), data); err != nil {
		if e.life.Err() == nil {
			e.opts.Logger.Warn("source's catalog was not cached", "source", e.id, "error", err)
		}
		return
	}
	e.saved = data
}

// encodeState returns the part of the state that is of use to a later process.
func (e *entry) encodeState() ([]byte, error) {
	cached := cachedState{Fingerprint: e.fingerprint(), State: *e.state.Load()}
	if !e.cacheListing {
		cached.State.Listing = nil
	}
	// Each process finds a missing credential for itself, and the next one may have it.
	if cached.State.Cause != nil && e.authProblems(e.life) != nil {
		cached.State.Cause = nil
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // A schema comes back with the bytes that it had.
	if err := encoder.Encode(cached); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}
