package core

import (
	"context"
	"slices"

	"github.com/wf/wf/core/diag"
)

// Role is what a caller may do. Each includes the ones before it.
type Role int

const (
	// Viewer reads what is stored.
	Viewer Role = iota + 1
	// Operator starts, resumes and cancels runs.
	Operator
	// Author drafts, deploys, calls capabilities and reads resources.
	Author
	// Admin changes sources and auth records, and takes backups.
	Admin
)

// roleNames is indexed by Role.
var roleNames = []string{"none", "viewer", "operator", "author", "admin"}

// RoleNamed is the inverse of Role.String. An unknown name gives 0, which may do nothing.
func RoleNamed(name string) Role { return Role(max(slices.Index(roleNames, name), 0)) }

// String returns the role's name as a config file writes it, or "none".
func (r Role) String() string {
	if r < Viewer || r > Admin {
		return roleNames[0]
	}
	return roleNames[r]
}

// Principal is who makes a call. Runs, resumes and saves record its name.
type Principal struct {
	Name string
	Role Role
}

type principalKey struct{}

// WithPrincipal returns a context whose operations are done as p.
func WithPrincipal(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// PrincipalOf returns the context's principal: a nameless Author if none was set.
func PrincipalOf(ctx context.Context) Principal {
	if p, ok := ctx.Value(principalKey{}).(Principal); ok {
		return p
	}
	return Principal{Role: Author}
}

// forbidden returns the error for a caller whose role is too low for what, such as an operation's name.
func forbidden(what string, needed Role, caller Principal) *diag.Error {
	err := diag.Errorf(diag.Forbidden, "%s needs the role %s, and the caller's is %s", what, needed, caller.Role)
	// A caller with a name has used an access token, and a server with those has no admin.token.
	if needed == Admin && caller.Name == "" {
		err.Message += "; send the token from admin.token in the store's directory, " +
			"as wf does when it has the server's config"
	}
	return err
}
