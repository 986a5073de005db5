package sources

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/code"
	"github.com/wf/wf/sources/internal/family"
)

// Options is what a Catalog is built from. The zero value gives a Catalog with
// only the platform's sources.
type Options struct {
	// Specs are the config's sources.
	Specs []core.SourceSpec
	// Dir is what relative paths are relative to, in stored sources too.
	Dir string
	// ConfigName is what messages call the place that Specs came from. It defaults to "the config".
	ConfigName string
	// Custom holds the sources that a Go program adds, by id. Catalog.Close closes
	// those that are an io.Closer. A New that fails leaves them open.
	Custom map[string]capability.Source
	// Registry holds the stored sources. Without one, none can be added.
	Registry record.Registry
	// Cache, if set, keeps listings and statuses across restarts.
	Cache record.Cache
	// Secrets holds the auth records. Without it, none can be set or used.
	Secrets record.Secrets
	// KeyFile is where the key of Secrets is kept, unless $WF_STORE_KEY is set.
	// If empty, only that variable will do.
	KeyFile string
	// RunEnded, if set, reports whether a run has ended or been deleted. A full
	// pool asks it, to close the sessions of runs that ended in another process.
	RunEnded func(ctx context.Context, run string) bool
	// MaxValueBytes bounds one answer; zero means the default of core.Limits.
	MaxValueBytes int
	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// AllowDuplicates lets a config source hide a stored one that clashes with
	// it, so that the stored one can be deleted.
	AllowDuplicates bool
}

// Catalog is every source of a server. It is safe for concurrent use.
type Catalog struct {
	opts  Options
	vault *auth.Vault
	// code runs the code steps. It is in no table, so that nothing lists it or finds it by name.
	code *code.Source
	// fixed holds all but the stored sources. Only Reload replaces it, under mu.
	fixed atomic.Pointer[table]
	// all holds the fixed and the stored sources. It is replaced whole, under mu,
	// so that a lookup takes no lock.
	all atomic.Pointer[table]
	// registryReadAt is when the latest read of the registry began.
	registryReadAt atomic.Pointer[time.Time]

	// mu is held while the registry is read, so that an older table never replaces
	// a newer one. It guards retired, and closed, after which closing gets no more goroutines.
	mu     sync.Mutex
	closed bool
	// retired has the entries that have left the table, and wait for their calls in flight.
	retired []*entry
	// closing has a goroutine for each entry that has left the table and is being closed.
	closing sync.WaitGroup

	preparations preparations
}

var _ interface {
	core.Catalog
	core.SourceRegistry
	core.UpdatingCatalog
	core.CheckingCatalog
	core.ResourceCatalog
	core.SessionCatalog
	core.PreparingCatalog
} = (*Catalog)(nil)

// table holds entries by id. Nobody modifies one that is in Catalog.all.
type table map[string]*entry

func (t table) sorted() []*entry {
	return slices.SortedFunc(maps.Values(t), func(a, b *entry) int { return cmp.Compare(a.id, b.id) })
}

func (c *Catalog) table() table { return *c.all.Load() }

func (c *Catalog) fixedTable() table { return *c.fixed.Load() }

// New returns a Catalog, and starts and reaches no source. It refuses bad Specs
// with a *diag.Error whose diagnostics point into the config file.
func New(ctx context.Context, opts Options) (*Catalog, error) {
	c, problems, err := build(ctx, opts)
	if err == nil && diag.HasErrors(problems) {
		err = errorFromProblems(diag.InvalidParams, problems)
	}
	if err != nil {
		c.discard()
		return nil, err
	}
	return c, nil
}

// Sources describes every source, ordered by id, without reaching any.
func (c *Catalog) Sources(ctx context.Context) ([]core.SourceInfo, error) {
	if err := c.syncRegistry(ctx); err != nil {
		return nil, err
	}
	var infos []core.SourceInfo
	for _, e := range c.table().sorted() {
		infos = append(infos, e.info(ctx))
	}
	return infos, nil
}

// Listing returns what a source offers, as fresh as the caller asks, with all its
// schemas built. It returns the same pointer for as long as nothing has changed.
func (c *Catalog) Listing(ctx context.Context, id string, freshness core.Freshness) (*capability.Listing, error) {
	e, index, err := c.currentListing(ctx, id, freshness)
	if err != nil {
		return nil, err
	}
	return e.completer.complete(index), nil
}

