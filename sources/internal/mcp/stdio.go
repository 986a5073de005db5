package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/sources/internal/child"
)

const (
	// exitWait is how long a child whose pipe has closed gets to exit, so that its
	// status and its last lines of stderr can be reported.
	exitWait = 3 * time.Second
	// readBufferBytes is no limit on a line: a frame has that.
	readBufferBytes = 64 << 10
)

// stdioTransport connects a session to a child process, with one message a line.
// It is both the SDK's Transport and its Connection.
//
// The SDK calls Read from one goroutine, and Write from many. A write to a pipe
// can't be cancelled, so Write hands its line to the writer goroutine. The end
// of the session's life stops the child, which frees both reader and writer.
type stdioTransport struct {
	session *session
	process *child.Process
	lines   *bufio.Reader
	// writes has no buffer, so a call that gives up behind a stuck one was never sent.
	writes chan write
	writer sync.WaitGroup
}

// write is one line on its way to the child.
type write struct {
	line []byte
	// complete gets one value: whether the child can have the whole message. It
	// has a buffer, so the writer never waits for a caller that has left.
	complete chan bool
}

// dialStdio starts the child.
func dialStdio(s *session, t target) (transport, error) {
	t.spec.OnStderr = func(line string) { s.source.Logger.Debug("stderr", "text", line) }
	process, err := child.Start(t.spec)
	if err != nil {
		return nil, err
	}
	conn := &stdioTransport{
		session: s,
		process: process,
		lines:   bufio.NewReaderSize(process.Stdout, readBufferBytes),
		writes:  make(chan write),
	}
	conn.writer.Go(conn.writeLoop)
	context.AfterFunc(s.life, process.Stop)
	return conn, nil
}

func (t *stdioTransport) Connect(context.Context) (sdk.Connection, error) { return t, nil }

func (t *stdioTransport) SessionID() string { return "" }

// Close ends the session, and doesn't wait for the child.
func (t *stdioTransport) Close() error {
	t.session.end(errClosed)
	return nil
}

func (t *stdioTransport) wait() {
	t.process.Stop()
	t.writer.Wait()
}

func (t *stdioTransport) stderrSuffix() string {
	if tail := t.process.StderrTail(); tail != "" {
		return "; its last output on stderr:\n" + tail
	}
	return ""
}

// Read returns the next message that session.intercept lets through.
func (t *stdioTransport) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line := t.session.newFrame()
		if err := line.readLine(t.lines); err != nil {
			t.endBroken("closed its output")
			return nil, io.EOF
		}
		if message := t.session.intercept(line); message != nil {
			return message, nil
		}
	}
}

// Write sends one message. For a call, it records in the exchange whether the child may have it.
func (t *stdioTransport) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	x := exchangeOf(ctx)
	request, isRequest := message.(*jsonrpc.Request)
	isOurCall := x != nil && isRequest && request.IsCall()
	if isOurCall {
		t.session.expectAnswer(x, request.ID)
	} else {
		x = &exchange{} // Nobody asks whether another message was sent.
	}

	w := write{line: append(line, '\n'), complete: make(chan bool, 1)}
	select {
	case t.writes <- w:
		x.sent.Store(true) // This holds until the writer knows better.
	case <-ctx.Done():
		return ctx.Err()
	case <-t.session.life.Done():
		return errClosed
	}
	return t.awaitWrite(ctx, w, x)
}

// awaitWrite waits for a line that the writer has taken. If only the caller
// gives up, the write goes on, and so the exchange stays sent.
func (t *stdioTransport) awaitWrite(ctx context.Context, w write, x *exchange) error {
	select {
	case complete := <-w.complete:
		x.sent.Store(complete)
		if !complete {
			t.endBroken("closed its input")
			return io.EOF
		}
		return nil
	case <-ctx.Done():
		if t.session.life.Err() == nil {
			return ctx.Err()
		}
	case <-t.session.life.Done():
	}
	// The child is being stopped, which ends the write, so this wait is short.
	complete := <-w.complete
	x.sent.Store(complete)
	return errClosed
}

// writeLoop is the writer goroutine. It runs until the session's life ends.
func (t *stdioTransport) writeLoop() {
	for {
		select {
		case w := <-t.writes:
			n, _ := t.process.Stdin.Write(w.line)
			// A child may act on a message that lacks only its newline.
			w.complete <- n >= len(w.line)-1
		case <-t.session.life.Done():
			return
		}
	}
}

// endBroken ends the session of a child whose pipe has closed. The cause is the
// child's exit status if that comes in time, and otherwise what was observed.
func (t *stdioTransport) endBroken(observed string) {
	// New users are kept out at once. Unlike retire, this doesn't end an unused
	// session, whose cause would then lack the exit status.
	reason := errors.New("the server " + observed)
	t.session.retired.CompareAndSwap(nil, &reason)

	what := observed
	select {
	case <-t.process.Done():
		what = "ended (exit status 0)"
		if err := t.process.Err(); err != nil {
			what = fmt.Sprintf("ended (%v)", err)
		}
	case <-t.session.life.Done():
	case <-time.After(exitWait):
	}
	t.session.end(errors.New("the server " + what + t.stderrSuffix()))
}
