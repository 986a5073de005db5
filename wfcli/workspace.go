package wfcli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/wfcli/internal/project"
	"github.com/wf/wf/wfcli/internal/sandbox"
)

// workspace is a project, or files that belong to none, as check, test and lock work on it: in sandboxes.
type workspace struct {
	*project.Project
	// session is the command's, with the project's config.
	session *session
	// ignoreLock takes the contracts from the target, even if there is a lock file.
	ignoreLock bool
}

// findProject returns the project file in or above a folder, or "" if there is none.
func findProject(dir string) (string, error) {
	path, err := project.Find(dir)
	if errors.Is(err, project.ErrNotFound) {
		return "", nil
	}
	return path, err
}

// openWorkspace reads a project file, with one of its environments or "". The path "" stands for no project.
func (s *session) openWorkspace(projectFile, environment string) (*workspace, error) {
	if projectFile == "" {
		return &workspace{Project: project.None(), session: s}, nil
	}
	p, err := project.Load(projectFile, environment)
	if err != nil {
		return nil, err
	}
	own := *s
	besideProject := filepath.Join(p.Dir, "wf.config.json")
	if cmp.Or(s.configPath, os.Getenv("WF_CONFIG")) == "" && exists(besideProject) {
		own.configPath = besideProject
		own.loadedConfig = nil
	}
	return &workspace{Project: p, session: &own}, nil
}

func (w *workspace) lockPath() string { return filepath.Join(w.Dir, sandbox.LockName) }

// readLock returns nil if there is no lock file.
func (w *workspace) readLock() (*sandbox.Lock, error) {
	f, err := w.session.readFile(w.lockPath())
	if _, statErr := os.Stat(w.lockPath()); errors.Is(statErr, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return sandbox.ParseLock(f.name, f.data)
}

// withSandbox calls use with a sandbox that knows the workspace's workflows. So Include further files first.
func (w *workspace) withSandbox(ctx context.Context, use func(*sandbox.Sandbox) error) error {
	return w.withUpstream(func(upstream sandbox.Upstream) error { return w.inSandbox(ctx, upstream, w.Project, use) })
}

// withUpstream calls use with the lock file, or without one with the target.
func (w *workspace) withUpstream(use func(sandbox.Upstream) error) error {
	if !w.ignoreLock {
		lock, err := w.readLock()
		if err != nil {
			return err
		}
		if lock != nil {
			return use(lock)
		}
	}
	return w.withLive(nil, func(live *sandbox.Live) error { return use(live) })
}

// withLive opens the target for as long as use takes. It makes no store for a local one.
func (w *workspace) withLive(fallback *sandbox.Lock, use func(*sandbox.Live) error) error {
	cfg, err := w.session.config()
	if err != nil {
		return err
	}
	if _, _, isRemote := w.session.remote(cfg); !isRemote {
		if err := refuseStrayStore(cfg); err != nil {
			return err
		}
	}
	scratch, err := os.MkdirTemp("", "wf-sources-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	borrowed := *w.session
	borrowed.loadedConfig = withScratchStores(cfg, scratch)
	t, err := borrowed.open(server.Options{})
	if err != nil {
		return err
	}
	live := sandbox.NewLive(t.ctx, t, fallback)
	err = use(live)
	live.Close()
	return errors.Join(err, t.close())
}

// withScratchStores moves into a folder the cache, and each store that doesn't exist yet.
// One that exists stays, since it may have sources and their credentials.
func withScratchStores(cfg *config.Config, dir string) *config.Config {
	scratch := config.Store{Kind: config.Filesystem, Root: dir}
	unlessMissing := func(store config.Store) config.Store {
		if store.Kind == config.Postgres || exists(cmp.Or(store.URL, store.Root)) {
			return store
		}
		return scratch
	}
	moved := *cfg
	moved.Server.Store = unlessMissing(cfg.Server.Store)
	moved.Server.Stores = map[string]config.Store{}
	for role, store := range cfg.Server.Stores {
		moved.Server.Stores[role] = unlessMissing(store)
	}
	moved.Server.Stores["catalog_cache"] = scratch
	return &moved
}

// inSandbox calls use with a new sandbox, in which the workflows of a project can name each other.
func (w *workspace) inSandbox(ctx context.Context, upstream sandbox.Upstream, p *project.Project, use func(*sandbox.Sandbox) error) error {
	cfg, err := w.session.config()
	if err != nil {
		return err
	}
	box, err := sandbox.Open(ctx, cfg, upstream)
	if err != nil {
		return err
	}
	deployments := map[string][]string{}
	for _, d := range p.Deployments {
		deployments[d.Workflow] = append(deployments[d.Workflow], d.ID)
	}
	for _, file := range p.Workflows {
		ids := deployments[file.File]
		if p.Path == "" { // Without a project, a file is deployed as publish deploys it.
			ids = []string{file.Name + ".default"}
		}
		if file.Document != nil {
			box.Add(sandbox.Workflow{File: file.Path, Document: file.Document, Version: file.Version, Deployments: ids})
		}
	}
	return errors.Join(use(box), box.Close())
}
