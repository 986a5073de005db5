package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Live is the Upstream that asks a server. It asks each question once, and notes the answers in a Lock.
type Live struct {
	api core.Invoker
	// ctx is for api. It is kept here because a deferred schema is built without one.
	ctx    context.Context
	cancel context.CancelFunc
	// asking has a goroutine for each wait for a listing.
	asking sync.WaitGroup
	// fallback has the contracts to take for a source that the server lacks or can't reach.
	fallback *Lock

	mu   sync.Mutex
	used *Lock
	// listings has a function for each source, which asks the server at its first call.
	listings map[string]func() (*capability.Listing, error)
	// unverified has the error of each source that gave no contracts.
	unverified map[string]string
	err        error
}

// NewLive returns a Live that calls api with ctx. The fallback may be nil. The caller must Close it.
func NewLive(ctx context.Context, api core.Invoker, fallback *Lock) *Live {
	ctx, cancel := context.WithCancel(ctx)
	return &Live{
		api:        api,
		cancel:     cancel,
		ctx:        ctx,
		fallback:   cmp.Or(fallback, NewLock()),
		used:       NewLock(),
		listings:   map[string]func() (*capability.Listing, error){},
		unverified: map[string]string{},
	}
}

// Close stops waiting for the sources that have not answered. The sandboxes must have been closed.
func (l *Live) Close() {
	l.cancel()
	l.asking.Wait()
}

// Used returns what the checks so far have used. Call it after Close.
func (l *Live) Used() *Lock { return l.used }

// Unverified says, in order, why each source that gave no contracts gave none. Call it after Close.
func (l *Live) Unverified() []string { return slices.Sorted(maps.Values(l.unverified)) }

func (l *Live) sourceIDs(context.Context) ([]string, error) {
	ids := slices.Collect(maps.Keys(l.fallback.Sources))
	given := params{}
	for {
		page, err := call[struct {
			Items      []core.SourceInfo `json:"items"`
			NextCursor string            `json:"next_cursor"`
		}](l.ctx, l.api, "source.list", given)
		if err != nil {
			return nil, err
		}
		for _, source := range page.Items {
			if source.Origin != core.OriginPlatform {
				ids = append(ids, source.ID)
			}
		}
		if page.NextCursor == "" {
			slices.Sort(ids)
			return slices.Compact(ids), nil
		}
		given["cursor"] = page.NextCursor
	}
}

func (l *Live) listing(ctx context.Context, id string) (*capability.Listing, error) {
	l.mu.Lock()
	if l.listings[id] == nil {
		l.listings[id] = sync.OnceValues(func() (*capability.Listing, error) { return l.fetchListing(id) })
	}
	fetch := l.listings[id]
	l.mu.Unlock()

	// A sandbox that is closed stops waiting, and the next one still gets the answer.
	answered := make(chan struct{})
	l.asking.Go(func() {
		_, _ = fetch()
		close(answered)
	})
	select {
	case <-answered:
		return fetch()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// fetchListing defers every schema. So the schemas that are built are those in use.
func (l *Live) fetchListing(id string) (*capability.Listing, error) {
	fetch := func(name string) (capability.Capability, error) { return l.fetchCapability(id, name) }
	listing, err := call[*capability.Listing](l.ctx, l.api, "source.contracts", params{"id": id})
	if err != nil {
		l.note(func() { l.unverified[id] = err.Error() })
	}
	if earlier := l.fallback.Sources[id]; err != nil && earlier != nil && !earlier.Unreachable {
		fetch = func(name string) (capability.Capability, error) { return earlier.Capabilities[name].named(name), nil }
		listing, err = l.fallback.listing(l.ctx, id)
	}
	if err != nil {
		l.note(func() { l.used.Sources[id] = &lockedSource{Unreachable: true} })
		return nil, err
	}

	source := &lockedSource{ErrorDataSchema: listing.ErrorDataSchema, Capabilities: map[string]contract{}}
	l.note(func() { l.used.Sources[id] = source })
	for i, listed := range listing.Capabilities {
		build := func() capability.Schemas {
			whole, err := fetch(listed.Name)
			l.note(func() {
				l.err = cmp.Or(l.err, err)
				source.Capabilities[listed.Name] = contractOf(whole)
			})
			return capability.Schemas{Input: whole.InputSchema, Output: whole.OutputSchema}
		}
		listing.Capabilities[i] = contractOf(listed).named(listed.Name)
		listing.Capabilities[i].Deferred = &capability.Deferred{Build: sync.OnceValue(build)}
	}
	return listing, nil
}

func (l *Live) fetchCapability(id, name string) (capability.Capability, error) {
	listing, err := call[capability.Listing](l.ctx, l.api, "source.contracts", params{"id": id, "capability": name})
	if err != nil {
		return capability.Capability{}, err
	}
	if len(listing.Capabilities) != 1 {
		return capability.Capability{}, fmt.Errorf("the server gave no contract for %s.%s", id, name)
	}
	return listing.Capabilities[0], nil
}

func (l *Live) workflow(_ context.Context, name string, version int) (json.RawMessage, error) {
	given := params{"id": name, "full": true}
	if version > 0 {
		given["version"] = version
	}
	artifact, err := call[struct{ Workflow json.RawMessage }](l.ctx, l.api, "artifact.inspect", given)
	if err != nil {
		return nil, unlessNotFound(err)
	}
	l.note(func() { l.used.Workflows[workflowKey(name, version)] = artifact.Workflow })
	return artifact.Workflow, nil
}

func (l *Live) deploymentInput(_ context.Context, id string) (json.RawMessage, error) {
	deployment, err := call[struct {
		InputSchema json.RawMessage `json:"input_schema"`
	}](l.ctx, l.api, "deploy.inspect", params{"id": id, "full": true})
	if err != nil {
		return nil, unlessNotFound(err)
	}
	l.note(func() { l.used.Deployments[id] = deployment.InputSchema })
	return deployment.InputSchema, nil
}

func unlessNotFound(err error) error {
	if diag.AsError(err).Code == diag.NotFound {
		return nil
	}
	return err
}

func (l *Live) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// note makes a change under the lock.
func (l *Live) note(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}
