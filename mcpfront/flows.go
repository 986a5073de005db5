package mcpfront

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
)

const (
	flowPrefix = "flow_"
	// flowRole is that of run.start.
	flowRole = core.Operator
	// pollInterval is how late a change by another front or process may be seen.
	pollInterval = 2 * time.Second
	// refreshTimeout keeps a server that doesn't answer from holding up the list of the other tools.
	refreshTimeout = 10 * time.Second
)

// flow is an item of deploy.list {"tools": true}.
type flow struct {
	ID          string          `json:"id"`
	Name        string          `json:"tool_name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// flows mirrors the deployments that are tools into the SDK's server, which tells its clients of changes.
type flows struct {
	mu      sync.Mutex
	offered map[string]flow
	// asOf is when the reading that gave offered began.
	asOf    time.Time
	failing bool
}

// refreshFlows keeps the last list if it can't read a new one. Of readings that overlap, the latest counts.
func (f *Front) refreshFlows(ctx context.Context) {
	began := time.Now()
	found, err := f.readFlows(ctx)
	f.flows.mu.Lock()
	defer f.flows.mu.Unlock()
	if ctx.Err() != nil || began.Before(f.flows.asOf) {
		return
	}
	if err != nil && !f.flows.failing {
		f.opts.Logger.Warn("can't list the deployments that are tools", "error", err)
	}
	if f.flows.failing = err != nil; f.flows.failing {
		return
	}
	for name := range f.flows.offered {
		if _, kept := found[name]; !kept {
			f.server().RemoveTools(name)
		}
	}
	for name, now := range found {
		if !reflect.DeepEqual(now, f.flows.offered[name]) {
			f.server().AddTool(f.flowTool(now))
		}
	}
	f.flows.offered, f.flows.asOf = found, began
}

func (f *Front) readFlows(ctx context.Context) (map[string]flow, error) {
	ctx, cancel := context.WithTimeout(core.WithPrincipal(ctx, core.Principal{Role: core.Viewer}), refreshTimeout)
	defer cancel()
	found := map[string]flow{}
	for cursor := ""; ; {
		var page struct {
			Items []flow `json:"items"`
			Next  string `json:"next_cursor"`
		}
		err := f.ask(ctx, "deploy.list", map[string]any{"tools": true, "limit": 1000, "cursor": cursor}, &page)
		for _, item := range page.Items {
			found[item.Name] = item
		}
		if cursor = page.Next; err != nil || cursor == "" {
			return found, err
		}
	}
}

// hasFlow looks again unless a recent list has the tool.
func (f *Front) hasFlow(ctx context.Context, name string) bool {
	lookUp := func() (found, recent bool) {
		f.flows.mu.Lock()
		defer f.flows.mu.Unlock()
		_, found = f.flows.offered[name]
		return found, time.Since(f.flows.asOf) < pollInterval
	}
	if found, recent := lookUp(); found && recent {
		return true
	}
	f.refreshFlows(ctx)
	found, _ := lookUp()
	return found
}

func (f *Front) flowTool(d flow) (*mcp.Tool, mcp.ToolHandler) {
	form := formOf(d.InputSchema)
	tool := &mcp.Tool{Name: d.Name, Description: cmp.Or(d.Description, "Run the workflow "+d.ID+"."), InputSchema: json.RawMessage(encode(form.schema))}
	return tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		params := setMember(jsontext.Value("{}"), "deployment", encode(d.ID))
		return f.call(ctx, request, "run.start", setMember(params, "input", form.input(argumentsOf(request)))), nil
	}
}

// poller runs one loop for as long as any client listens.
type poller struct {
	mu        sync.Mutex
	listeners int
	stop      func()
}

// watchFlows looks for changes until leave is called.
func (f *Front) watchFlows() (leave func()) {
	p := &f.poller
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listeners++; p.listeners == 1 {
		ctx, cancel := context.WithCancel(f.closed)
		var loop sync.WaitGroup
		loop.Go(func() { f.pollFlows(ctx) })
		p.stop = func() { cancel(); loop.Wait() }
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.listeners--; p.listeners == 0 {
			p.stop()
		}
	}
}

func (f *Front) pollFlows(ctx context.Context) {
	for {
		select {
		case <-time.After(pollInterval):
			f.refreshFlows(ctx)
		case <-ctx.Done():
			return
		}
	}
}
