package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// direct is the floor of a real path: a small program that makes a run's calls and commits, and nothing else.
// It commits before the first call and after each, as wf does.
type direct struct {
	floor *floor
	spec  spec
}

// openDirect takes deliveries if the spec says to serve. Otherwise its operation "mcp" calls the MCP server.
func openDirect(ctx context.Context, s spec) (*side, error) {
	f, stop, err := startFloor(s.Dir)
	if err != nil {
		return nil, err
	}
	d := direct{floor: f, spec: s}
	opened := &side{close: stop}
	if s.Serve {
		client := newHTTPClient()
		opened.serveHook(func(ctx context.Context, received delivery) (number, error) {
			return d.postOrders(ctx, client, received)
		})
		return opened, nil
	}
	session, err := connectMCP(ctx)
	if err != nil {
		return nil, err
	}
	opened.operations = map[string]operation{"mcp": func(ctx context.Context, n int) error { return d.callTools(ctx, session, n) }}
	opened.close = func() error { return errors.Join(session.Close(), stop()) }
	return opened, nil
}

// callTools does what the workflow "mcp" does in wf.
func (d direct) callTools(ctx context.Context, session *mcp.ClientSession, n int) error {
	commit := d.floor.journal(n)
	entry := make([]byte, d.spec.EntryBytes)
	if err := commit(entry); err != nil {
		return err
	}
	value := number{N: n}
	for range steps {
		next, err := callNext(ctx, session, value)
		if err != nil {
			return err
		}
		if err := commit(entry); err != nil {
			return err
		}
		value = next
	}
	return value.verify(n + steps)
}

// postOrders does what the workflow "orders" does in wf. It commits the delivery's body, and each reply as it came.
func (d direct) postOrders(ctx context.Context, client *http.Client, received delivery) (number, error) {
	value := received.input
	commit := d.floor.journal(value.N)
	if err := commit(received.body); err != nil {
		return number{}, err
	}
	for range apiCalls {
		reply, err := postOrder(ctx, client, d.spec.URL, value)
		if err != nil {
			return number{}, err
		}
		if err := json.Unmarshal(reply, &value); err != nil {
			return number{}, err
		}
		if err := commit(reply); err != nil {
			return number{}, err
		}
	}
	return value, nil
}
