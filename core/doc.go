// Package core is wf without its edges: [WorkflowApi], and the table of the
// operations that it does. Every front (MCP, JSON-RPC, the command line, the
// console) is derived from that table, and calls [WorkflowApi.Invoke].
//
// The package imports no database and no protocol. Stores reach it through the
// ports of package record, and sources through [Catalog].
//
// # An operation
//
// An operation is a row of the table, a request struct, a reply struct and a
// handler. The request's fields are its parameters, and the reply's fields are
// its JSON; both are public, and only ever grow. Invoke checks the caller's role
// and decodes the parameters before the handler runs, and gives a handler's error a
// code and a next action afterwards.
//
// A verdict is a reply, not an error: a draft that is invalid, a deployment that
// can't run, a run that has failed. An error means that the operation could not be done.
//
// Each noun has a file, such as draft.go, which begins with its rows. To add an
// operation, add its row, its structs and its handler there. A long handler gets
// a file beside its noun's, such as run_trace.go.
//
// # Where the work is done
//
// Handlers translate between a request and these internal packages, none of which imports core:
//
//   - admit is the one way to a new run.
//   - trigger fires schedules and webhooks.
//   - attention finds what needs a person, and passes alerts on.
//   - calllog records the calls that are made outside a run.
//   - contracts checks workflows, and compiles artifacts.
//   - lookup finds a stored thing by its id, and inputs checks an input against its schema.
//   - reply holds the parts that replies share: bounds, pages and next actions.
//
// # Where to start reading
//
// api.go wires those packages together and has Invoke. operation.go has the
// table. artifact.go is a short noun, and run_start.go leads to where a run begins.
package core
