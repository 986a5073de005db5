// Package console serves the web console. The console is a JavaScript program in
// static/, which is embedded in wf and has no build step. The Go code only serves
// its files, signs a browser in, and passes its calls on to the operations.
//
// Below the base path there are:
//
//   - /rpc: JSON-RPC, for only those operations that the pages call (operations.go)
//   - /session: sign in, sign out, and ask who is signed in (session.go)
//   - /session/provider: sign in through the OIDC provider (provider.go)
//   - /files: uploads and downloads, as beside a server's own /rpc
//   - /static/: the scripts and styles (files.go)
//   - any other path: page.html, whose script reads the address and draws that page
//
// The server keeps no session: the cookie holds the token itself, where no script
// can read it. Every answer has a Content-Security-Policy that allows only the
// console's own files and no markup from strings, so that a run's data stays text.
//
// Start reading at console.go, and for the pages at static/main.js.
package console
