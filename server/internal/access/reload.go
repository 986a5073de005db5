package access

import (
	"crypto/sha256"
	"maps"
	"reflect"
	"slices"

	"github.com/wf/wf/core"
)

// Reloaded returns the policy that follows p once the config has the tokens of next, and which tokens that changes.
// It never opens a server: one that has needed tokens goes on needing them, even if none is left.
func (p Policy) Reloaded(next Policy) (Policy, core.Changes) {
	if !p.needsToken && !next.needsToken {
		return p, core.Changes{} // The admin token stays.
	}
	next.needsToken = true
	if p.oidc != nil && next.oidc != nil && reflect.DeepEqual(p.oidc.cfg, next.oidc.cfg) {
		next.oidc = p.oidc // It has the provider's keys.
	}
	before := p.grants()
	after := next.grants()
	var changes core.Changes
	for _, name := range slices.Sorted(maps.Keys(after)) {
		old, existed := before[name]
		if !existed {
			changes.Added = append(changes.Added, name)
		} else if old != after[name] {
			changes.Changed = append(changes.Changed, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, remains := after[name]; !remains {
			changes.Removed = append(changes.Removed, name)
		}
	}
	return next, changes
}

// grant is a token, and what its bearer may do.
type grant struct {
	digest [sha256.Size]byte
	role   core.Role
}

// grants returns the tokens by their names.
func (p Policy) grants() map[string]grant {
	grants := map[string]grant{}
	for digest, who := range p.principals {
		grants[who.Name] = grant{digest: digest, role: who.Role}
	}
	return grants
}
