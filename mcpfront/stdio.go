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
	accepting, stopAccepting := context.WithCancel(ctx)
	defer stopAccepting()
	c := &lineConn{
		accepting:     accepting,
		stopAccepting: stopAccepting,
		incoming:      make(chan jsonrpc.Message),
		out:           out,
		unanswered:    map[jsonrpc.ID]bool{},
	}
	c.changed = sync.NewCond(&c.mu)
	context.AfterFunc(accepting, f.setStopping) // No answer to a form can be read after that.
	session, err := f.server().Connect(context.WithoutCancel(ctx), c, nil)
	if err != nil {
		return err
	}
	leave := f.watchFlows()
	defer leave()
	go c.readLines(bufio.NewReaderSize(in, 64<<10), f.opts.MaxRequestBytes)
	_ = session.Wait() // It fails only when the client has gone, which is how a session ends.
	return nil
}

// lineConn stands in for the SDK's stdio transport, which ends the session on
// one bad or long line, and drops the answers that are due when its input ends.
type lineConn struct {
	// accepting ends when no more requests are to be read.
	accepting     context.Context
	stopAccepting context.CancelFunc
	incoming      chan jsonrpc.Message

	// writing keeps the lines of out whole.
	writing sync.Mutex
	out     io.Writer

	// mu guards unanswered and closed, and changed is signalled when either changes.
	mu         sync.Mutex
	changed    *sync.Cond
	unanswered map[jsonrpc.ID]bool
	closed     bool
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *lineConn) SessionID() string                               { return "" }

// readLines passes each message on to Read, until the input ends or no more are accepted.
func (c *lineConn) readLines(in *bufio.Reader, limit int) {
	defer c.stopAccepting()
	for c.accepting.Err() == nil {
		line, err := readLine(in, limit)
		if message := c.decode(line, limit); message != nil {
			select {
			case c.incoming <- message:
			case <-c.accepting.Done():
			}
		}
		if err != nil {
			return
		}
	}
}

// readLine reads a whole line, but keeps little more than limit bytes of a longer
// one. As with an io.Reader, the line counts even if there is an error.
func readLine(in *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for {
		part, more, err := in.ReadLine()
		if len(line) <= limit {
			line = append(line, part...)
		}
		if err != nil || !more {
			return line, err
		}
	}
}

// decode returns nil for a line that is not a message, and answers it unless it is blank.
func (c *lineConn) decode(line []byte, limit int) jsonrpc.Message {
	if len(line) > limit {
		c.writeLine(refusal(member(line, "id"), codeOperation, tooLarge(int64(limit))))
		return nil
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err == nil {
		return message
	}
	if !jsontext.Value(line).IsValid() {
		cause := diag.Errorf(diag.InvalidParams, "the line is not valid JSON")
		c.writeLine(refusal(nil, jsonrpc.CodeParseError, cause))
		return nil
	}
	cause := diag.Errorf(diag.InvalidParams, "a line must be one JSON-RPC 2.0 message: %v", err)
	c.writeLine(refusal(member(line, "id"), jsonrpc.CodeInvalidRequest, cause))
	return nil
}

// Read holds the end of the input back until every request is answered, because
// the SDK closes the session when it sees that end.
func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.incoming:
		if request, ok := message.(*jsonrpc.Request); ok && expectsAnswer(request) {
			c.update(func() { c.unanswered[request.ID] = true })
		}
		return message, nil
	case <-c.accepting.Done():
		c.awaitAnswers()
		return nil, io.EOF
	}
}

// expectsAnswer is false for a notification, and for a subscription, which has no end of its own.
func expectsAnswer(request *jsonrpc.Request) bool {
	return request.IsCall() && request.Method != methodListen
}

func (c *lineConn) awaitAnswers() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.unanswered) > 0 && !c.closed {
		c.changed.Wait()
	}
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.update(func() { delete(c.unanswered, response.ID) })
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.writeLine(line)
	return nil
}

// writeLine takes a failure to mean that the client has gone. Its calls in flight still finish.
func (c *lineConn) writeLine(line []byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.out.Write(append(line, '\n')); err != nil {
		c.stopAccepting()
	}
}

func (c *lineConn) Close() error {
	c.stopAccepting()
	c.update(func() { c.closed = true })
	return nil
}

// update makes a change under the lock, and wakes awaitAnswers.
func (c *lineConn) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.changed.Broadcast()
}
