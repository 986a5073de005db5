package core_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/docs"
	"github.com/wf/wf/internal/pgtest"
	"github.com/wf/wf/sources"
	"github.com/wf/wf/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(pgtest.Closing(m)) }

type object = map[string]any

// host is a WorkflowApi on a real store, with Go sources.
type host struct {
	t       testing.TB
	dir     string
	sources map[string]capability.Source
	options core.Options
	// outsideCluster is set by pollForDueRuns.
	outsideCluster bool
	// wrapCatalog, if set, changes the catalog at each start.
	wrapCatalog func(*sources.Catalog) core.Catalog

	api  *core.WorkflowApi
	stop func()
	db   *store.Store
}

// newHost serves the sources from a new store. Tune changes the options, at each start.
func newHost(t testing.TB, custom map[string]capability.Source, tune ...func(*core.Options)) *host {
	h := &host{t: t, dir: t.TempDir(), sources: custom, options: core.Options{Background: true, Manual: docs.Pages(), Logger: slog.New(slog.DiscardHandler)}}
	for _, f := range tune {
		f(&h.options)
	}
	h.start()
	return h
}

// start opens the store, whose ports the changes may wrap.
func (h *host) start(changes ...func(*record.Store)) {
	h.t.Helper()
	db, err := store.Open(context.Background(), storeFor(h.t, h.dir))
	if err != nil {
		h.t.Fatal(err)
	}
	h.db = db
	options := h.options
	options.Store = withoutListener(db.Ports())
	if h.outsideCluster {
		options.Store.Cluster = nil
	}
	for _, change := range changes {
		change(&options.Store)
	}
	catalog, err := sources.New(context.Background(), sources.Options{
		Custom: h.sources, Registry: options.Store.Registry, Cache: options.Store.Cache, Logger: options.Logger, Dir: h.dir,
		Secrets: options.Store.Secrets, MaxValueBytes: options.Limits.WithDefaults().MaxValueBytes,
	})
	if err != nil {
		h.t.Fatal(err)
	}
	options.Catalog = catalog
	if h.wrapCatalog != nil {
		options.Catalog = h.wrapCatalog(catalog)
	}
	api := core.New(options)
	h.api, h.stop = api, sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		defer cancel()
		if err := errors.Join(api.Close(ctx), catalog.Close(), db.Close()); err != nil {
			h.t.Errorf("closing: %v", err)
		}
	})
	h.t.Cleanup(h.stop)
}

// restart stops cleanly, and starts again on the same store.
func (h *host) restart() {
	h.stop()
	h.start()
}

// reply is a decoded reply, whose integers are int64.
type reply struct {
	t   testing.TB
	raw []byte
	v   any
}

// try does an operation as an admin. The parameters are JSON text, or anything that encodes to an object.
func (h *host) try(operation string, params any) (reply, *diag.Error) {
	ctx := core.WithPrincipal(context.Background(), core.Principal{Name: "tester", Role: core.Admin})
	raw, err := h.api.Invoke(ctx, operation, encode(params))
	if err != nil {
		return reply{}, diag.AsError(err)
	}
	v, _ := value.Decode(raw)
	return reply{h.t, raw, v}, nil
}

func (h *host) do(operation string, params any) reply {
	h.t.Helper()
	r, err := h.try(operation, params)
	if err != nil {
		h.t.Fatalf("%s: %s: %s", operation, err.Code, err.Message)
	}
	return r
}

// refused expects an error with the code, and with each of the texts in its message.
func (h *host) refused(operation string, params any, code string, texts ...string) diag.Error {
	h.t.Helper()
	r, err := h.try(operation, params)
	if err == nil || err.Code != code {
		h.t.Fatalf("%s: want %s, got %+v %s", operation, code, err, r.raw)
	}
	for _, text := range texts {
		if !strings.Contains(err.Message, text) {
			h.t.Errorf("%s: the message %q lacks %q", operation, err.Message, text)
		}
	}
	return *err
}

// publish deploys a workflow that must be valid, and returns the deployment's id.
func (h *host) publish(workflow string) string {
	h.t.Helper()
	r := h.do("publish", object{"workflow": json.RawMessage(workflow)})
	if r.at("/valid") != true {
		h.t.Fatalf("the workflow is not valid: %s", r.raw)
	}
	return r.text("/deployment")
}

// run publishes a workflow and runs it until it ends or is interrupted.
func (h *host) run(workflow, input string) reply {
	h.t.Helper()
	return h.do("run.start", object{"deployment": h.publish(workflow), "input": json.RawMessage(input), "wait_seconds": 120, "full": true})
}

func encode(v any) json.RawMessage {
	if text, ok := v.(string); ok {
		return json.RawMessage(text)
	}
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// at returns what stands at a JSON Pointer, or nil.
func (r reply) at(pointer string) any {
	v, _ := value.At(r.v, pointer)
	return v
}

func (r reply) text(pointer string) string {
	s, _ := r.at(pointer).(string)
	return s
}

// is expects the JSON text want at a pointer; null also stands for nothing there.
func (r reply) is(pointer, want string) reply {
	r.t.Helper()
	expected, err := value.Decode([]byte(want))
	if err != nil {
		r.t.Fatalf("%s is not JSON: %v", want, err)
	}
	if diff := cmp.Diff(expected, r.at(pointer)); diff != "" {
		r.t.Fatalf("%s (-want +got):\n%s\nin %s", pointer, diff, value.Preview(r.raw, 3000))
	}
	return r
}

// tool is a capability of a goSource. Without do it answers with its input.
type tool struct {
	name, description, input, output string
	outcomes                         []string
	idempotent                       bool
	do                               func(ctx context.Context, call capability.Call) capability.Result
}

// goSource is a source whose tools can be replaced while it serves. It records its calls.
type goSource struct {
	mu      sync.Mutex
	tools   map[string]tool
	listing *capability.Listing
	calls   []capability.Call
}

func newSource(tools ...tool) *goSource {
	s := &goSource{}
	s.offer(tools...)
	return s
}

func (s *goSource) offer(tools ...tool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools, s.listing = map[string]tool{}, &capability.Listing{}
	for _, t := range tools {
		s.tools[t.name] = t
		c := capability.Capability{Name: t.name, Description: t.description, Outcomes: t.outcomes, Idempotent: t.idempotent}
		if t.input != "" {
			c.InputSchema = json.RawMessage(t.input)
		}
		if t.output != "" {
			c.OutputSchema = json.RawMessage(t.output)
		}
		s.listing.Capabilities = append(s.listing.Capabilities, c)
	}
}

func (s *goSource) List(context.Context) (*capability.Listing, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listing, nil
}

func (s *goSource) Call(ctx context.Context, call capability.Call) capability.Result {
	s.mu.Lock()
	t := s.tools[call.Capability]
	s.calls = append(s.calls, call)
	s.mu.Unlock()
	if t.do == nil {
		return capability.Result{Output: call.Input}
	}
	return t.do(ctx, call)
}

// called returns the step address of each call so far.
func (s *goSource) called() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var steps []string
	for _, call := range s.calls {
		steps = append(steps, call.Step)
	}
	return steps
}

// answer is a tool that always gives the output.
func answer(output string) func(context.Context, capability.Call) capability.Result {
	return func(context.Context, capability.Call) capability.Result {
		return capability.Result{Output: json.RawMessage(output)}
	}
}
