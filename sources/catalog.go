// Package sources is the catalog: the platform's sources, the config's and the
// stored ones, with their health and their listings.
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
	"github.com/wf/wf/sources/internal/family"
)

// Options is what a Catalog is built from.
type Options struct {
	// Specs are the config's sources.
	Specs []core.SourceSpec
	// Dir is what relative paths are relative to, in stored sources too.
	Dir string
	// ConfigName is what messages call the place that Specs came from.
	ConfigName string
	// Custom holds the sources that a Go program adds, by id. The Catalog closes
	// those that are an io.Closer.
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
	// fixed holds all but the stored sources, and never changes.
	fixed table
	// all is replaced whole, under mu, so that a lookup takes no lock.
	all atomic.Pointer[table]
	// readAt is when the registry was last read.
	readAt atomic.Pointer[time.Time]

	mu      sync.Mutex
	closed  bool
	closing sync.WaitGroup
}

type table map[string]*entry

func (t table) sorted() []*entry {
	return slices.SortedFunc(maps.Values(t), func(a, b *entry) int { return cmp.Compare(a.id, b.id) })
}

var _ interface {
	core.Catalog
	core.SourceRegistry
	core.ResourceCatalog
	core.SessionCatalog
} = (*Catalog)(nil)

// New returns a Catalog, and starts and reaches no source. It refuses bad Specs
// with a *diag.Error whose diagnostics point into the config file.
func New(ctx context.Context, opts Options) (*Catalog, error) {
	c, problems, err := build(ctx, opts)
	if err == nil && diag.HasErrors(problems) {
		err = refusal(diag.InvalidParams, problems)
	}
	if err != nil {
		c.closeEntries(func(e *entry) bool { return e.kind != kindGo })
		return nil, err
	}
	return c, nil
}

// Sources describes every source, ordered by id, without reaching any.
func (c *Catalog) Sources(ctx context.Context) ([]core.SourceInfo, error) {
	if err := c.reread(ctx); err != nil {
		return nil, err
	}
	var infos []core.SourceInfo
	for _, e := range c.table().sorted() {
		infos = append(infos, e.info(ctx))
	}
	return infos, nil
}

// Listing returns the same pointer for as long as nothing has changed.
func (c *Catalog) Listing(ctx context.Context, id string, freshness core.Freshness) (*capability.Listing, error) {
	e, err := c.usable(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case freshness == core.Cached:
		return e.cached(ctx)
	case freshness == core.Known && e.origin != core.OriginPlatform:
		s := e.known()
		if s.Cause != nil {
			return nil, e.unavailable(s.Cause)
		}
		return s.Listing, nil
	case freshness == core.Refreshed:
		return e.refreshed(ctx)
	}
	return e.live(ctx)
}

// Call reports an unknown or unavailable source as an unsent call.
func (c *Catalog) Call(ctx context.Context, id string, call capability.Call) capability.Result {
	e, err := c.usable(ctx, id)
	if err != nil {
		return unsent(err)
	}
	return e.send(ctx, call.Run, func() capability.Result { return e.source.Call(ctx, call) })
}

// EndRun closes the run's own sessions, in the background.
func (c *Catalog) EndRun(run string) {
	for _, e := range c.table() {
		if keeper, ok := e.source.(family.RunKeeper); ok {
			keeper.EndRun(run)
		}
	}
}

// Close ends every session and child, and returns once they have gone.
func (c *Catalog) Close() error {
	return errors.Join(c.closeEntries(func(*entry) bool { return true })...)
}

func (c *Catalog) closeEntries(which func(*entry) bool) []error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	entries := c.table().sorted()
	errs := make([]error, len(entries))
	var all sync.WaitGroup
	for i, e := range entries {
		if which(e) {
			all.Go(func() { errs[i] = e.close() })
		}
	}
	all.Wait()
	c.closing.Wait()
	c.vault.Close()
	return errs
}

func (c *Catalog) table() table { return *c.all.Load() }

// usable returns the entry of a source that exists and is enabled.
func (c *Catalog) usable(ctx context.Context, id string) (*entry, error) {
	e := c.table()[id]
	switch {
	case e == nil || e.origin == core.OriginStore && !e.enabled:
		if err := c.reread(ctx); err != nil {
			return nil, err
		}
		e = c.table()[id]
	case e.origin == core.OriginStore && c.rereadIfDue(ctx):
		e = c.table()[id]
	}
	switch {
	case e == nil:
		return nil, c.notFound(id)
	case !e.enabled:
		return nil, e.disabled()
	case e.source == nil:
		return nil, e.unavailable(e.broken)
	}
	e.watchAuth(ctx)
	return e, nil
}

func (c *Catalog) notFound(id string) error {
	return diag.Errorf(diag.NotFound, "there is no source %q%s", id, diag.Hint(id, slices.Sorted(maps.Keys(c.table()))))
}
