package sources

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// findStoredDuplicates finds the fixed sources that repeat a stored one, by its id
// or by its server and account.
func (c *Catalog) findStoredDuplicates(fixed table, rows []record.StoredSource) []diag.Diagnostic {
	var problems []diag.Diagnostic
	for _, row := range rows {
		if e := fixed[row.ID]; e != nil {
			problems = append(problems, diag.Problem(diag.InvalidConfig, cmp.Or(e.configPath, sourcesPath),
				"the source id %q is used twice: in %s, and in the store's source registry; "+
					"rename it here, or run: wf --local source delete %s --yes",
				e.id, c.opts.ConfigName, e.id))
		}
	}
	stored := maps.Clone(c.table())
	maps.DeleteFunc(stored, func(_ string, e *entry) bool { return e.origin != core.OriginStore })
	for _, e := range fixed.sorted() {
		problems = append(problems, withPathPrefix(e.configPath, findDuplicates(e, stored))...)
	}
	return problems
}

// findDuplicates compares e with the others that name the same server and
// account. To be identical is an error. Otherwise a warning says which settings
// differ, without their values, which may be secrets.
func findDuplicates(e *entry, others table) []diag.Diagnostic {
	own := e.profile.Load()
	if own.Server == "" && own.Account == "" {
		return nil
	}
	var problems []diag.Diagnostic
	for _, other := range others.sorted() {
		theirs := other.profile.Load()
		if theirs.Server != own.Server || theirs.Account != own.Account {
			continue
		}
		keys := differingSettings(e, other)
		if len(keys) == 0 {
			problems = append(problems, diag.Problem(diag.InvalidConfig, "",
				"%q and the %s's source %q have the same server, account and settings; keep one",
				e.id, other.origin, other.id))
			continue
		}
		problems = append(problems, diag.Warning(diag.InvalidConfig, "",
			"%q and the %s's source %q have the same server and account, and differ in %s",
			e.id, other.origin, other.id, strings.Join(keys, ", ")))
	}
	return problems
}

func differingSettings(a, b *entry) []string {
	if a.kind != b.kind {
		return []string{"kind"}
	}
	return differingKeys("", decodeSettings(a.settings), decodeSettings(b.settings))
}

func sameJSON(a, b json.RawMessage) bool {
	return reflect.DeepEqual(decodeSettings(a), decodeSettings(b))
}

// decodeSettings keeps the digits of numbers.
func decodeSettings(raw json.RawMessage) any {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // An entry's settings are valid JSON, or absent.
	return value
}

// differingKeys returns the dotted keys at which two JSON values differ. prefix is the key of both.
func differingKeys(prefix string, a, b any) []string {
	left, leftIsObject := a.(map[string]any)
	right, rightIsObject := b.(map[string]any)
	if !leftIsObject || !rightIsObject {
		if reflect.DeepEqual(a, b) {
			return nil
		}
		return []string{strings.TrimPrefix(prefix, ".")}
	}
	both := maps.Clone(left)
	maps.Copy(both, right)
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(both)) {
		keys = append(keys, differingKeys(prefix+"."+key, left[key], right[key])...)
	}
	return keys
}
