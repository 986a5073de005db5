// Package rpcfront serves wf's operations as JSON-RPC 2.0 methods over HTTP
// POST, and has the Client that calls them. An operation's name is the method,
// its parameters are the params, and its reply is the result. The Client also
// uploads and downloads files, at the path beside the endpoint (files.go).
//
// # The way of a request
//
// Start reading at handler.go. The handler reads a body up to its limit, and
// envelope.go splits it into requests. Then stream.go feeds them to a
// jsonrpc2.Conn, which passes each one to the jsonrpc2.Handler in dispatch.go.
// That invokes the operation and replies. The requests of a batch are done one
// after another, in order.
//
// # What holds
//
//   - An id comes back exactly as it was written, and parameters reach the
//     operation byte for byte, with their digits and the order of their keys.
//   - An error's "data" is the operation's whole *diag.Error, whatever its code.
//     The Client returns that same error, so callers never need the JSON-RPC number.
//   - The front checks no token and no role. Its server puts the caller in the
//     request's context, and the operation checks the role.
//   - The Client sends a request at most once. Its error has ErrUnreachable in
//     its chain only if the request can have had no effect.
package rpcfront
