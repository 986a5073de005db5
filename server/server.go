// Package server wires a store, the sources and the fronts around one
// core.WorkflowApi. A Go program can embed it, and add sources of its own.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/docs"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/logs"
	"github.com/wf/wf/server/internal/metrics"
	"github.com/wf/wf/sources"
	"github.com/wf/wf/store"
)

// Options is what a program adds to a config.
type Options struct {
	// Sources are the program's own, by id. Close closes those that are an io.Closer.
	Sources map[string]capability.Source
	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// Background makes this process adopt orphaned runs, fire timers and take
	// runs from the queue, from Open on, and log runs. A process that serves should set it.
	Background bool
	// AllowDuplicateSources opens even if a stored source has the id of one in
	// the config, so that the stored one can be deleted.
	AllowDuplicateSources bool
}

// Server is an open WorkflowApi with what it stands on. It listens only in Serve.
type Server struct {
	cfg      *config.Config
	logger   *slog.Logger
	store    *store.Store
	catalog  *sources.Catalog
	api      *core.WorkflowApi
	metrics  *metrics.Metrics
	patience patience

	// closing ends when Close is called.
	closing    context.Context
	setClosing context.CancelFunc
	// serving is read-locked by each Serve.
	serving sync.RWMutex
	// drained closes the API once, with a grace that endGrace ends.
	drained  func() error
	endGrace context.CancelFunc
	released func() error
}

// Open opens the store and the catalog, and starts no source. A bad config is
// refused with a *diag.Error whose message has the file and the line.
func Open(ctx context.Context, cfg *config.Config, opts Options) (*Server, error) {
	cfg, err := cfg.Resolved()
	if err != nil {
		return nil, err
	}
	s := &Server{cfg: cfg, logger: cmp.Or(opts.Logger, slog.Default()), metrics: metrics.New(), patience: defaultPatience}
	stores, problems := storeConfig(cfg)
	if problems != nil {
		return nil, cfg.Refusal(problems)
	}
	if s.store, err = store.Open(ctx, stores); err != nil {
		return nil, fmt.Errorf("can't open the store: %w", err)
	}
	if s.catalog, err = s.openCatalog(ctx, opts); err != nil {
		_ = s.store.Close() // Nothing was written, and err is the cause.
		return nil, err
	}
	if opts.Background && s.store.Ports().Cluster != nil {
		if err := s.requireKey(ctx); err != nil {
			return nil, errors.Join(err, s.catalog.Close(), s.store.Close())
		}
	}
	retention, _ := time.ParseDuration(cfg.Server.Retention) // Resolved has checked it; "" gives 0.
	s.api = core.New(core.Options{
		Store: s.observedStore(opts), Catalog: timedCatalog{s.catalog, s.metrics}, Limits: cfg.Server.Limits,
		Background: opts.Background, Retention: retention, Logger: s.logger, Manual: docs.Pages(),
		OnAttention: cfg.Server.OnAttention, WebhookPath: webhookPath(cfg),
	})
	s.closing, s.setClosing = context.WithCancel(context.Background())
	grace, endGrace := context.WithCancel(context.Background())
	s.drained, s.endGrace = sync.OnceValue(func() error { return s.drain(grace) }), endGrace
	s.released = sync.OnceValue(func() error { return errors.Join(s.catalog.Close(), s.store.Close()) })
	return s, nil
}

// requireKey keeps out of a cluster a node that can't read the auth records. It
// would take its share of the runs, and fail them.
func (s *Server) requireKey(ctx context.Context) error {
	records, err := s.catalog.AuthRecords(ctx)
	if len(records) > 0 && records[0].Unreadable != "" {
		return fmt.Errorf("this node can't join: %s. Every node needs the same $WF_STORE_KEY; if that is lost, remove the records with wf --local auth delete", records[0].Unreadable)
	}
	return err
}

func (s *Server) observedStore(opts Options) record.Store {
	ports := s.store.Ports()
	if ports.Journal = s.metrics.Journal(ports.Journal); opts.Background {
		ports.Journal = logs.Runs(ports, s.logger)
	}
	return ports
}

// timedCatalog embeds the concrete catalog, to keep the interfaces that core looks for.
type timedCatalog struct {
	*sources.Catalog
	metrics *metrics.Metrics
}

func (c timedCatalog) Call(ctx context.Context, id string, call capability.Call) capability.Result {
	return c.metrics.Call(id, func() capability.Result { return c.Catalog.Call(ctx, id, call) })
}

func (s *Server) openCatalog(ctx context.Context, opts Options) (*sources.Catalog, error) {
	setup, ports := sourceOptions(s.cfg), s.store.Ports()
	setup.Registry, setup.Cache, setup.Logger = ports.Registry, ports.Cache, s.logger
	setup.Secrets, setup.KeyFile = ports.Secrets, s.store.KeyFile()
	setup.Custom, setup.AllowDuplicates = opts.Sources, opts.AllowDuplicateSources
	setup.RunEnded = func(ctx context.Context, id string) bool {
		run, err := ports.Runs.Get(ctx, id)
		return errors.Is(err, record.ErrNotFound) || err == nil && run.Status.Ended()
	}
	catalog, err := sources.New(ctx, setup)
	if refused, ok := errors.AsType[*diag.Error](err); ok && diag.HasErrors(refused.Diagnostics) {
		return nil, s.cfg.Refusal(refused.Diagnostics)
	}
	return catalog, err
}

// webhookPath returns "" if no transport takes webhooks.
func webhookPath(cfg *config.Config) string {
	for _, t := range cfg.Server.Transports {
		if t.Kind == config.WebhookHTTP {
			return t.Path
		}
	}
	return ""
}

func sourceOptions(cfg *config.Config) sources.Options {
	return sources.Options{Specs: cfg.Server.Sources, Dir: cfg.Dir, ConfigName: cfg.Path, MaxValueBytes: cfg.Server.Limits.MaxValueBytes}
}

// API does operations in this process, as the principal in their context.
func (s *Server) API() core.Invoker { return s.api }

// Close ends Serve, lets calls in flight finish until ctx ends, releases this
// process's runs, and closes the sources and then the store. Calls that are cut
// off are no error: whoever goes on with their runs finds them in doubt.
func (s *Server) Close(ctx context.Context) error {
	s.setClosing()
	defer context.AfterFunc(ctx, s.endGrace)()
	err := s.drained()
	s.serving.Lock()
	defer s.serving.Unlock()
	return errors.Join(err, s.released())
}

func (s *Server) drain(grace context.Context) error {
	err := s.api.Close(grace)
	if errors.Is(err, context.Canceled) {
		s.logger.Warn("the grace period is over; any call still in flight was cut off")
		return nil
	}
	return err
}
