package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/docs"
	"github.com/wf/wf/internal/duration"
	"github.com/wf/wf/internal/memlimit"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/logs"
	"github.com/wf/wf/server/internal/metrics"
	"github.com/wf/wf/server/internal/otlp"
	"github.com/wf/wf/sources"
	"github.com/wf/wf/store"
)

// Options is what a program adds to a config.
type Options struct {
	// Sources are the program's own, by id: a step uses the capability "greet" of
	// the source "app" as "app.greet". Close closes those that are an io.Closer.
	Sources map[string]capability.Source
	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// Background makes this process adopt orphaned runs, fire timers and take
	// runs from the queue, from Open on, and log runs. A process that serves should set it.
	// It also lets the process gather up to 24 MiB of garbage while it is busy, unless
	// $GOGC or debug.SetGCPercent has set the collector.
	Background bool
	// AllowDuplicateSources opens even if a stored source has the id of one in
	// the config, so that the stored one can be deleted.
	AllowDuplicateSources bool
}

// Server is an open WorkflowApi, with its store and its sources. It listens only
// during Serve. Its methods are safe for concurrent use.
type Server struct {
	cfg      *config.Config
	logger   *slog.Logger
	store    *store.Store
	catalog  *sources.Catalog
	api      *core.WorkflowApi
	metrics  *metrics.Metrics
	timeouts timeouts
	// exporter is nil unless runs are traced.
	exporter *otlp.Exporter
	reloader *reloader
	// webhookPort is the port on which the webhook transport listens, or 0 until it does.
	webhookPort atomic.Int64

	// closing ends when Close is called.
	closing    context.Context
	setClosing context.CancelFunc
	// serving is read-locked by each Serve, so that Close can wait for them all.
	serving sync.RWMutex
	// drainOnce closes the API, and lets calls in flight finish until endGrace is
	// called. Serve and Close both call it, and both wait for the one result.
	drainOnce func() error
	endGrace  context.CancelFunc
	// draining is set once drainOnce has been called.
	draining atomic.Bool
	// releaseOnce sends the last spans, and closes the sources and then the store.
	releaseOnce func() error
}

// Open opens the store and the catalog, and starts no source. A bad config is
// refused with a *diag.Error whose message has the file and the line. The caller must Close the Server.
func Open(ctx context.Context, cfg *config.Config, opts Options) (*Server, error) {
	cfg, err := cfg.Resolved()
	if err != nil {
		return nil, err
	}
	s, err := prepare(ctx, cfg, opts)
	if err != nil {
		return nil, err
	}
	s.start(opts)
	return s, nil
}

// prepare is the part of Open that can fail. It touches no run. The caller
// goes on with start, or gives up with releaseOnce.
func prepare(ctx context.Context, cfg *config.Config, opts Options) (*Server, error) {
	stores, problems := storeConfig(cfg)
	if problems != nil {
		return nil, cfg.Refusal(problems)
	}
	opened, err := store.Open(ctx, stores)
	if err != nil {
		return nil, fmt.Errorf("can't open the store: %w", err)
	}
	s := &Server{
		cfg:      cfg,
		logger:   cmp.Or(opts.Logger, slog.Default()),
		store:    opened,
		metrics:  metrics.New(),
		timeouts: defaultTimeouts,
	}
	s.reloader = &reloader{server: s, inForce: *cfg}
	s.catalog, err = s.openCatalog(ctx, opts)
	if err != nil {
		_ = s.store.Close() // Nothing was written, and err is the cause.
		return nil, err
	}
	s.releaseOnce = sync.OnceValue(s.release)

	joinsCluster := opts.Background && s.store.Ports().Cluster != nil
	if joinsCluster {
		if err := s.requireStoreKey(ctx); err != nil {
			return nil, errors.Join(err, s.releaseOnce())
		}
	}
	return s, nil
}

// start makes the API. With opts.Background, that begins to adopt runs and fire triggers.
func (s *Server) start(opts Options) {
	if opts.Background {
		memlimit.AllowHeadroom()
	}
	// Resolved has checked these two, and "" gives 0.
	retention, _ := duration.Parse(s.cfg.Server.Retention)
	eventRetention, _ := duration.Parse(s.cfg.Server.EventRetention)
	s.api = core.New(core.Options{
		Store:          s.observedStore(opts),
		Catalog:        timedCatalog{Catalog: s.catalog, metrics: s.metrics},
		Limits:         s.cfg.Server.Limits,
		Background:     opts.Background,
		Retention:      retention,
		EventRetention: eventRetention,
		Logger:         s.logger,
		Reloader:       s.reloader,
		Manual:         docs.Pages(),
		OnAttention:    s.cfg.Server.OnAttention,
		WebhookPath:    webhookTransport(s.cfg).Path,
		WebhookURL:     s.webhookURL,
		OnUsage:        s.metrics.AddUsage,
		Tracer:         s.startTracing(),
	})
	s.closing, s.setClosing = context.WithCancel(context.Background())
	grace, endGrace := context.WithCancel(context.Background())
	s.endGrace = endGrace
	s.drainOnce = sync.OnceValue(func() error { return s.drain(grace) })
}

// observedStore returns the store's ports, with the journal wrapped for metrics and the log.
func (s *Server) observedStore(opts Options) record.Store {
	ports := s.store.Ports()
	ports.Journal = s.metrics.Journal(ports.Journal)
	if opts.Background {
		ports.Journal = logs.Runs(ports, s.logger)
	}
	return ports
}

// API does operations in this process, as the principal in their context. Set
// that with core.WithPrincipal.
func (s *Server) API() core.Invoker { return s.api }

// Files returns the stored files, for a program that uploads and downloads in this process. It checks no role.
func (s *Server) Files() capability.Files { return s.api.Files() }

// Close ends Serve, lets calls in flight finish until ctx ends, releases this
// process's runs, and closes the sources and then the store. Calls that are cut
// off are no error: the runs' next owner repeats the idempotent ones, and finds the others in doubt.
func (s *Server) Close(ctx context.Context) error {
	s.setClosing()
	stopWatching := context.AfterFunc(ctx, s.endGrace)
	defer stopWatching()
	err := s.drainOnce()
	s.serving.Lock() // This waits until every Serve has returned.
	defer s.serving.Unlock()
	return errors.Join(err, s.releaseOnce())
}

func (s *Server) release() error {
	s.stopTracing()
	return errors.Join(s.catalog.Close(), s.store.Close())
}

// drain closes the API, and cuts off the calls that are still in flight when grace ends.
func (s *Server) drain(grace context.Context) error {
	s.draining.Store(true)
	err := s.api.Close(grace)
	if errors.Is(err, context.Canceled) {
		s.logger.Warn("the grace period is over; any call still in flight was cut off")
		return nil
	}
	return err
}
