package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/wfcli/internal/object"
)

// Upstream is what a sandbox knows of the world outside the user's files. It is safe for concurrent use.
type Upstream interface {
	// sourceIDs leaves out the platform's sources.
	sourceIDs(ctx context.Context) ([]string, error)
	listing(ctx context.Context, source string) (*capability.Listing, error)
	// workflow returns a saved workflow, or nil if there is none. The version 0 is the latest.
	workflow(ctx context.Context, name string, version int) (json.RawMessage, error)
	// deploymentInput returns the input schema of a deployment, or nil if there is no such deployment.
	deploymentInput(ctx context.Context, id string) (json.RawMessage, error)
	// failure returns the error of a lookup that had no way to report it. The check that made the lookup is void.
	failure() error
}

// Sandbox is an engine that stores nothing lasting and calls no source. It is not for concurrent use.
type Sandbox struct {
	engine   *server.Server
	dir      string
	upstream Upstream
	// sources has the ids of the stand-ins.
	sources []string

	// workflows holds the added workflows by their names, and deployments by the ids under which they are deployed.
	workflows   map[string][]*Workflow
	deployments map[string]*Workflow
	// saved holds what has become of each subworkflow and deployment that a check has asked for.
	saved map[reference]savedWorkflow
	// drafts counts the drafts that the sandbox has made for itself.
	drafts int
}

// Open returns a sandbox with the limits and the platform's sources of a config. The caller must Close it.
func Open(ctx context.Context, cfg *config.Config, upstream Upstream) (*Sandbox, error) {
	ids, err := upstream.sourceIDs(ctx)
	if err != nil {
		return nil, err
	}
	sources := map[string]capability.Source{}
	for _, id := range ids {
		sources[id] = &standIn{id: id, upstream: upstream}
	}
	dir, err := os.MkdirTemp("", "wf-sandbox-")
	if err != nil {
		return nil, err
	}
	opts := server.Options{Sources: sources, Logger: slog.New(slog.DiscardHandler)}
	engine, err := server.Open(ctx, configIn(dir, cfg), opts)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &Sandbox{
		engine:      engine,
		dir:         dir,
		upstream:    upstream,
		sources:     ids,
		workflows:   map[string][]*Workflow{},
		deployments: map[string]*Workflow{},
		saved:       map[reference]savedWorkflow{},
	}, nil
}

// configIn keeps only what a check depends on, and puts the store in dir.
func configIn(dir string, cfg *config.Config) *config.Config {
	isNotPlatform := func(spec core.SourceSpec) bool { return spec.Kind != "stdlib" }
	return &config.Config{Dir: cfg.Dir, Server: config.Server{
		Store:   config.Store{Kind: config.SQLite, URL: filepath.Join(dir, "store.db")},
		Limits:  cfg.Server.Limits,
		Sources: slices.DeleteFunc(slices.Clone(cfg.Server.Sources), isNotPlatform),
	}}
}

// Close ends the engine, and removes all that it has stored.
func (s *Sandbox) Close() error {
	return errors.Join(s.engine.Close(context.Background()), os.RemoveAll(s.dir))
}

// Invoke does an operation in the sandbox, as an admin.
func (s *Sandbox) Invoke(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
	admin := core.WithPrincipal(ctx, core.Principal{Name: "sandbox", Role: core.Admin})
	reply, err := s.engine.API().Invoke(admin, operation, params)
	if failure := s.upstream.failure(); failure != nil {
		return nil, failure
	}
	return reply, err
}

// Files has the sandbox's stored files, which an input may refer to.
func (s *Sandbox) Files() capability.Files { return s.engine.Files() }

// params are those of an operation.
type params = map[string]any

// call does an operation, and decodes its reply.
func call[Reply any](ctx context.Context, api core.Invoker, operation string, given params) (Reply, error) {
	var reply Reply
	encoded, err := api.Invoke(ctx, operation, object.Encode(given))
	if err != nil {
		return reply, err
	}
	err = json.Unmarshal(encoded, &reply)
	return reply, err
}

// standIn is a source that has the contracts of a real one, and does nothing.
type standIn struct {
	id       string
	upstream Upstream
}

func (s *standIn) List(ctx context.Context) (*capability.Listing, error) {
	return s.upstream.listing(ctx, s.id)
}

func (s *standIn) Call(context.Context, capability.Call) capability.Result {
	return capability.Failed(capability.Unsent, diag.Unavailable, "the source %q is not called in a check or a test", s.id)
}
