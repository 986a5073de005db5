// Package server assembles wf: it opens a store and the sources, puts one
// core.WorkflowApi on them, and serves that through the fronts. It has no
// workflow logic of its own.
//
// # Three ways to use it
//
//   - [Run] is a whole server, from start to signal. It is all that wf serve and wf-rpc-server do.
//   - [Open] and [Server.API] embed wf in a Go program, with no port. The
//     program can add sources of its own in [Options]. See the examples.
//   - [Server.Serve] also hosts the config's transports for an embedded server.
//
// # Start-up
//
// Run goes through these steps, and stops at the first that fails:
//
//  1. It checks the config, and reads the access tokens and the TLS files.
//  2. It checks that each address is free, without opening it.
//  3. It opens the store and the sources' catalog, which may still refuse the config.
//  4. It writes admin.token if there is none, unless the config lists tokens.
//  5. It listens.
//  6. It begins to adopt runs and fire triggers, and answers requests.
//
// So a refused config never opens a port, whoever can connect finds the token
// file, and a server that can't listen touches no run. Serve does steps 1, 2, 4
// and 5 in the same order; its Server has been at work since Open.
//
// # Reload
//
// config.reload and SIGHUP read the file again (reload.go). The catalog replaces the sources that
// have changed, the API takes the new limits, and each listener gets new handlers (host.go).
//
// # Stop
//
// The API drains first, for up to the config's shutdown_grace. Only a listener that
// takes webhooks stays open meanwhile. Then it closes, then the sources, and last the store.
//
// # The way of a request
//
// Transports with the same address share a listener (listen.go). A request gets
// its deadlines (timeouts.go), then passes the Host and Origin checks and is given
// a principal (internal/access). Its path chooses a front (routes.go), which
// invokes an operation. The operation itself checks the principal's role.
//
// Start reading at run.go, then server.go and serve.go.
package server
