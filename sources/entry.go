package sources

import (
	"context"
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
)

// entry is one source in the table. A changed source gets a new entry.
type entry struct {
	// The fields of this group never change once the entry is in a table.
	id      string
	kind    string
	origin  string
	enabled bool
	// configPath points to a source of the config, in the file that the entry was made from.
	configPath string
	// settings are all but the common ones, with "auth" among them.
	settings json.RawMessage
	// auth is never nil, even for a source without that setting.
	auth *auth.Access
	// source is nil if the settings were refused. For a stored source, invalid then says why.
	source  capability.Source
	invalid []diag.Diagnostic
	// cacheListing says that the listing is kept across restarts. See family.ListingCacher.
	cacheListing bool
	// isTrial says that the entry is never put in a table.
	isTrial bool
	opts    *Options

	// profile is replaced when settings change that the source itself never sees.
	profile atomic.Pointer[profile]

	// calls is read-locked by each call in flight. Catalog.retire locks it, for good.
	calls sync.RWMutex
	// inService ends when the entry leaves the table.
	inService  context.Context
	endService context.CancelFunc
	// closesAtOnce says that the entry has left the table, and waits for no call.
	closesAtOnce atomic.Bool

	// authStamp is the auth record's stamp at the last use.
	authStamp atomic.Pointer[string]

	// mu guards attempt, and the replacing of state, which is read without it. It
	// also orders attempts.Go against the end of life.
	mu      sync.Mutex
	state   atomic.Pointer[state]
	attempt *attempt

	// loadCache reads the cached state, before the state's first change.
	loadCache sync.Once
	// saveMu is held while the cache is written, and guards saved, which is what the cache holds.
	saveMu sync.Mutex
	saved  []byte

	completer completer

	// life ends at close, which cancels the attempt under way and waits for it.
	life     context.Context
	end      context.CancelFunc
	attempts sync.WaitGroup
	// close runs shutDown once. Every caller waits for it, and gets its error.
	close func() error
}

// profile is the part of an entry that can change while its source keeps its process and
// its sessions. Nobody modifies one once its entry is in a table.
type profile struct {
	commonSettings
	limits core.SourceLimits
	// spec is the whole source as it was written. It is nil if neither the config nor the registry has it.
	spec json.RawMessage
}

// newEntry returns an enabled entry that has no source yet.
func (c *Catalog) newEntry(id, kind, origin string) *entry {
	e := &entry{id: id, kind: kind, origin: origin, enabled: true, opts: &c.opts}
	e.profile.Store(&profile{limits: core.SourceLimits{OutageWait: defaultOutageWait}})
	e.state.Store(&state{})
	e.auth, _ = auth.New(nil, nil)
	e.life, e.end = context.WithCancel(context.Background())
	e.inService, e.endService = context.WithCancel(context.Background())
	e.close = sync.OnceValue(e.shutDown)
	return e
}

func (e *entry) shutDown() error {
	e.mu.Lock()
	e.end()
	e.mu.Unlock()
	var err error
	if closer, ok := e.source.(io.Closer); ok {
		err = closer.Close()
	}
	e.attempts.Wait()
	return err
}

// info describes the source without reaching it.
func (e *entry) info(ctx context.Context) core.SourceInfo {
	if e.origin == core.OriginPlatform {
		_, _ = e.liveListing(ctx) // It costs nothing, and fills in the counts.
	}
	e.noticeAuthChange(ctx)
	s := e.knownState()
	cause := e.authProblems(ctx)
	if cause == nil {
		cause = s.Cause
	}
	written := e.profile.Load()
	info := core.SourceInfo{
		ID:           e.id,
		Kind:         e.kind,
		Origin:       e.origin,
		Status:       core.SourceIdle,
		Description:  written.Description,
		Server:       written.Server,
		Account:      written.Account,
		AuthRecord:   e.auth.Record(),
		Capabilities: s.Counts[0],
		Resources:    s.Counts[1],
		Prompts:      s.Counts[2],
		Diagnostics:  append([]diag.Diagnostic{}, e.invalid...),
	}
	switch {
	case !e.enabled:
		info.Status = core.SourceDisabled
	case e.invalid != nil || cause != nil:
		info.Status = core.SourceUnavailable
		info.Diagnostics = append(info.Diagnostics, cause...)
	case e.isUp():
		info.Status = core.SourceReady
		info.Checked = e.describeCheck(s)
	}
	if s.Listing != nil {
		info.Diagnostics = append(info.Diagnostics, s.Listing.Diagnostics...)
	}
	return info
}

// send makes a call, unless the source is down, and learns from the result.
func (e *entry) send(ctx context.Context, run string, call func() capability.Result) (result capability.Result) {
	if e.needsStart(run) {
		if _, err := e.liveListing(ctx); err != nil {
			return unsent(err)
		}
	}
	defer func() {
		if r := recover(); r != nil {
			result = capability.Failed(capability.Unanswered, diag.Internal, "the source %q panicked: %v", e.id, r)
		}
	}()
	result = e.hideSecrets(call())
	if e.showsOutage(ctx, result) {
		cause := causeOfFailure(result.Error)
		e.recordFailure(cause)
		result.Error.Message = e.unavailableError(cause).Message
	}
	return result
}

// showsOutage reports whether a result means that the source is down.
func (e *entry) showsOutage(ctx context.Context, result capability.Result) bool {
	if result.Error == nil || result.Delivery != capability.Unsent {
		return false
	}
	// A caller that gave up proves nothing, and wf.source passes on the failures of other sources.
	if ctx.Err() != nil || e.origin == core.OriginPlatform {
		return false
	}
	return isOutageCode(result.Error.Code)
}

// needsStart reports whether the source must be listed before a call of the run.
// A run's own session may work while the source's shared one doesn't.
func (e *entry) needsStart(run string) bool {
	if e.isUp() {
		return false
	}
	keeper, ok := e.source.(family.RunKeeper)
	return !ok || !keeper.Keeps(run)
}
