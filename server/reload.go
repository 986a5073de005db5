package server

import (
	"context"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/access"
)

// fixedLimit is the one limit that needs a restart, since each source's process is started with it.
const fixedLimit = "server.limits.max_value_bytes"

// reloader does the work of config.reload. Server.cfg stays as it was at the start, and what a reload can change is here.
type reloader struct {
	server *Server
	// policy is nil until the server listens. It is replaced under mu.
	policy atomic.Pointer[access.Policy]

	// mu is held through a reload, and guards the fields below.
	mu sync.Mutex
	// inForce is Server.cfg with the sources, the access and the limits of the latest reload.
	inForce config.Config
	hosts   []*host
}

// Reload implements core.Reloader. All that can fail comes before the first change.
func (r *reloader) Reload(ctx context.Context) (core.ConfigChanges, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	changes, err := r.reload(ctx)
	log := r.server.logger
	if err != nil {
		log.Error("the config was not reloaded, and nothing has changed", "error", err)
		return core.ConfigChanges{}, err
	}
	described, _ := json.Marshal(changes) // It has only strings.
	log.Info("the config was reloaded", "changes", string(described))
	if len(changes.NeedsRestart) > 0 {
		log.Warn("some changes of the config need a restart", "keys", strings.Join(changes.NeedsRestart, ", "))
	}
	return changes, nil
}

func (r *reloader) reload(ctx context.Context) (core.ConfigChanges, error) {
	s := r.server
	file, err := s.cfg.Reread()
	if err != nil {
		return core.ConfigChanges{}, err
	}
	policy := r.policy.Load()
	var loaded security
	if policy != nil {
		var problems []diag.Diagnostic
		loaded, problems = loadSecurity(file, s.logger)
		if problems != nil {
			return core.ConfigChanges{}, file.Refusal(problems)
		}
	}
	var changes core.ConfigChanges
	changes.Sources, err = s.catalog.Reload(ctx, file.Server.Sources)
	if err != nil {
		return core.ConfigChanges{}, withLines(file, err)
	}

	changes.Settings, changes.NeedsRestart = r.compare(file.Server)
	r.inForce.Server.Sources = file.Server.Sources
	r.inForce.Server.Access = file.Server.Access
	r.inForce.Server.Limits = file.Server.Limits
	s.api.SetLimits(file.Server.Limits)
	if policy == nil {
		return changes, nil
	}
	next, tokens := policy.Reloaded(loaded.policy)
	changes.Tokens = tokens
	if next.NeedsToken() != loaded.policy.NeedsToken() {
		changes.NeedsRestart = append(changes.NeedsRestart, "server.access.tokens")
	}
	r.policy.Store(&next)
	for _, h := range r.hosts {
		h.configure(next, file.Server.Limits)
	}
	return changes, nil
}

// compare returns the keys that a reload changes, other than sources and tokens, and those that it can't change.
func (r *reloader) compare(file config.Server) (changed, needsRestart []string) {
	started := r.server.cfg.Server
	changed = differingKeys("server.limits.", r.inForce.Server.Limits, file.Limits)
	changed = slices.DeleteFunc(changed, func(key string) bool { return key == fixedLimit })
	if !slices.Equal(r.inForce.Server.Access.AllowedHosts, file.Access.AllowedHosts) {
		changed = append(changed, "server.access.allowed_hosts")
	}
	if !reflect.DeepEqual(r.inForce.Server.Access.OIDC, file.Access.OIDC) {
		changed = append(changed, "server.access.oidc")
	}
	needsRestart = slices.DeleteFunc(differingKeys("server.", started, file), func(key string) bool {
		return slices.Contains([]string{"server.sources", "server.limits", "server.access"}, key)
	})
	if started.Limits.MaxValueBytes != file.Limits.MaxValueBytes {
		needsRestart = append(needsRestart, fixedLimit)
	}
	return changed, needsRestart
}

// differingKeys returns the JSON keys, each after the prefix, of the fields in which two structs differ.
// It goes by reflection, so that a new key of the config is covered too.
func differingKeys[T any](prefix string, a, b T) []string {
	var keys []string
	for field, value := range reflect.ValueOf(a).Fields() {
		other := reflect.ValueOf(b).FieldByIndex(field.Index)
		if !reflect.DeepEqual(value.Interface(), other.Interface()) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			keys = append(keys, prefix+key)
		}
	}
	return keys
}

// ReloadSource implements core.Reloader.
func (r *reloader) ReloadSource(ctx context.Context, id string) error {
	s := r.server
	if !s.cfg.CanReread() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	file, err := s.cfg.Reread()
	if err != nil {
		return err
	}
	hasID := func(spec core.SourceSpec) bool { return spec.ID == id }
	if !slices.ContainsFunc(file.Server.Sources, hasID) {
		if slices.ContainsFunc(r.inForce.Server.Sources, hasID) {
			return diag.Errorf(diag.NotFound, "%s doesn't have it any more, and config.reload removes it", file.Path)
		}
		return nil
	}
	changes, err := s.catalog.Reload(ctx, file.Server.Sources, id)
	if changes.Added != nil || changes.Changed != nil {
		s.logger.Info("a source was read from the config again", "source", id)
	}
	return withLines(file, err)
}

// addHost sets a host up with the policy and the limits in force, and again after each reload.
func (r *reloader) addHost(h *host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h.configure(*r.policy.Load(), r.inForce.Server.Limits)
	r.hosts = append(r.hosts, h)
}

// reloadOnSignal reloads the config at each signal, until ctx ends. The reload logs what came of it.
func (s *Server) reloadOnSignal(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-signals:
			_, _ = s.reloader.Reload(ctx)
		case <-ctx.Done():
			return
		}
	}
}
