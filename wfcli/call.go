package wfcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
)

// fields is the parameters of an operation.
type fields = map[string]any

// call invokes one operation.
func (t *target) call(operation string, params fields) (json.RawMessage, error) {
	return t.Invoke(t.ctx, operation, object.Encode(params))
}

// listAll returns the items of every page of a list.
func (t *target) listAll(operation string) ([]object.Object, error) {
	var items []object.Object
	cursor := ""
	for {
		reply, err := t.call(operation, fields{"limit": 1000, "cursor": cursor})
		if err != nil {
			return nil, err
		}
		page := object.Parse(reply)
		for _, item := range page.List("items") {
			items = append(items, object.Parse(item))
		}
		cursor = page.Text("next_cursor")
		if cursor == "" {
			return items, nil
		}
	}
}

// callResult is what came of a command's calls.
type callResult struct {
	reply json.RawMessage
	err   error
	// signalled says that Ctrl-C or SIGTERM came meanwhile.
	signalled bool
	// closeErr is the error of closing the target afterwards.
	closeErr error
	// token is the one that the calls were sent with.
	token tokenKind
}

// use runs a command's calls, and then closes the target. The first Ctrl-C or
// SIGTERM ends the context that calls is given, and closes the target early.
func (t *target) use(calls func(stopped context.Context) (json.RawMessage, error)) callResult {
	stopped, release := untilSignal(context.Background())
	defer release()
	// release ends the context too, so the function must be taken off it before that.
	unregister := context.AfterFunc(stopped, t.closeEarly)
	defer unregister()

	result := callResult{token: t.token}
	result.reply, result.err = calls(stopped)
	result.signalled = stopped.Err() != nil
	result.closeErr = t.close()
	return result
}

func (t *target) closeEarly() {
	when := ""
	if t.local {
		when = " once the calls in flight have finished"
	}
	fmt.Fprintf(stderrOverProgress{}, "wf: stopping%s; press Ctrl-C again to stop now\n", when)
	_ = t.close() // use closes it again, and gets the error then.
}

// withTarget opens the target for a command that makes its own calls, and prints
// the reply that they lead to. The context ends with Ctrl-C.
func (s *session) withTarget(locate locator, calls func(context.Context, *target) (json.RawMessage, error)) error {
	t, err := s.open(server.Options{})
	if err != nil {
		return err
	}
	result := t.use(func(stopped context.Context) (json.RawMessage, error) { return calls(stopped, t) })
	if result.err == nil {
		return errors.Join(s.print(result.reply, locate), result.closeErr)
	}
	_, isRefusal := errors.AsType[*diag.Error](result.err)
	if isRefusal || result.signalled {
		return s.reportCallError(result)
	}
	return result.err
}
