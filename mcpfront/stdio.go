package mcpfront

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/diag"
)

// ServeStdio serves one client, with a message on each line. When in or ctx
// ends it takes no more requests, and returns once those it took are answered.
// A read of in may still be pending then: the caller closes in, or exits.
func (f *Front) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	taking, stopTaking := context.WithCancel(ctx)
	defer stopTaking()
	c := &lineConn{
		taking: taking, stopTaking: stopTaking, out: out,
		incoming: make(chan jsonrpc.Message), unanswered: map[jsonrpc.ID]bool{},
	}
	c.changed = sync.NewCond(&c.mu)
	session, err := f.server().Connect(context.WithoutCancel(ctx), c, nil)
	if err != nil {
		return err
	}
	defer f.watchFlows()()
	go c.readLines(bufio.NewReaderSize(in, 64<<10), f.opts.MaxRequestBytes)
	_ = session.Wait() // It fails only when the client has gone, which is how a session ends.
	return nil
}

// lineConn stands in for the SDK's stdio transport, which ends the session on
// one bad or long line, and drops the answers that are due when its input ends.
type lineConn struct {
	taking     context.Context
	stopTaking context.CancelFunc
	incoming   chan jsonrpc.Message

	writing sync.Mutex
	out     io.Writer

	mu         sync.Mutex
	changed    *sync.Cond
	unanswered map[jsonrpc.ID]bool
	closed     bool
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *lineConn) SessionID() string                               { return "" }

func (c *lineConn) readLines(in *bufio.Reader, limit int) {
	defer c.stopTaking()
	for c.taking.Err() == nil {
		line, err := readLine(in, limit)
		if message := c.decode(line, limit); message != nil {
			select {
			case c.incoming <- message:
			case <-c.taking.Done():
			}
		}
		if err != nil {
			return
		}
	}
}

// readLine keeps little more than limit bytes of a longer line.
func readLine(in *bufio.Reader, limit int) (line []byte, err error) {
	for more := true; more && err == nil; {
		var part []byte
		if part, more, err = in.ReadLine(); len(line) <= limit {
			line = append(line, part...)
		}
	}
	return line, err
}

// decode answers a line that is no message, and returns nil for it.
func (c *lineConn) decode(line []byte, limit int) jsonrpc.Message {
	if len(line) > limit {
		c.writeLine(refusal(member(line, "id"), codeOperation, tooLarge(int64(limit))))
		return nil
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	message, err := jsonrpc.DecodeMessage(line)
	switch {
	case err == nil:
		return message
	case jsontext.Value(line).IsValid():
		c.writeLine(refusal(member(line, "id"), jsonrpc.CodeInvalidRequest, diag.Errorf(diag.InvalidParams, "a line must be one JSON-RPC 2.0 message: %v", err)))
	default:
		c.writeLine(refusal(nil, jsonrpc.CodeParseError, diag.Errorf(diag.InvalidParams, "the line is not valid JSON")))
	}
	return nil
}

func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.incoming:
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != methodListen {
			c.update(func() { c.unanswered[request.ID] = true })
		}
		return message, nil
	case <-c.taking.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.unanswered) > 0 && !c.closed {
		c.changed.Wait()
	}
	return nil, io.EOF
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.update(func() { delete(c.unanswered, response.ID) })
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err == nil {
		c.writeLine(line)
	}
	return err
}

// writeLine takes a failure to mean that the client has gone. Its calls in flight still finish.
func (c *lineConn) writeLine(line []byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.out.Write(append(line, '\n')); err != nil {
		c.stopTaking()
	}
}

func (c *lineConn) Close() error {
	c.stopTaking()
	c.update(func() { c.closed = true })
	return nil
}

func (c *lineConn) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.changed.Broadcast()
}
