package worker

import (
	_ "embed"
	"errors"

	"modernc.org/quickjs"

	"github.com/wf/wf/core/capability"
)

// maxMemoryBytes bounds what the engine allocates for one call.
const maxMemoryBytes = 256 << 20

// The code stands between these. The head has no line break, so that the engine's line numbers are the author's.
const (
	functionHead = "(async function (input) {"
	functionTail = "\n})"
	// mustReturn ends the body, because a forgotten "return" would otherwise pass for null.
	mustReturn = "\n;throw '" + `the code ended without a "return" of its own; end it with one, ` +
		`such as "return main(input)" if it defines main, or "return null" for no result'`
)

//go:embed prelude.js
var preludeSource string

// engine serves one request.
type engine struct {
	vm *quickjs.VM
	// start is the function that prelude.js evaluates to.
	start quickjs.Value
	// ending is nil until the code has ended.
	ending *ending
}

// ending is what prelude.js reports when the code has ended.
type ending struct {
	// how is "returned", "threw", or "unfit" for a result that JSON can't hold.
	how string
	// text is the result as JSON, or else the message.
	text  string
	stack string
}

func compilePrelude() ([]byte, error) {
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	bytecode, err := vm.Compile(preludeSource, quickjs.EvalGlobal)
	return bytecode, errors.Join(err, vm.Close())
}

// newEngine leaves a VM open if it fails, since the worker then ends.
func newEngine(prelude []byte, c *console) (*engine, error) {
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	vm.SetMemoryLimit(maxMemoryBytes)
	e := &engine{vm: vm}
	if err := errors.Join(vm.RegisterHostFunc("wfLog", c.log), vm.RegisterHostFunc("wfEnd", e.end)); err != nil {
		return nil, err
	}
	e.start, err = vm.EvalBytecodeValue(prelude)
	return e, err
}

func (e *engine) close() error {
	e.start.Free()
	return e.vm.Close()
}

func (e *engine) end(args []any) (any, error) {
	e.ending = &ending{}
	e.ending.how, _ = args[0].(string)
	e.ending.text, _ = args[1].(string)
	e.ending.stack, _ = args[2].(string)
	return true, nil
}

// check compiles the code, and runs none of it.
func (e *engine) check(code string) *capability.Failure {
	// A text such as "}); (function () {" closes the function, and still compiles inside it.
	// No such text also compiles inside a "try", after whose brace only "catch" or "finally" may come.
	if _, err := e.vm.Compile(functionHead+code+functionTail, quickjs.EvalGlobal); err != nil {
		return syntaxFailure(code, err)
	}
	if _, err := e.vm.Compile(functionHead+"try {"+code+"\n} finally {}"+functionTail, quickjs.EvalGlobal); err != nil {
		return syntaxFailure(code, err)
	}
	return nil
}

// run returns the code's result as JSON.
func (e *engine) run(code, input string) (string, *capability.Failure) {
	function, err := e.vm.EvalValue(functionHead+code+mustReturn+functionTail, quickjs.EvalGlobal)
	if err != nil {
		return "", syntaxFailure(code, err)
	}
	defer function.Free()
	_, err = e.start.Call(quickjs.UndefinedValue, function, input, hasLongNumber(input))
	for jobs := 1; err == nil && e.ending == nil && jobs > 0; {
		jobs, err = e.vm.ExecutePendingJobs()
	}
	switch {
	case e.ending != nil && e.ending.how == "returned":
		return e.ending.text, nil
	case e.ending != nil:
		return "", e.ending.failure(code)
	case err != nil:
		return "", (&ending{text: err.Error()}).failure(code)
	default:
		return "", &capability.Failure{Code: capability.CallFailed, Message: "the code waits for a promise that nothing can resolve"}
	}
}

// hasLongNumber reports whether the JSON may hold an integer beyond 2^53. Reading those exactly is slower.
func hasLongNumber(input string) bool {
	const digitsOfUnsafeInteger = 16
	digits := 0
	for i := range len(input) {
		digits++
		if input[i] < '0' || input[i] > '9' {
			digits = 0
		}
		if digits == digitsOfUnsafeInteger {
			return true
		}
	}
	return false
}
