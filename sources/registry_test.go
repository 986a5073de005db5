package sources_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	stored "github.com/wf/wf/core/record"
	"github.com/wf/wf/sources"
)

func TestStoredSourcesChangeWhileServingAndSurviveARestart(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	c := openWith(t, withStore(t, dir))
	equal(t, c.AddSource(ctx, source("a", stdio())), nil)
	output(t, c.call("a", "put", `{"value":1}`))
	equal(t, c.AddSource(ctx, source("a.b", stdio(), "enabled", false)), nil)
	equal(t, c.AddSource(ctx, source("gone", stdio())), nil)
	equal(t, c.DeleteSource(ctx, "gone"), nil)
	failed(t, c.call("a.b", "get", ""), capability.Unsent, diag.SourceUnavailable, "disabled")
	equal(t, c.EnableSource(ctx, "a.b", true), nil)
	equal(t, output(t, c.call("a.b", "get", "")), `{"value":null}`)
	equal(t, output(t, c.call("a", "get", "")), `{"value":1}`)
	equal(t, c.EnableSource(ctx, "a", false), nil)
	equal(t, c.Close(), nil)

	c = openWith(t, withStore(t, dir))
	equal(t, c.info("a").Origin+" "+c.info("a").Status, "store disabled")
	equal(t, refused(t, c.listError("a", core.Cached), diag.Unavailable).NextActions[0].Operation, "source.enable")
	output(t, c.call("a.b", "get", ""))
	refused(t, c.listError("gone", core.Cached), diag.NotFound)
}

func TestTheRegistryRefuses(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c := openWith(t, withStore(t, t.TempDir(), source("fixed", stdio(), "server", "x")))
	equal(t, c.AddSource(ctx, source("mine", stdio())), nil)
	for _, id := range []string{"fixed", "mine", "wf.std"} {
		refused(t, c.AddSource(ctx, source(id, stdio())), diag.Conflict, id)
	}
	refused(t, c.AddSource(ctx, source("twin", stdio(), "server", "x")), diag.Conflict, `"fixed"`)
	refused(t, c.AddSource(ctx, source("bad", object{"kind": "stdio"})), diag.InvalidParams, "/source/transport/command")
	refused(t, c.EnableSource(ctx, "fixed", false), diag.Forbidden, "wf.config.json")
	refused(t, c.DeleteSource(ctx, "fixed"), diag.Forbidden, "wf.config.json")
	refused(t, c.DeleteSource(ctx, "wf.std"), diag.Forbidden, "platform")
	refused(t, c.DeleteSource(ctx, "mien"), diag.NotFound, `"mine"`)
	refused(t, c.EnableSource(ctx, "mien", true), diag.NotFound, `"mine"`)
	equal(t, len(must(c.Sources(ctx))), 7)
}

func TestAnIDInTheConfigAndInTheStore(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	equal(t, openWith(t, withStore(t, dir)).AddSource(t.Context(), source("s", stdio())), nil)
	opts := withStore(t, dir, source("s", stdio()))
	_, err := sources.New(t.Context(), opts)
	refused(t, err, diag.InvalidParams, "/server/sources/0", "wf.config.json", "source registry", "wf --local source delete s")
	contains(t, report(sources.Validate(t.Context(), opts)), "used twice")
	lenient := opts
	lenient.AllowDuplicates = true
	equal(t, openWith(t, lenient).DeleteSource(t.Context(), "s"), nil)
	equal(t, openWith(t, opts).info("s").Origin, core.OriginConfig)
}

func TestAStoredSourceOfAnUnknownKindStopsNothing(t *testing.T) {
	t.Parallel()
	opts := withStore(t, t.TempDir())
	must(0, opts.Registry.Add(t.Context(), stored.StoredSource{ID: "new", Spec: []byte(`{"kind":"future","id":"new"}`), Enabled: true}))
	c := openWith(t, opts)
	equal(t, c.info("new").Status, core.SourceUnavailable)
	failed(t, c.call("new", "x", ""), capability.Unsent, diag.SourceUnavailable, `"future"`)
	equal(t, c.DeleteSource(t.Context(), "new"), nil)
}

type countedRegistry struct {
	stored.Registry
	reads atomic.Int64
}

func (r *countedRegistry) List(ctx context.Context) ([]stored.StoredSource, error) {
	r.reads.Add(1)
	return r.Registry.List(ctx)
}

func TestAnotherProcessChangesTheRegistry(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	events, env := watch(t)
	opts := withStore(t, dir)
	registry := &countedRegistry{Registry: opts.Registry}
	opts.Registry = registry
	server, local := openWith(t, opts), openWith(t, withStore(t, dir))
	equal(t, local.AddSource(t.Context(), source("s", stdio(env))), nil)
	server.list("s", core.Live)

	before, began := registry.reads.Load(), time.Now()
	for range 200 {
		server.list("s", core.Live)
		output(t, server.call("s", "echo", ""))
	}
	if reads, allowed := registry.reads.Load()-before, 1+int64(time.Since(began).Seconds()); reads > allowed {
		t.Errorf("the registry was read %d times, more than once a second", reads)
	}

	equal(t, local.EnableSource(t.Context(), "s", false), nil)
	eventually(t, "the server has noticed", func() bool { return server.listError("s", core.Live) != nil })
	events.await(t, "ended", 1)
	equal(t, local.EnableSource(t.Context(), "s", true), nil)
	output(t, server.call("s", "echo", ""))
	equal(t, local.DeleteSource(t.Context(), "s"), nil)
	equal(t, server.info("s").ID, "")
	events.await(t, "ended", 2)
}
