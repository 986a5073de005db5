package worker

import (
	"encoding/binary"
	"fmt"
	"io"
)

// Kind says what a frame holds.
type Kind byte

const (
	// Run and Check hold {"code", "input"}. Check only compiles the code.
	Run   Kind = 'r'
	Check Kind = 'c'
	// Log holds the text of one console.log.
	Log Kind = 'l'
	// Output holds the result as JSON, and Failure a capability.Failure.
	Output  Kind = 'o'
	Failure Kind = 'f'
)

// MaxTextFrameBytes bounds a Log or a Failure.
const MaxTextFrameBytes = 64 << 10

// headerBytes are the kind, and the length of the data.
const headerBytes = 5

// Frame is one message between the server and a worker.
type Frame struct {
	Kind Kind
	Data []byte
}

// Write sends the frame in one piece, so that the reader wakes only once.
func (f Frame) Write(w io.Writer) error {
	message := make([]byte, 0, headerBytes+len(f.Data))
	message = append(message, byte(f.Kind))
	message = binary.BigEndian.AppendUint32(message, uint32(len(f.Data)))
	_, err := w.Write(append(message, f.Data...))
	return err
}

// ReadFrame reads a frame whose data has at most maxBytes.
func ReadFrame(r io.Reader, maxBytes int) (Frame, error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return Frame{}, err
	}
	length := binary.BigEndian.Uint32(header[1:])
	if int64(length) > int64(maxBytes) {
		return Frame{}, fmt.Errorf("a frame of %d bytes exceeds the limit of %d", length, maxBytes)
	}
	frame := Frame{Kind: Kind(header[0]), Data: make([]byte, length)}
	_, err := io.ReadFull(r, frame.Data)
	return frame, err
}
