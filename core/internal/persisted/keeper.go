package persisted

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Programs gives the workflows that deployments are pinned to.
type Programs interface {
	Program(ctx context.Context, ref record.ArtifactRef) (*check.Program, error)
}

// Keeper reads and writes the persisted state of one store's deployments. It is safe for concurrent use.
type Keeper struct {
	store    record.Store
	programs Programs
	versions versions
	// writers has a *sync.Mutex for each deployment whose large state this process has written, by its id.
	writers sync.Map
}

// NewKeeper returns a Keeper. In a store that lacks record.States, every state is kept as a small one is.
func NewKeeper(store record.Store, programs Programs) *Keeper {
	return &Keeper{store: store, programs: programs, versions: versions{states: store.States}}
}

// State is a deployment's state at one moment. The zero State is that of a deployment which has stored nothing.
type State struct {
	// Values has the state by key. It is shared, and must not be modified.
	Values map[string]any
	// stored is what the deployment's row has: the state's JSON, or else head encoded.
	stored []byte
	head   *head
}

// JSON returns the whole state, or nil if nothing was ever stored.
func (s State) JSON() []byte {
	if s.head == nil {
		return s.stored
	}
	return value.Encode(s.Values)
}

// GiveTo makes a new run start from the state.
func (s State) GiveTo(run *record.Run, start *journal.Start) {
	start.Values = s.Values
	if s.head == nil {
		start.State = s.stored
		run.StateFiles = record.FileIDs(s.stored)
		return
	}
	start.StateVersion = s.head.StateVersion
	run.StateChain = s.head.Chain
}

// Current returns a deployment's state.
func (k *Keeper) Current(ctx context.Context, deployment string) (State, error) {
	var tried []byte
	for {
		stored, err := k.store.Deployments.State(ctx, deployment)
		if err != nil {
			return State{}, err
		}
		state, err := k.decode(ctx, stored)
		// A write may have begun a new chain meanwhile, and deleted the one that the head named.
		if mayHaveMoved := errors.Is(err, record.ErrNotFound) && !bytes.Equal(stored, tried); !mayHaveMoved {
			return state, err
		}
		tried = stored
	}
}

func (k *Keeper) decode(ctx context.Context, stored []byte) (State, error) {
	state := State{stored: stored}
	var err error
	if !isHead(stored) {
		state.Values, err = journal.DecodeState(stored)
		return state, err
	}
	state.head, err = decodeHead(stored)
	if err != nil {
		return State{}, err
	}
	state.Values, err = k.Version(ctx, state.head.StateVersion)
	return state, err
}

// Version returns a version of a large state by key. The caller must not modify it.
func (k *Keeper) Version(ctx context.Context, version journal.StateVersion) (map[string]any, error) {
	return k.versions.get(ctx, version)
}
