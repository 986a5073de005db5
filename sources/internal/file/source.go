package file

import (
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/builtin"
)

// Description is what source.inspect says about wf.file.
const Description = "Reads and writes files, and tables in CSV and Excel."

// fileSchema describes a capability.File.
const fileSchema = `{"$ref":"wf:file"}`

// New returns the source wf.file. None of its outputs exceeds maxValueBytes.
func New(maxValueBytes int) capability.Source {
	return builtin.New("wf.file", read(maxValueBytes), write(), readTable(), writeTable())
}
