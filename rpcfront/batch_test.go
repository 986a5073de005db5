package rpcfront_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"
)

func TestABatchStopsOnceItsRepliesAreTooLarge(t *testing.T) {
	var done atomic.Int32
	large := json.RawMessage(`"` + strings.Repeat("x", 22<<20) + `"`)
	server := serve(t, invoker(func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
		done.Add(1)
		return large, nil
	}), 0)
	const request = `{"jsonrpc": "2.0", "id": 1, "method": "large"}`
	_, answer := post(t, server, strings.NewReader("["+strings.Repeat(request+",", 999)+request+"]"))
	if refused := strings.Count(answer, `"too_large"`); done.Load() != 3 || refused != 997 {
		t.Errorf("%d requests were done and %d refused", done.Load(), refused)
	}
}
