package rpcfront

import (
	"testing"
	"time"
)

func TestWaitOf(t *testing.T) {
	for params, want := range map[string]time.Duration{
		``: 25, `{"input": {"wait_seconds": 1}}`: 25, `{"wait_seconds": null}`: 25,
		`{"wait_seconds": 0}`: 0, `{"wait_seconds": -1}`: 0, `{"wait_seconds": "90"}`: 90, `{"wait_seconds": 1e30}`: 1e9,
	} {
		if got := waitOf("run.start", []byte(params)); got != want*time.Second {
			t.Errorf("%s: got %v", params, got)
		}
	}
	if got := waitOf("status", nil); got != 0 {
		t.Errorf("status: got %v", got)
	}
}
