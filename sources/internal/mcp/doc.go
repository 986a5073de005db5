// Package mcp makes an MCP server a source, over stdio, streamable HTTP or the
// older SSE transport.
//
// # The way of a call
//
// Start reading at source.Call, in source.go. A call passes four layers:
//
//   - A slot (pool.go) holds the current session, and opens another when that
//     one is lost (open.go, connect.go). A source has one shared slot, and with
//     "session": "run" one more for each run.
//   - A session (session.go) is one initialized connection. Many requests use
//     it at the same time.
//   - An exchange (exchange.go) is one request. It records whether the request
//     was sent, and what came back.
//   - A transport (stdio.go, http.go) moves the bytes.
//
// The SDK's client does the handshake and writes the requests, but it never
// decodes a result: it would round large integers, lose a whole listing to one
// odd tool, and lose the session to one line of junk. The transports show each
// incoming message to session.intercept (intercept.go), which keeps the raw
// result for the exchange and gives the SDK a placeholder.
//
// # Invariants
//
//   - Every fault says how far its request got. It is capability.Unsent only if
//     the server provably did not act on it. In doubt it is capability.Unanswered.
//   - Apart from following a redirect, a call is sent a second time in three cases
//     only: it was unsent and its session is gone (slot.use), it got HTTP 401 and there is
//     a newer credential (httpTransport.send), or HTTP/2 did not take it (web.Transport).
//   - An answer that is unreadable or too large fails its own call, and not the
//     session.
//   - A message passes session.hide before it is cut, returned or logged.
//
// # Locks
//
// source.listMu is taken before slot.openMu, and that before source.mu and
// session.mu. The first two are held while waiting for a server, so a context
// can stop the wait for them. The last two are held briefly, and never together.
//
// # Goroutines
//
// Lifetimes are nested contexts, each in a field named life: the source's
// contains each slot's, which contains its session's. To end one ends all that
// is inside it.
//
// A handshake runs in a goroutine of its slot, and not in its caller's, so that a
// server which is slow to start is not killed when a caller stops waiting.
//
// Each session has one owning goroutine, session.serve. When the session's life
// ends, serve closes the SDK's client, and waits for the liveness check and for
// the transport's goroutines: the writer and the child for stdio, the listener
// for HTTP. source.Close ends the source's life and waits for every handshake and every serve.
package mcp
