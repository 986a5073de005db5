package persisted

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// These bound the cache. It always keeps the version that was used last, whatever its size.
const (
	maxCachedVersions = 64
	maxCachedBytes    = 16 << 20
)

var errWrongHash = errors.New("its rows are not those that were written")

// decoded is a version of a large state.
type decoded struct {
	journal.StateVersion
	values map[string]any
	// bytes is the size of the rows that it was made from.
	bytes int
}

// versions reads versions from their chains. It keeps the latest in memory, so that the next costs only its changes.
type versions struct {
	states record.States
	reads  singleflight.Group

	mu sync.Mutex
	// cached has the version that was used last at its end.
	cached []*decoded
}

func (v *versions) get(ctx context.Context, wanted journal.StateVersion) (map[string]any, error) {
	if v.states == nil {
		return nil, errors.New("the state is stored in versions, which this store can't read")
	}
	// Others may wait for the same read, so one caller's end must not end it.
	ctx = context.WithoutCancel(ctx)
	result, err, _ := v.reads.Do(wanted.Chain+wanted.Hash, func() (any, error) {
		read, err := v.read(ctx, v.nearest(wanted), wanted)
		if errors.Is(err, errWrongHash) {
			// A database that has gone back to a replica or a backup may have other rows than those cached.
			read, err = v.read(ctx, nil, wanted)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the deployment's stored state: %w", err)
		}
		v.keep(read)
		return read, nil
	})
	if err != nil {
		return nil, err
	}
	return result.(*decoded).values, nil
}

// read applies the rows that lead from base to the wanted version. With no base it begins at the chain's first row.
func (v *versions) read(ctx context.Context, base *decoded, wanted journal.StateVersion) (*decoded, error) {
	if base == nil {
		base = &decoded{StateVersion: journal.StateVersion{Seq: -1}}
	}
	if base.StateVersion == wanted {
		return base, nil
	}
	rows, err := v.states.Read(ctx, wanted.Chain, base.Seq+1, wanted.Seq)
	if err != nil {
		return nil, err
	}
	hash := base.Hash
	for _, row := range rows {
		hash = nextHash(hash, row)
	}
	if hash != wanted.Hash {
		return nil, errWrongHash
	}

	result := &decoded{StateVersion: wanted, values: base.values, bytes: base.bytes}
	var edit editor
	for _, row := range rows {
		parsed, err := value.Decode(row)
		if err != nil {
			return nil, err
		}
		c, _ := parsed.(change)
		result.values, _ = edit.apply(result.values, c).(map[string]any)
		result.bytes += len(row)
	}
	return result, nil
}

// nearest returns the latest cached version of the chain that is not after the wanted one, or nil.
func (v *versions) nearest(wanted journal.StateVersion) *decoded {
	v.mu.Lock()
	defer v.mu.Unlock()
	var nearest *decoded
	for _, c := range v.cached {
		leadsThere := c.Chain == wanted.Chain && c.Seq <= wanted.Seq
		if leadsThere && (nearest == nil || c.Seq >= nearest.Seq) {
			nearest = c
		}
	}
	return nearest
}

func (v *versions) keep(used *decoded) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.cached = slices.DeleteFunc(v.cached, func(c *decoded) bool { return c == used })
	v.cached = append(v.cached, used)
	total := 0
	for _, c := range v.cached {
		total += c.bytes
	}
	for len(v.cached) > maxCachedVersions || total > maxCachedBytes && len(v.cached) > 1 {
		total -= v.cached[0].bytes
		v.cached = slices.Delete(v.cached, 0, 1)
	}
}
