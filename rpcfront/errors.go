package rpcfront

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/wf/wf/core/diag"
)

// codeOperation is the code of every error that the specification has none for.
const codeOperation = -32000

// rpcError carries cause whole, as the error's data.
func rpcError(code int64, cause *diag.Error) *jsonrpc2.Error {
	e := &jsonrpc2.Error{Code: code, Message: cause.Message}
	e.SetError(cause)
	return e
}

func operationError(method string, err error) *jsonrpc2.Error {
	cause := diag.AsError(err)
	if cause.Code == diag.InvalidParams {
		return rpcError(jsonrpc2.CodeInvalidParams, cause)
	}
	if _, known := operations()[method]; !known && cause.Code == diag.NotFound {
		return rpcError(jsonrpc2.CodeMethodNotFound, cause)
	}
	return rpcError(codeOperation, cause)
}

func invalidRequest(cause string) *jsonrpc2.Error {
	return rpcError(jsonrpc2.CodeInvalidRequest, diag.Errorf(diag.InvalidParams, "invalid request: %s", cause))
}

func parseError(err error) *jsonrpc2.Error {
	cause := diag.Errorf(diag.InvalidParams, "the request is not valid JSON: %v", err)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && syntax.Err.Error() == "exceeded max depth" { // The library exports no such error.
		return rpcError(codeOperation, diag.Errorf(diag.TooLarge, "the request is nested past max_depth"))
	} else if ok {
		cause = diag.Errorf(diag.InvalidParams, "the request is not valid JSON: at byte %d: %v", syntax.ByteOffset, syntax.Err)
	} else if errors.Is(err, io.EOF) {
		cause.Message = "the request is empty"
	}
	return rpcError(jsonrpc2.CodeParseError, cause)
}
