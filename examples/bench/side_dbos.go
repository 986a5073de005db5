package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// dbosConfig leaves PostgreSQL to DBOS's defaults. On SQLite it hands DBOS a pool, because DBOS
// sets synchronous=NORMAL on one that it opens itself. The other options are those that DBOS would
// choose, except for one connection in place of eight, which wait for each other's locks and are slower.
func dbosConfig(s spec) (dbos.Config, error) {
	config := dbos.Config{
		AppName:            "bench",
		ApplicationVersion: "1",
		DatabaseURL:        s.Database,
		Logger:             errorLogger(),
	}
	if s.Database != "" {
		return config, nil
	}
	const dbosOptions = "&_pragma=foreign_keys(ON)&_txlock=immediate"
	db, err := sql.Open("sqlite", filepath.Join(s.Dir, "dbos.db")+durableOptions+dbosOptions)
	if err != nil {
		return dbos.Config{}, err
	}
	db.SetMaxOpenConns(1)
	config.SQLiteSystemDB = db
	return config, nil
}

func openDBOS(ctx context.Context, s spec) (*side, error) {
	config, err := dbosConfig(s)
	if err != nil {
		return nil, err
	}
	engine, err := dbos.NewContext(ctx, config)
	if err != nil {
		return nil, err
	}
	w := &dbosWorkflows{apiURL: s.URL, client: newHTTPClient()}
	w.session = sync.OnceValues(func() (*mcp.ClientSession, error) { return connectMCP(ctx) })
	dbos.RegisterWorkflow(engine, tenStepsInDBOS)
	dbos.RegisterWorkflow(engine, w.callTools)
	dbos.RegisterWorkflow(engine, w.postOrders)
	if err := dbos.Launch(engine); err != nil {
		return nil, err
	}
	tenSteps := func(workflow dbos.Workflow[number, number]) operation {
		return func(_ context.Context, n int) error {
			output, err := runInDBOS(engine, workflow, number{N: n})
			if err != nil {
				return err
			}
			return output.verify(n + steps)
		}
	}
	opened := &side{
		operations: map[string]operation{"run": tenSteps(tenStepsInDBOS), "mcp": tenSteps(w.callTools)},
		close:      func() error { return dbos.Shutdown(engine, 10*time.Second) },
	}
	if s.Serve {
		opened.serveHook(func(_ context.Context, received delivery) (number, error) {
			return runInDBOS(engine, w.postOrders, received.input, dbos.WithWorkflowID(received.key))
		})
	}
	return opened, nil
}

func runInDBOS(engine dbos.Context, workflow dbos.Workflow[number, number], input number, options ...dbos.WorkflowOption) (number, error) {
	handle, err := dbos.RunWorkflow(engine, workflow, input, options...)
	if err != nil {
		return number{}, err
	}
	return handle.GetResult()
}

// tenStepsInDBOS does what the workflow "ten" does in wf.
func tenStepsInDBOS(ctx dbos.Context, value number) (number, error) {
	for range steps {
		next, err := dbos.RunAsStep(ctx, func(context.Context) (number, error) { return value.next(), nil })
		if err != nil {
			return number{}, err
		}
		value = next
	}
	return value, nil
}

// dbosWorkflows has the workflows whose steps leave the process.
type dbosWorkflows struct {
	apiURL string
	client *http.Client
	// session starts the MCP server at its first use. That ends with this process, when its input closes.
	session func() (*mcp.ClientSession, error)
}

// callTools does what the workflow "mcp" does in wf.
func (w *dbosWorkflows) callTools(ctx dbos.Context, value number) (number, error) {
	session, err := w.session()
	if err != nil {
		return number{}, err
	}
	for range steps {
		value, err = dbos.RunAsStep(ctx, func(ctx context.Context) (number, error) { return callNext(ctx, session, value) })
		if err != nil {
			return number{}, err
		}
	}
	return value, nil
}

// postOrders does what the workflow "orders" does in wf. A step's result is the whole reply.
func (w *dbosWorkflows) postOrders(ctx dbos.Context, value number) (number, error) {
	post := func(ctx context.Context) (json.RawMessage, error) { return postOrder(ctx, w.client, w.apiURL, value) }
	for range apiCalls {
		reply, err := dbos.RunAsStep(ctx, post)
		if err != nil {
			return number{}, err
		}
		if err := json.Unmarshal(reply, &value); err != nil {
			return number{}, err
		}
	}
	return value, nil
}
