package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

// inventory is a capability.Source with one capability. wf calls its methods concurrently.
type inventory struct {
	stock map[string]int
}

// inventoryListing is the source's contract. wf checks workflows against its
// schemas when they are published, and each input before it is sent.
var inventoryListing = &capability.Listing{
	Capabilities: []capability.Capability{{
		Name:        "count",
		Description: "Count the items of one product that are in stock.",
		InputSchema: json.RawMessage(`{
			"type": "object", "properties": {"product": {"type": "string"}}, "required": ["product"]
		}`),
		OutputSchema: json.RawMessage(`{
			"type": "object", "properties": {"in_stock": {"type": "integer"}}, "required": ["in_stock"]
		}`),
		// After a crash, wf may then send the call again without asking anyone.
		Idempotent: true,
	}},
}

// List is called before every run, so it returns the same pointer while nothing has changed.
func (inventory) List(context.Context) (*capability.Listing, error) {
	return inventoryListing, nil
}

// Call does one call. A source with several capabilities switches on call.Capability.
func (inv inventory) Call(_ context.Context, call capability.Call) capability.Result {
	var input struct {
		Product string `json:"product"`
	}
	if err := json.Unmarshal(call.Input, &input); err != nil {
		return capability.Failed(capability.Answered, capability.CallFailed, "can't read the input: %v", err)
	}
	count, found := inv.stock[input.Product]
	if !found {
		// Answered says that the outcome is known. If a call may have taken effect, say Unanswered.
		return capability.Failed(capability.Answered, capability.CallFailed, "there is no product %q", input.Product)
	}
	return capability.Result{Output: fmt.Appendf(nil, `{"in_stock": %d}`, count)}
}

// This program adds a source of its own, so that a workflow's steps can call Go code.
func Example_source() {
	dir, err := os.MkdirTemp("", "wf-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	ctx := core.WithPrincipal(context.Background(), core.Principal{Name: "my-program", Role: core.Author})
	wf, err := server.Open(ctx, &config.Config{Dir: dir}, server.Options{
		Background: true,
		// The key is the source's id, so a step names the capability "shop.count".
		Sources: map[string]capability.Source{
			"shop": inventory{stock: map[string]int{"lamp": 3}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer wf.Close(ctx)

	// With an input, publish also runs the workflow.
	reply, err := wf.API().Invoke(ctx, "publish", json.RawMessage(`{
		"workflow": {
			"name": "check_stock",
			"input_schema": {"type": "object", "properties": {"product": {"type": "string"}}, "required": ["product"]},
			"steps": [{"id": "look", "use": "shop.count", "input": {"product": "${input.product}"}}],
			"output": {"reorder": "${steps.look.in_stock < 5}"}
		},
		"input": {"product": "lamp"}
	}`))
	if err != nil {
		log.Fatal(err)
	}
	var published struct {
		Run struct {
			Status string          `json:"status"`
			Output json.RawMessage `json:"output"`
		} `json:"run"`
	}
	if err := json.Unmarshal(reply, &published); err != nil {
		log.Fatal(err)
	}
	fmt.Println(published.Run.Status, string(published.Run.Output))

	// Output: completed {"reorder":true}
}
