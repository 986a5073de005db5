package child

import (
	"errors"
	"io"
	"os"
)

// pipeEnds is one side's ends of a child's three pipes.
type pipeEnds struct {
	stdin  *os.File
	stdout *os.File
	stderr *os.File
}

// openPipes makes the pipes for a child. Those of exec.Cmd won't do: Wait closes
// them, and the child's last output would be lost.
func openPipes() (ours, theirs pipeEnds, err error) {
	theirs.stdin, ours.stdin, err = os.Pipe()
	if err == nil {
		ours.stdout, theirs.stdout, err = os.Pipe()
	}
	if err == nil {
		ours.stderr, theirs.stderr, err = os.Pipe()
	}
	if err != nil {
		ours.close()
		theirs.close()
		return pipeEnds{}, pipeEnds{}, err
	}
	return ours, theirs, nil
}

// close may be called with some ends nil, which an os.File allows.
func (e pipeEnds) close() {
	_ = e.stdin.Close()
	_ = e.stdout.Close()
	_ = e.stderr.Close()
}

// outputReader reads a child's standard output. We close that pipe, or give it a
// deadline, only when the child has gone, so either reads as io.EOF.
type outputReader struct{ pipe *os.File }

func (r outputReader) Read(b []byte) (int, error) {
	n, err := r.pipe.Read(b)
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, os.ErrClosed) {
		return n, io.EOF
	}
	return n, err
}
