package contracts

import (
	"errors"
	"fmt"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/record"
)

// DeploymentInput implements check.DeploymentFinder.
func (c *draftCatalog) DeploymentInput(id string) (*schema.Schema, *check.Miss) {
	if input := c.library.PlannedInputs[id]; input != nil {
		return input, nil
	}
	deployment, err := c.library.Deployments.Get(c.ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		return nil, c.unknownDeployment(id)
	}
	if err != nil {
		c.err = err
		return nil, nil
	}
	program, miss := c.Workflow(deployment.Artifact.ID, deployment.Artifact.Version)
	if program == nil {
		return nil, miss
	}
	return program.Input, nil
}

// unknownDeployment explains an id that finds no deployment. If the store fails here, only the hint is lost.
func (c *draftCatalog) unknownDeployment(id string) *check.Miss {
	deployments, _ := c.library.Deployments.List(c.ctx, record.Page{Limit: maxHintedArtifacts})
	var ids []string
	for _, deployment := range deployments {
		ids = append(ids, deployment.ID)
	}
	near := diag.Nearest(id, ids)
	if len(near) == 0 {
		return &check.Miss{Code: diag.UnknownDeployment, Message: fmt.Sprintf("there is no deployment %q; publish its workflow first", id)}
	}
	return &check.Miss{
		Code:    diag.UnknownDeployment,
		Message: fmt.Sprintf("there is no deployment %q; did you mean %q?", id, near[0]),
		Meant:   near[0],
	}
}
