// Package memlimit finds out how much memory this process may use, and sets the garbage collector to suit that.
package memlimit

import (
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Available returns the least of the machine's memory, the limit of the process's cgroup,
// its own limit on data (ulimit -d) and GOMEMLIMIT, in bytes. It reads them once.
var Available = sync.OnceValue(func() int {
	least := uint64(debug.SetMemoryLimit(-1))
	for _, read := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, dataLimit} {
		if limit, err := read(); err == nil { // An error means that there is no such limit.
			least = min(least, limit)
		}
	}
	return int(min(least, math.MaxInt))
})

// TellCollector makes Go collect garbage sooner as memory runs short, unless GOMEMLIMIT does that already.
// Go would otherwise let the heap grow to twice of what is in use. It is for a program's main function.
func TellCollector() {
	if isUnset := debug.SetMemoryLimit(-1) == math.MaxInt64; isUnset {
		debug.SetMemoryLimit(int64(Available() / 4 * 3))
	}
}
