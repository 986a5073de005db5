package worker

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Argument, followed by the most bytes that a result may have, makes the program a worker.
const Argument = "--wf-code-worker"

func init() {
	if len(os.Args) != 3 || os.Args[1] != Argument {
		return
	}
	debug.SetMaxStack(maxMemoryBytes) // The engine's own limits don't cover every recursion in it.
	maxValueBytes, err := strconv.Atoi(os.Args[2])
	if err == nil {
		err = serve(bufio.NewReader(os.Stdin), os.Stdout, maxValueBytes)
	}
	if !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serve answers requests until its input ends. It makes each engine before the
// request comes, and frees it after the answer, so that the caller waits for neither.
func serve(requests io.Reader, replies io.Writer, maxValueBytes int) error {
	prelude, err := compilePrelude()
	if err != nil {
		return err
	}
	for {
		e, err := newEngine(prelude, &console{replies: replies})
		if err != nil {
			return err
		}
		request, err := ReadFrame(requests, math.MaxInt)
		if err != nil {
			return err
		}
		output, failure := answer(e, request)
		if len(output) > maxValueBytes {
			failure = &capability.Failure{
				Code:    diag.TooLarge,
				Message: fmt.Sprintf("the code's result exceeds max_value_bytes (%d)", maxValueBytes),
			}
		}
		if err := replyOf(output, failure).Write(replies); err != nil {
			return err
		}
		if err := e.close(); err != nil {
			return err
		}
	}
}

func answer(e *engine, request Frame) (output string, failure *capability.Failure) {
	var call struct {
		Code  string         `json:"code"`
		Input jsontext.Value `json:"input"`
	}
	if err := jsonv2.Unmarshal(request.Data, &call); err != nil {
		return "", &capability.Failure{Code: diag.Internal, Message: "read the request: " + err.Error()}
	}
	if request.Kind == Check {
		return "null", e.check(call.Code)
	}
	return e.run(call.Code, string(call.Input))
}

func replyOf(output string, failure *capability.Failure) Frame {
	if failure == nil {
		return Frame{Kind: Output, Data: []byte(output)}
	}
	data, _ := json.Marshal(failure) // It has only text, and JSON that this package has written.
	return Frame{Kind: Failure, Data: data}
}
