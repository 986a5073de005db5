package openapi

import (
	"fmt"
	"hash/crc32"
	"strings"
	"unicode"

	"github.com/wf/wf/core/diag"
)

// named gives each operation a name of its own. One that several claim goes to
// none of them, so that an edit of the spec can't move it to another operation.
func (im *importer) named(entries []entry) []entry {
	id := func(e entry) string { return strings.TrimSpace(asText(e.declared["operationId"])) }
	ids, claims := map[string]int{}, map[string]int{}
	for _, e := range entries {
		ids[id(e)]++
	}
	for i, e := range entries {
		if e.name = id(e); e.name == "" || ids[e.name] > 1 {
			e.name = words(strings.ToLower(e.method) + " " + strings.ReplaceAll(e.path, "{", " by "))
		}
		entries[i].name = e.name
		claims[e.name]++
	}
	for i, e := range entries {
		if claims[e.name] > 1 && (e.name != id(e) || ids[e.name] > 1) {
			entries[i].name = fmt.Sprintf("%s_%08x", e.name, crc32.ChecksumIEEE([]byte(e.String())))
		}
		if id(e) != "" && ids[id(e)] > 1 {
			im.warn(diag.CapabilityMissing, "several operations have the operationId %q, so %s is named %s", id(e), e, entries[i].name)
		}
	}
	return entries
}

// words joins the letters and digits of a text with underscores.
func words(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_")
}
