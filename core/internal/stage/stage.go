// Package stage lets wf try changes to artifacts, deployments and triggers without making them.
//
// A [Stage] has ports that read through to a store, and keep their writes in memory. So the
// handlers of publish and trigger.save can run on it as they are, and each sees what the ones
// before it have done. A Stage is for one goroutine.
//
// Only the writes that those handlers make are kept back: Artifacts.Save, and Put and Delete of
// Deployments and Triggers. The last two make no check.
package stage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wf/wf/core/record"
)

// Stage is a store with changes that are not stored.
type Stage struct {
	// Store has the ports to work on.
	Store record.Store
	// Saved has the new artifacts, in the order in which they were saved.
	Saved []record.Artifact

	lastVersions map[string]int
}

// New returns a stage on a store. LastVersions has the highest version that each artifact has ever had there.
func New(store record.Store, lastVersions map[string]int) *Stage {
	s := &Stage{Store: store, lastVersions: maps.Clone(lastVersions)}
	s.Store.Artifacts = artifacts{Artifacts: store.Artifacts, stage: s}
	s.Store.Deployments = deployments{Deployments: store.Deployments, changed: changes[record.Deployment]{}}
	s.Store.Triggers = triggers{Triggers: store.Triggers, changed: changes[record.Trigger]{}}
	return s
}

// SkipTo makes a version the next one of an artifact, unless the artifact has reached it before.
func (s *Stage) SkipTo(ref record.ArtifactRef) {
	s.lastVersions[ref.ID] = max(s.lastVersions[ref.ID], ref.Version-1)
}

type artifacts struct {
	record.Artifacts
	stage *Stage
}

func (a artifacts) Save(ctx context.Context, artifact record.Artifact) (int, error) {
	latest, err := a.Get(ctx, record.ArtifactRef{ID: artifact.ID})
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return 0, err
	}
	if latest.Hash == artifact.Hash {
		return latest.Version, nil
	}
	a.stage.lastVersions[artifact.ID]++
	artifact.Version = a.stage.lastVersions[artifact.ID]
	a.stage.Saved = append(a.stage.Saved, artifact)
	return artifact.Version, nil
}

func (a artifacts) Get(ctx context.Context, ref record.ArtifactRef) (record.Artifact, error) {
	for _, saved := range slices.Backward(a.stage.Saved) {
		if saved.ID == ref.ID && (ref.Version == 0 || ref.Version == saved.Version) {
			return saved, nil
		}
	}
	return a.Artifacts.Get(ctx, ref)
}

// changes has the records that were put, by id, and nil for those that were deleted.
type changes[T any] map[string]*T

func (c changes[T]) get(ctx context.Context, id string, stored func(context.Context, string) (T, error)) (T, error) {
	changed, isChanged := c[id]
	if !isChanged {
		return stored(ctx, id)
	}
	if changed == nil {
		return *new(T), fmt.Errorf("%q: %w", id, record.ErrNotFound)
	}
	return *changed, nil
}

// merge returns, ordered by id, the stored records that follow an id, with the changes made to them.
func (c changes[T]) merge(stored []T, after string, id func(T) string) []T {
	merged := slices.DeleteFunc(stored, func(item T) bool {
		_, isChanged := c[id(item)]
		return isChanged
	})
	for key, changed := range c {
		if changed != nil && key > after {
			merged = append(merged, *changed)
		}
	}
	slices.SortFunc(merged, func(a, b T) int { return strings.Compare(id(a), id(b)) })
	return merged
}

// limited takes 0 for no limit.
func limited[T any](items []T, limit int) []T {
	if limit > 0 && limit < len(items) {
		return items[:limit]
	}
	return items
}

type deployments struct {
	record.Deployments
	changed changes[record.Deployment]
}

func (d deployments) Put(_ context.Context, deployment record.Deployment) error {
	d.changed[deployment.ID] = &deployment
	return nil
}

func (d deployments) Delete(_ context.Context, id string) error {
	d.changed[id] = nil
	return nil
}

func (d deployments) Get(ctx context.Context, id string) (record.Deployment, error) {
	return d.changed.get(ctx, id, d.Deployments.Get)
}

func (d deployments) List(ctx context.Context, page record.Page) ([]record.Deployment, error) {
	stored, err := d.Deployments.List(ctx, record.Page{After: page.After})
	merged := d.changed.merge(stored, page.After, func(d record.Deployment) string { return d.ID })
	return limited(merged, page.Limit), err
}

type triggers struct {
	record.Triggers
	changed changes[record.Trigger]
}

func (t triggers) Put(_ context.Context, trigger record.Trigger) error {
	trigger.Revision++
	t.changed[trigger.ID] = &trigger
	return nil
}

func (t triggers) Delete(_ context.Context, id string) error {
	t.changed[id] = nil
	return nil
}

func (t triggers) Get(ctx context.Context, id string) (record.Trigger, error) {
	return t.changed.get(ctx, id, t.Triggers.Get)
}

func (t triggers) List(ctx context.Context, deployment string, page record.Page) ([]record.Trigger, error) {
	stored, err := t.Triggers.List(ctx, deployment, record.Page{After: page.After})
	merged := t.changed.merge(stored, page.After, func(t record.Trigger) string { return t.ID })
	merged = slices.DeleteFunc(merged, func(t record.Trigger) bool { return deployment != "" && t.Deployment != deployment })
	return limited(merged, page.Limit), err
}
