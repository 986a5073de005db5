package core

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// storeCall answers the calls to one of wf's own sources whose effect is a write in wf's store: see check.Contract.WritesStore.
//
// Such a call is declared idempotent, so after a crash it is sent again. It takes effect exactly once
// because it stores stepKey in the transaction of its write, and gives the first output if it finds that key.
type storeCall func(ctx context.Context, call capability.Call) (output any, err error)

// storeCallPause is the time between two attempts while the store is unavailable.
const storeCallPause = 250 * time.Millisecond

// stepKey is the same for every attempt of one execution of a step, and differs for any other. It is "" outside a run.
func stepKey(call capability.Call) string {
	if call.Run == "" {
		return ""
	}
	return call.Run + " " + call.Step
}

// send makes the call. A step waits for a store that is unavailable, as its run's commits do.
func (write storeCall) send(ctx context.Context, call capability.Call) capability.Result {
	output, err := write(ctx, call)
	for errors.Is(err, record.ErrUnavailable) && call.Run != "" && ctx.Err() == nil {
		select {
		case <-time.After(storeCallPause):
			output, err = write(ctx, call)
		case <-ctx.Done():
		}
	}
	if err != nil {
		return failedStoreCall(ctx, err)
	}
	encoded, err := json.Marshal(output)
	if err != nil {
		return failedStoreCall(ctx, err)
	}
	return capability.Result{Output: encoded}
}

// failedStoreCall reports a call as unsent unless it was cut short, since a write that fails has had no effect.
func failedStoreCall(ctx context.Context, err error) capability.Result {
	delivery := capability.Unsent
	if ctx.Err() != nil {
		delivery = capability.Unanswered
	}
	cause := reply.AsError(err)
	return capability.Failed(delivery, cause.Code, "%s", cause.Message)
}
