package rpcfront

import (
	"slices"
	"sync"

	"github.com/wf/wf/core"
)

// waitsByOperation has a key for each operation, and says whether it has the parameter wait_seconds.
var waitsByOperation = sync.OnceValue(func() map[string]bool {
	waits := map[string]bool{}
	for _, op := range core.Operations() {
		waits[op.Name] = slices.ContainsFunc(op.Params, func(p core.Param) bool { return p.Name == "wait_seconds" })
	}
	return waits
})

func isOperation(name string) bool {
	_, known := waitsByOperation()[name]
	return known
}

// canWait reports whether an operation may hold its reply back until a run has ended.
func canWait(operation string) bool { return waitsByOperation()[operation] }
