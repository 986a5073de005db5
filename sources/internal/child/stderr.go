package child

import (
	"bufio"
	"io"
	"strings"
	"sync"
)

const (
	tailLines = 20
	// A line is read up to readBytes, and cut to lineBytes only after Hide has
	// seen it, so that the cut can't leave half of a secret.
	readBytes = 32 << 10
	lineBytes = 2 << 10
)

// tail keeps the last lines of a stream.
type tail struct {
	mu    sync.Mutex
	lines []string
}

func (t *tail) follow(stream io.Reader, spec Spec) {
	reader := bufio.NewReaderSize(stream, readBytes)
	for inLine := false; ; {
		chunk, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		if !inLine {
			t.add(string(chunk), spec)
		}
		inLine = more
	}
}

func (t *tail) add(line string, spec Spec) {
	if spec.Hide != nil {
		line = spec.Hide(line)
	}
	if len(line) > lineBytes {
		line = line[:lineBytes] + "…"
	}
	line = strings.ToValidUTF8(line, "\uFFFD")
	if strings.TrimSpace(line) == "" {
		return
	}
	t.mu.Lock()
	t.lines = append(t.lines[max(0, len(t.lines)-tailLines+1):], line)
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
