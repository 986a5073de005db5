package openapi

import (
	"fmt"
	"hash/crc32"
	"strings"
	"unicode"

	"github.com/wf/wf/core/diag"
)

// assignNames gives each API operation a name of its own. That is its operationId, else a name
// made from its address, else that name with a checksum.
//
// A name that several claim with equal right goes to none of them. If it went to the first, an
// edit of the spec could silently move it to another API operation.
func (im *importer) assignNames(declared []specOperation) {
	idCounts := map[string]int{}
	for _, spec := range declared {
		idCounts[spec.id()]++
	}
	hasUniqueID := func(spec specOperation) bool { return spec.id() != "" && idCounts[spec.id()] == 1 }

	nameCounts := map[string]int{}
	for i := range declared {
		spec := &declared[i]
		if hasUniqueID(*spec) {
			spec.name = spec.id()
		} else {
			spec.name = spec.nameFromAddress()
		}
		nameCounts[spec.name]++
	}

	for i := range declared {
		spec := &declared[i]
		if hasUniqueID(*spec) {
			continue
		}
		if nameCounts[spec.name] > 1 {
			spec.name = fmt.Sprintf("%s_%08x", spec.name, crc32.ChecksumIEEE([]byte(spec.String())))
		}
		if spec.id() != "" {
			im.warn(diag.CapabilityMissing, "several API operations have the operationId %q, so %s is named %s",
				spec.id(), spec, spec.name)
		}
	}
}

// id returns the operationId, or "" if there is none.
func (o specOperation) id() string { return strings.TrimSpace(asText(o.fields["operationId"])) }

// nameFromAddress returns get_pets_by_id for GET /pets/{id}.
func (o specOperation) nameFromAddress() string {
	return joinWords(strings.ToLower(o.method) + " " + strings.ReplaceAll(o.path, "{", " by "))
}

// joinWords joins a text's runs of letters and digits with underscores.
func joinWords(text string) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(text, isSeparator), "_")
}
