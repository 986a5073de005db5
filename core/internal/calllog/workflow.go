package calllog

import (
	"context"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/author"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/value"
)

// Workflow returns a workflow document of that name which repeats the recorded calls, in their order.
func (l Log) Workflow(ctx context.Context, library *contracts.Library, name string, ids []string) ([]byte, error) {
	if len(ids) == 0 || len(ids) > maxCalls {
		return nil, diag.Errorf(diag.InvalidParams, "from_calls lists the ids of 1 to %d calls, in their order", maxCalls)
	}
	var calls []author.Call
	for _, id := range ids {
		call, err := l.callToRepeat(ctx, library, id)
		if err != nil {
			return nil, err
		}
		calls = append(calls, call)
	}
	return author.FromCalls(name, calls)
}

func (l Log) callToRepeat(ctx context.Context, library *contracts.Library, id string) (author.Call, error) {
	call, err := l.Get(ctx, id)
	if err != nil {
		return author.Call{}, err
	}
	if call.Error != nil {
		return author.Call{}, diag.Errorf(diag.InvalidParams, "the call %s of %s failed, so leave it out: %s",
			id, call.Name, call.Error.Message)
	}
	contract, err := lookup.Capability(ctx, library, call.Name, call.Source)
	if err != nil {
		return author.Call{}, err
	}
	input, err := value.Decode(call.Input)
	if err != nil {
		return author.Call{}, err
	}
	output, err := value.Decode(call.Output)
	if err != nil {
		return author.Call{}, err
	}
	// If the name alone doesn't find the capability, the step must name its source too.
	_, errByName := lookup.Capability(ctx, library, call.Name, "")
	return author.Call{
		Contract:   contract,
		Structured: errByName != nil,
		Input:      input,
		Output:     output,
		Outcome:    call.Outcome,
	}, nil
}
