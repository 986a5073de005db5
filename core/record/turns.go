package record

import (
	"context"
	"time"
)

// Turns holds a source's limits across the servers that share a store. A turn is
// the right to send one call. A store may lack it; the limits then hold for each process.
type Turns interface {
	// Take gives this process a turn, unless maxConcurrent turns of the source are out,
	// or its last turn was taken less than spacing ago. Zero means no such limit. If it gives none,
	// wait is the least time after which it might, or zero if that takes a Release.
	// The turns of a process that has died don't count.
	Take(ctx context.Context, source string, maxConcurrent int, spacing time.Duration) (taken bool, wait time.Duration, err error)
	// Release gives back one of this process's turns. It doesn't block, and
	// the store keeps trying until the other servers can see that.
	Release(source string)
	// Delay lets no turn of the source be taken for that long. It never shortens an earlier delay.
	Delay(ctx context.Context, source string, delay time.Duration) error
}
