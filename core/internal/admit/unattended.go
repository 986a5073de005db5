package admit

import (
	"context"

	"github.com/wf/wf/core/record"
)

// judgeFor judges a deployment for one request.
func (a *Admitter) judgeFor(ctx context.Context, _ Request, deployment record.Deployment) (Readiness, error) {
	return a.Judge(ctx, deployment, a.Live)
}
