package child

import (
	"bufio"
	"io"
	"strings"
	"sync"

	"github.com/wf/wf/sources/internal/settings"
)

const (
	// tailLines is how many lines a tail keeps.
	tailLines = 20
	// A line is read up to readBytes, and cut to lineChars only after Hide has
	// seen it, so that the cut can't leave half of a secret.
	readBytes = 2 * settings.MinReadBytes
	lineChars = 2 << 10
)

// tail keeps the last lines of a stream.
type tail struct {
	// mu guards lines.
	mu    sync.Mutex
	lines []string
}

// follow reads the stream to its end. Of a line that exceeds readBytes, it drops the rest.
func (t *tail) follow(stream io.Reader, spec Spec) {
	reader := bufio.NewReaderSize(stream, readBytes)
	atLineStart := true
	for {
		chunk, lineGoesOn, err := reader.ReadLine()
		if err != nil {
			return
		}
		if atLineStart {
			t.add(string(chunk), spec)
		}
		atLineStart = !lineGoesOn
	}
}

// add keeps a line that is not blank, and passes it to spec.OnStderr.
func (t *tail) add(line string, spec Spec) {
	hide := spec.Hide
	if hide == nil {
		hide = func(line string) string { return line }
	}
	line = settings.HideAndCut(line, lineChars, hide)
	if strings.TrimSpace(line) == "" {
		return
	}
	t.mu.Lock()
	if len(t.lines) == tailLines {
		t.lines = t.lines[1:]
	}
	t.lines = append(t.lines, line)
	t.mu.Unlock()
	if spec.OnStderr != nil {
		spec.OnStderr(line)
	}
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(t.lines, "\n")
}
