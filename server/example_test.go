package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/wf/wf/core"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

// This program embeds wf: it publishes a workflow and runs it, with no port.
// The operations and their parameters are those of docs/api.md.
func Example() {
	// The store is made in Dir. A real program keeps it, so that runs outlive the process.
	dir, err := os.MkdirTemp("", "wf-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	cfg := &config.Config{Dir: dir} // Or read a file, with config.Load.

	// Every operation is done as the principal in its context.
	ctx := core.WithPrincipal(context.Background(), core.Principal{Name: "my-program", Role: core.Author})

	// Background makes this process go on with runs that an earlier one left, and fire timers and triggers.
	wf, err := server.Open(ctx, cfg, server.Options{Background: true})
	if err != nil {
		log.Fatal(err)
	}
	defer wf.Close(ctx)

	// publish checks the workflow, and deploys it as "total.default".
	reply, err := wf.API().Invoke(ctx, "publish", json.RawMessage(`{"workflow": {
		"name": "total",
		"input_schema": {
			"type": "object",
			"properties": {"price": {"type": "integer"}, "count": {"type": "integer"}},
			"required": ["price", "count"]
		},
		"steps": [{"id": "multiply", "value": "${input.price * input.count}"}],
		"output": {"total": "${steps.multiply}"}
	}}`))
	if err != nil {
		log.Fatal(err)
	}
	var published struct {
		Valid      bool   `json:"valid"`
		Deployment string `json:"deployment"`
	}
	if err := json.Unmarshal(reply, &published); err != nil {
		log.Fatal(err)
	}
	if !published.Valid { // A workflow that fails its check gives a reply with diagnostics, not an error.
		log.Fatalf("the workflow has mistakes: %s", reply)
	}
	fmt.Println(published.Deployment)

	// run.start waits for the run, by default for up to 25 seconds.
	reply, err = wf.API().Invoke(ctx, "run.start", json.RawMessage(`{
		"deployment": "total.default",
		"input": {"price": 7, "count": 6}
	}`))
	if err != nil {
		log.Fatal(err)
	}
	var run struct {
		Status string          `json:"status"`
		Output json.RawMessage `json:"output"`
	}
	if err := json.Unmarshal(reply, &run); err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status, string(run.Output))

	// Output:
	// total.default
	// completed {"total":42}
}
