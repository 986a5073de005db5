package smtp

import (
	"bytes"
	"encoding/base64"
	"io"
	"testing"

	"github.com/wf/wf/sources/internal/upload"
)

// The size is held against the limit that a server announces, before any line is made.
func TestBase64LinesHaveTheSizeThatWasForetold(t *testing.T) {
	for _, size := range []int{0, 1, 56, 57, 58, linesPerRead * base64LineBytes, 100_000} {
		data := bytes.Repeat([]byte{0xfe}, size)
		content := inBase64(upload.Bytes(data))
		lines, err := io.ReadAll(content.Open())
		if err != nil || int64(len(lines)) != content.Size {
			t.Errorf("%d bytes gave %d (%v), and not %d", size, len(lines), err, content.Size)
		}
		if decoded, _ := base64.StdEncoding.AppendDecode(nil, lines); !bytes.Equal(decoded, data) {
			t.Errorf("%d bytes came back as %d", size, len(decoded))
		}
	}
}
