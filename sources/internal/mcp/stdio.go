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

// exitWait is how long a child whose pipe has closed gets to exit, so that its
// status and last words can be reported.
const exitWait = 3 * time.Second

// pipes is the link to a child: one message a line.
type pipes struct {
	session *session
	process *child.Process
	lines   *bufio.Reader
	// writes has no buffer, so a call that gives up behind a stuck one never left.
	writes  chan write
	writing sync.WaitGroup
}

type write struct {
	line []byte
	// whole says whether the child can have the whole message.
	whole chan bool
}

func dialStdio(s *session, t target) (link, error) {
	t.spec.OnStderr = func(line string) { s.source.Logger.Debug("stderr", "text", line) }
	process, err := child.Start(t.spec)
	if err != nil {
		return nil, err
	}
	p := &pipes{session: s, process: process, lines: bufio.NewReaderSize(process.Stdout, 64<<10), writes: make(chan write)}
	p.writing.Go(p.writeAll)
	context.AfterFunc(s.life, process.Stop)
	return p, nil
}

func (p *pipes) Connect(context.Context) (sdk.Connection, error) { return p, nil }

func (p *pipes) SessionID() string { return "" }

func (p *pipes) Close() error {
	p.session.end(errClosed)
	return nil
}

func (p *pipes) wait() {
	p.process.Stop()
	p.writing.Wait()
}

func (p *pipes) lastWords() string {
	if tail := p.process.StderrTail(); tail != "" {
		return "; its last output on stderr:\n" + tail
	}
	return ""
}

func (p *pipes) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line := p.session.newFrame()
		if line.readLine(p.lines) != nil {
			return nil, p.broken("closed its output")
		}
		if message := p.session.tap(line); message != nil {
			return message, nil
		}
	}
}

// broken ends the session of a child whose pipe has closed.
func (p *pipes) broken(what string) error {
	why := errors.New("the server " + what)
	p.session.retired.CompareAndSwap(nil, &why)
	select {
	case <-p.process.Done():
		if what = "ended (exit status 0)"; p.process.Err() != nil {
			what = fmt.Sprintf("ended (%v)", p.process.Err())
		}
	case <-p.session.life.Done():
	case <-time.After(exitWait):
	}
	p.session.end(errors.New("the server " + what + p.lastWords()))
	return io.EOF
}

func (p *pipes) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	x := &exchange{}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && exchangeOf(ctx) != nil {
		x = exchangeOf(ctx)
		p.session.expect(x, request.ID, request.Method)
	}
	w := write{append(line, '\n'), make(chan bool, 1)}
	select {
	case p.writes <- w:
		x.sent.Store(true)
	case <-ctx.Done():
		return ctx.Err()
	case <-p.session.life.Done():
		return errClosed
	}
	select {
	case whole := <-w.whole:
		if x.sent.Store(whole); !whole {
			return p.broken("closed its input")
		}
		return nil
	case <-ctx.Done():
		if p.session.life.Err() == nil {
			return ctx.Err()
		}
	case <-p.session.life.Done():
	}
	x.sent.Store(<-w.whole) // The child is being stopped, which ends the write.
	return errClosed
}

func (p *pipes) writeAll() {
	for {
		select {
		case w := <-p.writes:
			n, _ := p.process.Stdin.Write(w.line)
			w.whole <- n >= len(w.line)-1
		case <-p.session.life.Done():
			return
		}
	}
}
