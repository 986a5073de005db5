package mcpfront

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
)

const (
	// flowPrefix begins the name of each flow tool: a deployment that is offered as a tool.
	flowPrefix = "flow_"
	// flowRole is the least role that may call a flow tool. It is that of run.start.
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
	// OutputSchema is nil unless the workflow declares one.
	OutputSchema json.RawMessage `json:"output_schema"`
}

// flows mirrors the deployments that are tools into the SDK's server, which tells its clients of changes.
type flows struct {
	mu sync.Mutex
	// offered holds the flows that the SDK's server has, by tool name.
	offered map[string]flow
	// asOf is when the reading that gave offered began.
	asOf time.Time
	// failing says that the last reading failed, so that an outage is logged only once.
	failing bool
}

// lookUp reports whether a tool is offered, and whether the list is recent enough to rely on.
func (all *flows) lookUp(name string) (found, recent bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	_, found = all.offered[name]
	return found, time.Since(all.asOf) < pollInterval
}

// refreshFlows brings the flow tools up to date. It keeps the last list if it
// can't read a new one. Of readings that overlap, the one that began last counts.
func (f *Front) refreshFlows(ctx context.Context) {
	began := time.Now()
	found, err := f.readFlows(ctx)
	f.flows.mu.Lock()
	defer f.flows.mu.Unlock()
	if ctx.Err() != nil || began.Before(f.flows.asOf) {
		return
	}
	if err != nil {
		if !f.flows.failing {
			f.opts.Logger.Warn("can't list the deployments that are tools", "error", err)
		}
		f.flows.failing = true
		return
	}
	for name := range f.flows.offered {
		if _, kept := found[name]; !kept {
			f.server().RemoveTools(name)
		}
	}
	for name, current := range found {
		if !reflect.DeepEqual(current, f.flows.offered[name]) {
			f.server().AddTool(f.flowTool(current))
		}
	}
	f.flows.offered = found
	f.flows.asOf = began
	f.flows.failing = false
}

// readFlows reads as a viewer, whoever the caller is, since all callers share the list.
func (f *Front) readFlows(ctx context.Context) (map[string]flow, error) {
	ctx = core.WithPrincipal(ctx, core.Principal{Role: core.Viewer})
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	found := map[string]flow{}
	cursor := ""
	for {
		var page struct {
			Items []flow `json:"items"`
			Next  string `json:"next_cursor"`
		}
		params := map[string]any{"tools": true, "limit": 1000, "cursor": cursor}
		if err := f.query(ctx, "deploy.list", params, &page); err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			found[item.Name] = item
		}
		if page.Next == "" {
			return found, nil
		}
		cursor = page.Next
	}
}

// hasFlow reports whether name is a flow tool. It reads the list again unless a recent one has the tool.
func (f *Front) hasFlow(ctx context.Context, name string) bool {
	if !strings.HasPrefix(name, flowPrefix) {
		return false
	}
	if found, recent := f.flows.lookUp(name); found && recent {
		return true
	}
	f.refreshFlows(ctx)
	found, _ := f.flows.lookUp(name)
	return found
}

// flowTool returns a tool whose call is run.start, with the arguments as the input. Its caller
// wants the workflow's output, so a run that ends without one is an error, which still holds the summary.
func (f *Front) flowTool(deployment flow) (*mcp.Tool, mcp.ToolHandler) {
	input := toolInputOf(deployment.InputSchema)
	tool := &mcp.Tool{
		Name:         deployment.Name,
		Description:  cmp.Or(deployment.Description, "Run the workflow "+deployment.ID+"."),
		InputSchema:  json.RawMessage(encode(input.schema)),
		OutputSchema: json.RawMessage(encode(summarySchema(deployment.OutputSchema))),
	}
	handler := func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		params := setMember(jsontext.Value("{}"), "deployment", encode(deployment.ID))
		params = setMember(params, "input", input.fromArguments(argumentsOf(request)))
		result := f.call(ctx, request, "run.start", params)
		if summary, ok := result.StructuredContent.(json.RawMessage); ok {
			result.IsError = endedWithoutOutput(jsontext.Value(summary))
		}
		return result, nil
	}
	return tool, handler
}

// poller runs one loop for as long as any client listens for changes, so that an idle server reads nothing.
type poller struct {
	mu        sync.Mutex
	listeners int
	// stop ends the loop and waits for it.
	stop func()
}

// watchFlows looks for changes until leave is called.
func (f *Front) watchFlows() (leave func()) {
	p := &f.poller
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listeners++
	if p.listeners == 1 {
		ctx, cancel := context.WithCancel(f.closed)
		var loop sync.WaitGroup
		loop.Go(func() { f.pollFlows(ctx) })
		p.stop = func() {
			cancel()
			loop.Wait()
		}
	}
	return p.leave
}

func (p *poller) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listeners--
	if p.listeners == 0 {
		p.stop()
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
