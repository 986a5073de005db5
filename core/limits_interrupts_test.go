package core_test

import (
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
)

// Without the limit, these interrupts would make the run's row 6 GiB.
func TestInterruptsThatHoldTooMuchFailTheirRun(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{}, func(o *core.Options) { o.Limits.MaxValueBytes = 4 << 20 })
	deployment := h.publish(`{"name": "w", "steps": [{"id": "each", "foreach": "${lists.range(2000)}", "concurrency": 2000,
		"steps": [{"id": "ask", "interrupt": {"message": "On?", "request": {"all": "${input}"}}}]}]}`)
	run := h.do("run.start", object{"deployment": deployment, "input": object{"text": strings.Repeat("x", 3<<20)}, "wait_seconds": 600})
	run.is("/status", `"failed"`).is("/error/code", `"too_large"`)
	if message := run.text("/error/message"); !strings.Contains(message, "open interrupts") {
		t.Errorf("the run failed with %q", message)
	}
}
