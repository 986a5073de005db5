// Package auth gives a source its credential, and keeps that out of everything
// that is stored or shown.
//
// An Access is one source's "auth" setting. The catalog makes it, and the source's
// family asks it for the Credential of each request or child. The credential
// comes from an environment variable or from a Record. A Vault holds a store's
// encrypted records, refreshes their OAuth tokens and runs logins.
//
// # Where to start reading
//
//   - access.go: Access.Resolve, and the rest of what a family calls. credential.go
//     makes what the source presents.
//   - hide.go: how secrets are taken out of messages and results.
//   - record.go and key.go: what a record holds, and how it is encrypted.
//   - vault.go and cache.go: the records in the store, and this process's copy of each.
//   - refresh.go: who refreshes a token, and when. token.go makes the request.
//   - login.go: the OAuth flow in a browser. login_discovery.go finds an MCP server's
//     authorization server, and login_endpoints.go uses one that is known.
//
// # Invariants
//
//   - An Access hides a secret before it first hands it out, and keeps hiding it
//     after it has been replaced.
//   - No error repeats a secret, or anything that may be one in the wrong place.
//   - A refresh token may work only once. So one refresh serves all callers in a
//     process, a lease in the store keeps other processes out, a refresh is never
//     cancelled, and its token is stored before it is used.
//   - A record that a user sets wins over a refresh that is under way.
//   - A wrong or lost key destroys nothing: no record is written, and no new key
//     is made, while a record exists that the key doesn't fit.
//
// # Concurrency
//
// Vault.mu guards the logins and each record's refresh, and is never held while
// waiting for the store or the network. recordCache.readMu is held while the
// store is read. The two are never held together.
//
// The Vault owns one goroutine for each refresh and each login. Vault.Close
// cancels the logins, lets the refreshes finish, and waits for both.
package auth
