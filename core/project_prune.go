package core

import (
	"context"
	"errors"

	"github.com/wf/wf/core/internal/trigger"
	"github.com/wf/wf/core/record"
)

// prune deletes, or only lists, the deployments and triggers that the project has applied and now lacks.
// It comes before the other phases, so that nothing in the project can go on using what it deletes.
// Artifacts stay, since the traces of their runs need them.
func (p *planner) prune(ctx context.Context) error {
	for _, claim := range p.base.Claims {
		item := projectItem{claim.Kind, claim.ID}
		// Two environments may share a server.
		isOurs := claim.Project == p.request.Name && !p.isOfOtherEnvironment(claim)
		if !isOurs || claim.Kind == kindWorkflow || p.has(item) {
			continue
		}
		if !p.request.Prune {
			p.prunable = append(p.prunable, item)
			continue
		}
		remove := p.pruneDeployment
		if claim.Kind == kindTrigger {
			remove = p.pruneTrigger
		}
		err := remove(ctx, claim.ID)
		if errors.Is(err, record.ErrNotFound) { // Somebody has deleted it since the claims were read.
			continue
		}
		if err := p.refuse("", err); err != nil {
			return err
		}
		p.changes = append(p.changes, projectChange{Action: actionDelete, projectItem: item})
	}
	return nil
}

func (p *planner) pruneDeployment(ctx context.Context, id string) error {
	d, err := p.live.store.Deployments.Get(ctx, id)
	if err != nil {
		return err
	}
	if err := p.live.checkReplaceable(ctx, d); err != nil {
		return err
	}
	p.release.DeletedDeployments = append(p.release.DeletedDeployments, id)
	return p.staged.store.Deployments.Delete(ctx, id)
}

func (p *planner) pruneTrigger(ctx context.Context, id string) error {
	t, err := p.live.store.Triggers.Get(ctx, id)
	if err != nil {
		return err
	}
	if err := trigger.CheckFeatures(t); err != nil {
		return err
	}
	if t.Cron == "" {
		p.noteBreak(kindTrigger, id, "the address of this %s stops working", trigger.KindOf(t))
	}
	p.release.DeletedTriggers = append(p.release.DeletedTriggers, id)
	return p.staged.store.Triggers.Delete(ctx, id)
}
