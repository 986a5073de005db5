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

// storedClashes finds the config's sources that repeat a stored one.
func (c *Catalog) storedClashes(rows []record.StoredSource) (problems []diag.Diagnostic) {
	for _, row := range rows {
		if e := c.fixed[row.ID]; e != nil {
			problems = append(problems, diag.Problem(diag.InvalidConfig, cmp.Or(e.path, sourcesPath),
				"the source id %q is used twice: in %s, and in the store's source registry; rename it here, or run: wf --local source delete %s --yes",
				e.id, c.opts.ConfigName, e.id))
		}
	}
	stored := maps.Clone(c.table())
	maps.DeleteFunc(stored, func(_ string, e *entry) bool { return e.origin != core.OriginStore })
	for _, e := range c.fixed.sorted() {
		problems = append(problems, under(e.path, twins(e, stored))...)
	}
	return problems
}

// twins compares e with the others that name the same server and account. To be
// identical is an error; otherwise a warning says which settings differ, without
// their values.
func twins(e *entry, others table) (problems []diag.Diagnostic) {
	if e.Server == "" && e.Account == "" {
		return nil
	}
	for _, other := range others.sorted() {
		if other.Server != e.Server || other.Account != e.Account {
			continue
		}
		keys := differences("", decoded(e.settings), decoded(other.settings))
		if other.kind != e.kind {
			keys = []string{"kind"}
		}
		if len(keys) == 0 {
			problems = append(problems, diag.Problem(diag.InvalidConfig, "",
				"%q and the %s's source %q have the same server, account and settings; keep one", e.id, other.origin, other.id))
		} else {
			problems = append(problems, diag.Warning(diag.InvalidConfig, "",
				"%q and the %s's source %q have the same server and account, and differ in %s", e.id, other.origin, other.id, strings.Join(keys, ", ")))
		}
	}
	return problems
}

func decoded(raw json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// differences returns the dotted keys at which two JSON values differ.
func differences(at string, a, b any) (keys []string) {
	left, leftOK := a.(map[string]any)
	right, rightOK := b.(map[string]any)
	if !leftOK || !rightOK {
		if reflect.DeepEqual(a, b) {
			return nil
		}
		return []string{strings.TrimPrefix(at, ".")}
	}
	both := maps.Clone(left)
	maps.Copy(both, right)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		keys = append(keys, differences(at+"."+key, left[key], right[key])...)
	}
	return keys
}
