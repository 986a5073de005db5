package core

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
)

const maxTestCases = 20

// caseRequest is one of the cases of a draft.test. What it leaves out is taken from the request.
type caseRequest struct {
	// Name is only for the caller, who may like to label a case.
	Name  string          `json:"name,omitzero"`
	Input json.RawMessage `json:"input,omitzero" wf:"loose"`
	Vars  json.RawMessage `json:"vars,omitzero"`
	State json.RawMessage `json:"state,omitzero"`
	Run   json.RawMessage `json:"run,omitzero"`
	Mocks json.RawMessage `json:"mocks,omitzero"`
}

var caseParams = sync.OnceValue(func() *params.Set { return params.Of(reflect.TypeFor[caseRequest]()) })

// testCases fills the reply to a request with cases.
func (a *WorkflowApi) testCases(ctx context.Context, program *check.Program, r testRequest, out *testReply) error {
	if len(r.Cases) > maxTestCases {
		return diag.Errorf(diag.InvalidParams, "cases has %d items, and may have at most %d", len(r.Cases), maxTestCases)
	}
	for i, given := range r.Cases {
		result, err := a.testCase(ctx, program, r, given)
		if err != nil {
			refusal := *reply.AsError(err)
			refusal.Message = fmt.Sprintf("cases[%d]: %s", i, refusal.Message)
			return &refusal
		}
		out.Cases = append(out.Cases, result)
	}
	for i, result := range out.Cases {
		if result.Error != nil && result.Error.Code == journal.CodeMockMissing {
			out.Suggest("draft.test", r.withMockFor(result.Error.Step), fmt.Sprintf("test on in cases[%d]", i))
			return nil
		}
	}
	// Only the caller knows which cases were meant to fail.
	out.suggestPublishing(r)
	out.NextActions[0].Why = "if each case went as you meant, " + out.NextActions[0].Why
	return nil
}

func (a *WorkflowApi) testCase(ctx context.Context, program *check.Program, shared testRequest, given []byte) (testResult, error) {
	// Decode leaves alone the fields that the case doesn't give.
	own := caseRequest{Input: shared.Input, Vars: shared.Vars, State: shared.State, Run: shared.Run}
	if err := caseParams().Decode(params.Unquote(given), &own, a.limits().MaxDepth); err != nil {
		return testResult{}, err
	}
	ownMocks := mocksByKey(own.Mocks)
	allMocks := mocksByKey(shared.Mocks)
	maps.Copy(allMocks, ownMocks)

	r := shared
	r.Input = own.Input
	r.Vars = own.Vars
	r.State = own.State
	r.Run = own.Run
	r.Mocks = value.Encode(allMocks)
	result, _, err := a.rehearse(ctx, program, r)

	// A shared mock is there for the cases that need it.
	isOwnPath := map[string]bool{}
	for key := range ownMocks {
		isOwnPath[value.Key("/mocks", key)] = true
	}
	result.Findings = reply.Found(slices.DeleteFunc(result.Diagnostics, func(d diag.Diagnostic) bool {
		return d.Code == diag.MockUnused && !isOwnPath[d.Path]
	}))
	return result, err
}

// mocksByKey decodes a parameter that is known to be an object, or absent.
func mocksByKey(data []byte) map[string]any {
	decoded, _ := value.Decode(data)
	if all, isObject := decoded.(map[string]any); isObject {
		return all
	}
	return map[string]any{}
}
