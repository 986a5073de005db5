package rpcfront

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core/diag"
)

// codeOperation is the number of every error that the specification has none
// for, such as conflict or needs_newer_wf. The error's data has wf's own code.
const codeOperation = -32000

// rpcError carries cause whole, as the error's data.
func rpcError(code int64, cause *diag.Error) *jsonrpc2.Error {
	e := &jsonrpc2.Error{Code: code, Message: cause.Message}
	e.SetError(cause)
	return e
}

// operationError gives the error of an operation its JSON-RPC number.
func operationError(method string, err error) *jsonrpc2.Error {
	cause := diag.AsError(err)
	if cause.Code == diag.InvalidParams {
		return rpcError(jsonrpc2.CodeInvalidParams, cause)
	}
	if cause.Code == diag.NotFound && !isOperation(method) {
		return rpcError(jsonrpc2.CodeMethodNotFound, cause)
	}
	return rpcError(codeOperation, cause)
}

func invalidRequest(cause string) *jsonrpc2.Error {
	return rpcError(jsonrpc2.CodeInvalidRequest, diag.Errorf(diag.InvalidParams, "invalid request: %s", cause))
}

// parseError explains a body that could not be read as JSON.
func parseError(err error) *jsonrpc2.Error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	// jsontext exports no error for this, so only its text tells it apart.
	if isSyntax && syntax.Err.Error() == "exceeded max depth" {
		return rpcError(codeOperation, diag.Errorf(diag.TooLarge, "the request's nesting exceeds max_depth"))
	}
	var cause *diag.Error
	switch {
	case isSyntax:
		cause = diag.Errorf(diag.InvalidParams,
			"the request is not valid JSON: at byte %d: %v", syntax.ByteOffset, syntax.Err)
	case errors.Is(err, io.EOF):
		cause = diag.Errorf(diag.InvalidParams, "the request is empty")
	default:
		cause = diag.Errorf(diag.InvalidParams, "the request is not valid JSON: %v", err)
	}
	return rpcError(jsonrpc2.CodeParseError, cause)
}
