// Package access decides which requests reach a front, and who sent them. What
// a caller may then do is decided by each operation, from the caller's role.
//
// A server has one Policy, of one of two kinds. Without tokens in its config it
// serves only this machine: every caller is an author, and the bearer of the
// file admin.token is the admin. With tokens or an OIDC provider, every
// caller needs a token: a fixed one, or an access token of the provider (oidc.go).
//
// Every request passes Policy.Guard, which keeps foreign web pages out and puts
// the caller in the context. Resource.SignedIn then refuses a caller who has no role.
// Start reading at guard.go.
package access