// Index is Listing without the cost of the schemas that a source has deferred: see
// capability.Deferred. The schemas of a large OpenAPI document take seconds to build.
func (c *Catalog) Index(ctx context.Context, id string, freshness core.Freshness) (*capability.Listing, error) {
	_, index, err := c.currentListing(ctx, id, freshness)
	return index, err
}

// currentListing returns a source's entry and its index. If the entry is replaced meanwhile, it asks the new one.
func (c *Catalog) currentListing(ctx context.Context, id string, freshness core.Freshness) (*entry, *capability.Listing, error) {
	for {
		e, err := c.usableEntry(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		index, err := e.listing(ctx, freshness)
		if !e.isRetired() || ctx.Err() != nil {
			return e, index, err
		}
	}
}

// Call calls a capability of the source id, and connects first if need be. It
// reports an unknown or unavailable source as an unsent call.
func (c *Catalog) Call(ctx context.Context, id string, call capability.Call) capability.Result {
	if id == capability.CodeSource {
		return c.code.Call(ctx, call)
	}
	e, err := c.entryForCall(ctx, id)
	if err != nil {
		return unsent(err)
	}
	defer e.calls.RUnlock()
	return e.send(ctx, call.Run, func() capability.Result { return e.source.Call(ctx, call) })
}

// Model returns the "api" and the "model" of a model source, and two empty texts for any other id. It doesn't block.
func (c *Catalog) Model(id string) (api, name string) {
	e := c.table()[id]
	if e == nil {
		return "", ""
	}
	model, isModel := e.source.(family.Model)
	if !isModel {
		return "", ""
	}
	return model.Model()
}

// EndRun closes the run's own sessions, in the background.
func (c *Catalog) EndRun(run string) {
	c.preparations.cancel(run) // It comes first, so that none opens a session afterwards.
	for _, e := range c.table() {
		if keeper, ok := e.source.(family.RunKeeper); ok {
			keeper.EndRun(run)
		}
	}
}

// Close ends every session and child, and returns once they have gone.
func (c *Catalog) Close() error {
	return c.closeEntries(func(*entry) bool { return true })
}

// discard closes a Catalog that was never handed out. The program's own sources stay open.
func (c *Catalog) discard() {
	_ = c.closeEntries(func(e *entry) bool { return e.kind != kindGo })
}

// closeEntries closes the chosen entries side by side, since a child may take seconds to stop.
func (c *Catalog) closeEntries(chosen func(*entry) bool) error {
	c.mu.Lock()
	c.closed = true
	entries := slices.Concat(c.table().sorted(), c.retired)
	c.mu.Unlock()

	errs := make([]error, len(entries))
	var wg sync.WaitGroup
	for i, e := range entries {
		if chosen(e) {
			wg.Go(func() { errs[i] = e.close() })
		}
	}
	c.code.Close()
	wg.Wait()
	c.closing.Wait()
	c.vault.Close() // It comes last, since sources use their credentials until they are closed.
	return errors.Join(errs...)
}

// usableEntry returns the entry of a source that exists, is enabled and has valid settings.
func (c *Catalog) usableEntry(ctx context.Context, id string) (*entry, error) {
	e, err := c.lookUp(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case e == nil:
		return nil, c.notFoundError(id)
	case !e.enabled:
		return nil, e.disabledError()
	case e.source == nil:
		return nil, e.unavailableError(e.invalid)
	}
	e.noticeAuthChange(ctx)
	return e, nil
}

// lookUp returns the entry with this id, or nil. Another process may have changed
// the registry, so it reads that before it gives an answer that would fail a
// call, and otherwise once a second.
func (c *Catalog) lookUp(ctx context.Context, id string) (*entry, error) {
	e := c.table()[id]
	if e != nil && e.origin != core.OriginStore {
		return e, nil
	}
	if e == nil || !e.enabled {
		if err := c.syncRegistry(ctx); err != nil {
			return nil, err
		}
		return c.table()[id], nil
	}
	if c.syncRegistryIfDue(ctx) {
		return c.table()[id], nil
	}
	return e, nil
}

func (c *Catalog) notFoundError(id string) error {
	ids := slices.Sorted(maps.Keys(c.table()))
	return diag.Errorf(diag.NotFound, "there is no source %q%s", id, diag.Hint(id, ids))
}
